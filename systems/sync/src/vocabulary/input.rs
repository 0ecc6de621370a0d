use crate::{Manifest, Tick, Vec2};
use serde::{Deserialize, Serialize};

/// The largest input, once encoded. It must fit one packet beside an ack.
pub const MAX_INPUT_BYTES: usize = 900;

/// What a player asks of a room.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Input {
    /// The velocity wanted, in 1/[`UNIT`](crate::UNIT) units a second. The newest wins; zero means stop.
    Steer(Vec2),
    /// An index into the manifest's actions, and then its host's actions. Applied once, in order. In a game of turns,
    /// `step` names the turn.
    Act { action: u16, step: Option<u64> },
    /// Sets or clears cells, given as (column, row).
    Paint { cells: Vec<(i32, i32)>, alive: bool },
    /// Moves a free camera. The newest wins.
    Look(Vec2),
    /// A command, which [`Manifest::command`] makes. In a game that declares none, bytes whose meaning is the game's.
    Game(Vec<u8>),
    /// For a host: gives one of the manifest's settings this value.
    Set { setting: u16, value: i64 },
    /// The tick that was on show when the next input was made. Where the manifest has a `rewind`, the client library and
    /// the bot host send it by themselves.
    Saw(Tick),
}

impl Input {
    /// Whether this input should follow a [`Saw`](Self::Saw), in a room with this manifest.
    #[doc(hidden)]
    pub fn is_timed(&self, manifest: &Manifest) -> bool {
        manifest.rewind > 0 && matches!(self, Self::Act { .. } | Self::Paint { .. } | Self::Game(_))
    }

    /// Whether sending this input right after `earlier` makes that one pointless.
    pub fn supersedes(&self, earlier: &Self) -> bool {
        matches!((self, earlier), (Self::Steer(_), Self::Steer(_)) | (Self::Look(_), Self::Look(_)))
    }
}
