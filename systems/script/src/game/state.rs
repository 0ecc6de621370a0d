//! The components in which a game in Luau keeps all that it knows, beside the engine's own.

use bevy_app::App;
use bevy_ecs::prelude::*;
use bytes::Bytes;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use vivarium_sim::AppState;
use vivarium_sync::{Tick, Vec2};

/// The encoded value of each field of a body, a seat or the room, in the order of its slots.
#[derive(Component, Clone, PartialEq, Serialize, Deserialize)]
#[component(summary_tick)]
pub struct Record(pub Vec<Bytes>);

impl Record {
    pub fn of(slots: &[crate::declare::Slot]) -> Self {
        Self(slots.iter().map(|slot| Bytes::copy_from_slice(&slot.default)).collect())
    }

    pub fn bytes(&self) -> usize {
        self.0.iter().map(Bytes::len).sum()
    }
}

/// On the entity that has the room's own [`Record`].
#[derive(Component, Serialize, Deserialize)]
pub struct TheRoom {
    /// True once `start` has ended well. Until then it is tried again after each reload.
    pub has_started: bool,
}

/// On a body whose speed is not its kind's: a length in a second.
#[derive(Component, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Speed(pub i32);

/// On a seat: the velocity that its player last asked for, as a length in a second.
#[derive(Component, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Heading(pub Vec2);

/// On a seat that has a score.
#[derive(Component, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Points(pub i64);

/// On the seat of a player with no character: stands in for progress, until they leave.
#[derive(Component, Clone, Default, Serialize, Deserialize)]
pub struct GuestProgress(pub BTreeMap<String, i64>);

/// An entity of its own.
#[derive(Component, Clone, Serialize, Deserialize)]
#[component(summary_tick)]
pub struct Timer {
    pub due: Tick,
    pub name: String,
    /// A table in its stored form.
    pub arguments: String,
}

pub fn register(app: &mut App) {
    app.state::<Record>("fields")
        .state::<TheRoom>("room")
        .state::<Speed>("speed")
        .state::<Heading>("heading")
        .state::<Points>("score")
        .state::<GuestProgress>("guest's progress")
        .state::<Timer>("timer");
}
