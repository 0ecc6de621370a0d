//! Some roles, as one node of a cluster. They reach each other through the bus even when they share a process.

use futures_util::future::join_all;
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::watch;
use tokio::task::JoinHandle;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;
use vivarium_center::{BotLadder, Center};
use vivarium_cluster::{Broker, CenterCandidate, ClusterReplays, Gates, Host, Jobs, Leader, Registry, serve_tickets};
use vivarium_contest::Workers;
use vivarium_gate::TicketIssuer;
use vivarium_scene::{RoomCatalog, Services};

/// How long each step of stopping waits on NATS or the store. A job that is not done by then runs again elsewhere.
const PATIENCE: Duration = Duration::from_secs(4);

pub struct Member {
    broker: Arc<dyn Broker>,
    pub registry: Arc<Registry>,
    pub replays: ClusterReplays,
    pub jobs: Jobs,
    pub center: Center,
    catalog: Option<Arc<RoomCatalog>>,
    /// The task that makes the tickets for this node's gate.
    tickets: Option<JoinHandle<()>>,
    scene: Option<Host>,
    candidate: Option<(watch::Sender<bool>, JoinHandle<()>)>,
    workers: Vec<JoinHandle<()>>,
    stopping: CancellationToken,
}

impl Member {
    /// Joins the cluster, with no role yet.
    pub async fn join(services: &Services, broker: Arc<dyn Broker>, store_id: String) -> anyhow::Result<Self> {
        let Services { games, config, bots, metrics, platform, .. } = services;
        let roles = config.roles();
        let catalog = (roles.center || roles.scene).then(|| RoomCatalog::new(games, config, bots)).transpose()?;
        let families = config.rooms.keys().filter(|_| roles.scene).cloned().collect();
        let me = vivarium_cluster::Node::new(
            platform.random_number(),
            roles,
            roles.need_store().then_some(store_id),
            families,
        );
        let registry = Registry::join(&broker, me, metrics.clone(), *platform).await?;
        Ok(Self {
            replays: ClusterReplays::open(&*broker).await?,
            jobs: Jobs::open(&broker, &registry).await?,
            center: Center::Remote(Arc::new(Leader(broker.clone(), registry.clone()))),
            catalog: catalog.map(Arc::new),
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
        if let Some(catalog) = self.catalog.clone().filter(|_| roles.scene) {
            let host = Host::start(services, catalog, &self.broker, &self.registry, &self.replays, &self.center);
            self.scene = Some(host.await?);
        }
        self.tickets = issuer.map(|issuer| tokio::spawn(serve_tickets(self.broker.clone(), self.registry.id, issuer)));
        if let Some(catalog) = self.catalog.clone().filter(|_| roles.center) {
            let candidate = CenterCandidate {
                services: services.clone(),
                catalog,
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
