//! A check's figures, and the goals that it missed.

use std::fmt;
use std::time::Duration;

const MOST_SHOWN: usize = 20;

#[derive(Debug, Default)]
#[must_use]
pub struct Findings {
    figures: Vec<(String, String)>,
    misses: Vec<String>,
    /// Goals for time that were missed. They depend on the machine, so they count only when asked for.
    overruns: Vec<String>,
}

impl Findings {
    pub(crate) fn figure(&mut self, name: &str, value: impl ToString) {
        self.figures.push((name.into(), value.to_string()));
    }

    pub(crate) fn miss(&mut self, what: impl ToString) {
        self.misses.push(what.to_string());
    }

    pub(crate) fn require(&mut self, holds: bool, otherwise: impl ToString) {
        if !holds {
            self.miss(otherwise);
        }
    }

    pub(crate) fn time(&mut self, name: &str, took: Duration, goal: Option<Duration>) {
        self.figure(name, format!("{took:.2?}"));
        let missed = goal.filter(|goal| took > *goal);
        self.overruns.extend(missed.map(|goal| format!("{name}: {took:.2?}, and the goal is {goal:?}")));
    }

    /// Makes a miss of each time that was over its goal.
    pub(crate) fn with_time_goals(mut self) -> Self {
        self.misses.append(&mut self.overruns);
        self
    }

    /// Takes in the figures and the misses of one part of a check.
    pub(crate) fn absorb(&mut self, part: &str, other: Self) {
        self.figures.extend(other.figures.into_iter().map(|(name, value)| (format!("{part}: {name}"), value)));
        self.misses.extend(other.misses.into_iter().map(|miss| format!("{part}: {miss}")));
    }

    pub fn is_ok(&self) -> bool {
        self.misses.is_empty()
    }
}

impl fmt::Display for Findings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = self.figures.iter().map(|(name, _)| name.len()).max().unwrap_or(0);
        self.figures.iter().try_for_each(|(name, value)| writeln!(f, "{name:width$}  {value}"))?;
        if self.is_ok() {
            return writeln!(f, "ok");
        }
        writeln!(f, "FAILED: {} missed", self.misses.len())?;
        self.misses.iter().take(MOST_SHOWN).try_for_each(|miss| writeln!(f, "  {miss}"))
    }
}
