//! A center of a cluster: it stands by until no other leads, and then keeps the directory and the charters in step.

use crate::assignments::{self, Assignment, Assignments, Hosts};
use crate::center_link::CenterServer;
use crate::registry::{self, BEAT};
use crate::table::Row;
use crate::{Broker, ClusterReplays, Jobs, PATIENCE, RETRY, Registry};
use bytes::Bytes;
use futures_util::{StreamExt, stream};
use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::{mpsc, watch};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

use vivarium_base::metrics::RoomMetrics;
use vivarium_base::retry::retry;

use vivarium_center::{BotLadder, CenterService, Directory};

use vivarium_scene::{Marker, Purpose, RoomCatalog, RoomPlan, Services};

const SWEEP_INTERVAL: Duration = Duration::from_secs(10);
/// Streams are looked for at each new connection, and this often in case one is deleted.
const STREAMS_INTERVAL: Duration = Duration::from_secs(5);
const WRITES_AT_ONCE: usize = 64;

pub struct CenterCandidate {
    pub services: Services,
    pub repertoire: Arc<RoomCatalog>,
    pub broker: Arc<dyn Broker>,
    pub registry: Arc<Registry>,
    pub vault: ClusterReplays,
    pub ladder: Option<Arc<dyn BotLadder>>,
}

/// For each room of the directory: its door, and the revision at which its charter was written.
type Written = HashMap<String, (u64, u64)>;

fn identity(charters: &Assignments) -> Option<Bytes> {
    charters.read(|copy| copy.identity.clone())
}

fn lasts(plan: &RoomPlan) -> bool {
    matches!(plan.purpose(), None | Some(Purpose::Lasting | Purpose::Line(_)))
}

impl CenterCandidate {
    /// Runs until `stopping` changes, .
    pub async fn run(self, mut stopping: watch::Receiver<bool>) {
        // A standby follows the charters too, so that it knows the rooms if NATS loses them.
        let remembered = tokio::select! {
            biased;
            _ = stopping.changed() => return,
            charters = retry("read the rooms", || assignments::open(&self.broker)) => charters,
        };
        tokio::select! {
            biased;
            () = self.take_turns(&remembered, stopping) => {}
            never = self.keep_streams() => never,
        }
    }

    /// Makes again whatever NATS has lost. The other nodes keep trying until it is there.
    async fn keep_streams(&self) -> ! {
        let make_all = || async {
            self.broker.bucket(assignments::BUCKET).await?;
            self.broker.bucket(registry::BUCKET).await?;
            ClusterReplays::open(&*self.broker).await?;
            Jobs::open(&self.broker, &self.registry).await.map(drop)
        };
        let mut reconnected = self.broker.reconnected();
        loop {
            drop(timeout(STREAMS_INTERVAL, reconnected).await);
            reconnected = self.broker.reconnected();
            retry("make JetStream's streams", make_all).await;
        }
    }

    async fn take_turns(&self, remembered: &Assignments, mut stopping: watch::Receiver<bool>) {
        let (registry, leads) = (&self.registry, || self.registry.leader().is_some_and(|it| it.0 == self.registry.id));
        loop {
            let elected = async {
                registry.settled().await;
                while !leads() {
                    drop(registry.stand_for_leader().await);
                    drop(timeout(BEAT / 4, registry.until(leads)).await);
                }
                // Read only now, so that it has all that the last leader wrote.
                let charters = retry("read the rooms", || assignments::open(&self.broker)).await;
                drop(timeout(PATIENCE, remembered.until(|| identity(remembered) == identity(&charters))).await);
                charters
            };
            let charters = tokio::select! {
                biased;
                _ = stopping.changed() => return,
                charters = elected => charters,
            };
            tracing::info!("this center leads");
            self.services.metrics.cluster.leads.set(1);
            let first_identity = identity(&charters);
            let is_stopping = async {
                tokio::select! {
                    biased;
                    () = registry.until(|| !leads()) => false,
                    () = charters.until(|| identity(&charters) != first_identity) => false,
                    _ = stopping.changed() => true,
                }
            };
            let is_stopping = self.lead(&charters, remembered, is_stopping).await;
            self.services.metrics.cluster.leads.set(0);
            if is_stopping {
                return;
            }
            tracing::warn!("another center has taken over, or NATS has lost its data, so this one stands by");
        }
    }

    /// `end` says whether this center is stopping, or else has been replaced; that is returned.
    async fn lead(&self, charters: &Assignments, remembered: &Assignments, end: impl Future<Output = bool>) -> bool {
        let Self { services, repertoire, .. } = self;
        let config = &services.config;
        let (mut open, mut written) = (Vec::new(), Written::new());
        charters.read(|copy| {
            for (name, row) in &copy.rows {
                // One that this center does not know runs on, for those who are in it.
                if let Ok(plan) = repertoire.plan(&row.value.marker) {
                    open.push((plan, row.value.door));
                    written.insert(name.clone(), (row.value.door, row.revision));
                }
            }
        });
        // Rooms that last keep their doors, so that gates seat their players again. A game that was lost is void.
        let mut term_base = 0;
        remembered.read(|copy| {
            for Row { revision, value: lost } in copy.lost().filter(|row| !written.contains_key(&row.value.marker.room))
            {
                term_base = term_base.max(lost.term_base + revision);
                if let Some(plan) = repertoire.plan(&lost.marker).ok().filter(lasts) {
                    tracing::warn!(room = lost.marker.room, "NATS has lost the room, which is opened again");
                    open.push((plan, lost.door));
                }
            }
        });
        // The directory's limit on rooms bounds it.
        let (launch, launched) = mpsc::unbounded_channel();
        let launch = move |plan: &RoomPlan, door| {
            drop(launch.send(Assignment {
                door,
                marker: Marker::of(plan),
                seed: plan.spec.seed,
                host: None,
                term_base,
            }));
            RoomMetrics::default()
        };
        let directory = Directory::new(repertoire.plans.clone(), open, &config.scene, services.platform, launch);
        let office = CenterService::new(services, directory, self.ladder.clone());
        let mut tasks = JoinSet::new();
        let server = CenterServer::new(office.clone(), services.clock);
        tasks.spawn(server.clone().serve(self.broker.clone(), self.registry.id));
        tasks.spawn(office.clone().run());
        let is_stopping = tokio::select! {
            biased;
            is_stopping = end => is_stopping,
            never = self.keep_charters(charters, &office.directory, written, launched) => never,
            never = self.keep_gates(&office, &server) => never,
            never = self.keep_sweeping(charters) => never,
        };
        tasks.shutdown().await;
        is_stopping
    }

    async fn keep_charters(
        &self,
        charters: &Assignments,
        directory: &Directory,
        mut written: Written,
        mut launched: mpsc::UnboundedReceiver<Assignment>,
    ) -> ! {
        let (mut changed, mut unwritten) = (charters.changed(), Vec::new());
        loop {
            tokio::select! {
                biased;
                Some(charter) = launched.recv() => unwritten.push(charter),
                () = changed => {}
                () = sleep(RETRY) => {}
            }
            changed = charters.changed();
            unwritten.extend(std::iter::from_fn(|| launched.try_recv().ok()));
            unwritten.retain(|it| written.get(&it.marker.room).is_none_or(|(door, _)| *door != it.door));
            let (mut closed, mut orphans, mut gone) = (Vec::new(), Vec::new(), HashMap::new());
            charters.read(|copy| {
                // A write may have counted, although its answer was lost.
                for Assignment { marker, door, .. } in unwritten
                    .extract_if(.., |it| copy.rows.get(&it.marker.room).is_some_and(|row| row.value.door == it.door))
                {
                    written.insert(marker.room, (door, 0));
                }
                closed.extend(written.extract_if(|name, (door, revision)| {
                    *revision <= copy.revision && copy.rows.get(name).is_none_or(|row| row.value.door != *door)
                }));
                let mut is_gone = |host| *gone.entry(host).or_insert_with(|| self.registry.is_gone(host));
                let rows = copy.rows.values().filter(|row| row.value.host.is_none_or(&mut is_gone));
                orphans.extend(rows.map(|row| (Some(row.revision), row.value.clone())));
            });
            closed.iter().for_each(|(name, _)| directory.close(name));
            if orphans.is_empty() && unwritten.is_empty() {
                continue;
            }
            let mut hosts = Hosts::now(&self.registry, charters);
            let wanted = orphans.into_iter().chain(unwritten.iter().map(|charter| (None, charter.clone())));
            let placed =
                wanted.map(|(revision, it)| (revision, Assignment { host: hosts.take(&it.marker.family), ..it }));
            let placed = Vec::from_iter(placed.filter(|(revision, it)| revision.is_none() || it.host.is_some()));
            let write = async |(revision, charter): (Option<u64>, Assignment)| {
                let new = charters.swap(&charter.marker.room, revision, &charter).await.ok()??;
                revision.is_none().then_some((charter.marker.room, (charter.door, new)))
            };
            let writes = Vec::from_iter(placed.into_iter().map(write));
            written.extend(
                stream::iter(writes).buffer_unordered(WRITES_AT_ONCE).collect::<Vec<_>>().await.into_iter().flatten(),
            );
        }
    }

    async fn keep_gates(&self, office: &CenterService, server: &CenterServer) -> ! {
        let drop_gates = async {
            loop {
                sleep(BEAT).await;
                server.close_sessions(|node| self.registry.is_gone(node));
            }
        };
        let catch_up = async {
            loop {
                sleep(RETRY).await;
                drop(office.catch_up().await);
            }
        };
        tokio::select! {
            biased;
            never = drop_gates => never,
            never = catch_up => never,
        }
    }

    async fn keep_sweeping(&self, charters: &Assignments) -> ! {
        loop {
            sleep(SWEEP_INTERVAL).await;
            let budget_bytes = self.services.config.replays.disk_budget_mb << 20;
            let matches =
                charters.read(|copy| copy.rows.values().flat_map(|row| row.value.marker.rated_instance()).collect());
            let swept = [
                self.registry.sweep().await,
                charters.sweep().await,
                self.vault.keep_within(budget_bytes, &self.services.store, &matches).await,
            ];
            swept.into_iter().filter_map(Result::err).for_each(|error| tracing::warn!("cannot tidy NATS: {error:#}"));
        }
    }
}
