//! Who is on which team, and whom each is secretly after.

use crate::running::{self, Runner};
use crate::{Rules, TEAMS, TICK_RATE};
use serde::{Deserialize, Serialize};
use vivarium::prelude::*;

pub const SEAT_VALUES: [&str; 3] = ["your_mark_player", "trophies", "thawing_in"];

/// On a seat. No client is sent a game's own components, so this is secret but for what [`tell_secrets`] passes on.
#[derive(Component, Default, Serialize, Deserialize)]
pub struct Member {
    pub team: usize,
    pub mark: Option<PlayerId>,
    pub points: i64,
    pub trophies: u32,
}

pub fn come_and_go(
    rules: Res<Rules>,
    seating: Res<Seating>,
    members: Query<&Member>,
    owned: Query<(Entity, &Owner)>,
    mut dice: ResMut<Dice>,
    mut spawner: Spawner,
    mut commands: Commands,
) {
    for (entity, _) in owned.iter().filter(|(_, owner)| seating.left.contains(&owner.0)) {
        commands.entity(entity).despawn();
    }
    let mut sizes = [0, 1].map(|team| members.iter().filter(|member| member.team == team).count());
    for &(player, seat) in &seating.joined {
        let team = usize::from(sizes[1] < sizes[0]);
        sizes[team] += 1;
        commands.entity(seat).insert(Member { team, ..Member::default() });
        spawner.spawn((TEAMS[team], Owner(player), running::at_home(team, &rules, &mut dice)));
    }
    for arrival in &seating.arrived {
        let brought: u32 = arrival.luggage().unwrap_or_default();
        let add = move |mut member: Mut<Member>| member.trophies = member.trophies.saturating_add(brought);
        commands.entity(arrival.entity).entry::<Member>().and_modify(add);
    }
}

pub fn choose_marks(players: Res<Players>, mut members: Query<(&Id, &Player, &mut Member)>, mut dice: ResMut<Dice>) {
    let mut teams = [Vec::new(), Vec::new()];
    members.iter().sort::<&Id>().for_each(|(_, player, member)| teams[member.team].push(player.id));
    for (_, _, mut member) in members.iter_mut().sort::<&Id>() {
        let rivals = &teams[1 - member.team];
        if member.mark.is_none_or(|mark| players.entity(mark).is_none()) {
            member.mark = rivals.get(dice.below(rivals.len() as u64) as usize).copied();
        }
    }
}

pub fn tell_secrets(
    now: Res<Now>,
    players: Res<Players>,
    runners: Query<(&Owner, &Runner)>,
    mut seats: Query<(&Member, &mut Private)>,
) {
    for (owner, runner) in &runners {
        let Some(Ok((member, mut private))) = players.entity(owner.0).map(|seat| seats.get_mut(seat)) else { continue };
        let seconds_frozen = runner.thaws_at.saturating_sub(now.0).div_ceil(TICK_RATE.into());
        private.top_speed = runner.top_speed(now.0);
        private.values =
            vec![member.mark.map_or(0, |mark| mark.0.into()), member.trophies.into(), seconds_frozen as i64];
    }
}
