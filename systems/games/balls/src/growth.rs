//! Mass decays, and size and speed follow mass.

use crate::bodies::{Ball, Mass};
use crate::settings::{Arena, Field};
use bevy_ecs::prelude::*;
use vivarium_sim::{Id, Now, Seating, Size};

/// Once a second, as each change of size costs bytes, and on a tick that depends on the id, to spread them out.
pub(crate) fn decay(now: Res<Now>, field: Res<Field>, arena: Res<Arena>, mut balls: Query<(&Id, &mut Mass)>) {
    for (id, mut mass) in &mut balls {
        if mass.0 > arena.decay_floor && field.once_a_second(now.0, id.0) {
            mass.set_if_neq(Mass((mass.0 - arena.decay.of(mass.0)).max(arena.decay_floor)));
        }
    }
}

/// `Changed` only saves work: for any other ball, as after a restore, this finds the values that it already has.
pub(crate) fn resize(arena: Res<Arena>, mut balls: Query<(&Mass, &mut Size, &mut Ball), Changed<Mass>>) {
    for (mass, mut size, mut ball) in &mut balls {
        if size.set_if_neq(Size(arena.radius(mass.0))) {
            ball.set_if_neq(Ball { top_speed: arena.top_speed(size.0) });
        }
    }
}

/// New rules may give each ball another top speed.
pub(crate) fn retune(
    seating: Res<Seating>,
    field: Res<Field>,
    arena: Option<Res<Arena>>,
    mut balls: Query<(&Size, &mut Ball)>,
) {
    if seating.retuned {
        for (size, mut ball) in &mut balls {
            ball.set_if_neq(Ball { top_speed: arena.as_ref().map_or(field.speed, |arena| arena.top_speed(size.0)) });
        }
    }
}
