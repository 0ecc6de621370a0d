//! A scene host of a cluster: it runs the rooms whose charters name it, each with a keeper.

use crate::assignments::{self, Assignment, Assignments};
use crate::keeper::Keeper;
use crate::news::News;
use crate::registry::BEAT;
use crate::table::Row;
use crate::{Broker, ClusterReplays, Registry};
use std::collections::{BTreeMap, HashMap};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;
use tokio::sync::{Semaphore, mpsc};
use tokio::task::{JoinHandle, JoinSet};
use tokio::time::{Instant, sleep, timeout};
use tokio_util::sync::CancellationToken;
use vivarium_base::clock::Clock;
use vivarium_base::lock;
use vivarium_base::metrics::Metrics;
use vivarium_bus::Bus;
use vivarium_center::Center;
use vivarium_config::Config;
use vivarium_scene::{Batch, RoomCatalog, RoomInfo, RoomLauncher, TickSink, TickThreads};
use vivarium_store::Store;

/// A room that has this many batches unwritten pauses.
const MAX_WAITING_BATCHES: usize = 32;
/// Rooms that move together share the processor, and each would pause for longer.
const MOVES_AT_ONCE: usize = 4;
/// A game with a user's bot cannot move, so it has this long to end. Then the host stops, whatever is left.
const DRAIN_TIME: Duration = Duration::from_secs(50);
/// While NATS is away, nothing can be moved or written.
const OUTAGE_DRAIN_TIME: Duration = Duration::from_secs(3);

/// A room's batches, on the way from its thread to its keeper.
pub(super) struct Lane {
    pub batches: mpsc::UnboundedSender<(Arc<RoomInfo>, Batch)>,
    pub waiting: Arc<AtomicUsize>,
}

#[derive(Default)]
pub(super) struct Lanes(pub Mutex<HashMap<Arc<str>, Lane>>);

impl TickSink for Lanes {
    fn write(&self, book: &Arc<RoomInfo>, batch: Batch) {
        if let Some(lane) = lock(&self.0).get(&book.room) {
            if lane.waiting.fetch_add(1, Ordering::Relaxed) >= MAX_WAITING_BATCHES {
                book.set_paused(true);
            }
            drop(lane.batches.send((book.clone(), batch)));
        }
    }

    fn close(&self, room: &str) {
        lock(&self.0).remove(room);
    }
}

/// What keepers share.
pub(super) struct House {
    pub repertoire: Arc<RoomCatalog>,
    pub stage: RoomLauncher,
    pub lanes: Arc<Lanes>,
    pub charters: Arc<Assignments>,
    pub registry: Arc<Registry>,
    pub vault: ClusterReplays,
    pub store: Store,
    pub bus: Bus,
    pub news: Arc<News>,
    pub metrics: Arc<Metrics>,
    pub segment_bytes: u64,
    pub draining: CancellationToken,
    pub moves: Semaphore,
}

pub struct Host {
    house: Arc<House>,
    broker: Arc<dyn Broker>,
    keepers: JoinHandle<()>,
    threads: TickThreads,
}

impl Host {
    pub async fn start(
        config: &Config,
        repertoire: Arc<RoomCatalog>,
        (broker, bus): (&Arc<dyn Broker>, &Bus),
        registry: &Arc<Registry>,
        vault: &ClusterReplays,
        store: &Store,
        center: &Center,
        metrics: &Arc<Metrics>,
        clock: Clock,
    ) -> anyhow::Result<Self> {
        let ((stage, inboxes), lanes) = (RoomLauncher::new(config, bus, metrics), Arc::<Lanes>::default());
        let threads = TickThreads::start(inboxes, &repertoire.games, config, clock, lanes.clone())?;
        repertoire.plans.iter().for_each(|plan| drop(plan.metrics(metrics)));
        let house = Arc::new(House {
            repertoire,
            stage,
            lanes,
            charters: assignments::open(broker).await?,
            registry: registry.clone(),
            vault: vault.clone(),
            store: store.clone(),
            bus: bus.clone(),
            news: News::new(center.clone()).into(),
            metrics: metrics.clone(),
            segment_bytes: ClusterReplays::segment_bytes(config.replays.disk_budget_mb, config.replays.segment_mb),
            draining: CancellationToken::new(),
            moves: Semaphore::new(MOVES_AT_ONCE),
        });
        tokio::spawn(house.news.clone().keep_sending(registry.clone()));
        tokio::spawn(report_stalls(vault.clone(), registry.clone()));
        let keepers = tokio::spawn(keep_rooms(house.clone()));
        Ok(Self { house, broker: broker.clone(), keepers, threads })
    }

    pub fn is_healthy(&self) -> bool {
        self.threads.is_healthy() && !self.keepers.is_finished()
    }

    /// Moves its rooms to other hosts. With none, they wait in the log for the next.
    pub async fn drain(mut self) {
        self.house.draining.cancel();
        let outage = async {
            let mut connected_at = Instant::now();
            while connected_at.elapsed() < OUTAGE_DRAIN_TIME {
                sleep(BEAT).await;
                connected_at = if self.broker.is_connected() { Instant::now() } else { connected_at };
            }
        };
        let is_drained = tokio::select! {
            biased;
            drained = timeout(DRAIN_TIME, &mut self.keepers) => drained.is_ok(),
            () = outage => false,
        };
        if !is_drained {
            tracing::warn!("some rooms were not moved: other hosts will resume them from their logs");
        }
        drop(timeout(BEAT, self.house.news.send(false)).await);
    }
}

async fn report_stalls(vault: ClusterReplays, registry: Arc<Registry>) {
    loop {
        sleep(BEAT).await;
        registry.change(|me| me.is_stalled = vault.logs.is_failing());
    }
}

/// A charter's revision and its room's door. Once NATS has lost its data, a revision alone can come twice.
type Edition = (u64, u64);

fn edition(row: &Row<Assignment>) -> Edition {
    (row.revision, row.value.door)
}

/// Ends once the host has drained.
async fn keep_rooms(house: Arc<House>) {
    let (mut keepers, mut kept) = (JoinSet::new(), BTreeMap::new());
    // The edition of each charter whose keeper has ended, until the copy shows what became of it.
    let mut done = HashMap::<String, Edition>::new();
    while !(house.draining.is_cancelled() && keepers.is_empty()) {
        let changed = house.charters.changed();
        house.charters.read(|copy| {
            let mine = |name: &str| copy.rows.get(name).filter(|row| row.value.host == Some(house.registry.id));
            done.retain(|name, ended| mine(name).map(edition) == Some(*ended));
            kept.iter().for_each(|(name, (held, recalled)): (&String, &(Edition, CancellationToken))| {
                if mine(name).map(edition) != Some(*held) {
                    recalled.cancel();
                }
            });
            let rows = copy.rows.iter().filter(|(_, row)| row.value.host == Some(house.registry.id));
            for (name, row) in rows.filter(|_| !house.draining.is_cancelled()) {
                if !kept.contains_key(name) && !done.contains_key(name) {
                    let (charter, recalled) = (row.value.clone(), CancellationToken::new());
                    kept.insert(name.clone(), (edition(row), recalled.clone()));
                    let (keeper, name) =
                        (Keeper { house: house.clone(), charter, revision: row.revision, recalled }, name.clone());
                    keepers.spawn(async move { (keeper.run().await, name) });
                }
            }
        });
        tokio::select! {
            biased;
            () = house.draining.cancelled(), if keepers.is_empty() => {}
            Some(ended) = keepers.join_next() => {
                let Ok((is_done, name)) = ended else { return tracing::error!("a room's keeper has died") };
                done.extend(kept.remove_entry(&name).filter(|_| is_done).map(|(name, (held, _))| (name, held)));
            }
            () = changed => {}
        }
    }
}
