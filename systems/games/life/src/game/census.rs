//! Counts the live cells, and tells everyone the scores and where the board stands.

use super::pace::Pace;
use super::rules::Rules;
use super::seats::Palette;
use super::{colours, host};
use crate::board::{self, Generation};
use bevy_ecs::prelude::*;
use std::cmp::Reverse;
use vivarium_sim::vocabulary::{Input, Manifest, Notice, Score};
use vivarium_sim::{Inputs, Notices, Now, Seating};

const SCORES_SHOWN: usize = 10;

/// It follows from the board alone, so it is not saved: a restored room counts afresh.
#[derive(Resource, Default)]
pub struct Census {
    /// Whether it, and the bodies, are up to date with the board.
    is_fresh: bool,
    population: i64,
    /// Neutral cells are not counted here.
    by_colour: Vec<i64>,
}

impl Census {
    /// For whoever changes the board.
    pub fn outdate(world: &mut World) {
        world.resource_mut::<Self>().is_fresh = false;
    }

    pub fn score(&self, colour: u8) -> i64 {
        self.by_colour[usize::from(colour)]
    }
}

pub fn is_stale(census: Res<Census>) -> bool {
    !census.is_fresh
}

pub fn count(world: &mut World) {
    let mut census = Census { is_fresh: true, population: 0, by_colour: vec![0; 256] };
    board::for_each_tile(world, |_, layer| {
        census.population += layer.population() as i64;
        colours::for_each_share(layer, |_, colour, cells| {
            census.by_colour[usize::from(colour)] += i64::from(cells.count_ones());
        });
    });
    *world.resource_mut() = census;
}

/// Once a second, and when someone leaves, as their name goes with them.
pub fn tell_scores(
    now: Res<Now>,
    rules: Res<Rules>,
    seating: Res<Seating>,
    census: Res<Census>,
    palette: Res<Palette>,
    mut notices: ResMut<Notices>,
) {
    if now.0.is_multiple_of(rules.tick_rate.into()) || !seating.left.is_empty() {
        let mut scores: Vec<_> =
            palette.0.iter().map(|(&colour, &player)| Score { player, points: census.score(colour) }).collect();
        scores.sort_unstable_by_key(|score| (Reverse(score.points), score.player));
        scores.truncate(SCORES_SHOWN);
        notices.set(Notice::Scores(scores));
    }
}

/// A status costs each client about 50 bytes, so a running board tells it twice a second and when a host acts. That of
/// a paused board is always exact.
pub fn tell_status(
    now: Res<Now>,
    rules: Res<Rules>,
    inputs: Res<Inputs>,
    census: Res<Census>,
    generation: Res<Generation>,
    pace: Res<Pace>,
    mut notices: ResMut<Notices>,
) {
    let host_acted = inputs.iter().any(|sent| matches!(sent.input, Input::Act { .. } | Input::Set { .. }));
    if pace.paused || host_acted || now.0.is_multiple_of(rules.tick_rate.div_ceil(2).into()) {
        let values = [
            ("generation", generation.0 as i64),
            ("population", census.population),
            (host::SPEED, pace.speed.into()),
            (Manifest::PAUSED, pace.paused.into()),
        ];
        notices.set(Notice::Status(values.map(|(name, value)| (name.into(), value)).into()));
    }
}
