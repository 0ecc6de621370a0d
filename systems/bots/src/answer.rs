//! What it means to ask a bot, whether it is a component or a process.

use std::fmt;
use vivarium_sync::{Input, Perception};

/// Why a bot forfeits.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Cause {
    Fuel,
    Memory,
    Trap,
    Timeout,
    BadMove,
}

impl Cause {
    pub const ALL: [Self; 5] = [Self::Fuel, Self::Memory, Self::Trap, Self::Timeout, Self::BadMove];

    /// As it is written in logs and JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Fuel => "fuel",
            Self::Memory => "memory",
            Self::Trap => "trap",
            Self::Timeout => "timeout",
            Self::BadMove => "bad_move",
        }
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// Why there is no answer. The text may quote the bot.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Failure {
    #[error("{cause}: {detail}")]
    Bot { cause: Cause, detail: String },
    /// Not the bot's fault, so the game is void.
    #[error("the bot host failed: {0}")]
    Host(String),
}

impl Failure {
    pub(crate) fn bot(cause: Cause, detail: impl Into<String>) -> Self {
        Self::Bot { cause, detail: detail.into() }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Answer {
    pub inputs: Result<Vec<Input>, Failure>,
    /// What this move used. Start-up is not counted.
    pub fuel: u64,
    /// What the bot printed since its last answer.
    pub log: String,
}

/// A bot in one game.
pub trait Bot: Send {
    /// Blocks until the bot has answered or failed.
    fn ask(&mut self, perception: &Perception) -> Answer;

    /// False if it is told only of notices and of its seat. Gathering the bodies takes a sixth of a short duel's time.
    fn reads_bodies(&self) -> bool {
        true
    }
}

/// Something that can play many games, remembering nothing from one to the next.
pub trait BotFactory: Send + Sync {
    /// Cheap. Faults at start-up come from the first `ask`.
    fn start(&self, seed: u64) -> Box<dyn Bot>;
}
