//! The part of the center's protocol that gates speak. It is kept here so that a gate need not link the center.
//! A gate never waits: it sends its messages, and handles the center's as they come.

use serde::{Deserialize, Serialize};
use std::sync::Arc;
use std::time::Duration;
use vivarium_base::user::{TicketClaims, User};

use vivarium_sync::chat::{Channel, Note};
use vivarium_sync::refusal::Reason;
use vivarium_sync::{Role, UserId};

/// A `connection` is the gate's own number for one.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum FromGate {
    Hello {
        connection: u64,
        claims: TicketClaims,
    },
    /// Reports a connection that was greeted before this center knew the gate.
    Connected {
        connection: u64,
        claims: TicketClaims,
        room: Option<Arc<str>>,
    },
    /// The user's place on the server is kept for `grace`.
    Gone {
        connection: u64,
        user: UserId,
        grace: Duration,
    },
    Moved {
        connection: u64,
        user: UserId,
        room: Option<Arc<str>>,
    },
    Say {
        user: UserId,
        channel: Channel,
        text: String,
    },
    Find {
        connection: u64,
        user: UserId,
        request: u32,
        room: String,
        role: Role,
        from: Option<Arc<str>>,
        /// True if the last answer led only back to the user's seat, and the room has none.
        has_no_seat: bool,
    },
    /// The room `from` has sent the user on to the name `to`. If the center knows which room that is, [`ToGate::Sent`] follows.
    Follow {
        connection: u64,
        user: UserId,
        from: Arc<str>,
        to: String,
    },
    /// Asks whether a room that is silent has closed.
    CheckRoom {
        room: Arc<str>,
        id: u64,
    },
    /// Asks whether anyone waits for a place.
    Queue,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum ToGate {
    /// The gate is to say who is connected, and to repeat each message that has had no answer.
    Report,
    Greet {
        connection: u64,
    },
    Revoke {
        connection: u64,
    },
    /// Its user has connected again.
    Replace {
        connection: u64,
    },
    Tell(Vec<UserId>, Arc<Note>),
    /// Ends the user's connection: if it is of one of these sessions, or of none.
    Expel {
        user: UserId,
        sessions: Option<Vec<u64>>,
        why: String,
    },
    Found {
        connection: u64,
        request: u32,
        route: Result<RoomRoute, Reason>,
    },
    /// Where the room `from` is sending this connection's user. It comes unasked too, as soon as the center has chosen.
    Sent {
        connection: u64,
        from: Arc<str>,
        route: Result<RoomRoute, Reason>,
    },
    Closed {
        room: Arc<str>,
        id: u64,
    },
    Queue(bool),
}

/// A gate's link to the center. Messages arrive once and in order, or else [`ToGate::Report`] comes.
pub trait CenterLink: Send {
    fn send(&mut self, now: Duration, message: FromGate);
    fn receive(&mut self) -> Vec<ToGate>;
}

/// What a gate needs to know to join its clients to one room.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct RoomRoute {
    /// A room that is opened again has its old name, and a new id.
    pub id: u64,
    pub name: Arc<str>,

    /// Who asked for the room.
    pub opener: Option<UserId>,
    /// The users for whom its seats are kept, if they are.
    pub kept_for: Option<Vec<UserId>>,
    /// In the answer to one user's wish to join a full room: whose seat that user is to have.
    pub displaces: Option<UserId>,
    /// In the answer to one user: true if they may take back a seat that they still have there, and no other.
    #[serde(default)]
    pub is_only_back: bool,
}

impl RoomRoute {
    pub fn role_of(&self, user: &User, asked: Role) -> Role {
        match &self.kept_for {
            Some(players) if players.contains(&user.id) => Role::Player,
            None if asked == Role::Spectator => asked,
            None if user.is_admin || self.opener == Some(user.id) => Role::Host,
            None => Role::Player,
            Some(_) => Role::Spectator,
        }
    }
}
