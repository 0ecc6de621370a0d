//! Puts the roles together in one process.

use crate::bus::Bus;
use crate::clock::Clock;
use crate::config::Config;
use crate::gate::{Gate, GateThread, NetcodePorts, QuicPort, Shards, web};
use crate::http::{self, Api, Entrance, Limiter};
use crate::login::{Guests, TicketCheck, TicketPress};
use crate::metrics::Metrics;
use crate::random;
use crate::scene::SceneHost;
use anyhow::{Context, bail, ensure};
use axum::serve::ListenerExt;
use std::fs::{self, File, TryLockError};
use std::net::SocketAddr;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use tokio::net::TcpListener;
use tokio::runtime::{self, Runtime};
use vivarium_bots::Host;
use vivarium_sim::Games;

const TCP_BUFFER_BYTES: usize = 128 * 1024;
/// Sockets, for the most part.
const OTHER_OPEN_FILES: u64 = 4096;

/// A running server. Dropping it tells the clients, stops the rooms and flushes their logs: the fields are in that
/// order.
pub struct Server {
    gate: GateThread,
    scene: SceneHost,
    api: Arc<Api>,
    pub runtime: Runtime,
    _data_lock: File,
    pub http: SocketAddr,
    pub quic: SocketAddr,
    /// The first netcode port.
    pub udp: SocketAddr,
}

impl Server {
    /// Returns once the ports are bound and the rooms built or recovered.
    pub fn start(games: &Games, config: Config, bots: Host) -> anyhow::Result<Self> {
        let (clock, metrics, ticket_key) = (Clock::start(), Arc::new(Metrics::new()), random::bytes());
        let runtime = runtime::Builder::new_multi_thread().thread_name("http and quic").enable_all().build()?;
        let listener = (runtime.block_on(TcpListener::bind(config.http)))
            .with_context(|| format!("cannot listen on {}; choose another address with --http", config.http))?;
        let quic = runtime.block_on(async {
            QuicPort::bind(config.quic_address(), config.quic_clients as usize, config.clients.timeout)
        })?;
        let shards = Arc::new(Shards::new(config.udp_ports.into(), config.clients_per_port.into()));
        let netcode =
            NetcodePorts::bind(clock.now(), config.udp_address(), shards.clone(), metrics.gate.dropped.junk.clone())?;
        let (http, quic_address, udp) = (listener.local_addr()?, quic.address()?, netcode.first_address()?);
        let entrance = Entrance {
            press: TicketPress::new(&ticket_key),
            shards,
            first_udp_port: config.public.as_ref().and_then(|public| public.port).unwrap_or(udp.port()),
            quic_port: config.public_quic_port.unwrap_or(quic_address.port()),
            fingerprint: quic.fingerprint().into(),
        };
        ensure!(
            entrance.first_udp_port.checked_add(config.udp_ports - 1).is_some(),
            "the public UDP ports run past 65535"
        );

        let data_lock = lock(&config.data)?;
        let guests = Guests::open(&config.data)?;
        let bus = Bus::new(metrics.bus_dropped.clone());
        // Each room holds its log open. If the limit cannot be raised, the rooms past it say that they are unrecorded.
        drop(rlimit::increase_nofile_limit(
            config.scene.max_rooms as u64 + u64::from(config.ws_clients) + OTHER_OPEN_FILES,
        ));
        let scene = SceneHost::start(games, &config, &bots, &bus, clock, &metrics)?;
        let (directory, tickets) = (scene.directory.clone(), TicketCheck::new(&ticket_key));
        let gate = Gate::new(config.clients.clone(), tickets, directory.clone(), metrics.gate.clone());
        let (web, web_port) = web::pair(config.ws_clients as usize, metrics.gate.dropped.slow_reader.clone());
        let gate = GateThread::start(gate, netcode, quic, web_port, bus, clock)?;

        let limiter = Limiter::new(&config.login);
        let api = Arc::new(Api {
            config,
            clock,
            metrics,
            guests,
            entrance,
            limiter,
            games: games.clone(),
            bots,
            directory,
            web,
            previews: http::Previews::default(),
            ready: true.into(),
        });
        let service = http::router(api.clone()).into_make_service_with_connect_info::<SocketAddr>();
        let listener = listener.tap_io(|stream| {
            drop(stream.set_nodelay(true));
            // What waits in the system's buffer for a slow WebSocket reader is stale by the time it is read.
            drop(socket2::SockRef::from(&*stream).set_send_buffer_size(TCP_BUFFER_BYTES));
        });
        runtime.spawn(axum::serve(listener, service).into_future());
        Ok(Self { gate, scene, api, runtime, _data_lock: data_lock, http, quic: quic_address, udp })
    }

    pub fn config(&self) -> &Config {
        &self.api.config
    }

    /// False once one of the server's own threads has died. A game's panic does not do that.
    pub fn is_healthy(&self) -> bool {
        self.gate.is_healthy() && self.scene.is_healthy()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.api.ready.store(false, Ordering::Relaxed);
    }
}

/// Two servers in one folder would delete each other's open logs. The lock goes with the process.
fn lock(data: &Path) -> anyhow::Result<File> {
    let file = fs::create_dir_all(data).and_then(|()| File::create(data.join("lock")));
    let file =
        file.with_context(|| format!("cannot write in {}; choose another folder with --data", data.display()))?;
    match file.try_lock() {
        Err(TryLockError::WouldBlock) => {
            bail!("another server is using {}; choose another folder with --data", data.display())
        }
        // Some file systems have no locks.
        Ok(()) | Err(TryLockError::Error(_)) => Ok(file),
    }
}
