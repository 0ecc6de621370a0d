//! The server's settings. `default.toml` says what each means.

mod files;
mod public;
mod read;
mod rooms;

pub use public::Public;
pub use read::{default_text, read_file};
pub use rooms::{RoomConfig, house_bot};

use serde::Deserialize;
use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;
use vivarium_bots::Limits;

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
    pub ws_clients: u32,
    pub public: Option<Public>,
    pub public_quic_port: Option<u16>,
    pub clients: ClientsConfig,
    pub login: LoginConfig,
    pub scene: SceneConfig,
    pub bots: BotsConfig,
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
            ws_clients: 4096,
            public: None,
            public_quic_port: None,
            clients: ClientsConfig::default(),
            login: LoginConfig::default(),
            scene: SceneConfig::default(),
            bots: BotsConfig::default(),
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

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SceneConfig {
    pub threads: Option<usize>,
    pub max_rooms: usize,
    pub resume: bool,
}

impl Default for SceneConfig {
    fn default() -> Self {
        Self { threads: None, max_rooms: 4096, resume: true }
    }
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct BotsConfig {
    pub threads: Option<usize>,
    pub fuel_per_move: u64,
    pub memory_mb: u32,
}

impl Default for BotsConfig {
    fn default() -> Self {
        let Limits { fuel_per_move, memory_bytes, .. } = Limits::default();
        Self { threads: None, fuel_per_move, memory_mb: (memory_bytes >> 20) as u32 }
    }
}

impl BotsConfig {
    pub fn limits(&self) -> Limits {
        Limits { fuel_per_move: self.fuel_per_move, memory_bytes: (self.memory_mb as usize) << 20, ..Limits::default() }
    }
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

impl Config {
    pub fn quic_address(&self) -> SocketAddr {
        self.quic.unwrap_or(self.http)
    }

    pub fn udp_address(&self) -> SocketAddr {
        let port = if self.http.port() == 0 { 0 } else { self.http.port().saturating_add(1) };
        self.udp.unwrap_or(SocketAddr::new(self.http.ip(), port))
    }

    /// Where the rooms that are open are marked.
    pub fn marker_folder(&self) -> PathBuf {
        self.data.join("open")
    }

    pub fn replay_folder(&self) -> PathBuf {
        self.data.join("replays")
    }
}
