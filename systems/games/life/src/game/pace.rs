//! When generations happen, and what banks gain from them.

use super::census::Census;
use super::rules::Rules;
use super::seats::Painter;
use crate::board::{self, Generation};
use bevy_ecs::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Resource, Serialize, Deserialize)]
pub struct Pace {
    /// Generations a second.
    pub speed: u32,
    pub paused: bool,
    /// Single steps that a host has asked for. One is made in each tick.
    pub steps: u8,
    /// It gains `speed` in each tick, and a generation costs the tick rate, so any speed is exact.
    credit: u32,
}

impl Pace {
    pub fn new(rules: &Rules) -> Self {
        Self { speed: rules.speed(), paused: rules.paused, steps: 0, credit: 0 }
    }

    fn generations_due(&mut self, tick_rate: u32) -> u32 {
        if self.paused {
            let due = self.steps.min(1);
            self.steps -= due;
            return due.into();
        }
        let credit = self.credit + self.speed;
        self.credit = credit % tick_rate;
        credit / tick_rate
    }
}

pub fn advance(world: &mut World) {
    let &Rules { tick_rate, bank_every, bank_limit, .. } = world.resource();
    let refills = |world: &World| world.resource::<Generation>().0 / u64::from(bank_every);
    let before = refills(world);
    for _ in 0..world.resource_mut::<Pace>().generations_due(tick_rate) {
        board::step(world);
        Census::outdate(world);
    }
    let gain = (refills(world) - before) as u32;
    if gain > 0 {
        for mut painter in world.query::<&mut Painter>().iter_mut(world) {
            painter.bank = (painter.bank + gain).min(bank_limit);
        }
    }
}
