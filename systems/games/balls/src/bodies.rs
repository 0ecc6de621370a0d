//! The kinds of body, and the components that the game adds to them. A pellet, a virus or a rock has none: all
//! there is to know follows from its kind, and every component costs time in every tick.

use bevy_ecs::prelude::*;
use serde::{Deserialize, Serialize};
use vivarium_sim::Kind;
use vivarium_sim::vocabulary::{Tick, Vec2};

pub const BALL: Kind = Kind(0);
pub const PELLET: Kind = Kind(1);
/// A pellet that a player threw.
pub const EJECTED: Kind = Kind(2);
pub const VIRUS: Kind = Kind(3);
pub const ROCK: Kind = Kind(4);
pub const HUNTER: Kind = Kind(5);

/// Masses are whole numbers of thousandths.
pub const MASS: i64 = 1000;

/// One of a player's pieces.
#[derive(Component, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Ball {
    /// In 1/`UNIT` units a second.
    pub top_speed: i32,
}

/// An arena ball's mass, in 1/[`MASS`]. Its size and top speed follow from it.
#[derive(Component, Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mass(pub i64);

/// The first tick at which a piece may merge.
#[derive(Component, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct MergeAt(pub Tick);

/// A throw. It keeps one speed and then stops, as slowing down would cost bytes on every tick.
#[derive(Component, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Launch {
    pub step: Vec2,
    /// The first tick without it.
    pub until: Tick,
}

/// The tick at which an ejected pellet vanishes.
#[derive(Component, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Expires(pub Tick);
