//! Players' bodies: how they run, go through doors, freeze and thaw. The engine stops them at walls.

use crate::snowballs::Pouch;
use crate::{Rules, SECOND, TICK_RATE};
use serde::{Deserialize, Serialize};
use vivarium::prelude::*;

/// The distance that a runner goes in a second.
const SPEED: i32 = 20 * UNIT;
pub const RADIUS: i32 = 6 * PIXEL;
const FROZEN_TICKS: Tick = 3 * SECOND;

#[derive(Component, Default, Serialize, Deserialize)]
pub struct Runner {
    course: Vec2,
    thaws_at: Option<Tick>,
    pub reloaded_at: Tick,
}

/// The hits that a runner can still take. Everyone sees it as a bar.
#[derive(Component, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Warmth(pub u8);

impl Warmth {
    pub const FULL: Self = Self(3);
    pub const FROZEN: Self = Self(0);
}

pub fn runner_at(spot: Vec2) -> impl Bundle {
    (Runner::default(), Warmth::FULL, Pouch::FULL, Position(spot), Size(RADIUS), Velocity::default(), Trail::default())
}

pub fn turn(inputs: Res<Inputs>, mut runners: Query<(&Owner, &mut Runner)>) {
    for (owner, mut runner) in &mut runners {
        if let Some(course) = inputs.steer_of(owner.0) {
            runner.course = course;
        }
    }
}

pub fn run(
    players: Res<Players>,
    mut runners: Query<(&Owner, &Runner, &Warmth, &mut Velocity)>,
    mut seats: Query<&mut Private>,
) {
    for (owner, runner, warmth, mut velocity) in &mut runners {
        let top_speed = if *warmth == Warmth::FROZEN { 0 } else { SPEED };
        velocity.set_if_neq(Velocity(runner.course.capped(top_speed).scaled(1, TICK_RATE.into())));
        // The player's client predicts the body at this speed.
        if let Some(Ok(mut private)) = players.entity(owner.0).map(|seat| seats.get_mut(seat)) {
            private.set_if_neq(Private { top_speed, values: Vec::new() });
        }
    }
}

pub fn use_doors(rules: Res<Rules>, mut runners: Query<(&mut Position, &mut Trail), With<Runner>>) {
    for (mut position, mut trail) in &mut runners {
        let door = rules.map.object_at("door", position.0);
        if let Some(exit) = door.and_then(|door| rules.map.linked(door, "leads_to")) {
            position.0 = exit.position;
            // With a fresh trail, no late snowball finds the runner at the door.
            *trail = Trail::default();
        }
    }
}

pub fn thaw(now: Res<Now>, mut runners: Query<(&mut Runner, &mut Warmth)>) {
    for (mut runner, mut warmth) in runners.iter_mut().filter(|(_, warmth)| **warmth == Warmth::FROZEN) {
        if now.0 >= *runner.thaws_at.get_or_insert(now.0 + FROZEN_TICKS) {
            runner.thaws_at = None;
            *warmth = Warmth::FULL;
        }
    }
}
