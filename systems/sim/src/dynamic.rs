//! For the script engine, whose fields and commands are not Rust types, and which works on a whole `World`.

use crate::fields::Encoded;
use crate::ids::LastId;
use crate::schedule::{Encoding, Publish};
use crate::seating::Setting;
use crate::touched::Touched;
use crate::{Grid, Id, Kind, Near, Now, Position, Size, Trail, Velocity, past};
use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_ecs::system::{ScheduleSystem, SystemParam};
use vivarium_sync::{Manifest, Rect, Tick, Vec2};

pub use crate::scripts::{Calls, Failure, LUAU_RULE, SCRIPT_PREFIX, SCRIPT_RULE};
pub use crate::transfers::{check_destination, depart};

/// Takes the encoded values of fields that were put straight into the manifest. Its system is added with [`add_encoder`].
#[derive(SystemParam)]
pub struct FieldWriter<'w> {
    encoded: ResMut<'w, Encoded>,
    touched: ResMut<'w, Touched>,
}

impl FieldWriter<'_> {
    pub fn set_of_body(&mut self, body: Entity, field: usize, value: &[u8]) {
        if set(self.encoded.bodies.entry(body).or_default(), field, value) {
            self.touched.bodies.note_change(body);
        }
    }

    /// Sets a field of a seat, or with `None` one of the room.
    pub fn set_of_seat(&mut self, seat: Option<Entity>, field: usize, value: &[u8]) {
        let Encoded { seats, room, changed, .. } = &mut *self.encoded;
        if set(seat.map_or(room, |seat| seats.entry(seat).or_default()), field, value) {
            changed.push((seat, field));
        }
    }

    pub(crate) fn clear_of_seat(&mut self, seat: Entity, field: usize) {
        let Encoded { seats, changed, .. } = &mut *self.encoded;
        if seats.get_mut(&seat).is_some_and(|values| crate::fields::set(values, field, None)) {
            changed.push((Some(seat), field));
        }
    }

    /// The entity has been despawned.
    pub fn forget(&mut self, entity: Entity) {
        self.encoded.bodies.remove(&entity);
        self.encoded.seats.remove(&entity);
    }
}

fn set(values: &mut crate::fields::Values, field: usize, value: &[u8]) -> bool {
    values.get(field).is_none_or(|old| old.as_deref() != Some(value))
        && crate::fields::set(values, field, Some(value.into()))
}

/// Adds a system that runs at the end of each tick, and after a restore.
pub fn add_encoder<M>(app: &mut App, system: impl IntoScheduleConfigs<ScheduleSystem, M>) {
    app.add_systems(Publish, system.in_set(Encoding));
}

pub fn manifest(world: &World) -> &Manifest {
    &world.resource::<Setting>().manifest
}

/// True for a seat that was sent on at its admission, of which the game has not heard.
pub fn is_redirected(world: &World, seat: Entity) -> bool {
    world.get::<crate::persistent::Redirected>(seat).is_some()
}

/// It is still true for a character that has been sent on.
pub fn has_character(world: &World, player: vivarium_sync::PlayerId) -> bool {
    let Some(seat) = world.resource::<crate::Players>().entity(player).map(|seat| world.entity(seat)) else {
        return false;
    };
    seat.contains::<crate::Progress>()
        || seat.contains::<crate::Departing>() && seat.contains::<crate::progress::PlaysAs>()
}

pub fn last_id(world: &World) -> Id {
    world.resource::<LastId>().get()
}

/// Counts all ids up to this one as given out.
pub fn set_last_id(world: &mut World, id: Id) {
    world.resource_mut::<LastId>().set(id);
}

/// Brings the grid up to date at once, for a body that has been spawned or moved.
pub fn relist(world: &mut World, entity: Entity) -> Option<()> {
    let body = world.get_entity(entity).ok()?;
    let near = Near { id: *body.get::<Id>()?, entity, kind: *body.get::<Kind>()? };
    let bounds = Rect::around(body.get::<Position>()?.0, body.get::<Size>()?.0);
    let has_velocity = body.contains::<Velocity>();
    world.resource_mut::<Grid>().set(near, bounds, has_velocity);
    Some(())
}

/// The position and size that a body with a trail had, as [`Past::body`](crate::Past::body) gives them.
pub fn was(world: &World, entity: Entity, tick: Tick) -> Option<(Vec2, i32)> {
    let oldest = past::oldest(world.resource::<Now>().0.saturating_sub(1), manifest(world));
    world.get::<Trail>(entity)?.at(tick.max(oldest))
}
