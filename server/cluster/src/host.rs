//! A scene host of a cluster: it runs the rooms whose assignments name it.

use crate::assignments::{self, Assignment, Assignments};
use crate::hosted_room::HostedRoom;
use crate::registry::BEAT;
use crate::reporter::Reporter;
use crate::table::Row;
use crate::{Broker, ClusterReplays, Registry};
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::Semaphore;
use tokio::task::{JoinHandle, JoinSet};
use tokio::time::{Instant, sleep, timeout};
use tokio_util::sync::CancellationToken;
use vivarium_base::metrics::Metrics;
use vivarium_center::Center;
use vivarium_scene::{CurrentCatalog, Effects, RoomLauncher, Services, TickThreads};
use vivarium_store::Store;

/// Rooms that move together share the processor, and each would pause for longer.
const MOVES_AT_ONCE: usize = 4;
/// A game with a user's bot cannot move, so it has this long to end. Then the host stops, whatever is left.
const DRAIN_TIME: Duration = Duration::from_secs(50);
/// While NATS is away, nothing can be moved or written.
const OUTAGE_DRAIN_TIME: Duration = Duration::from_secs(3);

/// What a host's rooms share.
pub(super) struct Shared {
    pub catalog: CurrentCatalog,
    pub launcher: RoomLauncher,
    pub assignments: Arc<Assignments>,
    pub registry: Arc<Registry>,
    pub replays: ClusterReplays,
    pub store: Store,
    pub effects: Effects,
    pub reporter: Arc<Reporter>,
    pub metrics: Arc<Metrics>,
    pub segment_bytes: u64,
    pub draining: CancellationToken,
    pub moves: Semaphore,
}

pub struct Host {
    shared: Arc<Shared>,
    broker: Arc<dyn Broker>,
    rooms: JoinHandle<()>,
    threads: TickThreads,
}

impl Host {
    pub async fn start(
        services: &Services,
        broker: &Arc<dyn Broker>,
        registry: &Arc<Registry>,
        replays: &ClusterReplays,
        center: &Center,
    ) -> anyhow::Result<Self> {
        let Services { config, catalog, bus, metrics, .. } = services;
        let (launcher, inboxes) = RoomLauncher::new(services);
        let threads = TickThreads::start(inboxes, services)?;
        let reporter = Arc::new(Reporter::new(center.clone()));
        let shared = Arc::new(Shared {
            catalog: catalog.clone(),
            launcher,
            assignments: assignments::open(broker).await?,
            registry: registry.clone(),
            replays: replays.clone(),
            store: services.store.clone(),
            effects: Effects { store: services.game_store.clone(), bus: bus.clone(), directory: reporter.clone() },
            reporter: reporter.clone(),
            metrics: metrics.clone(),
            segment_bytes: ClusterReplays::segment_bytes(config.replays.disk_budget_mb, config.replays.segment_mb),
            draining: CancellationToken::new(),
            moves: Semaphore::new(MOVES_AT_ONCE),
        });
        tokio::spawn(reporter.keep_sending(registry.clone()));
        tokio::spawn(report_stalls(replays.clone(), registry.clone()));
        let rooms = tokio::spawn(keep_rooms(shared.clone()));
        Ok(Self { shared, broker: broker.clone(), rooms, threads })
    }

    pub fn is_healthy(&self) -> bool {
        self.threads.is_healthy() && !self.rooms.is_finished()
    }

    /// Moves its rooms to other hosts. With none, they wait in the log for the next.
    pub async fn drain(mut self) {
        self.shared.draining.cancel();
        let outage = async {
            let mut connected_at = Instant::now();
            while connected_at.elapsed() < OUTAGE_DRAIN_TIME {
                sleep(BEAT).await;
                connected_at = if self.broker.is_connected() { Instant::now() } else { connected_at };
            }
        };
        let is_drained = tokio::select! {
            biased;
            drained = timeout(DRAIN_TIME, &mut self.rooms) => drained.is_ok(),
            () = outage => false,
        };
        if !is_drained {
            tracing::warn!("some rooms were not moved: other hosts will resume them from their logs");
        }
    }
}

async fn report_stalls(replays: ClusterReplays, registry: Arc<Registry>) {
    loop {
        sleep(BEAT).await;
        registry.change(|me| me.is_stalled = replays.logs.is_failing());
    }
}

/// An assignment's revision and its room's route id. Once NATS has lost its data, a revision alone can come twice.
type Version = (u64, u64);

fn version(row: &Row<Assignment>) -> Version {
    (row.revision, row.value.route_id)
}

/// Ends once the host has drained.
async fn keep_rooms(shared: Arc<Shared>) {
    let mut rooms = JoinSet::new();
    let mut kept = BTreeMap::<String, (Version, CancellationToken)>::new();
    // The version of each assignment whose task has ended, until the copy shows what became of it.
    let mut done = HashMap::<String, Version>::new();
    while !(shared.draining.is_cancelled() && rooms.is_empty()) {
        let changed = shared.assignments.changed();
        shared.assignments.read(|copy| {
            let mine = |name: &str| copy.rows.get(name).filter(|row| row.value.host == Some(shared.registry.id));
            done.retain(|name, ended| mine(name).map(version) == Some(*ended));
            for (name, (held, reassigned)) in &kept {
                if mine(name).map(version) != Some(*held) {
                    reassigned.cancel();
                }
            }
            let rows = copy.rows.iter().filter(|(_, row)| row.value.host == Some(shared.registry.id));
            for (name, row) in rows.filter(|_| !shared.draining.is_cancelled()) {
                if !kept.contains_key(name) && !done.contains_key(name) {
                    let reassigned = CancellationToken::new();
                    kept.insert(name.clone(), (version(row), reassigned.clone()));
                    let room = HostedRoom {
                        host: shared.clone(),
                        assignment: row.value.clone(),
                        revision: row.revision,
                        reassigned,
                    };
                    let name = name.clone();
                    rooms.spawn(async move { (room.run().await, name) });
                }
            }
        });
        tokio::select! {
            biased;
            () = shared.draining.cancelled(), if rooms.is_empty() => {}
            Some(ended) = rooms.join_next() => {
                let Ok((is_done, name)) = ended else { return tracing::error!("the task of a room has died") };
                done.extend(kept.remove_entry(&name).filter(|_| is_done).map(|(name, (held, _))| (name, held)));
            }
            () = changed => {}
        }
    }
}
