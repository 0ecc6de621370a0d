//! A tournament's results as CSV files.

use crate::{Standing, Tournament};
use anyhow::Context;
use std::path::Path;
use vivarium_bots::Cause;
use vivarium_sync::message::Printable;

impl Tournament {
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
