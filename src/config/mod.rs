//! The server's settings. `default.toml` says what each means.

mod public;
mod read;

pub use public::Public;
pub use read::{default_text, read_file};

use crate::random;
use crate::scene::RoomPlan;
use serde::Deserialize;
use serde::de::IgnoredAny;
use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;
use vivarium_sim::RoomSpec;

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub data: PathBuf,
    pub http: SocketAddr,
    pub quic: Option<SocketAddr>,
    pub udp: Option<SocketAddr>,
    pub udp_ports: u16,
    pub clients_per_port: u16,
    pub quic_clients: u32,
    pub public: Option<Public>,
    pub public_quic_port: Option<u16>,
    pub clients: ClientsConfig,
    pub login: LoginConfig,
    pub scene: SceneConfig,
    pub replays: ReplaysConfig,
    pub rooms: BTreeMap<String, RoomConfig>,
    /// A secret, so it comes from the environment alone.
    #[serde(skip)]
    pub admin_token: Option<String>,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            data: "vivarium-data".into(),
            http: ([127, 0, 0, 1], 7700).into(),
            quic: None,
            udp: None,
            udp_ports: 32,
            clients_per_port: 128,
            quic_clients: 4096,
            public: None,
            public_quic_port: None,
            clients: ClientsConfig::default(),
            login: LoginConfig::default(),
            scene: SceneConfig::default(),
            replays: ReplaysConfig::default(),
            rooms: BTreeMap::new(),
            admin_token: None,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ClientsConfig {
    #[serde(with = "humantime_serde")]
    pub timeout: Duration,
    #[serde(with = "humantime_serde")]
    pub grace: Duration,
    pub down_bytes_per_second: u32,
    pub up_packets_per_second: u32,
    pub up_bytes_per_second: u32,
}

impl Default for ClientsConfig {
    fn default() -> Self {
        Self {
            timeout: Duration::from_secs(5),
            grace: Duration::from_secs(20),
            down_bytes_per_second: 64_000,
            up_packets_per_second: 300,
            up_bytes_per_second: 32_000,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct LoginConfig {
    #[serde(with = "humantime_serde")]
    pub ticket_life: Duration,
    pub burst: u32,
    pub requests_per_second: u32,
}

impl Default for LoginConfig {
    fn default() -> Self {
        Self { ticket_life: Duration::from_secs(30), burst: 400, requests_per_second: 20 }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SceneConfig {
    pub threads: Option<usize>,
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ReplaysConfig {
    pub disk_budget_mb: u64,
    pub segment_mb: u64,
    #[serde(with = "humantime_serde")]
    pub snapshot_interval: Duration,
}

impl Default for ReplaysConfig {
    fn default() -> Self {
        Self { disk_budget_mb: 4096, segment_mb: 64, snapshot_interval: Duration::from_secs(10) }
    }
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RoomConfig {
    game: Option<String>,
    pub max_players: u32,
    pub max_spectators: u32,
    pub sleeps: bool,
    pub seed: Option<u64>,
    /// Only the game can read these; what it makes of them is in `spec`.
    rules: Option<IgnoredAny>,
    #[serde(skip)]
    pub spec: Option<RoomSpec>,
}

impl Default for RoomConfig {
    fn default() -> Self {
        Self { game: None, max_players: 200, max_spectators: 100, sleeps: true, seed: None, rules: None, spec: None }
    }
}

impl Config {
    pub fn quic_address(&self) -> SocketAddr {
        self.quic.unwrap_or(self.http)
    }

    pub fn udp_address(&self) -> SocketAddr {
        let port = if self.http.port() == 0 { 0 } else { self.http.port().saturating_add(1) };
        self.udp.unwrap_or(SocketAddr::new(self.http.ip(), port))
    }

    pub fn replay_folder(&self) -> PathBuf {
        self.data.join("replays")
    }

    /// A room with no seed of its own gets a new one at each call.
    pub fn room_plans(&self) -> Vec<RoomPlan> {
        let plan = |(name, room): (&String, &RoomConfig)| {
            let RoomConfig { max_players, max_spectators, sleeps, seed, .. } = *room;
            Some(RoomPlan {
                name: name.as_str().into(),
                spec: RoomSpec {
                    max_players,
                    max_spectators,
                    seed: seed.unwrap_or_else(random::number),
                    ..room.spec.clone()?
                },
                sleeps,
                grace: self.clients.grace,
                snapshot_interval: self.replays.snapshot_interval,
            })
        };
        self.rooms.iter().filter_map(plan).collect()
    }
}
