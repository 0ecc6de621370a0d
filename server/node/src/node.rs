//! Some roles, as one node of a cluster. They reach each other through the bus even when they share a process.

use crate::{GateSockets, Made, NodeContext, Readiness, Running};
use futures_util::future::join_all;
use std::sync::Arc;
use std::time::Duration;
use tokio::runtime::Handle;
use tokio::sync::watch;
use tokio::task::JoinHandle;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;
use vivarium_base::random;
use vivarium_bus::{Bus, Nats};
use vivarium_center::Center;
use vivarium_cluster::{Broker, CenterCandidate, ClusterReplays, Gates, Jobs, Leader, Registry, RemoteCenterLink};
use vivarium_contest::{Ladder, LocalWorkers, Rules, Workers};
use vivarium_gate::{GateThread, Sockets, Transports};
use vivarium_http::Tickets;
use vivarium_scene::RoomCatalog;
use vivarium_scene::replays::Replays;

/// For each step of stopping that waits on NATS or the store. A job that is not done by then runs again elsewhere.
const PATIENCE: Duration = Duration::from_secs(4);

pub struct Node {
    broker: Arc<dyn Broker>,
    bus: Bus,
    pub registry: Arc<Registry>,
    vault: ClusterReplays,
    pub jobs: Jobs,
    pub center: Center,
    repertoire: Option<Arc<RoomCatalog>>,
    /// With what makes its tickets.
    gate: Option<(GateThread, JoinHandle<()>)>,
    scene: Option<vivarium_cluster::Host>,
    candidate: Option<(watch::Sender<bool>, JoinHandle<()>)>,
    workers: Vec<JoinHandle<()>>,
    stopping: CancellationToken,
}

impl Node {
    /// It has no role yet.
    pub async fn join(
        with: &NodeContext<'_>,
        broker: Arc<dyn Broker>,
        bus: Bus,
        store_id: String,
    ) -> anyhow::Result<Self> {
        let &NodeContext { games, config, bots, metrics, .. } = with;
        let roles = config.roles();
        let repertoire = (roles.center || roles.scene).then(|| RoomCatalog::new(games, config, bots)).transpose()?;
        let families = config.rooms.keys().filter(|_| roles.scene).cloned().collect();
        let me = vivarium_cluster::Node::new(
            with.platform.random_number(),
            roles,
            roles.need_store().then_some(store_id),
            families,
        );
        let registry = Registry::join(&broker, me, metrics.clone(), with.platform).await?;
        Ok(Self {
            vault: ClusterReplays::open(&*broker).await?,
            jobs: Jobs::open(&broker, &registry).await?,
            center: Center::Far(Arc::new(Leader(broker.clone(), registry.clone()))),
            repertoire: repertoire.map(Arc::new),
            broker,
            bus,
            registry,
            gate: None,
            scene: None,
            candidate: None,
            workers: Vec::new(),
            stopping: CancellationToken::new(),
        })
    }

    pub fn gates(&self) -> Gates {
        Gates::new(self.broker.clone(), self.registry.clone())
    }

    /// Makes it a bot worker, which plays one ladder game at a time beside its `builds`.
    pub fn hire(&mut self, crew: impl Workers + Clone + 'static, builds: usize) {
        let shift = |at| tokio::spawn(self.jobs.clone().work(at > 0, crew.clone(), self.stopping.clone()));
        self.workers = (0..=builds).map(shift).collect();
    }

    /// Those of the scene host, the gate and the center that it is configured for.
    pub async fn take_roles(
        &mut self,
        with: &NodeContext<'_>,
        frontage: Option<GateSockets<impl Sockets>>,
        ladder: Option<Arc<Ladder>>,
    ) -> anyhow::Result<()> {
        let &NodeContext { config, store, metrics, clock, .. } = with;
        let Self { ref broker, ref bus, ref registry, ref vault, ref center, .. } = *self;
        let roles = config.roles();
        if let Some(repertoire) = self.repertoire.clone().filter(|_| roles.scene) {
            let ways = (broker, bus);
            let host =
                vivarium_cluster::Host::start(config, repertoire, ways, registry, vault, store, center, metrics, clock);
            self.scene = Some(host.await?);
        }
        if let Some(frontage) = frontage {
            let tickets =
                tokio::spawn(vivarium_cluster::serve_tickets(broker.clone(), registry.id, frontage.entrance.clone()));
            self.gate = Some((
                frontage.start_gate(with, RemoteCenterLink::start(center.clone(), registry.id, with.platform), bus)?,
                tickets,
            ));
        }
        if let Some(repertoire) = self.repertoire.clone().filter(|_| roles.center) {
            let candidate = CenterCandidate {
                config: config.clone(),
                repertoire,
                broker: broker.clone(),
                bus: bus.clone(),
                registry: registry.clone(),
                vault: vault.clone(),
                store: store.clone(),
                ladder,
                metrics: metrics.clone(),
                clock,
            };
            let (stop, stopping) = watch::channel(false);
            self.candidate = Some((stop, tokio::spawn(candidate.run(stopping))));
        }
        Ok(())
    }

    pub fn is_healthy(&self) -> bool {
        let tasks = self.candidate.iter().map(|(_, task)| task).chain(&self.workers);
        self.gate.iter().all(|(gate, _)| gate.is_healthy())
            && self.scene.iter().all(vivarium_cluster::Host::is_healthy)
            && tasks.into_iter().all(|task| !task.is_finished())
    }

    /// The center goes last, as the others have things to tell it.
    pub async fn stop(&mut self) {
        self.stopping.cancel();
        self.registry.change(|me| me.is_open = false);
        self.gate.iter().for_each(|(_, tickets)| tickets.abort());
        drop(timeout(PATIENCE / 4, self.registry.announce()).await);
        self.gate = None;
        if let Some(scene) = self.scene.take() {
            scene.drain().await;
        }
        drop(timeout(PATIENCE, join_all(&mut self.workers)).await);
        if let Some((stop, center)) = self.candidate.take() {
            stop.send_replace(true);
            drop(timeout(PATIENCE, center).await);
        }
        self.registry.leave().await;
    }
}

struct RunningNode(Handle, Node);

impl Running for RunningNode {
    fn is_healthy(&self) -> bool {
        self.1.is_healthy()
    }
}

impl Drop for RunningNode {
    fn drop(&mut self) {
        self.0.block_on(self.1.stop());
    }
}

pub(super) async fn start(
    with: &NodeContext<'_>,
    url: &str,
    frontage: Option<GateSockets<Transports>>,
    certificate: Option<String>,
    relay_key: u64,
) -> anyhow::Result<Made> {
    let &NodeContext { games, config, bots, store, metrics, .. } = with;
    let nats = Nats::connect(url, &metrics.bus).await?;
    nats.check_durability().await?;
    let store_id = store.setting_or("store id", &random::number().to_string()).await?;
    let mut node = Node::join(with, Arc::new(nats.clone()), nats.bus(), store_id).await?;
    node.registry.change(|me| {
        me.certificate = certificate;
        me.relay_key = relay_key;
    });
    let (rules, replays) = (Rules::of(config, games), Replays(Arc::new(node.vault.clone())));
    if let Some(rules) = rules.as_ref().ok().filter(|_| config.roles().bots) {
        let crew =
            LocalWorkers::start(config, games, rules.clone(), bots, store, replays.clone(), metrics.cluster.clone())?;
        let fault = crew.editor.fault().await;
        node.registry.change(|me| me.editor_fault = fault);
        node.hire(crew, LocalWorkers::builds_at_once());
    }
    let ladder = match rules {
        Ok(rules) => Ok(Ladder::open(rules, store, node.jobs.clone(), None).await?),
        Err(why) => Err(format!("{why:#}")),
    };
    if config.roles().center {
        let ladder_room = ladder.is_ok().then(|| config.ladder.room.clone());
        tokio::spawn(replays.clone().keep_deleting_logs(store.clone(), ladder_room));
    }
    node.take_roles(with, frontage, ladder.clone().ok()).await?;
    let (registry, stopping) = (node.registry.clone(), node.stopping.clone());
    let open = Box::new(move || registry.change(|me| me.is_open = !stopping.is_cancelled()));
    let (center, tickets) = (node.center.clone(), Tickets::Far(node.gates().into()));
    let readiness = Readiness::watch(store, Some((nats, node.registry.clone())));
    let running = Box::new(RunningNode(Handle::current(), node));
    Ok(Made { running, center, tickets, replays, ladder, readiness, open })
}
