//! A seeded bad network, for seeing how a game plays on one.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use std::collections::BTreeMap;
use std::time::Duration;

/// More datagrams than this on their way in one direction are lost.
const MAX_IN_FLIGHT: usize = 16_384;

/// What happens to each datagram, in each direction. The default does nothing.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[non_exhaustive]
pub struct Conditions {
    /// The share that is lost, from 0 to 1.
    pub loss: f64,
    /// The share that arrives twice.
    pub repeats: f64,
    pub latency: Duration,
    /// Each delay is up to this much shorter or longer than `latency`, so datagrams can overtake each other.
    pub jitter: Duration,
    pub seed: u64,
}

/// One direction of such a network.
pub struct Lane {
    pub conditions: Conditions,
    random: ChaCha8Rng,
    /// By time of arrival, then order of sending.
    in_flight: BTreeMap<(Duration, u64), Vec<u8>>,
    sent: u64,
}

impl Lane {
    /// Lanes with the same seed but another `number` have other luck.
    pub fn new(conditions: Conditions, number: u64) -> Self {
        let mut random = ChaCha8Rng::seed_from_u64(conditions.seed);
        random.set_stream(number);
        Self { conditions, random, in_flight: BTreeMap::new(), sent: 0 }
    }

    pub fn send(&mut self, now: Duration, datagram: &[u8]) {
        let Conditions { loss, repeats, latency, jitter, .. } = self.conditions;
        for _ in 0..1 + u8::from(self.random.random::<f64>() < repeats) {
            if self.random.random::<f64>() >= loss && self.in_flight.len() < MAX_IN_FLIGHT {
                let delay = (latency + jitter.mul_f64(2.0 * self.random.random::<f64>())).saturating_sub(jitter);
                self.sent += 1;
                self.in_flight.insert((now + delay, self.sent), datagram.to_vec());
            }
        }
    }

    pub fn receive(&mut self, now: Duration) -> Option<Vec<u8>> {
        self.in_flight.first_entry().filter(|next| next.key().0 <= now).map(|next| next.remove())
    }
}
