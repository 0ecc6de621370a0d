//! A fixed pool of threads, each with its share of the rooms. A room is built on the thread that runs it.

use super::journal::{Book, Journal, Pen};
use super::{LiveRoom, RoomPlan};
use crate::bus::{self, Bus, Letter};
use crate::clock::Clock;
use crate::config::Config;
use crate::metrics::{Metrics, RoomMetrics};
use crate::random;
use anyhow::Context;
use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver};
use std::thread::{self, JoinHandle};
use std::time::Duration;
use vivarium_sim::Games;

/// A thread with nothing due looks this often whether it should stop.
const IDLE: Duration = Duration::from_millis(100);
/// The most posts taken before the clock is looked at again.
const MAX_POSTS_A_TURN: usize = 256;

/// Dropping it stops the rooms and flushes their logs.
pub struct SceneHost {
    stopping: Arc<AtomicBool>,
    threads: Vec<JoinHandle<()>>,
    journal: Journal,
}

impl SceneHost {
    /// Returns once every room is built.
    pub fn start(
        games: &Games,
        config: &Config,
        plans: &[RoomPlan],
        bus: &Bus,
        clock: Clock,
        metrics: &Metrics,
    ) -> anyhow::Result<Self> {
        let journal = Journal::start(config.replay_folder(), config.replays.clone(), bus.clone())?;
        let mut host = Self { stopping: Arc::default(), threads: Vec::new(), journal };
        let cores = thread::available_parallelism().map_or(1, usize::from);
        let threads = config.scene.threads.unwrap_or(cores).min(plans.len());
        for first in 0..threads {
            let (address, inbox) = bus::inbox();
            let share = plans.iter().skip(first).step_by(threads);
            let share: Vec<_> = share.map(|plan| (plan.clone(), metrics.room(&plan.name))).collect();
            share.iter().for_each(|(plan, _)| bus.subscribe_room(plan.name.clone(), address.clone()));
            let (games, pen, stopping) = (games.clone(), host.journal.pen(), host.stopping.clone());
            let (built, outcome) = mpsc::channel();
            host.threads.push(thread::Builder::new().name(format!("scene {first}")).spawn(move || {
                let mut worker = Worker { clock, pen, rooms: HashMap::new(), agenda: BTreeSet::new() };
                let opened = share.into_iter().try_for_each(|(plan, metrics)| worker.open(&games, plan, metrics));
                drop(built.send(opened));
                worker.run(&inbox, &stopping);
            })?);
            outcome.recv()??;
        }
        Ok(host)
    }

    pub fn is_healthy(&self) -> bool {
        self.journal.is_healthy() && self.threads.iter().all(|thread| !thread.is_finished())
    }
}

impl Drop for SceneHost {
    fn drop(&mut self) {
        self.stopping.store(true, Ordering::Relaxed);
        self.threads.drain(..).for_each(|thread| drop(thread.join()));
    }
}

struct Hosted {
    live: LiveRoom,
    book: Arc<Book>,
    /// Its place in the agenda.
    due: Option<Duration>,
}

struct Worker {
    clock: Clock,
    pen: Pen,
    rooms: HashMap<Arc<str>, Hosted>,
    /// The room that has waited longest goes first, so overload slows all of them alike.
    agenda: BTreeSet<(Duration, Arc<str>)>,
}

impl Worker {
    fn open(&mut self, games: &Games, plan: RoomPlan, metrics: RoomMetrics) -> anyhow::Result<()> {
        let book = Arc::new(Book { room: plan.name.clone(), spec: plan.spec.clone(), metrics });
        let (live, batch) = LiveRoom::open(games.clone(), plan, random::number())
            .with_context(|| format!("cannot open the room {}", book.room))?;
        self.pen.write(&book, batch);
        let name = book.room.clone();
        self.rooms.insert(name.clone(), Hosted { live, book, due: None });
        self.schedule(&name);
        Ok(())
    }

    fn schedule(&mut self, name: &Arc<str>) {
        if let Some(hosted) = self.rooms.get_mut(name).filter(|hosted| hosted.due.is_none()) {
            hosted.due = hosted.live.due(self.clock.now());
            self.agenda.extend(hosted.due.map(|due| (due, name.clone())));
        }
    }

    fn run(mut self, inbox: &Receiver<Letter>, stopping: &AtomicBool) {
        while !stopping.load(Ordering::Relaxed) {
            let wait = self.agenda.first().map_or(IDLE, |(due, _)| due.saturating_sub(self.clock.now()).min(IDLE));
            for letter in inbox.recv_timeout(wait).into_iter().chain(inbox.try_iter().take(MAX_POSTS_A_TURN)) {
                if let Some(hosted) = self.rooms.get_mut(&letter.room) {
                    hosted.live.take_post(self.clock.now(), &letter.bytes);
                    self.schedule(&letter.room);
                }
            }
            if self.agenda.first().is_some_and(|(due, _)| *due <= self.clock.now())
                && let Some((_, name)) = self.agenda.pop_first()
            {
                self.work(&name);
                self.schedule(&name);
            }
        }
    }

    fn work(&mut self, name: &str) {
        let Some(hosted) = self.rooms.get_mut(name) else { return };
        let began = self.clock.now();
        let batch = hosted.live.work(began);
        if let Some(late) = batch.late {
            hosted.book.metrics.tick_seconds.observe((self.clock.now() - began).as_secs_f64());
            hosted.book.metrics.late_ticks.inc_by(late.into());
        }
        self.pen.write(&hosted.book, batch);
        hosted.due = None;
    }
}
