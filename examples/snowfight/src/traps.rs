//! Traps freeze the first rival who steps on them. The other team's clients are never sent them.

use crate::running::Warmth;
use crate::{TRAP, snowballs, teams};
use serde::{Deserialize, Serialize};
use vivarium::prelude::*;

const REACH: i32 = 10 * PIXEL;

/// This command has no arguments, so clients give it a button.
#[derive(Deserialize)]
pub struct LayTrap;

/// The traps that a player has yet to lay.
#[derive(Component, Serialize, Deserialize)]
pub struct Traps(pub u32);

#[derive(Component, Serialize, Deserialize)]
pub struct Trap;

pub fn lay(
    inputs: Res<Inputs>,
    bodies: Res<Bodies>,
    positions: Query<&Position>,
    mut seats: Query<(&Team, &mut Traps)>,
    mut events: ResMut<Events>,
    mut spawner: Spawner,
) {
    for (input, LayTrap) in inputs.commands() {
        let Ok((&team, mut traps)) = seats.get_mut(input.entity) else { continue };
        let Some(Ok(&position)) = bodies.of(input.player).map(|body| positions.get(body)) else { continue };
        if traps.0 == 0 {
            events.refuse(input.player, "you have no trap, but the shop sells them");
            continue;
        }
        traps.0 -= 1;
        // A body that is higher up is drawn first, so the trap does not cover whoever laid it.
        let behind = Position(position.0 - Vec2::new(0, 3 * PIXEL));
        spawner.spawn((TRAP, Trap, team, Hidden::except_from([team]), behind, Size(UNIT)));
    }
}

pub fn spring(
    grid: Res<Grid>,
    traps: Query<(&Id, Entity, &Team, &Position), With<Trap>>,
    mut runners: Query<(&Owner, &Position, &mut Warmth)>,
    mut events: ResMut<Events>,
    mut spawner: Spawner,
    mut commands: Commands,
) {
    let mut rivals = Vec::new();
    for (_, trap, &team, &Position(at)) in traps.iter().sort::<&Id>() {
        grid.near(Rect::around(at, REACH), &[teams::rivals_of(team)], &mut rivals);
        for rival in &rivals {
            let Ok((owner, position, mut warmth)) = runners.get_mut(rival.entity) else { continue };
            if position.0.is_within(REACH, at) && warmth.set_if_neq(Warmth::FROZEN) {
                events.tell(Audience::Players(vec![owner.0]), "Snap", "you stepped on a trap");
                commands.entity(trap).despawn();
                spawner.spawn(snowballs::splash_at(at));
                break;
            }
        }
    }
}
