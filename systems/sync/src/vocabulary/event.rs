use crate::{Finish, PlayerId, Role, UserId};
use serde::{Deserialize, Serialize};

/// Something that happened. It is not repeated for latecomers.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Event {
    Joined {
        player: PlayerId,
        name: String,
        role: Role,
    },
    Left {
        player: PlayerId,
    },
    Death {
        victim: PlayerId,
        killer: Option<PlayerId>,
        cause: String,
    },
    /// A request or an input had no effect.
    Refused {
        reason: String,
    },
    /// An event whose meaning is the game's.
    Game {
        name: String,
        player: Option<PlayerId>,
        text: String,
    },
    /// Clients learn of this from [`Notice::Result`](crate::Notice::Result).
    Result(Finish),
    /// A bot on the server gave no answer. The cause is `fuel`, `memory`, `trap`, `timeout` or `bad_move`.
    BotFailed {
        player: PlayerId,
        cause: String,
    },
    /// The room has taken this version of its script. Like the next two, it goes only to the log.
    Reload {
        version: String,
    },
    /// The room has refused this version, and goes on as it was.
    ReloadRefused {
        version: String,
        reason: String,
    },
    /// A handler of a script failed, and its changes were undone. The message begins with the file and the line.
    ScriptError {
        handler: String,
        message: String,
        stack: String,
    },
    /// The game has turned away someone who asked for a seat.
    NotAdmitted {
        reason: String,
    },
}

/// Who is told of an event. The log always is.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Audience {
    Nobody,
    Everyone,
    Players(Vec<PlayerId>),
    /// A user who asked for a seat and did not get one.
    #[doc(hidden)]
    Applicant(UserId),
}

impl Event {
    /// The players whose names a client needs in order to show it.
    #[doc(hidden)]
    pub fn players(&self) -> impl Iterator<Item = PlayerId> + use<> {
        let players = match *self {
            Self::Death { victim, killer, .. } => [Some(victim), killer],
            Self::Game { player, .. } => [player, None],
            Self::Left { player } | Self::BotFailed { player, .. } => [Some(player), None],
            _ => [None; 2],
        };
        players.into_iter().flatten()
    }
}
