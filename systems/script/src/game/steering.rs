//! Players steer the bodies that they own, if those have a speed.

use super::Rules;
use super::state::{Heading, Speed};
use bevy_ecs::prelude::*;
use rustc_hash::FxHashMap;
use vivarium_sim::{Destination, Id, Inputs, Kind, Owner, Player, Players, Private, Velocity};
use vivarium_sync::{Input, PlayerId};

pub fn steer(
    rules: Res<Rules>,
    players: Res<Players>,
    mut seats: Query<(&Player, &Heading, &mut Private)>,
    mut bodies: Query<(&Id, &Kind, &Owner, Option<&Speed>, &mut Velocity), Without<Destination>>,
    mut oldest: Local<FxHashMap<PlayerId, (Id, i32)>>,
) {
    let blueprint = &rules.script.0.blueprint;
    oldest.clear();
    for (&id, kind, &Owner(owner), own, mut velocity) in &mut bodies {
        let Some(speed) = own.map(|own| own.0).or_else(|| blueprint.kinds.get(usize::from(kind.0))?.speed) else {
            continue;
        };
        let Some(Ok((_, heading, _))) = players.entity(owner).map(|seat| seats.get(seat)) else { continue };
        velocity.set_if_neq(Velocity(heading.0.capped(speed).scaled(1, blueprint.tick_rate.into())));
        let first = oldest.entry(owner).or_insert((id, speed));
        *first = (*first).min((id, speed));
    }
    // A client predicts its body at this speed.
    for (player, _, mut private) in &mut seats {
        let top_speed = oldest.get(&player.id).map_or(0, |(_, speed)| *speed);
        private.set_if_neq(Private { top_speed, values: Vec::new() });
    }
}

pub fn note_headings(world: &mut World) {
    let steers = world.resource::<Inputs>().iter().filter_map(|input| match input.input {
        Input::Steer(velocity) => Some((input.entity, Heading(velocity))),
        _ => None,
    });
    for (seat, wanted) in Vec::from_iter(steers) {
        world.get_mut::<Heading>(seat).map(|mut heading| heading.set_if_neq(wanted));
    }
}
