//! Plays a step: each snake gains a head and, unless it grows, loses its tail. The segments between stay as they are.

use crate::board::Cell;
use crate::bodies;
use crate::position::{length_after, moves_notice};
use crate::state::{Driver, History, Phase, Status};
use bevy_ecs::prelude::*;
use vivarium_sim::{Id, Link, Notices, Owner, Position, Spawner};

/// A's driver and move, and B's, if this tick plays a step. When one side has given no move, neither snake stirs.
fn moves<'a>(
    phase: Phase,
    snakes: impl IntoIterator<Item = (&'a Driver, &'a Status)>,
) -> Option<[(&'a Driver, u8); 2]> {
    let Phase::Playing { .. } = phase else { return None };
    let mut both = [None; 2];
    for (driver, status) in snakes {
        let &Status::Moved(direction) = status else { return None };
        both[driver.side.index()] = Some((driver, direction));
    }
    Some([both[0]?, both[1]?])
}

pub(crate) fn record(
    phase: Res<Phase>,
    snakes: Query<(&Driver, &Status)>,
    mut history: ResMut<History>,
    mut notices: ResMut<Notices>,
) {
    if let Some(moves) = moves(*phase, snakes) {
        history.0.push(moves.map(|(_, direction)| direction));
        notices.set(moves_notice(&history.0));
    }
}

pub(crate) fn advance(
    phase: Res<Phase>,
    history: Res<History>,
    snakes: Query<(&Driver, &Status)>,
    segments: Query<(Entity, &Id, &Owner, &Position)>,
    mut spawner: Spawner,
    mut commands: Commands,
) {
    for (driver, direction) in moves(*phase, snakes).into_iter().flatten() {
        let own = || segments.iter().filter(|(_, _, owner, _)| owner.0 == driver.player);
        let Some((neck, _, _, at)) = own().max_by_key(|(_, id, ..)| **id) else { continue };
        let cell = Cell::under(at.0).after(direction);
        let head = spawner.spawn((bodies::square(bodies::head(driver.side), cell), Owner(driver.player)));
        commands.entity(neck).insert((bodies::body(driver.side), Link(head)));

        let step = history.0.len();
        if length_after(step) == length_after(step - 1)
            && let Some((tail, ..)) = own().min_by_key(|(_, id, ..)| **id)
        {
            commands.entity(tail).despawn();
        }
    }
}
