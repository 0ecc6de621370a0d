//! Tickets: made by login, taken once by a gate.

use std::collections::BTreeSet;
use std::time::Duration;
use vivarium_base::signed::{Invalid, Signer};
use vivarium_base::user::TicketClaims;

pub struct TicketSigner(Signer);

impl TicketSigner {
    pub fn new(key: &[u8; 32]) -> Self {
        Self(Signer::new(key))
    }

    pub fn print(&self, expires_at: Duration, pass: &TicketClaims) -> Vec<u8> {
        self.0.sign(expires_at, pass)
    }
}

pub struct TicketVerifier {
    seal: Signer,
    /// Expiry and id of each ticket that was used and has not yet expired.
    used: BTreeSet<(Duration, u64)>,
}

impl TicketVerifier {
    pub fn new(key: &[u8; 32]) -> Self {
        Self { seal: Signer::new(key), used: BTreeSet::new() }
    }

    pub fn take(&mut self, now: Duration, ticket: &[u8]) -> Result<TicketClaims, &'static str> {
        self.used = self.used.split_off(&(now, 0));
        match self.seal.open::<TicketClaims>(now, ticket) {
            Ok((expires_at, pass)) if self.used.insert((expires_at, pass.id)) => Ok(pass),
            Ok(_) => Err("the ticket has been used already: ask for a new one"),
            Err(Invalid::Expired) => Err("the ticket has expired: ask for a new one"),
            Err(Invalid::Forged) => Err("the ticket is not from this server"),
        }
    }
}
