//! Takes what rooms produce to the store, off their threads: results at once, and characters' progress in batches.

use crate::{Directory, Presence};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;
use tokio::runtime::Handle;
use tokio::sync::{mpsc, watch};
use tokio::task::JoinHandle;
use tokio::time::{MissedTickBehavior, interval, sleep};
use vivarium_base::clock::Clock;
use vivarium_scene::Filed;
use vivarium_store::{GameResult, Store};

const MAX_RESULTS_A_WRITE: usize = 256;
const RETRY: Duration = Duration::from_secs(1);
const TIDY_INTERVAL: Duration = Duration::from_secs(20);

/// Dropping it, once the [`Tray`] is gone, writes what is left and closes the store.
pub struct Clerk {
    runtime: Handle,
    stopping: watch::Sender<bool>,
    task: Option<JoinHandle<()>>,
}

impl Clerk {
    pub fn start(
        runtime: &Handle,
        results: mpsc::Receiver<Filed>,
        store: Store,
        directory: Arc<Directory>,
        hub: Arc<Presence>,
        clock: Clock,
        save_interval: Duration,
    ) -> Self {
        let (stopping, told) = watch::channel(false);
        let task = runtime.spawn(async move {
            let saving = keep_characters(&store, &hub, clock, save_interval, told.clone());
            tokio::join!(keep_results(results, &store, &directory, told), saving);
            store.close().await;
        });
        Self { runtime: runtime.clone(), stopping, task: Some(task) }
    }

    pub fn is_healthy(&self) -> bool {
        self.task.as_ref().is_some_and(|task| !task.is_finished())
    }
}

impl Drop for Clerk {
    fn drop(&mut self) {
        self.stopping.send_replace(true);
        self.task.take().into_iter().for_each(|task| drop(self.runtime.block_on(task)));
    }
}

/// A result that is not stored when the server stops is found in its room's log at the next start.
pub async fn keep_results(
    mut results: mpsc::Receiver<Filed>,
    store: &Store,
    directory: &Directory,
    stopping: watch::Receiver<bool>,
) {
    let mut filed = Vec::new();
    while results.recv_many(&mut filed, MAX_RESULTS_A_WRITE).await > 0 {
        let reports: Vec<GameResult> = filed.iter().map(|it| it.report.clone()).collect();
        while store.record(&reports).await.is_err() {
            if *stopping.borrow() {
                return;
            }
            sleep(RETRY).await;
        }
        for Filed { room, receipt, .. } in filed.drain(..) {
            directory.settle(&room);
            receipt.0.store(true, Ordering::Release);
        }
    }
}

/// Writes their progress until it is told to stop, and once more then.
pub async fn keep_characters(
    store: &Store,
    hub: &Presence,
    clock: Clock,
    every: Duration,
    mut stopping: watch::Receiver<bool>,
) {
    let [mut saving, mut tidying] = [every, TIDY_INTERVAL].map(interval);
    [&mut saving, &mut tidying].into_iter().for_each(|timer| timer.set_missed_tick_behavior(MissedTickBehavior::Delay));
    loop {
        tokio::select! {
            biased;
            _ = stopping.changed() => return hub.characters.write(store, true).await,
            _ = tidying.tick() => hub.characters.tidy(&hub.tidy(clock.now())),
            _ = saving.tick() => hub.characters.write(store, true).await,
            () = hub.characters.bell.notified() => hub.characters.write(store, false).await,
        }
    }
}
