//! Why a log cannot be read or played.

use crate::VERSION;
use std::path::PathBuf;
use std::sync::Arc;
use std::{fmt, io};
use vivarium_sync::Tick;
use vivarium_sync::message::Printable;

/// A [`Fault`], and the file that it is in if that is known.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Error {
    pub path: Option<PathBuf>,
    pub fault: Fault,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(path) = &self.path {
            write!(f, "{}: ", Printable(&path.to_string_lossy()))?;
        }
        self.fault.fmt(f)
    }
}

impl std::error::Error for Error {}

#[derive(Debug, Clone, thiserror::Error)]
#[non_exhaustive]
pub enum Fault {
    #[error("cannot be read: {0}")]
    Io(Arc<io::Error>),
    #[error("this is a directory, not a replay: name a .replay file")]
    Directory,
    #[error("this is not a regular file, and a replay must be one to be read")]
    NotAFile,
    #[error("the file is empty, or holds only zeros")]
    Empty,
    #[error("this is not a Vivarium replay")]
    Foreign,
    #[error("the replay is in format version {0}, and this program reads up to version {VERSION}: upgrade it")]
    TooNew(u16),
    #[error("the file is cut short within its header, so it holds no tick")]
    TornHeader,
    #[error("the header is damaged")]
    DamagedHeader,
    #[error("the file ends before its opening snapshot is whole, so it holds no tick")]
    NoSnapshot,
    #[error("damaged at tick {tick} (byte {offset}): {what}")]
    Damaged { tick: Tick, offset: u64, what: &'static str },
    /// This program lacks the game, or that version of its rules.
    #[error("cannot be played: {}", Printable(.0))]
    Game(String),
    /// The log is whole, but playing it does not give what it says.
    #[error("tick {tick} does not play as recorded: {}", Printable(.what))]
    Diverged { tick: Tick, what: String },
    #[error("there is no tick {tick}: the replay runs from tick {first} to {last}")]
    NoSuchTick { tick: Tick, first: Tick, last: Tick },
}

impl Fault {
    /// The tick at which the log is wrong, if it is wrong at one.
    pub fn bad_tick(&self) -> Option<Tick> {
        match self {
            Self::Damaged { tick, .. } | Self::Diverged { tick, .. } => Some(*tick),
            _ => None,
        }
    }

    /// Whether the file ends before its first tick, as when a server stops just after creating it.
    pub fn is_unwritten(&self) -> bool {
        matches!(self, Self::Empty | Self::TornHeader | Self::NoSnapshot)
    }
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        Self::Io(Arc::new(error))
    }
}
