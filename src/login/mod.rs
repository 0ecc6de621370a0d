//! Who a client is, and its leave to connect. Both are signed, not stored, so guests cost the server no memory.

mod key;
mod signed;
mod tickets;

pub use tickets::{Pass, TicketCheck, TicketPress};

use crate::random;
use serde::{Deserialize, Serialize};
use signed::Seal;
use std::path::Path;
use std::time::Duration;
use vivarium_sync::UserId;

const MAX_NAME_CHARS: usize = 32;
const GUEST_LIFE: Duration = Duration::from_secs(7 * 86_400);

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct User {
    pub id: UserId,
    pub name: String,
    /// Set in a ticket that was asked for with the admin secret.
    pub is_admin: bool,
}

/// Gives out login tokens and reads them back. They last a week.
pub struct Guests(Seal);

impl Guests {
    pub fn open(data: &Path) -> anyhow::Result<Self> {
        Ok(Self(Seal::new(&key::load_or_make(data)?)))
    }

    pub fn create(&self, now: Duration, name: Option<&str>) -> Result<String, String> {
        let id = UserId(random::number());
        let name = name.map_or_else(|| Ok(format!("guest-{:04}", id.0 % 10_000)), checked_name)?;
        Ok(hex::encode(self.0.sign(now + GUEST_LIFE, &User { id, name, is_admin: false })))
    }

    pub fn user(&self, now: Duration, token: &str) -> Option<User> {
        self.0.open(now, &hex::decode(token).ok()?).ok().map(|(_, user)| user)
    }
}

fn checked_name(name: &str) -> Result<String, String> {
    let name = name.trim();
    // Line separators and the marks that turn the direction of text would rearrange whatever is shown after a name.
    let is_forbidden = |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    if !(1..=MAX_NAME_CHARS).contains(&name.chars().count()) {
        Err(format!("a name has from 1 to {MAX_NAME_CHARS} characters"))
    } else if name.chars().any(is_forbidden) {
        Err("a name cannot hold control characters".into())
    } else {
        Ok(name.into())
    }
}
