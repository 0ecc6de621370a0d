//! What a duel keeps besides its bodies. None of it is published, so a move stays secret until its step is played.

use crate::board::Side;
use bevy_ecs::prelude::*;
use serde::{Deserialize, Serialize};
use vivarium_sim::vocabulary::{PlayerId, Tick};

#[derive(Resource, Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Phase {
    /// For the second player.
    Waiting,
    /// The moves of `step` have been wanted since tick `opened`.
    Choosing {
        step: u64,
        opened: Tick,
    },
    /// The step is being played. This never outlasts a tick.
    Playing {
        step: u64,
    },
    Over,
}

/// A's move and B's, for each step played.
#[derive(Resource, Default, Serialize, Deserialize)]
pub(crate) struct History(pub Vec<[u8; 2]>);

/// Marks a snake's entity, which outlasts its player's seat.
#[derive(Component, Serialize, Deserialize)]
pub(crate) struct Driver {
    pub side: Side,
    pub player: PlayerId,
    pub name: String,
    /// A bot on the server is bounded by its fuel instead.
    pub has_clock: bool,
}

/// Where a snake stands in the present step.
#[derive(Component, Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Status {
    Thinking,
    Moved(u8),
    Lost(Loss),
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Loss {
    Wall,
    OwnBody,
    OtherBody,
    HeadOn,
    Late,
    Left,
    /// A bot gave no answer, for this cause.
    Fault(String),
}
