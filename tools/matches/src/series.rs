//! A match: many games between a few bots.

use crate::game::{self, Entrant, Plan};
use crate::statistics::{Elo, Pairs, Sprt};
use crate::tally::{Tally, Totals};
use crate::{batch, files};
use anyhow::{Context, ensure};
use std::ops::ControlFlow;

/// A match's results, so far or in the end.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Match {
    /// The tallies are in the order in which the bots were given.
    pub bots: Vec<Tally>,
    /// They are counted only between two bots.
    pub pairs: Pairs,
    pub totals: Totals,
}

impl Match {
    /// Says why so many bots cannot have such a match, if so.
    pub fn check(plan: &Plan, count: usize, sprt: Option<Sprt>) -> anyhow::Result<()> {
        let sides = plan.format.contest.sides();
        ensure!((2..=sides).contains(&count), "this game has {sides} sides, so {count} bots need a tournament");
        ensure!(count == 2 || sprt.is_none(), "--sprt compares two bots, and not {count}");
        sprt.as_ref().map_or(Ok(()), Sprt::check)
    }

    /// With `sprt` it stops after the pair that decides the test. `progress` hears of each game.
    pub fn play(
        plan: &Plan,
        bots: &[&Entrant],
        sprt: Option<Sprt>,
        mut progress: impl FnMut(&Self),
    ) -> anyhow::Result<Self> {
        let count = bots.len();
        Self::check(plan, count, sprt)?;
        files::make_folder(plan.replays.as_deref())?;
        let mut results = Self { bots: vec![Tally::default(); count], ..Self::default() };
        let mut before_pair = 0;
        let play = |index| game::play(plan, bots, index);
        batch::in_order(plan.threads, plan.games, play, |index, game| {
            let number = index + 1;
            let game = game?.with_context(|| format!("game {number} is void"))?;
            let replay = files::keep(plan.replays.as_deref(), number, plan.games, &game)?;
            for (bot, tally) in results.bots.iter_mut().enumerate() {
                tally.add(number, &game, [bot, count], replay.as_deref());
            }
            results.totals.add(&game);
            if count == 2 && number.is_multiple_of(2) {
                let after_pair = results.bots[0].half_points;
                results.pairs.0[(after_pair - std::mem::replace(&mut before_pair, after_pair)) as usize] += 1;
            }
            progress(&results);
            let is_decided = sprt.is_some_and(|sprt| sprt.passed(results.pairs).is_some());
            Ok(if is_decided { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        })?;
        Ok(results)
    }

    /// The first bot's lead.
    pub fn elo(&self) -> Elo {
        Elo::of(self.pairs)
    }
}
