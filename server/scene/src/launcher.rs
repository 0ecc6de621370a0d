//! A fixed pool of threads, each with its share of the rooms. A room is built on the thread that runs it.

use crate::worker::{Opening, Task, Tools, Worker};
use crate::{Batch, RoomInfo, RoomPlan};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use vivarium_base::background::cores;
use vivarium_base::clock::Clock;
use vivarium_base::metrics::{Metrics, RoomMetrics};
use vivarium_base::platform::Platform;
use vivarium_base::platform::Thread;
use vivarium_bots::Pool;
use vivarium_bus::{Bus, Delivered, Mailbox, Topic};
use vivarium_config::Config;
use vivarium_sim::Games;

/// Takes what rooms produce, on their own threads.
pub trait TickSink: Send + Sync {
    fn write(&self, book: &Arc<RoomInfo>, batch: Batch);
    /// The room has stopped, or could not be built.
    fn close(&self, room: &str);
}

/// The way to the threads. The directory's limit on rooms bounds their channels of tasks.
pub struct RoomLauncher {
    entrances: Vec<(Mailbox, Sender<Task>)>,
    turn: AtomicUsize,
    bus: Bus,
    metrics: Arc<Metrics>,
}

pub struct Inboxes(Vec<(Mailbox, Receiver<Delivered>, Receiver<Task>)>);

/// Dropping it stops the rooms.
pub struct TickThreads {
    stopping: Arc<AtomicBool>,
    threads: Vec<Box<dyn Thread>>,
}

impl RoomLauncher {
    pub fn new(config: &Config, bus: &Bus, metrics: &Arc<Metrics>) -> (Self, Inboxes) {
        let pair = |_| {
            let ((address, letters), (sender, tasks)) = (vivarium_bus::inbox(), mpsc::channel());
            ((address.clone(), sender), (address, letters, tasks))
        };
        let (entrances, inboxes) = (0..config.scene.threads.unwrap_or(cores())).map(pair).unzip();
        (Self { entrances, turn: 0.into(), bus: bus.clone(), metrics: metrics.clone() }, Inboxes(inboxes))
    }

    /// Returns the room's metrics, and what hands it over.
    pub fn open(&self, plan: RoomPlan) -> (RoomMetrics, impl Fn() + Send + Sync + use<>) {
        let (address, tasks) = self.entrances[self.turn.fetch_add(1, Ordering::Relaxed) % self.entrances.len()].clone();
        let (name, metrics) = (plan.name.clone(), plan.metrics(&self.metrics));
        let posts = self.bus.subscribe(Topic::Posts, &name, &address);
        let give = move |task| {
            drop(tasks.send(task));
            address.wake();
        };
        give(Task::Open(Box::new(Opening { plan, metrics: metrics.clone(), posts })));
        (metrics, move || give(Task::HandOver(name.clone())))
    }
}

impl TickThreads {
    /// Returns once the rooms that were opened so far are built.
    pub fn start(
        Inboxes(inboxes): Inboxes,
        games: &Games,
        config: &Config,
        clock: Clock,
        pen: Arc<dyn TickSink>,
    ) -> anyhow::Result<Self> {
        let pool = Arc::new(Pool::start(config.bots.threads.unwrap_or(cores()))?);
        let tools = Tools { games: games.clone(), clock, pen, pool, costly: Arc::default() };
        let mut it = Self { stopping: Arc::default(), threads: Vec::new() };
        for (number, (address, letters, tasks)) in inboxes.into_iter().enumerate() {
            let (tools, stopping) = (tools.clone(), it.stopping.clone());
            let (built, outcome) = mpsc::channel();
            it.threads.push(Platform::OS.start_thread(&format!("scene {number}"), move || {
                let mut worker = Worker::new(tools, address);
                drop(built.send(tasks.try_iter().try_for_each(|task| worker.take(task))));
                move || {
                    worker.turn(&letters, &tasks);
                    !stopping.load(Ordering::Relaxed)
                }
            })?);
            outcome.recv()??;
        }
        Ok(it)
    }

    pub fn is_healthy(&self) -> bool {
        self.threads.iter().all(|thread| thread.is_running())
    }
}

impl Drop for TickThreads {
    fn drop(&mut self) {
        self.stopping.store(true, Ordering::Relaxed);
    }
}
