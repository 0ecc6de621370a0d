//! What is counted as games come in.

use crate::game::Played;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use vivarium_bots::Cause;
use vivarium_snake::Side;
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// One bot's forfeits of one cause, and the first of them.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Forfeits {
    pub count: u64,
    /// Counted from 1.
    pub game: u64,
    pub step: u64,
    pub side: Side,
    /// It may quote the bot.
    pub detail: String,
    pub replay: Option<PathBuf>,
}

/// One bot's results.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Tally {
    pub wins: u64,
    pub draws: u64,
    pub losses: u64,
    /// When both bots forfeit one step, the game is a draw and each has a forfeit.
    pub forfeits: BTreeMap<Cause, Forfeits>,
    /// The most fuel that the bot used in any one move.
    pub most_fuel: u64,
}

impl Tally {
    pub fn games(&self) -> u64 {
        self.wins + self.draws + self.losses
    }

    pub fn half_points(&self) -> u64 {
        2 * self.wins + self.draws
    }

    pub fn points(&self) -> f64 {
        self.half_points() as f64 / 2.0
    }

    pub fn forfeit_count(&self) -> u64 {
        self.forfeits.values().map(|forfeits| forfeits.count).sum()
    }

    pub(crate) fn add(&mut self, number: u64, game: &Played, side: Side, replay: Option<&Path>) {
        *match game.ending.winner {
            None => &mut self.draws,
            Some(winner) if winner == side => &mut self.wins,
            Some(_) => &mut self.losses,
        } += 1;
        let record = &game.records[side.index()];
        self.most_fuel = self.most_fuel.max(record.most_fuel);
        if let Some((cause, detail)) = &record.forfeit {
            let step = game.ending.steps;
            let detail = detail.clone();
            let replay = replay.map(Path::to_owned);
            self.forfeits
                .entry(*cause)
                .or_insert(Forfeits { count: 0, game: number, step, side, detail, replay })
                .count += 1;
        }
    }
}

/// What a run of games comes to, whoever played them.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Totals {
    pub games: u64,
    pub steps: u64,
    /// Attempts that were void, in games that then went through.
    pub reruns: u64,
    /// A hash of all moves: XXH3 of each game's moves of A and then of B, seeded with the digest of the games before.
    pub digest: u64,
}

impl Totals {
    pub(crate) fn add(&mut self, game: &Played) {
        self.games += 1;
        self.steps += game.ending.steps;
        self.reruns += u64::from(game.reruns);
        self.digest = xxh3_64_with_seed(&Side::BOTH.map(|side| game.ending.position.moves(side)).concat(), self.digest);
    }
}
