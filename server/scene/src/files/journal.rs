//! The file side of the commit path. It writes the rooms' logs, syncs them each second, and holds them to the disk
//! budget. Its writes block, so its tasks have a thread to themselves.
//!
//! If a log cannot be written, a rated room pauses, and any other plays on unrecorded.

use super::archive::{Archive, ReplayFolder};
use super::log::{Folders, Log};
use crate::budget::{OpenBytes, ration};
use crate::commit::{Done, LostRoom, RoomLog};
use crate::{Batch, Marker, RoomInfo};
use anyhow::Context;
use async_trait::async_trait;
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;
use tokio::time::{Instant, sleep, sleep_until};
use tokio_util::sync::CancellationToken;
use vivarium_base::platform::Platform;
use vivarium_base::{files, lock};
use vivarium_bus::message::{self, RoomRequests};
use vivarium_bus::{Bus, Topic};
use vivarium_config::Config;

const SYNC_INTERVAL: Duration = Duration::from_secs(1);
/// How often the log of a room that has paused is tried again.
const DISK_RETRY: Duration = Duration::from_secs(1);

/// Dropping it, once every [`FileLog`] is gone, waits for the last sync.
pub struct Journal {
    folders: Folders,
    bus: Bus,
    open: Mutex<OpenLogs>,
    /// If more than this is written between two syncs, the next comes early, so that a small budget holds too.
    max_fresh_bytes: u64,
    stopping: CancellationToken,
}

struct OpenLogs {
    synced_at: Instant,
    by_instance: BTreeMap<u64, OpenLog>,
    /// What has been written since the last sync.
    fresh_bytes: u64,
}

struct OpenLog {
    log: Log,
    /// The room's own flag, from its batches.
    snapshot_wanted: Arc<AtomicBool>,
    has_result: bool,
}

impl Journal {
    /// Once it is `stopping`, a room that waits for its disk waits no more.
    pub fn start(
        config: &Config,
        bus: Bus,
        platform: Platform,
        stopping: CancellationToken,
    ) -> anyhow::Result<Arc<Self>> {
        let replays = config.replay_folder();
        files::make_private_folder(&replays).with_context(|| format!("cannot create {}", replays.display()))?;
        let budget_bytes = config.replays.disk_budget_mb << 20;
        let folders = Folders {
            archive: Arc::new(Archive::start(&replays, budget_bytes, platform)?),
            replays,
            markers: config.marker_folder(),
            segment_bytes: config.replays.segment_mb << 20,
            platform,
        };
        let open = Mutex::new(OpenLogs { synced_at: Instant::now(), by_instance: BTreeMap::new(), fresh_bytes: 0 });
        Ok(Arc::new(Self { folders, bus, open, max_fresh_bytes: budget_bytes / 32, stopping }))
    }

    pub fn replays(&self) -> ReplayFolder {
        ReplayFolder::new(&self.folders.replays, &self.folders.archive)
    }

    pub fn log(self: &Arc<Self>) -> FileLog {
        FileLog { journal: self.clone(), instance: None }
    }

    /// Waits until the next regular sync is due, and makes it. It can be cancelled at any time.
    pub async fn sync_when_due(&self) {
        let due = lock(&self.open).synced_at + SYNC_INTERVAL;
        sleep_until(due).await;
        self.sync(&mut lock(&self.open));
    }

    /// Closes the logs that are still open. Their rooms are resumed at the next start.
    pub fn finish(&self) {
        for open in std::mem::take(&mut lock(&self.open).by_instance).into_values() {
            open.finish(&self.folders, false);
        }
    }

    fn sync(&self, open: &mut OpenLogs) {
        open.synced_at = Instant::now();
        let is_early = std::mem::take(&mut open.fresh_bytes) > self.max_fresh_bytes;
        // Unrated logs are held to the budget. Those that are behind are tried again, as a sleeping room sends no batch.
        let unrated = Vec::from_iter(open.by_instance.values_mut().filter(|open| !open.log.room.is_rated()));
        let sizes = Vec::from_iter(unrated.iter().map(|open| open.log.size()));
        for (open, measure) in unrated.into_iter().zip(ration(&sizes, self.folders.archive.unrated_allowance())) {
            open.log.obey(&self.folders, measure);
            let written = open.log.catch_up(&self.folders);
            open.show(written, &self.folders);
            open.log.note_unrecorded(&self.folders);
            open.ask_for_snapshot(&self.bus);
        }
        if self.folders.archive.is_behind() && !is_early {
            return;
        }
        let mut bytes = OpenBytes::default();
        let mut unsynced = Vec::new();
        for OpenLog { log, .. } in open.by_instance.values_mut() {
            *(if log.room.is_rated() { &mut bytes.rated } else { &mut bytes.unrated }) += log.size().bytes;
            unsynced.append(&mut log.take_unsynced());
        }
        self.folders.archive.sync_and_trim(unsynced, bytes);
    }

    /// Returns false if the room must wait until its records can be written.
    fn write(&self, room: &Arc<RoomInfo>, batch: &mut Batch) -> bool {
        let all = &mut *lock(&self.open);
        let open = all.by_instance.entry(batch.run.instance).or_insert_with(|| OpenLog {
            log: Log::new(room.clone(), batch.run.instance),
            snapshot_wanted: batch.snapshot_wanted.clone(),
            has_result: false,
        });
        let written = open.log.write(&self.folders, batch.run, &mut batch.records);
        let must_wait = written.is_err() && room.is_rated();
        open.show(written, &self.folders);
        if !must_wait {
            // A bot's log is whole by the time its game has a record. After that a user's bot adds nothing, or a log
            // that was deleted with its bot could come back.
            let is_closed = open.has_result && room.marker.has_users_bots();
            for printed in batch.printed.drain(..).filter(|_| !is_closed) {
                open.log.keep_printed(&self.folders, printed);
            }
            open.has_result |= batch.finished.is_some();
            open.ask_for_snapshot(&self.bus);
        }
        all.fresh_bytes += std::mem::take(&mut open.log.fresh_bytes);
        if all.fresh_bytes > self.max_fresh_bytes {
            self.sync(all);
        }
        !must_wait
    }
}

impl OpenLog {
    /// Tells the operator when writing has begun to fail, or has stopped failing.
    fn show(&mut self, written: anyhow::Result<()>, folders: &Folders) {
        let info = &self.log.room;
        let room = &*info.name;
        let was_unrecorded = info.metrics.unrecorded.get() == 1;
        match written {
            // The next sync brings the marker up to date.
            Err(_) if was_unrecorded => return,
            Err(error) => {
                info.metrics.unrecorded.set(1);
                let effect = if info.is_rated() { "pauses" } else { "plays on unrecorded" };
                tracing::error!(room, "the room {effect}: {error:#}");
            }
            Ok(()) if was_unrecorded && self.log.is_up_to_date() => {
                info.metrics.unrecorded.set(0);
                tracing::info!(room, "the room is being recorded again");
            }
            Ok(()) => {}
        }
        self.log.note_unrecorded(folders);
    }

    /// Asks the room for a snapshot, if its log needs one. The empty message wakes a room that sleeps.
    fn ask_for_snapshot(&mut self, bus: &Bus) {
        if std::mem::take(&mut self.log.needs_snapshot) {
            self.snapshot_wanted.store(true, Ordering::Relaxed);
            bus.publish(
                Topic::Posts,
                &self.log.room.name,
                message::seal(&RoomRequests { run: None, asks: Vec::new() }),
            );
        }
    }

    fn finish(mut self, folders: &Folders, has_ended: bool) {
        // The game is void. With no record, nobody could read its bots' logs, nor have them deleted.
        if !self.has_result && self.log.room.marker.has_users_bots() {
            self.log.discard_bot_logs();
        }
        self.log.finish(folders, has_ended);
    }
}

/// One room's log.
pub struct FileLog {
    journal: Arc<Journal>,
    /// The instance that was last appended to.
    instance: Option<u64>,
}

#[async_trait]
impl RoomLog for FileLog {
    async fn append(&mut self, room: &Arc<RoomInfo>, batches: &mut [Batch]) -> Result<(), LostRoom> {
        for batch in batches {
            self.instance = Some(batch.run.instance);
            while !self.journal.write(room, batch) {
                room.set_paused(true);
                self.journal.stopping.run_until_cancelled(sleep(DISK_RETRY)).await.ok_or(LostRoom)?;
            }
        }
        Ok(())
    }

    fn make_durable(&mut self, _: bool) -> BoxFuture<'static, ()> {
        let mut all = lock(&self.journal.open);
        let open = self.instance.and_then(|instance| all.by_instance.get_mut(&instance));
        self.journal.folders.archive.sync(open.map(|open| open.log.take_unsynced()).unwrap_or_default()).boxed()
    }

    /// The instance's marker stays until then, and until the end of its log is synced.
    fn retire(&mut self, _: Done) -> BoxFuture<'static, ()> {
        let Some(instance) = self.instance.take() else { return std::future::ready(()).boxed() };
        if let Some(open) = lock(&self.journal.open).by_instance.remove(&instance) {
            open.finish(&self.journal.folders, true);
        }
        let markers = self.journal.folders.markers.clone();
        let synced = self.journal.folders.archive.sync(Vec::new());
        synced.map(move |()| Marker::remove(&markers, instance)).boxed()
    }
}
