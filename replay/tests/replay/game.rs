//! Dots: each player steers one dot. The stored log of format version 1 plays by these rules, so they are fixed.

use bevy_app::App;
use bevy_ecs::prelude::*;
use serde::{Deserialize, Serialize};
use std::cell::Cell;
use vivarium_sim::vocabulary::{Input, KindStyle, Manifest, Rect, Shape, UNIT, Vec2};
use vivarium_sim::{AppState, Dice, Events, FixedTick, Game, Games, Inputs, Kind, Owner, Position, RuleError};
use vivarium_sim::{Seating, Spawner, Step, Velocity};

/// Changes state that is in no body.
pub const COUNT: u16 = 0;
/// Raises an event.
pub const DIE: u16 = 1;
pub const PANIC: u16 = 2;
pub const TICK_RATE: u32 = 10;
const WORLD: Vec2 = Vec2::splat(100 * UNIT);

thread_local! {
    /// How many ticks this thread has made, in any room.
    pub static TICKS_MADE: Cell<u64> = const { Cell::new(0) };
}

pub fn games() -> Games {
    Games::new().with::<Dots>()
}

struct Dots;

#[derive(Serialize, Deserialize)]
struct Rules {}

#[derive(Resource, Serialize, Deserialize)]
struct Counter(u32);

impl Game for Dots {
    type Rules = Rules;
    const NAME: &'static str = "dots";
    const RULES_VERSION: u32 = 1;
    const DEFAULT_ROOMS: &'static str = "";

    fn resolve(rules: Rules) -> Result<Rules, RuleError> {
        Ok(rules)
    }

    fn manifest(_: &Rules) -> Manifest {
        let mut manifest = Manifest::new(Self::NAME, WORLD, TICK_RATE);
        manifest.kinds.push(KindStyle::new("dot", Shape::Disc, [0; 3]));
        manifest.controls.steer = true;
        manifest.controls.actions = ["count", "die", "panic"].map(String::from).into();
        manifest
    }

    fn build(_: Rules, _: u32, app: &mut App) {
        app.state_resource("counter", Counter(0)).add_systems(FixedTick, (welcome, obey).chain().in_set(Step::Inputs));
    }
}

fn welcome(seating: Res<Seating>, mut dice: ResMut<Dice>, mut spawner: Spawner) {
    TICKS_MADE.set(TICKS_MADE.get() + 1);
    for (player, _) in &seating.joined {
        let position = Position(dice.point_in(Rect { min: Vec2::ZERO, max: WORLD }));
        spawner.spawn((Kind(0), Owner(*player), position, Velocity::default()));
    }
}

fn obey(
    inputs: Res<Inputs>,
    mut dots: Query<(&Owner, &mut Velocity)>,
    mut counter: ResMut<Counter>,
    mut events: ResMut<Events>,
) {
    for given in inputs.iter() {
        match given.input {
            Input::Steer(to) => dots.iter_mut().filter(|dot| dot.0.0 == given.player).for_each(|mut dot| dot.1.0 = to),
            Input::Act { action: COUNT, .. } => counter.0 += 1,
            Input::Act { action: DIE, .. } => events.death(given.player, None, "gave up"),
            Input::Act { action: PANIC, .. } => panic!("asked to"),
            _ => {}
        }
    }
}
