//! How much stronger one bot is, and whether the games so far can tell.
//!
//! The two games on one map are not independent: a map may favour a side. So the sample is the pair, whose score is
//! 0, 1/4, 1/2, 3/4 or 1. Two lost pairs and two won ones are added to those played, as in the Agresti-Coull interval.
//! Without them, a few pairs that all end alike would have no variance, and would look certain.

use anyhow::ensure;

/// Stands for "no bound", which JSON has no number for.
pub const MAX_ELO: f64 = 2000.0;
const ADDED_PAIRS: f64 = 2.0;
/// 95% of a normal distribution lies within this many deviations.
const Z_95: f64 = 1.959_964;

/// How many pairs gave the first bot 0, 1/2, 1, 3/2 and 2 points.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Pairs(pub [u64; 5]);

impl Pairs {
    /// The mean score, and the variance of that mean.
    fn moments(self) -> (f64, f64) {
        let mut counts = self.0.map(|count| count as f64);
        counts[0] += ADDED_PAIRS;
        counts[4] += ADDED_PAIRS;
        let total: f64 = counts.iter().sum();
        let average = |of: &dyn Fn(f64) -> f64| {
            counts.iter().zip([0.0, 0.25, 0.5, 0.75, 1.0]).map(|(count, score)| count * of(score)).sum::<f64>() / total
        };
        let mean = average(&|score| score);
        (mean, average(&|score| (score - mean).powi(2)) / total)
    }
}

/// The first bot's lead, and its 95% interval.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Elo {
    pub estimate: f64,
    pub low: f64,
    pub high: f64,
}

impl Elo {
    /// Only whole pairs count, since a map that was played from one side alone favours whoever had the better side. A
    /// clean sweep has no finite Elo, so it counts as if one more game had been drawn.
    pub fn of(pairs: Pairs) -> Self {
        let games = 2 * pairs.0.iter().sum::<u64>();
        let points = (0..).zip(pairs.0).map(|(halves, count)| halves * count).sum::<u64>() as f64 / 2.0;
        let edge = 0.5 / (games + 1) as f64;
        let estimate = elo_of((points / games.max(1) as f64).clamp(edge, 1.0 - edge));
        let (mean, variance) = pairs.moments();
        let margin = Z_95 * variance.sqrt();
        Self { estimate, low: elo_of(mean - margin).min(estimate), high: elo_of(mean + margin).max(estimate) }
    }
}

fn elo_of(score: f64) -> f64 {
    let score = score.clamp(0.0, 1.0);
    (400.0 * (score / (1.0 - score)).log10()).clamp(-MAX_ELO, MAX_ELO)
}

fn score_of(elo: f64) -> f64 {
    1.0 / (1.0 + 10_f64.powf(-elo / 400.0))
}

/// A sequential probability ratio test of "the first bot leads by `elo1`" against "it leads by `elo0`".
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Sprt {
    pub elo0: f64,
    pub elo1: f64,
    /// The chance of passing a bot that leads by `elo0`.
    pub alpha: f64,
    /// The chance of failing one that leads by `elo1`.
    pub beta: f64,
}

impl Sprt {
    pub(crate) fn check(&self) -> anyhow::Result<()> {
        let Self { elo0, elo1, alpha, beta } = *self;
        ensure!(
            -MAX_ELO <= elo0 && elo0 < elo1 && elo1 <= MAX_ELO,
            "--elo0 must be below --elo1, and both within {MAX_ELO} of 0: they are {elo0} and {elo1}"
        );
        for (name, chance) in [("alpha", alpha), ("beta", beta)] {
            ensure!(0.0 < chance && chance < 0.5, "--{name} must be above 0 and below 0.5, not {chance}");
        }
        Ok(())
    }

    /// The log-likelihood ratio, by the normal approximation.
    pub fn ratio(&self, pairs: Pairs) -> f64 {
        let (mean, variance) = pairs.moments();
        let low = score_of(self.elo0);
        let high = score_of(self.elo1);
        (high - low) * (2.0 * mean - low - high) / (2.0 * variance)
    }

    /// The test ends when the ratio is outside these.
    pub fn bounds(&self) -> (f64, f64) {
        ((self.beta / (1.0 - self.alpha)).ln(), ((1.0 - self.beta) / self.alpha).ln())
    }

    /// Whether the first bot has passed, once the test has ended.
    pub fn passed(&self, pairs: Pairs) -> Option<bool> {
        let ratio = self.ratio(pairs);
        let (lower, upper) = self.bounds();
        (pairs != Pairs::default() && !(lower..=upper).contains(&ratio)).then_some(ratio > upper)
    }
}
