//! What a process runs: the roles of `server`, without their sockets and routes.

use super::broker::{Connection, Server};
use super::network::{Network, Port};
use super::witness::{Testimony, Witness};
use vivarium_bus::Bus;
use vivarium_center::{Center, Presence, LocalCenterLink, CenterService, Tray, keep_results};
use vivarium_base::clock::Clock;
use vivarium_cluster::Jobs;
use vivarium_config::Config;
use vivarium_gate::{ConnectTokens, TicketIssuer, PublicAddress, TicketOrder};
use vivarium_http::Tickets;
use vivarium_contest::{Job, Workers};
use vivarium_base::user::TicketClaims;
use vivarium_gate::TicketVerifier;
use vivarium_gate::TicketSigner;
use vivarium_base::user::User;
use vivarium_base::metrics::Metrics;
use vivarium_base::error::ServerResult;
use vivarium_scene::SceneHost;
use vivarium_node::node::Node;
use vivarium_node::{GateSockets, NodeContext};
use vivarium_store::Store;
use vivarium_base::lock;
use vivarium_base::random;
use anyhow::ensure;
use base64::prelude::*;
use bytes::Bytes;
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use serde_json::Value;
use std::sync::{Arc, LazyLock, Mutex, OnceLock};
use std::time::Duration;
use tokio::sync::watch;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;
use vivarium_bots::{Host, Limits};
use vivarium_sim::Games;
use vivarium_sync::login::Transport;

const HEALTH_INTERVAL: Duration = Duration::from_millis(200);

pub static GAMES: LazyLock<Games> =
    LazyLock::new(|| Games::new().with::<vivarium_puppet::Puppet>().with::<vivarium_snake::Snake>());
/// Shared, so that a house bot is compiled once.
static BOTS: LazyLock<Host> = LazyLock::new(|| Host::in_process(Limits::default()).unwrap());

/// What all the processes of a run share.
#[derive(Clone)]
pub struct Surroundings {
    pub config: Config,
    pub store: Store,
    /// A server that is one process has none.
    pub broker: Option<Arc<Mutex<Server>>>,
    pub network: Arc<Mutex<Network>>,
    pub testimony: Arc<Mutex<Testimony>>,
}

/// What the routes would use.
pub struct Routes {
    pub center: Center,
    pub jobs: Option<Jobs>,
    tickets: Tickets,
    clock: Clock,
}

impl Routes {
    /// With the number of its gate's process.
    pub async fn ticket(&self, user: User) -> anyhow::Result<(u64, Vec<u8>)> {
        let pass = TicketClaims { id: random::number(), issued_at: self.clock.now(), user: user.clone() };
        self.center.admit(user).await?;
        let wish = TicketOrder { pass, transport: Transport::Quic, host: None };
        let ticket = match &self.tickets {
            Tickets::Here(entrance) => entrance.ticket(wish)?,
            Tickets::Far(gates) => gates.ticket(wish).await?.0,
        };
        Ok((ticket.host.parse()?, BASE64_STANDARD.decode(ticket.ticket)?))
    }
}

/// In place of compiling: it takes a while, and gives the component back.
#[derive(Clone)]
struct Echo;

impl Workers for Echo {
    fn run(&self, _: Job, component: Bytes) -> BoxFuture<'_, ServerResult<Value>> {
        Box::pin(sleep(Duration::from_millis(1500)).map(move |()| Ok(component.to_vec().into())))
    }

    fn count(&self) -> usize {
        1
    }

    fn editor_fault(&self) -> BoxFuture<'_, Option<String>> {
        Box::pin(std::future::ready(None))
    }
}

pub struct Program {
    pub number: u64,
    pub around: Surroundings,
    pub routes: Arc<OnceLock<Routes>>,
    pub stopping: CancellationToken,
}

impl Program {
    /// An error is a bug. One that cannot start because of a fault just ends, as it would be started again.
    pub async fn run(self) -> anyhow::Result<()> {
        let (Surroundings { config, store, broker, .. }, metrics) = (&self.around, &Arc::new(Metrics::new()));
        let with = NodeContext { games: &GAMES, config, bots: &BOTS, store, metrics, clock: Clock::start() };
        match broker {
            Some(server) => self.as_node(&with, Connection::open(server, self.number)).await?,
            None => self.alone(&with).await?,
        }
        // Its gate's thread takes this long to say goodbye.
        sleep(Duration::from_secs(1)).await;
        Ok(())
    }

    fn witnessed(&self, bus: Bus) -> Bus {
        Arc::new(Witness(bus, self.around.testimony.clone()))
    }

    fn frontage(&self, &NodeContext { config, clock, .. }: &NodeContext) -> GateSockets<Port> {
        let (key, host) = (random::bytes(), Some(self.number.to_string()));
        let entrance = TicketIssuer {
            clock,
            press: TicketSigner::new(&key),
            connect_tokens: ConnectTokens::new(0).into(),
            outside: PublicAddress { host, ..PublicAddress::default() }.into(),
            fingerprint: String::new(),
            ticket_life: config.login.ticket_life,
            timeout: config.clients.timeout,
            patience: config.clients.timeout,
        };
        let sockets = Port(self.around.network.clone(), self.number);
        GateSockets { sockets, tickets: TicketVerifier::new(&key), entrance: entrance.into() }
    }

    async fn serve(&self, routes: Routes, is_healthy: impl Fn() -> bool) -> anyhow::Result<()> {
        self.routes.get_or_init(|| routes);
        while !self.stopping.is_cancelled() {
            ensure!(is_healthy(), "a role has died");
            sleep(HEALTH_INTERVAL).await;
        }
        Ok(())
    }

    async fn as_node(&self, with: &NodeContext<'_>, connection: Connection) -> anyhow::Result<()> {
        let (roles, connection) = (with.config.roles(), Arc::new(connection));
        let Ok(mut node) = Node::join(with, connection.clone(), self.witnessed(connection), String::new()).await else {
            return Ok(());
        };
        if roles.bots {
            node.hire(Echo, 1);
        }
        if node.take_roles(with, roles.gate.then(|| self.frontage(with)), None).await.is_err() {
            return Ok(());
        }
        node.registry.change(|me| me.is_open = true);
        let (center, jobs, tickets) = (node.center.clone(), Some(node.jobs.clone()), Tickets::Far(node.gates().into()));
        self.serve(Routes { center, jobs, tickets, clock: with.clock }, || node.is_healthy()).await?;
        node.stop().await;
        Ok(())
    }

    async fn alone(&self, with: &NodeContext<'_>) -> anyhow::Result<()> {
        let &NodeContext { games, config, bots, store, metrics, clock } = with;
        let (bus, hub) = (self.witnessed(vivarium_bus::in_process(&metrics.bus)), Arc::new(Presence::new(clock.now(), config)));
        let ((tray, results), lacks_database) = (Tray::new(), Mutex::new(false));
        let record =
            |report| store.record(&[report]).now_or_never().unwrap().inspect_err(|_| *lock(&lacks_database) = true);
        let scene = match SceneHost::start(games, config, bots, &bus, clock, metrics, &hub, tray, &record) {
            Err(_) if *lock(&lacks_database) => return Ok(()),
            started => started?,
        };
        let (directory, frontage, (stop, told)) = (scene.directory.clone(), self.frontage(with), watch::channel(false));
        let tickets = Tickets::Here(frontage.entrance.clone());
        let gate = frontage.start_gate(with, LocalCenterLink::new(directory.clone(), hub.clone()), &bus)?;
        let office = Arc::new(CenterService::new(config, games, directory.clone(), hub, store.clone(), None, bus, clock));
        let store = store.clone();
        tokio::spawn(async move { keep_results(results, &store, &directory, told).await });
        tokio::spawn(office.clone().keep_matching());
        self.serve(Routes { center: Center::Here(office), jobs: None, tickets, clock }, || true).await?;
        drop((gate, scene));
        stop.send_replace(true);
        Ok(())
    }
}
