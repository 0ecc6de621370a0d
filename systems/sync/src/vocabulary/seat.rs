use serde::{Deserialize, Serialize};
use std::fmt;

/// Names a player within one room. Counts from 1 and is never reused there.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct PlayerId(pub u32);

impl fmt::Display for PlayerId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Names whoever logged in, across rooms and connections. A user has at most one seat in a room.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct UserId(pub u64);

/// Names a team within one room. The game chooses the numbers.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct TeamId(pub u16);

/// Someone who sees more than everyone does: a team, or one player.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Seer {
    Team(TeamId),
    Player(PlayerId),
}

impl From<PlayerId> for Seer {
    fn from(player: PlayerId) -> Self {
        Self::Player(player)
    }
}

/// What a seat is for. The room gives each input its sender's role.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Role {
    #[default]
    Player,
    Spectator,
    /// A player whose inputs come from a bot on the server. No client can take this role.
    Bot,
    /// A player who may also use the host's controls. The server gives it to whoever opened the room, and to admins.
    Host,
}

impl Role {
    /// Whether this is the seat of a client that plays.
    pub fn is_person_playing(self) -> bool {
        matches!(self, Self::Player | Self::Host)
    }
}

/// What a room tells one player and nobody else.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Seat {
    pub role: Role,
    /// The longest steer vector that has any further effect, in 1/[`UNIT`](crate::UNIT) units a second.
    pub top_speed: i32,
    /// The game's numbers, named by the manifest's `seat_values`.
    pub values: Vec<i64>,
    /// In a game of turns, the step that this player has yet to act in.
    pub turn: Option<u64>,
    pub team: Option<TeamId>,
}

impl Seat {
    /// The layers of secrets that the `player` in this seat is sent: the team's, and then the player's own.
    #[doc(hidden)]
    pub fn layers(&self, player: PlayerId) -> [Option<Seer>; 2] {
        [self.team.map(Seer::Team), Some(Seer::Player(player))]
            .map(|seer| seer.filter(|_| self.role != Role::Spectator))
    }
}
