//! Who is on which team, and whom each is secretly after.

use crate::running;
use crate::shop::Coins;
use crate::traps::Traps;
use crate::victory::Trophies;
use crate::{RUNNERS, Rules};
use serde::{Deserialize, Serialize};
use vivarium::prelude::*;

/// The points that a player has made. This is state but not a field, since clients get it in the table of scores.
#[derive(Component, Serialize, Deserialize)]
pub struct Points(pub u32);

/// The rival who is worth more to this player. It is a field of the seat that only its owner is sent.
#[derive(Component, PartialEq, Serialize, Deserialize)]
pub struct Mark(pub Option<PlayerId>);

/// The kind of the other team's bodies.
pub fn rivals_of(team: Team) -> Kind {
    RUNNERS[usize::from(1 - team.0)]
}

/// The area in which a team's players begin.
pub fn home(map: &Map, team: Team) -> Option<Rect> {
    map.objects_of("home").find(|home| home.properties.int("team") == Some(team.0.into())).map(|home| home.area)
}

pub fn come_and_go(
    rules: Res<Rules>,
    terrain: Res<Terrain>,
    seating: Res<Seating>,
    teams: Query<&Team, With<Player>>,
    owned: Query<(Entity, &Owner)>,
    mut dice: ResMut<Dice>,
    mut spawner: Spawner,
    mut commands: Commands,
) {
    for (entity, _) in owned.iter().filter(|(_, owner)| seating.left.contains(&owner.0)) {
        commands.entity(entity).despawn();
    }
    let mut sizes = [0, 1].map(|number| teams.iter().filter(|team| team.0 == number).count());
    for &(player, seat) in &seating.joined {
        let side = usize::from(sizes[1] < sizes[0]);
        sizes[side] += 1;
        let team = Team(side as u16);
        let home = home(&rules.map, team).expect("`resolve` has checked the map");
        let spot = terrain.free_spot(home, running::RADIUS, &mut dice).unwrap_or(home.centre());
        spawner.spawn((RUNNERS[side], Owner(player), running::runner_at(spot)));
        commands.entity(seat).insert((team, Points(0), Mark(None), Coins(3), Traps(1), Trophies(0)));
    }
    for arrival in &seating.arrived {
        let brought: u32 = arrival.luggage().unwrap_or_default();
        let add = move |mut trophies: Mut<Trophies>| trophies.0 = trophies.0.saturating_add(brought);
        commands.entity(arrival.entity).entry::<Trophies>().and_modify(add);
    }
}

pub fn choose_marks(players: Res<Players>, mut seats: Query<(&Id, &Player, &Team, &mut Mark)>, mut dice: ResMut<Dice>) {
    let mut teams = [Vec::new(), Vec::new()];
    for (_, player, team, _) in seats.iter().sort::<&Id>() {
        teams[usize::from(team.0)].push(player.id);
    }
    for (_, _, team, mut mark) in seats.iter_mut().sort::<&Id>() {
        if mark.0.is_none_or(|rival| players.entity(rival).is_none()) {
            let rivals = &teams[usize::from(1 - team.0)];
            mark.set_if_neq(Mark(rivals.get(dice.below(rivals.len() as u64) as usize).copied()));
        }
    }
}
