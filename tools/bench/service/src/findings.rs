//! A check's figures, and the goals that it missed.

use std::fmt;

const MOST_SHOWN: usize = 20;

#[derive(Debug, Default)]
#[must_use]
pub struct Findings {
    figures: Vec<(String, String)>,
    misses: Vec<String>,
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
