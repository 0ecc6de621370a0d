//! Puts the roles together in one process.

use crate::bus::Bus;
use crate::center::{Clerk, Hub, Matchmaker, Tray};
use crate::clock::Clock;
use crate::config::Config;
use crate::gate::{Gate, GateThread, NetcodePorts, QuicPort, Shards, web};
use crate::http::{self, Api, Entrance, Limits, Tls};
use crate::ladder::Ladder;
use crate::login::{self, Accounts, TicketCheck, TicketPress};
use crate::metrics::Metrics;
use crate::random;
use crate::scene::SceneHost;
use crate::store::Store;
use anyhow::{Context, bail, ensure};
use std::fs::{self, File, TryLockError};
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;
use tokio::net::{TcpListener, TcpSocket};
use tokio::runtime::{self, Runtime};
use vivarium_bots::Host;
use vivarium_sim::Games;

/// Connections that wait to be accepted, as when all clients come back after a restart.
const BACKLOG: u32 = 4096;
const MATCHING_INTERVAL: Duration = Duration::from_secs(1);
/// Sockets, for the most part.
const OTHER_OPEN_FILES: u64 = 4096;

/// A running server. Dropping it tells the clients, stops the rooms, flushes their logs and writes what the store still
/// lacks: the fields are in that order.
pub struct Server {
    gate: GateThread,
    scene: SceneHost,
    clerk: Clerk,
    api: Arc<Api>,
    pub runtime: Runtime,
    _data_lock: DataLock,
    pub http: SocketAddr,
    pub quic: SocketAddr,
    /// The first netcode port.
    pub udp: SocketAddr,
    /// Where the admin secret is, unless the server was given one.
    pub admin_token_file: Option<PathBuf>,
}

impl Server {
    /// Returns once the ports are bound and the rooms built or recovered.
    pub fn start(games: &Games, mut config: Config, bots: Host) -> anyhow::Result<Self> {
        let (clock, metrics, ticket_key) = (Clock::start(), Arc::new(Metrics::new()), random::bytes());
        let runtime = runtime::Builder::new_multi_thread().thread_name("http and quic").enable_all().build()?;
        let listener = (runtime.block_on(async { listen(config.http) }))
            .with_context(|| format!("cannot listen on {}; choose another address with --http", config.http))?;
        let tls = config.tls.as_ref().map(Tls::open).transpose()?;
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
        let admin_token_file = config.admin_token.is_none().then(|| config.data.join(login::ADMIN_TOKEN_FILE));
        config.admin_token = config.admin_token.or(admin_token_file.as_deref().map(login::admin_token).transpose()?);
        let store = runtime.block_on(Store::open(&config.data))?;
        let accounts = runtime.block_on(Accounts::open(store.clone(), clock))?;
        let bus = Bus::new(metrics.bus_dropped.clone());
        // Each room holds its log open. If the limit cannot be raised, the rooms past it say that they are unrecorded.
        let open_files = (config.scene.max_rooms + http::MAX_CONNECTIONS) as u64 + u64::from(config.ws_clients);
        drop(rlimit::increase_nofile_limit(open_files + OTHER_OPEN_FILES));
        let (hub, (tray, results)) = (Arc::new(Hub::new(clock.now(), &config)), Tray::new());
        let record = |report| runtime.block_on(store.record(&[report]));
        let scene = SceneHost::start(games, &config, &bots, &bus, clock, &metrics, &hub, tray, &record)?;
        let (directory, tickets) = (scene.directory.clone(), TicketCheck::new(&ticket_key));
        let ladder = runtime.block_on(Ladder::open(&config, games, &bots, &store, scene.deposit()))?;
        let gate = Gate::new(config.clients.clone(), tickets, directory.clone(), hub.clone(), metrics.gate.clone());
        let (web, web_port) = web::pair(config.ws_clients as usize, metrics.gate.dropped.slow_reader.clone());
        let gate = GateThread::start(gate, netcode, quic, web_port, bus.clone(), clock)?;
        let clerk = Clerk::start(
            runtime.handle(),
            results,
            store.clone(),
            directory.clone(),
            hub.clone(),
            clock,
            config.login.save_interval,
        );

        let matchmaker = Arc::new(Matchmaker::new(config.ladder.room.clone(), directory.clone(), hub.clone()));
        runtime.spawn(keep_matching(matchmaker.clone(), clock));
        let api = Arc::new(Api {
            limits: Limits::new(&config.login),
            config,
            clock,
            metrics,
            store,
            accounts,
            entrance,
            games: games.clone(),
            bots,
            bus,
            directory,
            hub,
            matchmaker,
            ladder,
            web,
            previews: http::Previews::default(),
            tuning: Default::default(),
            ready: true.into(),
        });
        runtime.spawn(http::serve(listener, tls, api.clone()));
        Ok(Self {
            gate,
            scene,
            clerk,
            api,
            runtime,
            _data_lock: data_lock,
            http,
            quic: quic_address,
            udp,
            admin_token_file,
        })
    }

    pub fn config(&self) -> &Config {
        &self.api.config
    }

    /// False once one of the server's own threads has died. A game's panic does not do that.
    pub fn is_healthy(&self) -> bool {
        self.gate.is_healthy() && self.scene.is_healthy() && self.clerk.is_healthy()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.api.ready.store(false, Ordering::Relaxed);
    }
}

fn listen(address: SocketAddr) -> std::io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    // On Unix it lets a restart have the port at once. On Windows it would let two servers share it.
    socket.set_reuseaddr(cfg!(unix))?;
    socket.bind(address)?;
    socket.listen(BACKLOG)
}

async fn keep_matching(matchmaker: Arc<Matchmaker>, clock: Clock) {
    let mut timer = tokio::time::interval(MATCHING_INTERVAL);
    loop {
        timer.tick().await;
        matchmaker.pair(clock.now());
    }
}

struct DataLock(File);

impl Drop for DataLock {
    /// Closing the file is not enough while a child process that is starting still has a copy of it.
    fn drop(&mut self) {
        drop(self.0.unlock());
    }
}

/// Two servers in one folder would delete each other's open logs. The lock goes with the process.
fn lock(data: &Path) -> anyhow::Result<DataLock> {
    let file = fs::create_dir_all(data).and_then(|()| File::create(data.join("lock")));
    let file =
        file.with_context(|| format!("cannot write in {}; choose another folder with --data", data.display()))?;
    match file.try_lock() {
        Err(TryLockError::WouldBlock) => {
            bail!("another server is using {}; choose another folder with --data", data.display())
        }
        // Some file systems have no locks.
        Ok(()) | Err(TryLockError::Error(_)) => Ok(DataLock(file)),
    }
}
