//! A fixed pool of threads, each with its share of the rooms. A room is built on the thread that runs it.

use super::Deposit;
use super::journal::Journal;
use super::recovery::Recovery;
use super::worker::{Opening, Worker};
use crate::background::cores;
use crate::bus::{self, Bus};
use crate::center::{Directory, Hub, Tray};
use crate::clock::Clock;
use crate::config::Config;
use crate::metrics::Metrics;
use crate::refused::Answer;
use crate::store::Report;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc;
use std::thread::{self, JoinHandle};
use vivarium_bots::{Host, Pool};
use vivarium_sim::Games;

/// Dropping it stops the rooms and flushes their logs.
pub struct SceneHost {
    pub directory: Arc<Directory>,
    stopping: Arc<AtomicBool>,
    threads: Vec<JoinHandle<()>>,
    journal: Journal,
}

impl SceneHost {
    /// Returns once every room is built or recovered. Results go in the `tray`; those that are found in logs now go to
    /// `record`.
    pub fn start(
        games: &Games,
        config: &Config,
        bots: &Host,
        bus: &Bus,
        clock: Clock,
        metrics: &Arc<Metrics>,
        hub: &Arc<Hub>,
        tray: Tray,
        record: &dyn Fn(Report) -> Answer<()>,
    ) -> anyhow::Result<Self> {
        let (plans, markers, replays) =
            (config.room_plans(games, bots)?, config.marker_folder(), config.replay_folder());
        // Before the journal starts, as that may delete old logs.
        let recovery = Recovery { games, bots, plans: &plans, markers: &markers, replays: &replays, record };
        let resumed = recovery.plans(config.scene.resume)?;
        let seated = resumed.iter().flat_map(|plan| &plan.resumed).flat_map(|it| it.users.iter().copied());
        hub.keep_places(seated, clock.now() + config.clients.grace);
        let (journal, cores) = (Journal::start(config, bus.clone(), tray)?, cores());
        let pool = Arc::new(Pool::start(config.bots.threads.unwrap_or(cores))?);
        // The directory's limit on rooms bounds the channels of openings.
        let (entrances, inboxes): (Vec<_>, Vec<_>) = (0..config.scene.threads.unwrap_or(cores))
            .map(|_| {
                let ((address, letters), (opener, openings)) = (bus::inbox(), mpsc::channel());
                ((address, opener), (letters, openings))
            })
            .unzip();
        plans.iter().for_each(|plan| drop(metrics.room(plan)));
        let (room_bus, metrics, mut turns) = (bus.clone(), metrics.clone(), entrances.into_iter().cycle());
        let directory = Arc::new(Directory::new(plans, resumed, &config.scene, move |plan| {
            let metrics = metrics.room(plan);
            if let Some((address, opener)) = turns.next() {
                // Sent first, so that no post can reach the thread before its room does.
                drop(opener.send(Opening { plan: plan.clone(), metrics: metrics.clone() }));
                room_bus.subscribe_room(plan.name.clone(), address);
            }
            metrics
        }));

        let mut host = Self { directory, stopping: Arc::default(), threads: Vec::new(), journal };
        for (number, (letters, openings)) in inboxes.into_iter().enumerate() {
            let (games, pen, stopping) = (games.clone(), host.journal.pen(), host.stopping.clone());
            let (bus, pool, directory, hub) = (bus.clone(), pool.clone(), host.directory.clone(), hub.clone());
            let (built, outcome) = mpsc::channel();
            host.threads.push(thread::Builder::new().name(format!("scene {number}")).spawn(move || {
                let mut worker = Worker::new(games, clock, pen, bus, pool, directory, hub);
                drop(built.send(openings.try_iter().try_for_each(|opening| worker.open(opening))));
                worker.run(&letters, &openings, &stopping);
            })?);
            outcome.recv()??;
        }
        Ok(host)
    }

    pub fn deposit(&self) -> Deposit {
        self.journal.deposit.clone()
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
