//! Which netcode port each new client is sent to. Login reserves a place, and the gate says when it is taken.

use crate::{lock, random};
use renetcode::ConnectToken;
use std::collections::{BTreeMap, HashMap};
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Mutex;
use std::time::Duration;
use vivarium_sync::UserId;
use vivarium_sync::login::NETCODE_PROTOCOL_ID;

/// The address inside every connect token's sealed part. netcode checks it to keep a token to one server; here each
/// port has a key of its own for that, and cannot know what address a router or relay gives it.
pub const SEALED_ADDRESS: SocketAddr = SocketAddr::new(std::net::IpAddr::V4(Ipv4Addr::UNSPECIFIED), 0);

#[derive(Default)]
struct Places {
    /// For each port: connected, and reserved.
    counts: Vec<(usize, usize)>,
    /// By expiry and ticket: the user and the port.
    reserved: BTreeMap<(Duration, u64), (UserId, usize)>,
    /// A user has one reservation at most, so that asking again and again fills nothing.
    by_user: HashMap<UserId, (Duration, u64)>,
}

impl Places {
    fn release(&mut self, key: (Duration, u64)) {
        if let Some((user, port)) = self.reserved.remove(&key) {
            self.by_user.remove(&user);
            self.counts[port].1 -= 1;
        }
    }
}

pub struct Shards {
    pub keys: Vec<[u8; 32]>,
    pub clients_per_port: usize,
    places: Mutex<Places>,
}

impl Shards {
    pub fn new(ports: usize, clients_per_port: usize) -> Self {
        let places = Places { counts: vec![(0, 0); ports], ..Places::default() };
        Self { keys: (0..ports).map(|_| random::bytes()).collect(), clients_per_port, places: Mutex::new(places) }
    }

    /// The first port with room, counted from 0, and a connect token for it. `None` if all are full.
    pub fn reserve(
        &self,
        now: Duration,
        life: Duration,
        timeout: Duration,
        ticket: u64,
        user: UserId,
    ) -> Option<(usize, ConnectToken)> {
        let mut places = lock(&self.places);
        while let Some(&key) = places.reserved.keys().next().filter(|(expires_at, _)| *expires_at <= now) {
            places.release(key);
        }
        if let Some(&key) = places.by_user.get(&user) {
            places.release(key);
        }
        let port =
            places.counts.iter().position(|(connected, reserved)| connected + reserved < self.clients_per_port)?;
        places.counts[port].1 += 1;
        places.reserved.insert((now + life, ticket), (user, port));
        places.by_user.insert(user, (now + life, ticket));
        drop(places);

        let mut user_data = [0; renetcode::NETCODE_USER_DATA_BYTES];
        user_data[..8].copy_from_slice(&user.0.to_le_bytes());
        // Whole seconds, rounded up, so that the ticket's and the gate's own limits are the ones that count.
        let (life, timeout) = (life.as_secs() + 2, timeout.as_secs() as i32 + 2);
        let (addresses, key) = (vec![SEALED_ADDRESS], &self.keys[port]);
        let token =
            ConnectToken::generate(now, NETCODE_PROTOCOL_ID, life, ticket, timeout, addresses, Some(&user_data), key);
        Some((port, token.ok()?))
    }

    /// `port` now has `connected` clients, the newest of them, if any, from a token with this `user_data`.
    pub fn count(&self, port: usize, connected: usize, user_data: Option<&[u8; renetcode::NETCODE_USER_DATA_BYTES]>) {
        let mut places = lock(&self.places);
        places.counts[port].0 = connected;
        let user = user_data.and_then(|data| data.first_chunk()).map(|bytes| UserId(u64::from_le_bytes(*bytes)));
        if let Some(&key) = user.and_then(|user| places.by_user.get(&user)) {
            places.release(key);
        }
    }
}
