use crate::PlayerId;
use serde::{Deserialize, Serialize};

/// One row of a score table.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Score {
    pub player: PlayerId,
    pub points: i64,
}

/// How a game ended.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finish {
    /// Nobody, in a draw.
    pub winners: Vec<PlayerId>,
    pub reason: String,
}

/// State with no position. Everyone in the room gets the current value of each, however late they join.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Notice {
    /// Stands while that player has a seat.
    Name { player: PlayerId, name: String },
    /// Best first.
    Scores(Vec<Score>),
    /// Bytes whose meaning is the game's.
    Game { key: u32, data: Vec<u8> },
    /// The game is over, and its room will soon close.
    Result(Finish),
    /// Which colour number of a [`Bitmap`](crate::Bitmap) is whose.
    Colours(Vec<(PlayerId, u8)>),
    /// Where the game stands, as named numbers for everyone to see. One with the name of a setting is its value.
    Status(Vec<(String, i64)>),
}

/// A notice replaces the one with the same key.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum NoticeKey {
    Name(PlayerId),
    Scores,
    Game(u32),
    Result,
    Colours,
    Status,
}

impl Notice {
    pub fn key(&self) -> NoticeKey {
        match self {
            Self::Name { player, .. } => NoticeKey::Name(*player),
            Self::Scores(_) => NoticeKey::Scores,
            Self::Game { key, .. } => NoticeKey::Game(*key),
            Self::Result(_) => NoticeKey::Result,
            Self::Colours(_) => NoticeKey::Colours,
            Self::Status(_) => NoticeKey::Status,
        }
    }
}
