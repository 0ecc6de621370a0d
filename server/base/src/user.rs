//! Who a client is.

use serde::{Deserialize, Serialize};
use std::net::IpAddr;
use std::time::Duration;
use vivarium_sync::UserId;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct User {
    pub id: UserId,
    pub name: String,
    /// Set in a ticket that was asked for with the admin secret.
    pub is_admin: bool,
    pub is_master: bool,
    /// A guest has none.
    pub session: Option<u64>,
    /// The id and the name of the one that is chosen.
    pub character: Option<(u64, String)>,
    /// Whose share of the server's places and seats the user takes from. An admin and a backend's ticket have none.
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

    /// What rooms show.
    pub fn seat_name(&self) -> &str {
        self.character.as_ref().map_or(&self.name, |(_, name)| name)
    }
}

/// What a ticket says.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct TicketClaims {
    pub id: u64,
    /// From before the user was looked up, so that it is before any ban that the look-up missed.
    pub issued_at: Duration,
    pub user: User,
}
