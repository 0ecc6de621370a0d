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

    pub fn sign(&self, expires_at: Duration, claims: &TicketClaims) -> Vec<u8> {
        self.0.sign(expires_at, claims)
    }
}

pub struct TicketVerifier {
    signer: Signer,
    /// Expiry and id of each ticket that was used and has not yet expired.
    used: BTreeSet<(Duration, u64)>,
}

impl TicketVerifier {
    pub fn new(key: &[u8; 32]) -> Self {
        Self { signer: Signer::new(key), used: BTreeSet::new() }
    }

    pub fn take(&mut self, now: Duration, ticket: &[u8]) -> Result<TicketClaims, &'static str> {
        self.used = self.used.split_off(&(now, 0));
        match self.signer.open::<TicketClaims>(now, ticket) {
            Ok((expires_at, claims)) if self.used.insert((expires_at, claims.id)) => Ok(claims),
            Ok(_) => Err("the ticket has been used already: ask for a new one"),
            Err(Invalid::Expired) => Err("the ticket has expired: ask for a new one"),
            Err(Invalid::Forged) => Err("the ticket is not from this server"),
        }
    }
}
