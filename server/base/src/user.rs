//! Who a client is.

use serde::{Deserialize, Serialize};
use std::net::IpAddr;
use std::time::Duration;
use vivarium_sync::UserId;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct User {
    pub id: UserId,
    pub name: String,
    /// True if the user's ticket was asked for with the admin secret.
    pub is_admin: bool,
    pub is_master: bool,
    /// The id of the account's login session. A guest has none.
    pub session: Option<u64>,
    /// The id and the name of the account's chosen character.
    pub character: Option<(u64, String)>,
    /// The address whose share of places and seats the user counts against. An admin and a backend's user have none.
    pub address: Option<IpAddr>,
}

impl User {
    pub fn guest(id: UserId, name: String) -> Self {
        Self { id, name, is_admin: false, is_master: false, session: None, character: None, address: None }
    }

    pub fn character_id(&self) -> Option<u64> {
        self.character.as_ref().map(|(id, _)| *id)
    }

    pub fn is_guest(&self) -> bool {
        self.session.is_none()
    }

    /// The name that rooms show: the character's if one is chosen, and otherwise the user's.
    pub fn seat_name(&self) -> &str {
        self.character.as_ref().map_or(&self.name, |(_, name)| name)
    }
}

/// The signed contents of a ticket.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct TicketClaims {
    pub id: u64,
    /// This time is taken before the user is looked up, so that it precedes any ban that the look-up missed.
    pub issued_at: Duration,
    pub user: User,
}
