//! What an admin's command prints.

use serde_json::{Value, json};
use std::time::{Duration, UNIX_EPOCH};
use vivarium_sync::message::Printable;

const END_OF_YEAR_9999: u64 = 253_402_300_799;

pub struct Output {
    /// Whole lines, which are safe to print.
    pub text: String,
    pub json: Value,
}

impl Output {
    pub fn line(text: &str, json: Value) -> Self {
        Self { text: format!("{}\n", Printable(text)), json }
    }

    /// True if it is the outcome of a check, whose JSON has `ok`, and the check failed.
    pub fn has_failed(&self) -> bool {
        self.json["ok"] == false
    }

    /// The output of a command that has no data to give.
    pub fn done(what: &str) -> Self {
        Self::line(what, json!({"done": what}))
    }
}

/// Columns as wide as their widest cell. A user's text, whose width on a terminal is unknown, belongs in the last.
pub fn table<const N: usize>(heading: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> String {
    let rows = rows.into_iter().map(|row| row.map(|cell| Printable(&cell).to_string()));
    let rows = Vec::from_iter(std::iter::once(heading.map(String::from)).chain(rows));
    let widths: [usize; N] =
        std::array::from_fn(|at| rows.iter().map(|row| row[at].chars().count()).max().unwrap_or(0));
    let line = |row: &[String; N]| {
        let cells = Vec::from_iter(row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}")));
        format!("{}\n", cells.join("  ").trim_end())
    };
    rows.iter().map(line).collect()
}

/// The words that apply, with commas between.
pub fn marks<const N: usize>(marks: [(bool, &str); N]) -> String {
    Vec::from_iter(marks.into_iter().filter_map(|(applies, word)| applies.then_some(word))).join(", ")
}

/// A time that is given in seconds since 1970.
pub fn time(seconds: u64) -> String {
    humantime::format_rfc3339_seconds(UNIX_EPOCH + Duration::from_secs(seconds.min(END_OF_YEAR_9999))).to_string()
}

/// Gets the `last` entries of a list that the server gives newest first, a page at a time. Returns them oldest first.
pub fn newest<T>(
    last: usize,
    number: impl Fn(&T) -> u64,
    page_before: impl Fn(Option<u64>) -> Result<Vec<T>, vivarium_client::Error>,
) -> anyhow::Result<Vec<T>> {
    let mut entries = Vec::new();
    while entries.len() < last {
        let page = page_before(entries.last().map(&number))?;
        if page.is_empty() {
            break;
        }
        entries.extend(page);
    }
    entries.truncate(last);
    entries.reverse();
    Ok(entries)
}
