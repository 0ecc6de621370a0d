//! A round robin: every two bots play the same maps, from both sides.

use crate::game::{self, Entrant, Plan, Void};
use crate::tally::{Tally, Totals};
use crate::{batch, files};
use anyhow::Context;
use std::cmp::Reverse;
use std::ops::ControlFlow;
use std::path::Path;
use vivarium_bots::Cause;
use vivarium_sync::message::Printable;

/// One row of the standings.
#[derive(Debug, Clone, PartialEq)]
pub struct Standing {
    /// Equal points share a rank.
    pub rank: usize,
    /// Its place in the list that was given.
    pub entrant: usize,
    pub name: String,
    pub tally: Tally,
    /// The points taken from each bot, in the order of the standings. `None` against itself.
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

impl Tournament {
    /// An odd number is rounded up. A map that was played from one side alone would favour whoever had the better side.
    pub fn games_a_pairing(plan: &Plan) -> u64 {
        plan.games.next_multiple_of(2)
    }

    pub fn game_count(plan: &Plan, entrants: usize) -> u64 {
        Self::games_a_pairing(plan).saturating_mul((entrants * entrants.saturating_sub(1) / 2) as u64)
    }

    /// `progress` hears of each game.
    pub fn play(plan: &Plan, entrants: &[Entrant], mut progress: impl FnMut()) -> anyhow::Result<Self> {
        files::make_folder(plan.replays.as_deref())?;
        let count = entrants.len();
        let total = Self::game_count(plan, entrants.len());
        let pairings: Vec<_> = (0..count).flat_map(|one| (one + 1..count).map(move |other| [one, other])).collect();
        let games = Self::games_a_pairing(plan);
        let pairing = |index: u64| pairings[(index / games) as usize];
        let mut tallies = vec![Tally::default(); count];
        let mut points = vec![vec![0.0; count]; count];
        let mut totals = Totals::default();
        let mut void = None;

        let play = |index| game::play(plan, pairing(index).map(|at| &entrants[at]), index % games);
        batch::in_order(plan.threads, total, play, |index, game| {
            match game? {
                Ok(game) => {
                    let replay = files::keep(plan.replays.as_deref(), index + 1, total, &game)?;
                    let [one, other] = pairing(index);
                    for (me, opponent, side) in [(one, other, game.first), (other, one, game.first.other())] {
                        let before = tallies[me].points();
                        tallies[me].add(index + 1, &game, side, replay.as_deref());
                        points[me][opponent] += tallies[me].points() - before;
                    }
                    totals.add(&game);
                }
                Err(why) => void.get_or_insert((0, why)).0 += 1,
            }
            progress();
            Ok(ControlFlow::Continue(()))
        })?;

        let mut order: Vec<_> = (0..count).collect();
        order.sort_by_key(|&at| Reverse(tallies[at].half_points()));
        let standing = |&me: &usize| Standing {
            rank: 1 + tallies.iter().filter(|other| other.half_points() > tallies[me].half_points()).count(),
            entrant: me,
            name: entrants[me].name.clone(),
            tally: tallies[me].clone(),
            against: order.iter().map(|&other| (other != me).then_some(points[me][other])).collect(),
        };
        Ok(Self { standings: order.iter().map(standing).collect(), totals, void })
    }

    /// Writes `standings.csv` and `crosstable.csv`.
    pub fn write_tables(&self, folder: &Path) -> anyhow::Result<()> {
        let head = ["rank", "name", "points", "games", "wins", "draws", "losses", "forfeits"];
        let head = head.into_iter().chain(Cause::ALL.map(Cause::name)).map(String::from).collect();
        let rows = self.standings.iter().map(|Standing { rank, name, tally, .. }| {
            let by_cause = Cause::ALL.map(|cause| tally.forfeits.get(&cause).map_or(0, |forfeits| forfeits.count));
            let counts = [tally.games(), tally.wins, tally.draws, tally.losses, tally.forfeit_count()];
            let counts = counts.into_iter().chain(by_cause).map(|count| count.to_string());
            [rank.to_string(), as_text(name), tally.points().to_string()].into_iter().chain(counts).collect()
        });
        write_csv(&folder.join("standings.csv"), head, rows)?;

        let names = self.standings.iter().map(|standing| as_text(&standing.name));
        let rows = self.standings.iter().map(|standing| {
            let points =
                standing.against.iter().map(|points| points.map(|points| points.to_string()).unwrap_or_default());
            [as_text(&standing.name)].into_iter().chain(points).collect()
        });
        write_csv(&folder.join("crosstable.csv"), ["name".into()].into_iter().chain(names).collect(), rows)
    }
}

/// A name that no spreadsheet takes for a formula.
fn as_text(name: &str) -> String {
    let guard = if name.trim_start().starts_with(['=', '+', '-', '@']) { "'" } else { "" };
    format!("{guard}{}", Printable(name))
}

fn write_csv(path: &Path, head: Vec<String>, rows: impl Iterator<Item = Vec<String>>) -> anyhow::Result<()> {
    let written = csv::Writer::from_path(path).and_then(|mut writer| {
        [head].into_iter().chain(rows).try_for_each(|row| writer.write_record(row))?;
        Ok(writer.flush()?)
    });
    written.with_context(|| format!("cannot write {}", path.display()))
}
