//! Hunters: creatures that sleep at home until a ball comes near.
//!
//! A sleeper must cost nothing in a tick. So it has no [`Awake`] and no velocity, which puts it in a table that no
//! system walks; it is the balls that look for sleepers, through the grid. A hunter also joins that table only with
//! values that have been hashed already, as one fresh value would have the engine search the whole table for it.

mod census;
mod mind;
mod paths;
mod walking;

use crate::movement;
use crate::settings::Hunting;
use bevy_app::App;
use bevy_ecs::prelude::*;
use serde::{Deserialize, Serialize};
use vivarium_sim::vocabulary::{Tick, Vec2};
use vivarium_sim::{AppState, FixedTick, Step};

/// What a hunter is born with. It never grows.
#[derive(Component, Debug, Clone, Copy, Serialize, Deserialize)]
#[component(immutable, summary_tick, on_add = census::enrol, on_remove = census::strike_off)]
pub struct Hunter {
    /// In 1/[`MASS`](crate::MASS).
    pub mass: i64,
    /// It senses a ball whose rim is nearer than this to its own.
    pub sense: i32,
}

/// What a hunter that is awake is doing.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Mood {
    Wander,
    Chase,
    Flee,
    GoHome,
}

/// A hunter without this is asleep, and its home is where it lies.
#[derive(Component, Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Awake {
    pub mood: Mood,
    home: Vec2,
    /// When it tires of wandering, or of trying to get home.
    until: Tick,
    goal: Vec2,
    /// The corners to pass on the way to the goal, the next one last.
    corners: Vec<Vec2>,
    /// Since when it has been waiting for a way round a rock.
    pub asked: Option<Tick>,
}

impl Awake {
    fn at_home(home: Vec2, mood: Mood, until: Tick) -> Self {
        Self { mood, home, until, goal: home, corners: Vec::new(), asked: None }
    }
}

/// A room with no hunters gets none of this, so that its hashes are those of logs from before there were any.
pub(crate) fn build(hunting: Hunting, app: &mut App) {
    let decisions = (mind::wake, mind::think, paths::search, census::keep_numbers);
    app.insert_resource(hunting)
        .init_resource::<census::Roll>()
        .state::<Hunter>("hunter")
        .state::<Awake>("awake")
        .state_resource("hunters away", census::Away::default())
        .add_systems(FixedTick, walking::walk.after(movement::move_ejected).in_set(Step::Movement))
        .add_systems(FixedTick, decisions.chain().in_set(Step::Bots));
}
