//! Parties, as a room knows them, and where a player who is sent on is put.

use serde::{Deserialize, Serialize};
use vivarium_sync::UserId;

/// All that a room knows of a player's party. The center has the truth, and tells the room of each change.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Membership {
    pub party: Option<Party>,
    /// The names of those whose invitations wait for an answer.
    pub invited_by: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Party {
    /// It is below 2^53.
    pub id: u64,
    pub leader: UserId,
    /// In the order in which they joined, the leader among them.
    pub members: Vec<Member>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Member {
    pub user: UserId,
    /// The name that their seat shows.
    pub name: String,
    /// It is `None` while they are in none.
    pub room: Option<String>,
}

/// What a game does for a player. If the center refuses, it tells the player why.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PartyRequest {
    /// Someone who has no party gets one, as its leader, once an invitation is accepted.
    Invite(UserId),
    /// It holds a name from [`Membership::invited_by`].
    Accept(String),
    Decline(String),
    Leave,
    Expel(UserId),
    /// Makes that member the leader.
    HandOver(UserId),
}

/// Which of the rooms of one name a player is sent to.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Placement {
    /// The first line that has a seat, or the one that the name gives, as in `town.2`.
    #[default]
    Any,
    /// The line with the fewest players. One that is not open has none.
    Emptiest,
    /// The line in which most of the player's party are, or else the first that has seats for them all.
    WithParty,
    /// The party's own copy of the room, which nobody else can enter. A player with no party is a party of one. If there is no copy
    /// yet, it is opened with these rules, as TOML, over the room's own.
    Instance(String),
}
