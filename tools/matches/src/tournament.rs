//! Many bots, two at a time. The two of a pairing take a game's sides in turn, and play each map both ways round.

use crate::game::{self, Entrant, Plan, Void};
use crate::tally::{Tally, Totals};
use crate::{batch, files, swiss};
use anyhow::ensure;
use std::cmp::Reverse;
use std::ops::ControlFlow;
use vivarium_sim::Dice;

/// Who meets whom.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pairing {
    /// Every two bots meet, all on the same maps.
    RoundRobin,
    /// In each round, each bot meets one with about as many points. Each round has its own maps.
    Swiss { rounds: usize },
}

impl Pairing {
    /// With no number of rounds, it has enough to sort so many bots. Up to half as many rounds as bots need no rematch.
    pub fn swiss(entrants: usize, rounds: Option<usize>) -> anyhow::Result<Self> {
        let most = entrants / 2;
        let rounds = rounds.unwrap_or(most.min(entrants.next_power_of_two().ilog2() as usize + 2));
        ensure!(
            rounds <= most,
            "a Swiss tournament of {entrants} has at most {most} rounds: for more, play a round robin"
        );
        Ok(Self::Swiss { rounds })
    }
}

/// One row of the standings.
#[derive(Debug, Clone, PartialEq)]
pub struct Standing {
    /// Equal points share a rank.
    pub rank: usize,
    /// Its place in the list that was given.
    pub entrant: usize,
    pub name: String,
    pub tally: Tally,
    /// The rounds in which it had no opponent. Each gave it the points of a pairing that it had won in full.
    pub byes: usize,
    /// The points taken from each bot, in the order of the standings. `None` against one that it has not met.
    pub against: Vec<Option<f64>>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Tournament {
    /// Best first.
    pub standings: Vec<Standing>,
    pub totals: Totals,
    /// How many games could not be played, and why the first could not. They count for nobody.
    pub void: Option<(u64, Void)>,
}

/// A tournament that is under way. Its lists are in the order of the entrants.
struct Rounds<'a> {
    plan: &'a Plan,
    entrants: &'a [Entrant],
    total_games: u64,
    begun_games: u64,
    tallies: Vec<Tally>,
    byes: Vec<usize>,
    points: Vec<Vec<Option<f64>>>,
    totals: Totals,
    void: Option<(u64, Void)>,
}

impl Rounds<'_> {
    /// `round` counts from 0, and chooses the maps.
    fn play(&mut self, round: u64, pairings: &[[usize; 2]], mut progress: impl FnMut()) -> anyhow::Result<()> {
        let Self { plan, entrants, total_games, .. } = *self;
        let games = Tournament::games_a_pairing(plan);
        let pairing = |index: u64| pairings[(index / games) as usize];
        let play = |index| game::play(plan, &pairing(index).map(|at| &entrants[at]), round * games + index % games);
        batch::in_order(plan.threads, games.saturating_mul(pairings.len() as u64), play, |index, game| {
            self.begun_games += 1;
            let number = self.begun_games;
            match game? {
                Ok(game) => {
                    let replay = files::keep(plan.replays.as_deref(), number, total_games, &game)?;
                    let both = pairing(index);
                    for (bot, opponent) in [(0, 1), (1, 0)] {
                        self.tallies[both[bot]].add(number, &game, [bot, 2], replay.as_deref());
                        *self.points[both[bot]][both[opponent]].get_or_insert_default() +=
                            game.half_points(bot, opponent) as f64 / 2.0;
                    }
                    self.totals.add(&game);
                }
                Err(why) => self.void.get_or_insert((0, why)).0 += 1,
            }
            progress();
            Ok(ControlFlow::Continue(()))
        })
    }

    /// Those with equal points stay in their order.
    fn sort(&self, order: &mut [usize]) {
        order.sort_by_key(|&at| Reverse(self.tallies[at].half_points));
    }

    fn play_swiss(&mut self, rounds: usize, mut progress: impl FnMut()) -> anyhow::Result<()> {
        // The first round is drawn by lot, so that no name is favoured.
        let mut order = Vec::from_iter(0..self.entrants.len());
        let mut dice = Dice::new(self.plan.seed);
        order.sort_by_cached_key(|_| dice.below(u64::MAX));
        for round in 0..rounds as u64 {
            self.sort(&mut order);
            let (pairings, bye) = swiss::pair(&order, &self.byes, |one, other| self.points[one][other].is_some());
            if let Some(alone) = bye {
                self.byes[alone] += 1;
                self.tallies[alone].half_points += 2 * Tournament::games_a_pairing(self.plan);
            }
            self.play(round, &pairings, &mut progress)?;
        }
        Ok(())
    }

    fn finish(self) -> Tournament {
        let mut order = Vec::from_iter(0..self.entrants.len());
        self.sort(&mut order);
        let standing = |&own: &usize| Standing {
            rank: 1 + self.tallies.iter().filter(|other| other.half_points > self.tallies[own].half_points).count(),
            entrant: own,
            name: self.entrants[own].name.clone(),
            tally: self.tallies[own].clone(),
            byes: self.byes[own],
            against: order.iter().map(|&other| self.points[own][other]).collect(),
        };
        Tournament { standings: order.iter().map(standing).collect(), totals: self.totals, void: self.void }
    }
}

impl Tournament {
    /// An odd number is rounded up. A map that was played from one side alone would favour whoever had the better side.
    pub fn games_a_pairing(plan: &Plan) -> u64 {
        plan.games.next_multiple_of(2)
    }

    pub fn game_count(plan: &Plan, pairing: Pairing, entrants: usize) -> u64 {
        let pairings = match pairing {
            Pairing::RoundRobin => entrants * entrants.saturating_sub(1) / 2,
            Pairing::Swiss { rounds } => rounds * (entrants / 2),
        };
        Self::games_a_pairing(plan).saturating_mul(pairings as u64)
    }

    /// `progress` hears of each game.
    pub fn play(plan: &Plan, pairing: Pairing, entrants: &[Entrant], progress: impl FnMut()) -> anyhow::Result<Self> {
        files::make_folder(plan.replays.as_deref())?;
        let count = entrants.len();
        let mut rounds = Rounds {
            plan,
            entrants,
            total_games: Self::game_count(plan, pairing, count),
            begun_games: 0,
            tallies: vec![Tally::default(); count],
            byes: vec![0; count],
            points: vec![vec![None; count]; count],
            totals: Totals::default(),
            void: None,
        };
        match pairing {
            Pairing::RoundRobin => {
                let pairings = (0..count).flat_map(|one| (one + 1..count).map(move |other| [one, other]));
                rounds.play(0, &Vec::from_iter(pairings), progress)?;
            }
            Pairing::Swiss { rounds: count } => rounds.play_swiss(count, progress)?,
        }
        Ok(rounds.finish())
    }
}
