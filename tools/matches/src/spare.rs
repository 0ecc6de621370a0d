//! Building a room's schedules costs as much as playing a short game, so each thread keeps its last room for the next.

use std::cell::Cell;
use std::ops::{Deref, DerefMut};
use vivarium_sim::{Games, Room, RoomError, RoomSpec};

thread_local! {
    /// The room is kept with its spec, whose seed is set to 0.
    static SPARE: Cell<Option<(RoomSpec, Room)>> = const { Cell::new(None) };
}

/// A room that becomes its thread's spare when it is dropped, if its game allows that.
pub(crate) struct ReusedRoom(Option<(RoomSpec, Room)>, bool);

impl ReusedRoom {
    pub fn new(games: &Games, spec: &RoomSpec, can_reuse: bool) -> Result<Self, RoomError> {
        let unseeded = RoomSpec { seed: 0, ..spec.clone() };
        let room = match SPARE.take() {
            Some((same, room)) if same == unseeded => room.reseeded(spec.seed)?,
            _ => Room::new(games, spec, None)?,
        };
        Ok(Self(Some((unseeded, room)), can_reuse))
    }
}

impl Deref for ReusedRoom {
    type Target = Room;

    fn deref(&self) -> &Room {
        &self.0.as_ref().expect("only dropping takes it").1
    }
}

impl DerefMut for ReusedRoom {
    fn deref_mut(&mut self) -> &mut Room {
        &mut self.0.as_mut().expect("only dropping takes it").1
    }
}

impl Drop for ReusedRoom {
    fn drop(&mut self) {
        // A room with no result may have panicked.
        SPARE.set(self.0.take().filter(|(_, room)| self.1 && room.result().is_some()));
    }
}
