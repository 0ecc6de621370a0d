//! What is counted as games come in.

use crate::SeatLetter;
use crate::game::Played;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use vivarium_bots::Cause;

use xxhash_rust::xxh3::xxh3_64_with_seed;

/// One bot's forfeits of one cause, and the first of them.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Forfeits {
    pub count: u64,
    /// Counted from 1.
    pub game: u64,
    /// The tick that its answer was for.
    pub step: u64,
    pub seat: SeatLetter,
    /// It may quote the bot.
    pub detail: String,
    pub replay: Option<PathBuf>,
}

/// One bot's results.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Tally {
    /// The games in which it did better than every other bot. In a draw it shared the first place.
    pub wins: u64,
    pub draws: u64,
    pub losses: u64,
    /// In each game it takes 2 from each bot that did worse, and 1 from each that did as well.
    pub half_points: u64,
    /// When both bots forfeit one step, the game is a draw and each has a forfeit.
    pub forfeits: BTreeMap<Cause, Forfeits>,
    /// The most fuel that the bot used in any one move.
    pub most_fuel: u64,
}

impl Tally {
    pub fn games(&self) -> u64 {
        self.wins + self.draws + self.losses
    }

    pub fn points(&self) -> f64 {
        self.half_points as f64 / 2.0
    }

    pub fn forfeit_count(&self) -> u64 {
        self.forfeits.values().map(|forfeits| forfeits.count).sum()
    }

    /// `bot` is its place among the `count` bots that played the game.
    pub(crate) fn add(&mut self, number: u64, game: &Played, [bot, count]: [usize; 2], replay: Option<&Path>) {
        let taken = (0..count).filter(|other| *other != bot).map(|other| game.half_points(bot, other));
        self.half_points += taken.clone().sum::<u64>();
        *match taken.min() {
            Some(0) => &mut self.losses,
            Some(1) => &mut self.draws,
            _ => &mut self.wins,
        } += 1;
        let own = game.records.iter().enumerate().filter(|(seat, _)| game.bots[seat % game.bots.len()] == bot);
        self.most_fuel = own.clone().map(|(_, record)| record.most_fuel).fold(self.most_fuel, u64::max);
        let first = own.filter_map(|(seat, record)| Some((record.forfeit.clone()?, seat))).min();
        if let Some(((step, cause, detail), seat)) = first {
            let replay = replay.map(Path::to_owned);
            let forfeits = Forfeits { count: 0, game: number, step, seat: SeatLetter(seat), detail, replay };
            self.forfeits.entry(cause).or_insert(forfeits).count += 1;
        }
    }
}

/// What a run of games comes to, whoever played them.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Totals {
    pub games: u64,
    pub steps: u64,
    /// Attempts that were void, in games that then went through.
    pub reruns: u64,
    /// A hash of all moves: XXH3 of each game's [moves](crate::Ending::moves), seeded with the digest of the games before.
    pub digest: u64,
    /// The first error of the game's own script.
    pub script_error: Option<String>,
}

impl Totals {
    pub(crate) fn add(&mut self, game: &Played) {
        self.games += 1;
        self.steps += game.ending.ticks;
        self.reruns += u64::from(game.reruns);
        self.digest = xxh3_64_with_seed(&game.ending.moves, self.digest);
        self.script_error = self.script_error.take().or_else(|| game.ending.script_error.clone());
    }
}
