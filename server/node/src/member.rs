//! Some roles, as one node of a cluster. They reach each other through the bus even when they share a process.

use futures_util::future::join_all;
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::watch;
use tokio::task::JoinHandle;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;
use vivarium_center::{BotLadder, Center};
use vivarium_cluster::{Broker, CenterCandidate, ClusterReplays, Gates, Host, Jobs, Leader, Registry, serve_tickets};
use vivarium_contest::Workers;
use vivarium_gate::TicketIssuer;
use vivarium_scene::{CurrentCatalog, RoomCatalog, Services};

/// How long each step of stopping waits on NATS or the store. A job that is not done by then runs again elsewhere.
const PATIENCE: Duration = Duration::from_secs(4);

pub struct Member {
    broker: Arc<dyn Broker>,
    pub registry: Arc<Registry>,
    pub replays: ClusterReplays,
    pub jobs: Jobs,
    pub center: Center,
    /// The task that takes new versions of scripted games from the store.
    _follower: Option<AbortOnDropHandle<()>>,
    /// The task that makes the tickets for this node's gate.
    tickets: Option<JoinHandle<()>>,
    scene: Option<Host>,
    candidate: Option<(watch::Sender<bool>, JoinHandle<()>)>,
    workers: Vec<JoinHandle<()>>,
    stopping: CancellationToken,
}

fn families_of(catalog: &RoomCatalog) -> Vec<String> {
    catalog.config.rooms.keys().cloned().collect()
}

/// Takes each new version of a scripted game. A scene host then tells the cluster which rooms it can run.
async fn follow(catalog: CurrentCatalog, registry: Arc<Registry>, is_host: bool) {
    let mut catalogs = catalog.watch();
    let announce = async {
        while is_host && catalogs.changed().await.is_ok() {
            let families = families_of(&catalogs.borrow_and_update());
            registry.change(|me| me.families = families);
        }
    };
    tokio::join!(announce, catalog.follow());
}

impl Member {
    /// Joins the cluster, with no role yet.
    pub async fn join(services: &Services, broker: Arc<dyn Broker>, store_id: String) -> anyhow::Result<Self> {
        let Services { catalog, config, metrics, platform, .. } = services;
        let roles = config.roles();
        let families = if roles.scene { families_of(&catalog.get()) } else { Vec::new() };
        let me = vivarium_cluster::Node::new(
            platform.random_number(),
            roles,
            roles.need_store().then_some(store_id),
            families,
        );
        let registry = Registry::join(&broker, me, metrics.clone(), *platform).await?;
        let follows = roles.need_store() && !catalog.get().scripted.is_empty();
        let follower = follows.then(|| tokio::spawn(follow(catalog.clone(), registry.clone(), roles.scene)));
        Ok(Self {
            replays: ClusterReplays::open(&*broker).await?,
            jobs: Jobs::open(&broker, &registry).await?,
            center: Center::Remote(Arc::new(Leader(broker.clone(), registry.clone()))),
            _follower: follower.map(AbortOnDropHandle::new),
            broker,
            registry,
            tickets: None,
            scene: None,
            candidate: None,
            workers: Vec::new(),
            stopping: CancellationToken::new(),
        })
    }

    pub fn leader(&self) -> Leader {
        Leader(self.broker.clone(), self.registry.clone())
    }

    pub fn gates(&self) -> Gates {
        Gates::new(self.broker.clone(), self.registry.clone())
    }

    pub fn take_jobs(&mut self, workers: impl Workers + Clone + 'static, builds: usize) {
        let work = |place| tokio::spawn(self.jobs.clone().work(place > 0, workers.clone(), self.stopping.clone()));
        self.workers = (0..=builds).map(work).collect();
    }

    /// Starts the scene host and the center, if it is configured for them, and makes tickets if it has an `issuer`.
    pub async fn take_roles(
        &mut self,
        services: &Services,
        issuer: Option<Arc<TicketIssuer>>,
        ladder: Option<Arc<dyn BotLadder>>,
    ) -> anyhow::Result<()> {
        let roles = services.config.roles();
        if roles.scene {
            let host = Host::start(services, &self.broker, &self.registry, &self.replays, &self.center);
            self.scene = Some(host.await?);
        }
        self.tickets = issuer.map(|issuer| tokio::spawn(serve_tickets(self.broker.clone(), self.registry.id, issuer)));
        if roles.center {
            let candidate = CenterCandidate {
                services: services.clone(),
                broker: self.broker.clone(),
                registry: self.registry.clone(),
                replays: self.replays.clone(),
                ladder,
            };
            let (stop, stopping) = watch::channel(false);
            self.candidate = Some((stop, tokio::spawn(candidate.run(stopping))));
        }
        Ok(())
    }

    pub fn opener(&self) -> Box<dyn FnOnce() + Send> {
        let registry = self.registry.clone();
        let stopping = self.stopping.clone();
        Box::new(move || registry.change(|me| me.is_open = !stopping.is_cancelled()))
    }

    pub fn is_healthy(&self) -> bool {
        let mut tasks = self.candidate.iter().map(|(_, task)| task).chain(&self.workers);
        self.scene.iter().all(Host::is_healthy) && tasks.all(|task| !task.is_finished())
    }

    /// Tells the cluster to send no more rooms, clients or jobs here.
    pub async fn close(&self) {
        self.stopping.cancel();
        self.registry.change(|me| me.is_open = false);
        self.tickets.iter().for_each(JoinHandle::abort);
        drop(timeout(PATIENCE / 4, self.registry.announce()).await);
    }

    /// The center goes last, as the others have things to tell it.
    pub async fn stop(self) {
        if let Some(scene) = self.scene {
            scene.drain().await;
        }
        drop(timeout(PATIENCE, join_all(self.workers)).await);
        if let Some((stop, center)) = self.candidate {
            stop.send_replace(true);
            drop(timeout(PATIENCE, center).await);
        }
        self.registry.leave().await;
    }
}
