//! What a room knows of scripts: which of its rules holds one, and what came of calling handlers in a tick.

use crate::Entry;
use bevy_ecs::prelude::*;
use std::collections::BTreeMap;
use vivarium_sync::Event;

/// The rule that holds a whole game in Luau.
pub const LUAU_RULE: &str = "vivarium_luau";
/// The rule that holds the script of a game in Rust.
pub const SCRIPT_RULE: &str = "script";
/// The value of either is this, the version, a colon, and the packed files.
pub const SCRIPT_PREFIX: &str = "vivarium-script:";

/// A tick reports this many different errors. A handler that fails for each of a thousand creatures would fill the log.
const MAX_ERRORS: usize = 4;
const MAX_PRINTED_LINES: usize = 100;

/// What follows the prefix, if this line of resolved rules gives that key a script.
fn script_in<'a>(line: &'a str, key: &str) -> Option<&'a str> {
    line.strip_prefix(key)?.strip_prefix(" = \"")?.strip_prefix(SCRIPT_PREFIX)
}

fn version_in(line: &str) -> Option<&str> {
    let (version, _) = script_in(line, LUAU_RULE).or_else(|| script_in(line, SCRIPT_RULE))?.split_once(':')?;
    Some(version).filter(|version| version.len() <= 32 && version.bytes().all(|digit| digit.is_ascii_hexdigit()))
}

pub(crate) fn is_luau(rules: &str) -> bool {
    rules.lines().any(|line| script_in(line, LUAU_RULE).is_some())
}

/// The version of the script that resolved rules hold, if they hold one.
pub fn script_version(rules: &str) -> Option<&str> {
    rules.lines().find_map(version_in)
}

/// Resolved rules without their script, which is of no use to a reader.
pub fn rules_without_script(rules: &str) -> String {
    rules.split_inclusive('\n').filter(|line| version_in(line).is_none()).collect()
}

/// Why a handler failed.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Failure {
    pub message: String,
    pub stack: String,
}

/// The calls of scripts' handlers in this tick, which are numbered from 0.
///
/// Steps and memory differ between builds of Luau. So the log names each call that hit a limit, and a repeat skips just those.
#[derive(Resource, Default)]
pub struct Calls {
    is_repeat: bool,
    logged: BTreeMap<u32, Failure>,
    made: u32,
    /// What the calls have taken so far.
    pub steps: u64,
    /// The processor time of this thread at which the tick's first call began.
    pub began: Option<std::time::Duration>,
    pub(crate) overruns: Vec<Entry>,
    pub(crate) errors: Vec<Event>,
    pub(crate) printed: Vec<String>,
}

impl Calls {
    pub(crate) fn of_tick(entries: &[Entry], is_repeat: bool) -> Self {
        let logged = entries.iter().filter_map(|entry| match entry {
            Entry::Overrun { call, message, stack } => {
                Some((*call, Failure { message: message.clone(), stack: stack.clone() }))
            }
            _ => None,
        });
        Self { is_repeat, logged: logged.collect(), ..Self::default() }
    }

    /// True if the tick has been made before, so that its calls are known to fit their limits.
    pub fn is_repeat(&self) -> bool {
        self.is_repeat
    }

    /// Counts a call. If the log says that it hit a limit, it must not be made, and this gives its failure.
    #[inline]
    pub fn begin(&mut self) -> Option<Failure> {
        self.made += 1;
        self.logged.remove(&(self.made - 1))
    }

    /// Notes for the log that the last call hit a limit. It returns the failure as a repeat will have it.
    pub fn note_overrun(&mut self, failure: Failure) -> Failure {
        let failure = if self.overruns.len() < MAX_ERRORS { failure } else { Failure::default() };
        let Failure { message, stack } = failure.clone();
        self.overruns.push(Entry::Overrun { call: self.made - 1, message, stack });
        failure
    }

    pub fn report(&mut self, handler: &str, Failure { message, stack }: Failure) {
        let is_reported =
            |event: &Event| matches!(event, Event::ScriptError { message: other, .. } if *other == message);
        if !message.is_empty() && self.errors.len() < MAX_ERRORS && !self.errors.iter().any(is_reported) {
            self.errors.push(Event::ScriptError { handler: handler.into(), message, stack });
        }
    }

    pub fn print(&mut self, line: String) {
        match self.printed.len() {
            ..MAX_PRINTED_LINES => self.printed.push(line),
            MAX_PRINTED_LINES => self.printed.push(format!("(only {MAX_PRINTED_LINES} lines of a tick are shown)")),
            _ => {}
        }
    }
}
