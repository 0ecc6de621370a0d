//! The connect tokens that have been issued and not yet used. Login issues one with each UDP ticket, and the gate
//! takes it out when its client arrives, so no token can begin two handshakes.

use renetcode2::{ConnectToken, NETCODE_KEY_BYTES, NETCODE_USER_DATA_BYTES};
use std::collections::{BTreeMap, HashMap};
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::sync::Mutex;
use std::time::Duration;
use vivarium_base::error::{ErrorKind, Refusal, ServerResult};
use vivarium_base::lock;
use vivarium_base::places::{Counted, Places};
use vivarium_base::random;
use vivarium_sync::UserId;
use vivarium_sync::login::NETCODE_PROTOCOL_ID;

/// The address inside every connect token's sealed part. netcode checks it to keep a token to one server; here each
/// gate has a key of its own for that, and cannot know what address a router or relay gives it.
pub const SEALED_ADDRESS: SocketAddr = SocketAddr::new(IpAddr::V4(Ipv4Addr::UNSPECIFIED), 0);
/// Only the total limits this address.
const EXEMPT_ADDRESS: IpAddr = IpAddr::V4(Ipv4Addr::LOCALHOST);

/// The random nonce that a token was sealed with. A connection request carries it in the clear.
pub type Nonce = [u8; 24];

/// What the gate knows of a token.
pub struct Issued {
    /// No other token of this gate has the same number.
    pub client: u64,
    /// The whole second from which netcode refuses the token.
    pub expires_at: Duration,
    /// One of the `udp_clients` places. It goes with the token into the handshake, and then into the connection.
    pub place: Counted,
    user: UserId,
    nonce: Nonce,
}

#[derive(Default)]
struct Unused {
    last_client: u64,
    /// The oldest token comes first.
    by_client: BTreeMap<u64, Issued>,
    by_nonce: HashMap<Nonce, u64>,
    /// A user has one unused token at most, so that asking again and again fills nothing.
    by_user: HashMap<UserId, u64>,
}

impl Unused {
    fn remove(&mut self, client: u64) -> Option<Issued> {
        let issued = self.by_client.remove(&client)?;
        self.by_nonce.remove(&issued.nonce);
        self.by_user.remove(&issued.user);
        Some(issued)
    }

    fn remove_expired(&mut self, now: Duration) {
        while let Some(oldest) = self.by_client.values().next().filter(|oldest| oldest.expires_at <= now) {
            self.remove(oldest.client);
        }
    }
}

pub struct ConnectTokens {
    pub(super) key: [u8; NETCODE_KEY_BYTES],
    max_clients: usize,
    places: Places,
    unused: Mutex<Unused>,
}

/// netcode seals a token's user data into each challenge that answers the token. Ours names the client, which shows
/// whose challenge a response holds.
pub fn user_data(client: u64) -> [u8; NETCODE_USER_DATA_BYTES] {
    let mut data = [0; NETCODE_USER_DATA_BYTES];
    data[..8].copy_from_slice(&client.to_le_bytes());
    data
}

impl ConnectTokens {
    pub fn new(max_clients: usize) -> Self {
        Self { key: random::bytes(), max_clients, places: Places::shared(max_clients), unused: Mutex::default() }
    }

    pub fn max_clients(&self) -> usize {
        self.max_clients
    }

    /// Reserves a place, and makes its token. The place counts against `address`, which asked for the ticket: unlike
    /// the source of a datagram, that cannot be forged.
    pub fn issue(
        &self,
        now: Duration,
        life: Duration,
        timeout: Duration,
        user: UserId,
        address: Option<IpAddr>,
    ) -> ServerResult<ConnectToken> {
        // Whole seconds, rounded up, so that the ticket's and the gate's own limits are the ones that count.
        let life = life.as_secs() + 2;
        let timeout = timeout.as_secs() as i32 + 2;
        let mut unused = lock(&self.unused);
        unused.remove_expired(now);
        if let Some(&earlier) = unused.by_user.get(&user) {
            unused.remove(earlier);
        }
        let place = self.places.admit(address.unwrap_or(EXEMPT_ADDRESS), false).ok_or_else(|| self.refusal())?;
        unused.last_client += 1;
        let client = unused.last_client;
        let data = user_data(client);
        let hosts = vec![SEALED_ADDRESS];
        let token =
            ConnectToken::generate(now, NETCODE_PROTOCOL_ID, life, client, timeout, 0, hosts, Some(&data), &self.key)
                .map_err(|error| ErrorKind::Failed.because(format!("cannot make a connect token: {error}")))?;
        let expires_at = Duration::from_secs(token.expire_timestamp);
        unused.by_client.insert(client, Issued { client, expires_at, place, user, nonce: token.xnonce });
        unused.by_nonce.insert(token.xnonce, client);
        unused.by_user.insert(user, client);
        Ok(token)
    }

    fn refusal(&self) -> Refusal {
        ErrorKind::Unavailable.because(match self.places.admit(EXEMPT_ADDRESS, false) {
            Some(_) => "the server is nearly full, and your address has its share of the places over UDP".into(),
            None => format!("the server is full: it takes {} clients over UDP", self.max_clients),
        })
    }

    /// Gives each token once, and only while it is good.
    pub(super) fn take(&self, now: Duration, nonce: &Nonce) -> Option<Issued> {
        let mut unused = lock(&self.unused);
        let client = *unused.by_nonce.get(nonce)?;
        unused.remove(client).filter(|issued| now < issued.expires_at)
    }
}
