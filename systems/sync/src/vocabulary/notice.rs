use crate::{Manifest, PlayerId, TeamId};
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

/// Names one field of a seat, or of the room.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct FieldKey {
    /// It is `None` for the room.
    pub player: Option<PlayerId>,
    /// An index into the manifest's `seat_fields` or `room_fields`.
    pub field: u16,
    /// The team that is sent it. It is `None` if the field is for all, or for its player alone.
    pub team: Option<TeamId>,
}

/// State with no position. Whoever is to know one gets its current value, however late they join.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Notice {
    /// Stands while that player has a seat. A client is sent it once it has seen or heard of the player.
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
    /// The encoded value of a field. The room makes these from the fields that its game declares.
    Field { key: FieldKey, value: Vec<u8> },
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
    Field(FieldKey),
}

impl NoticeKey {
    /// The keys of all the fields of a player's seat, or with `None` of the room.
    pub(crate) fn fields_of(player: Option<PlayerId>) -> std::ops::RangeInclusive<Self> {
        let first = FieldKey { player, field: 0, team: None };
        Self::Field(first)..=Self::Field(FieldKey { field: u16::MAX, ..first })
    }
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
            Self::Field { key, .. } => NoticeKey::Field(*key),
        }
    }

    /// Adds the players whose names a client needs in order to show this.
    pub(crate) fn find_players(&self, manifest: &Manifest, found: &mut Vec<PlayerId>) {
        match self {
            Self::Scores(scores) => found.extend(scores.iter().map(|score| score.player)),
            Self::Result(finish) => found.extend(&finish.winners),
            Self::Colours(colours) => found.extend(colours.iter().map(|(player, _)| *player)),
            Self::Field { key, .. } => {
                found.extend(key.player);
                let field = manifest.fields_of(key.player).get(usize::from(key.field));
                if field.is_some_and(|field| field.type_.has(&crate::Type::Player))
                    && let Some((field, value)) = manifest.read_field(self)
                {
                    field.type_.find_players(&value, found);
                }
            }
            Self::Name { .. } | Self::Game { .. } | Self::Status(_) => {}
        }
    }
}
