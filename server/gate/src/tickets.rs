//! Tickets: made by login, taken once by a gate.

use std::collections::BTreeSet;
use std::time::Duration;
use vivarium_base::signed::{Invalid, Seal};
use vivarium_base::user::Pass;

pub struct TicketPress(Seal);

impl TicketPress {
    pub fn new(key: &[u8; 32]) -> Self {
        Self(Seal::new(key))
    }

    pub fn print(&self, expires_at: Duration, pass: &Pass) -> Vec<u8> {
        self.0.sign(expires_at, pass)
    }
}

pub struct TicketCheck {
    seal: Seal,
    /// Expiry and id of each ticket that was used and has not yet expired.
    used: BTreeSet<(Duration, u64)>,
}

impl TicketCheck {
    pub fn new(key: &[u8; 32]) -> Self {
        Self { seal: Seal::new(key), used: BTreeSet::new() }
    }

    pub fn take(&mut self, now: Duration, ticket: &[u8]) -> Result<Pass, &'static str> {
        self.used = self.used.split_off(&(now, 0));
        match self.seal.open::<Pass>(now, ticket) {
            Ok((expires_at, pass)) if self.used.insert((expires_at, pass.id)) => Ok(pass),
            Ok(_) => Err("the ticket has been used already: ask for a new one"),
            Err(Invalid::Expired) => Err("the ticket has expired: ask for a new one"),
            Err(Invalid::Forged) => Err("the ticket is not from this server"),
        }
    }
}
