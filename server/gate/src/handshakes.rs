//! Which QUIC handshakes may begin. They, and connections that have just closed, take memory without having a place.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use vivarium_base::places::{Counted, Places, subscriber};
use vivarium_base::rate::TokenBuckets;

/// Past this many handshakes at once, a newcomer must first show that it can be reached at its address.
pub const MAX_UNPROVEN: usize = 256;
/// The most handshakes of those who have shown it, and the most of those from one address.
const MAX_PROVEN: usize = 2048;
const MAX_PROVEN_AN_ADDRESS: usize = 256;
/// While the endpoint is crowded, an address may begin this many handshakes a minute.
const CROWDED_HANDSHAKES_A_MINUTE: u32 = 60;

/// Counts a handshake until it is dropped.
pub enum Permit {
    Unproven { _permit: OwnedSemaphorePermit },
    Proven { _counted: Counted },
}

pub enum Verdict {
    Accept(Permit),
    /// The client must show that it can be reached at its address, and then ask again.
    Retry,
    Refuse,
}

pub struct Handshakes {
    max_clients: usize,
    unproven: Arc<Semaphore>,
    proven: Places,
    while_crowded: TokenBuckets<IpAddr>,
}

impl Handshakes {
    pub fn new(max_clients: usize) -> Self {
        Self {
            max_clients,
            unproven: Semaphore::new(MAX_UNPROVEN).into(),
            proven: Places::new(MAX_PROVEN, MAX_PROVEN_AN_ADDRESS),
            while_crowded: TokenBuckets::new(CROWDED_HANDSHAKES_A_MINUTE, Duration::from_secs(60)),
        }
    }

    /// `connections` is all that the endpoint holds. That includes closed ones, for a time that their client can
    /// stretch to minutes, so an address that only opens and closes connections could fill it.
    pub fn judge(&mut self, now: Duration, connections: usize, address: IpAddr, is_proven: bool) -> Verdict {
        let crowded_at = self.max_clients + MAX_UNPROVEN;
        let is_crowded = connections >= crowded_at;
        if connections >= 2 * crowded_at + MAX_PROVEN {
            return Verdict::Refuse;
        }
        if !is_proven {
            return match self.unproven.clone().try_acquire_owned() {
                Ok(permit) if !is_crowded => Verdict::Accept(Permit::Unproven { _permit: permit }),
                _ => Verdict::Retry,
            };
        }
        match self.proven.admit(address, false) {
            Some(counted) if !is_crowded || self.while_crowded.spend(now, subscriber(address)) => {
                Verdict::Accept(Permit::Proven { _counted: counted })
            }
            _ => Verdict::Refuse,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn closed_connections_of_one_address_leave_room_for_others() {
        let mut handshakes = Handshakes::new(100);
        let mut judge = |connections, host, is_proven| {
            handshakes.judge(Duration::ZERO, connections, [192, 0, 2, host].into(), is_proven)
        };
        let connections = (0..).take_while(|held| matches!(judge(*held, 1, true), Verdict::Accept(_))).count();
        assert_eq!(connections, 100 + 256 + 60);
        assert!(matches!(judge(connections, 2, false), Verdict::Retry));
        assert!(matches!(judge(connections, 2, true), Verdict::Accept(_)));
        assert!(matches!(judge(2 * 356 + 2048, 3, true), Verdict::Refuse));
    }
}
