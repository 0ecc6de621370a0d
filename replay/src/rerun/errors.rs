//! Counts a script's errors, and finds which of them another version has too.

use std::collections::{BTreeMap, BTreeSet};
use vivarium_sync::{Event, Tick};

/// A message can hold a number, and so be another in every tick.
const MAX_DIFFERENT_ERRORS: usize = 1000;

/// One error of one handler, however often it came.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct ErrorCount {
    pub handler: String,
    pub message: String,
    /// The stack of the first.
    pub stack: String,
    pub first_tick: Tick,
    /// In how many ticks it came.
    pub ticks: u64,
    /// True if the other room had it too, at any tick and on any line of that file.
    pub is_in_both: bool,
}

/// Splits a message such as `game.luau:12: no such kind` into its file, its line and the rest.
pub fn place_of_error(message: &str) -> Option<(&str, u32, &str)> {
    let (file, rest) = message.split_once(':')?;
    let (line, rest) = rest.split_once(':')?;
    Some((file, line.parse().ok()?, rest))
}

pub(super) fn without_line(message: &str) -> (&str, &str) {
    place_of_error(message).map_or(("", message), |(file, _, rest)| (file, rest))
}

#[derive(Default)]
pub(super) struct Tally {
    /// The keys are a handler and a message.
    counts: BTreeMap<(String, String), ErrorCount>,
    pub unlisted: u64,
}

impl Tally {
    pub fn add(&mut self, tick: Tick, events: &[Event]) {
        for event in events {
            let Event::ScriptError { handler, message, stack } = event.clone() else { continue };
            let key = (handler.clone(), message.clone());
            if let Some(count) = self.counts.get_mut(&key) {
                count.ticks += 1;
            } else if self.counts.len() < MAX_DIFFERENT_ERRORS {
                self.counts
                    .insert(key, ErrorCount { handler, message, stack, first_tick: tick, ticks: 1, is_in_both: false });
            } else {
                self.unlisted += 1;
            }
        }
    }

    /// Lists the errors, earliest first, and marks those that the `other` has too.
    pub fn beside(&self, other: &Self) -> Vec<ErrorCount> {
        let theirs =
            BTreeSet::from_iter(other.counts.keys().map(|(handler, message)| (handler, without_line(message))));
        let marked = |count: &ErrorCount| ErrorCount {
            is_in_both: theirs.contains(&(&count.handler, without_line(&count.message))),
            ..count.clone()
        };
        let mut counts = Vec::from_iter(self.counts.values().map(marked));
        counts.sort_by_key(|count| count.first_tick);
        counts
    }
}
