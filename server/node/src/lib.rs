//! Puts the roles together: all in one process, or some as a node of a cluster.

mod agones;
mod alone;
mod data;
pub mod node;
mod ports;
mod scene;

pub use data::{DataLock, make_data_private};
pub use ports::GateSockets;
use vivarium_base::platform::Platform;
use vivarium_http::Readiness;

use crate::agones::Sidecar;
use anyhow::{Context, ensure};
use ports::Ports;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use tokio::runtime::{self, Runtime};
use vivarium_base::clock::Clock;
use vivarium_base::metrics::Metrics;
use vivarium_base::places::Places;
use vivarium_base::random;
use vivarium_bots::Host;
use vivarium_config::Config;
use vivarium_http::{Api, Limits, Secrets, Tickets, Tls};
use vivarium_login::Accounts;
use vivarium_scene::replays;
use vivarium_sim::Games;
use vivarium_store::Store;

/// Sockets, for the most part.
const OTHER_OPEN_FILES: u64 = 4096;

/// The roles at work. Dropping it stops them, in good order.
trait Running: Send + Sync {
    fn is_healthy(&self) -> bool;
}

/// What roles are made from.
pub struct NodeContext<'a> {
    pub games: &'a Games,
    pub config: &'a Config,
    pub bots: &'a Host,
    pub store: &'a Store,
    pub metrics: &'a Arc<Metrics>,
    pub clock: Clock,
    pub platform: Platform,
}

/// The roles, and the routes' ways to them.
struct Made {
    running: Box<dyn Running>,
    center: vivarium_center::Center,
    tickets: Tickets,
    replays: replays::Replays,
    ladder: Result<Arc<vivarium_contest::Ladder>, String>,
    readiness: Readiness,
    /// Tells the cluster that the node takes rooms and clients.
    open: Box<dyn FnOnce() + Send>,
}

/// A running server. The fields are dropped in this order.
pub struct Server {
    running: Box<dyn Running>,
    _sidecar: Option<Sidecar>,
    api: Arc<Api>,
    pub runtime: Runtime,
    _data_lock: Option<DataLock>,
    pub http: SocketAddr,
    /// Of its gate: QUIC's port, and netcode's.
    pub quic: Option<SocketAddr>,
    pub udp: Option<SocketAddr>,
    /// Where the admin secret is, unless the server was given one.
    pub admin_token_file: Option<PathBuf>,
    /// The SHA-256 of the HTTPS certificate in hexadecimal, if the server made that itself.
    pub fingerprint: Option<String>,
}

impl Server {
    /// Returns once its ports are bound, and, unless it is a node, its rooms built or recovered.
    pub fn start(games: &Games, mut config: Config, bots: Host) -> anyhow::Result<Self> {
        let (clock, metrics, roles) = (Clock::start(Platform::OS), Arc::new(Metrics::new()), config.roles());
        let budget = bots.budget().clone();
        metrics.bot_usage.get_or_init(|| Box::new(move || (budget.usage().bytes, budget.usage().waiting)));
        ensure!(
            config.bus.is_some() || roles == vivarium_config::Roles::ALL,
            "a server with only some roles needs the others: name their bus with --bus nats://..."
        );
        let secrets =
            [("VIVARIUM_ADMIN_TOKEN", &config.admin_token), ("VIVARIUM_METRICS_TOKEN", &config.metrics_token)];
        for (source, secret) in secrets {
            secret.as_ref().map(|secret| vivarium_login::check_secret(source, secret)).transpose()?;
        }
        let runtime = runtime::Builder::new_multi_thread().thread_name("http and quic").enable_all().build()?;
        let entered = runtime.enter();
        let listener = vivarium_http::listen(config.http)
            .with_context(|| format!("cannot listen on {}; choose another address with --http", config.http))?;
        let http = listener.local_addr()?;
        let ports = roles.gate.then(|| Ports::bind(&config, http, clock, &metrics)).transpose()?;
        let (quic, udp) = ports.as_ref().map(|it| it.addresses).unzip();
        let (entrance, web) = ports.as_ref().map(|it| (it.frontage.entrance.clone(), it.web_door.clone())).unzip();

        let store_url = config.store.as_ref().filter(|_| roles.need_store());
        // Nodes that keep nothing but caches there can share a folder.
        let has_files = config.bus.is_none() || store_url.is_none() && roles.need_store();
        let data_lock = has_files.then(|| DataLock::take(&config.data)).transpose()?;
        let admin_token_file = config.admin_token.is_none().then(|| config.data.join(vivarium_login::ADMIN_TOKEN_FILE));
        let store = runtime.block_on(async {
            match store_url {
                Some(url) => Store::connect(url).await,
                None if roles.need_store() => Store::open(&config.data).await,
                None => Store::absent().await,
            }
        })?;
        config.admin_token =
            config.admin_token.or(admin_token_file.as_deref().map(vivarium_login::admin_token).transpose()?);
        let tls = runtime.block_on(Tls::open(&config, &store))?;
        let fingerprint = tls.as_ref().and_then(Tls::own_fingerprint);
        let relay_key = random::number();
        // A gate with `public_socket` stands behind a proxy, whose certificate is the one that clients see.
        let certificate = fingerprint.clone().filter(|_| config.public_socket.is_none());
        let accounts = runtime.block_on(Accounts::open(store.clone(), clock))?;
        // Each room holds its log open. If the limit cannot be raised, the rooms past it say that they are unrecorded.
        let open_files =
            (config.scene.max_rooms + vivarium_http::MAX_CONNECTIONS) as u64 + u64::from(config.ws_clients);
        drop(rlimit::increase_nofile_limit(open_files + OTHER_OPEN_FILES));

        let makings = NodeContext {
            games,
            config: &config,
            bots: &bots,
            store: &store,
            metrics: &metrics,
            clock,
            platform: Platform::OS,
        };
        let frontage = ports.map(|ports| ports.frontage);
        let Made { running, center, tickets, replays, ladder, readiness, open } = match &config.bus {
            Some(url) => runtime.block_on(node::start(&makings, url, frontage, certificate, relay_key))?,
            None => alone::start(&makings, &runtime, frontage.context("it has every role")?)?,
        };
        let sidecar = Sidecar::start(entrance, config.public.is_some(), open)?;
        let api = Arc::new(Api {
            limits: Limits::new(&config.login),
            sockets: Places::shared(config.ws_clients as usize),
            relay_key,
            secrets: Secrets::new(&config),
            config,
            clock,
            metrics,
            store,
            accounts,
            tickets,
            games: games.clone(),
            bots,
            center,
            replays,
            ladder,
            readiness,
            web,
            previews: vivarium_http::Previews::default(),
            ready: true.into(),
        });
        runtime.spawn(vivarium_http::serve(listener, tls, api.clone()));
        drop(entered);
        Ok(Self {
            running,
            _sidecar: sidecar,
            api,
            runtime,
            _data_lock: data_lock,
            http,
            quic,
            udp,
            admin_token_file,
            fingerprint,
        })
    }

    pub fn config(&self) -> &Config {
        &self.api.config
    }

    /// False once one of the server's own threads has died. A game's panic does not do that.
    pub fn is_healthy(&self) -> bool {
        self.running.is_healthy()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.api.ready.store(false, Ordering::Relaxed);
    }
}
