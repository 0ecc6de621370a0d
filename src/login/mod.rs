//! Who a client is, and its leave to connect.
//!
//! An account's token is 32 random bytes, whose digest the store has. A guest's token and a ticket are signed and not
//! stored, so guests cost the server nothing.

mod accounts;
mod guesses;
mod passwords;
mod secret;
mod signed;
mod tickets;

pub use accounts::{Accounts, Claimant, DEVICE_LIFE};
pub use passwords::check_password;
pub use secret::{ADMIN_TOKEN_FILE, admin_token, check_secret};
pub use tickets::{Pass, TicketCheck, TicketPress};

use serde::{Deserialize, Serialize};
use std::net::IpAddr;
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

    pub fn is_guest(&self) -> bool {
        self.session.is_none()
    }

    /// What rooms show.
    pub fn seat_name(&self) -> &str {
        self.character.as_ref().map_or(&self.name, |(_, name)| name)
    }
}
