//! Some roles, as one node of a cluster. They reach each other through the bus even when they share a process.

use super::{Made, Makings, Ports, Running};
use crate::bus::Nats;
use crate::center::Center;
use crate::cluster::{self, Candidate, Gates, Jobs, Leader, Registry, RemoteLiaison, Vault};
use crate::gate::GateThread;
use crate::http::Tickets;
use crate::ladder::{Crew, Ladder, Rules};
use crate::random;
use crate::replays::Replays;
use crate::scene::Repertoire;
use futures_util::future::join_all;
use std::sync::Arc;
use std::time::Duration;
use tokio::runtime::Handle;
use tokio::sync::watch;
use tokio::task::JoinHandle;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

/// For each step of stopping that waits on NATS or the store. A job that is not done by then runs again elsewhere.
const PATIENCE: Duration = Duration::from_secs(4);

struct Node {
    runtime: Handle,
    registry: Arc<Registry>,
    /// With what makes its tickets.
    gate: Option<(GateThread, JoinHandle<()>)>,
    scene: Option<cluster::Host>,
    center: Option<(watch::Sender<bool>, JoinHandle<()>)>,
    workers: Vec<JoinHandle<()>>,
    stopping: CancellationToken,
}

impl Running for Node {
    fn is_healthy(&self) -> bool {
        let tasks = self.center.iter().map(|(_, task)| task).chain(&self.workers);
        self.gate.iter().all(|(gate, _)| gate.is_healthy())
            && self.scene.iter().all(cluster::Host::is_healthy)
            && tasks.into_iter().all(|task| !task.is_finished())
    }
}

impl Drop for Node {
    /// The center goes last, as the others have things to tell it.
    fn drop(&mut self) {
        self.stopping.cancel();
        self.registry.change(|me| me.is_open = false);
        self.gate.iter().for_each(|(_, tickets)| tickets.abort());
        self.runtime.block_on(async { drop(timeout(PATIENCE / 4, self.registry.announce()).await) });
        self.gate = None;
        self.runtime.block_on(async {
            if let Some(scene) = self.scene.take() {
                scene.drain().await;
            }
            drop(timeout(PATIENCE, join_all(&mut self.workers)).await);
            if let Some((stop, center)) = self.center.take() {
                stop.send_replace(true);
                drop(timeout(PATIENCE, center).await);
            }
            self.registry.leave().await;
        });
    }
}

pub(super) fn start(with: &Makings, url: &str, ports: Option<Ports>) -> anyhow::Result<Made> {
    let &Makings { games, config, bots, store, metrics, runtime, clock } = with;
    let roles = config.roles();
    let repertoire = (roles.center || roles.scene).then(|| Repertoire::new(games, config, bots)).transpose()?;
    let repertoire = repertoire.map(Arc::new);
    runtime.block_on(async {
        let nats = Nats::connect(url, &metrics.bus).await?;
        let store_id = store.setting_or("store id", &random::number().to_string()).await?;
        let families = config.rooms.keys().filter(|_| roles.scene).cloned().collect();
        let me = cluster::Node::new(roles, roles.need_store().then_some(store_id), families);
        let registry = Registry::join(&nats, me, metrics.clone()).await?;
        let (bus, vault, jobs) = (nats.bus(), Vault::open(&nats).await?, Jobs::open(&nats, &registry).await?);
        let (center, replays) =
            (Center::Far(Arc::new(Leader(nats.clone(), registry.clone()))), Replays::Cluster(vault.clone().into()));
        let (rules, stopping, mut workers) = (Rules::of(config, games), CancellationToken::new(), Vec::new());
        if let Some(rules) = rules.as_ref().ok().filter(|_| roles.bots) {
            let crew =
                Crew::start(config, games, rules.clone(), bots, store, replays.clone(), metrics.cluster.clone())?;
            let fault = crew.editor.fault().await;
            registry.change(|me| me.editor_fault = fault);
            let shift = |at| tokio::spawn(jobs.clone().work(at > 0, crew.clone(), stopping.clone()));
            workers.extend((0..=Crew::builds_at_once()).map(shift));
        }
        let ladder = match rules {
            Ok(rules) => Ok(Ladder::open(rules, store, jobs, None).await?),
            Err(why) => Err(format!("{why:#}")),
        };
        let mut scene = None;
        if let Some(repertoire) = repertoire.clone().filter(|_| roles.scene) {
            let ways = (&nats, &bus);
            scene = Some(
                cluster::Host::start(config, repertoire, ways, &registry, &vault, store, &center, metrics, clock)
                    .await?,
            );
        }
        let gate = ports.map(|ports| {
            let tickets = tokio::spawn(cluster::serve_tickets(nats.clone(), registry.id, ports.entrance.clone()));
            ports.start_gate(with, RemoteLiaison::start(center.clone(), registry.id), &bus).map(|gate| (gate, tickets))
        });
        let gate = gate.transpose()?;
        let candidate = repertoire.filter(|_| roles.center).map(|repertoire| {
            let candidate = Candidate {
                config: config.clone(),
                repertoire,
                nats: nats.clone(),
                bus,
                registry: registry.clone(),
                vault,
                store: store.clone(),
                ladder: ladder.clone().ok(),
                metrics: metrics.clone(),
                clock,
            };
            let (stop, stopping) = watch::channel(false);
            (stop, tokio::spawn(candidate.run(stopping)))
        });
        let (opener, runtime) = (registry.clone(), runtime.handle().clone());
        let (tickets, is_stopping) =
            (Tickets::Far(Gates::new(nats.clone(), registry.clone()).into()), stopping.clone());
        let open = Box::new(move || opener.change(|me| me.is_open = !is_stopping.is_cancelled()));
        let running = Box::new(Node { runtime, registry, gate, scene, center: candidate, workers, stopping });
        Ok(Made { running, center, tickets, replays, ladder, nats: Some(nats), open })
    })
}
