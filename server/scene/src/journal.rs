//! Writes the rooms' logs, off the tick threads, and passes each frame on once its tick is written.
//!
//! If a log cannot be written, a rated room pauses, and any other plays on unrecorded. A game between two known sides
//! also pauses from its result until the store has that.

use crate::Batch;
use crate::archive::{Archive, ReplayFolder};
use crate::budget::{OpenBytes, ration};
use crate::log::{Folders, Log, RoomInfo};
use crate::{Receipt, Tray};
use anyhow::Context;
use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, sync_channel};
use std::time::Duration;
use tokio::time::Instant;
use vivarium_base::files;
use vivarium_base::platform::Platform;
use vivarium_base::platform::Thread;
use vivarium_bus::message::{self, RoomRequests};
use vivarium_bus::{Bus, Topic};
use vivarium_config::Config;

/// Past this many batches waiting, rooms wait too: a stalled disk shows as late ticks.
const MAX_WAITING_BATCHES: usize = 2048;
const SYNC_INTERVAL: Duration = Duration::from_secs(1);
/// How often a paused room's log is tried again, and the store's receipt looked at.
const DISK_RETRY: Duration = Duration::from_secs(1);
const RECEIPT_RETRY: Duration = Duration::from_millis(3);

/// Hands batches to the journal.
pub struct Slot(SyncSender<(Arc<RoomInfo>, Batch)>);

impl Slot {
    pub fn write(&self, book: &Arc<RoomInfo>, batch: Batch) {
        if !batch.records.is_empty() || !batch.frames.is_empty() || !batch.printed.is_empty() || batch.is_last {
            // If the journal has died, `is_healthy` says so and the server stops.
            drop(self.0.send((book.clone(), batch)));
        }
    }
}

/// Dropping it, once every [`Slot`] is gone, writes and syncs what is left: the fields are in that order.
pub struct Journal {
    sender: SyncSender<(Arc<RoomInfo>, Batch)>,
    thread: Box<dyn Thread>,
    pub deposit: ReplayFolder,
}

impl Journal {
    pub fn start(config: &Config, bus: Bus, tray: Tray) -> anyhow::Result<Self> {
        let replays = config.replay_folder();
        files::make_private_folder(&replays).with_context(|| format!("cannot create {}", replays.display()))?;
        let budget_bytes = config.replays.disk_budget_mb << 20;
        let archivist = Arc::new(Archive::start(&replays, budget_bytes)?);
        let (deposit, segment_bytes) = (ReplayFolder::new(&replays, &archivist), config.replays.segment_mb << 20);
        let folders = Folders { replays, markers: config.marker_folder(), segment_bytes, archivist };
        let mut writer = Writer {
            folders,
            bus,
            tray,
            rooms: BTreeMap::new(),
            paused: BTreeMap::new(),
            synced_at: Instant::now(),
            fresh_bytes: 0,
            max_fresh_bytes: budget_bytes / 32,
        };
        let (sender, batches) = sync_channel(MAX_WAITING_BATCHES);
        Ok(Self { sender, thread: Platform::OS.start_thread("journal", || move || writer.turn(&batches))?, deposit })
    }

    pub fn slot(&self) -> Slot {
        Slot(self.sender.clone())
    }

    pub fn is_healthy(&self) -> bool {
        self.thread.is_running()
    }
}

struct Page {
    log: Log,
    /// The room's own flag, from its batches.
    snapshot_wanted: Arc<AtomicBool>,
    /// Those that cannot be passed on yet. The room pauses, so they are few.
    held: VecDeque<Batch>,
    /// Once the room has a result: `None` until the clerk has taken it.
    result: Option<Option<Receipt>>,
}

impl Page {
    fn new(book: &Arc<RoomInfo>, batch: &Batch) -> Self {
        let log = Log::new(book.clone(), batch.run.instance);
        Self { log, snapshot_wanted: batch.snapshot_wanted.clone(), held: VecDeque::new(), result: None }
    }

    fn owes_result(&self) -> bool {
        self.result.as_ref().is_some_and(|receipt| !receipt.as_ref().is_some_and(Receipt::is_stored))
    }

    /// Writes a batch's records and files its result. If it cannot be passed on yet, says when to try again.
    fn secure(&mut self, batch: &mut Batch, folders: &Folders, tray: &Tray) -> Option<Duration> {
        let book = self.log.book.clone();
        let written = self.log.write(folders, batch.run, &mut batch.records);
        let must_pause = written.is_err() && book.is_rated();
        self.show(written, folders);
        if must_pause {
            return Some(DISK_RETRY);
        }
        // This comes before the result, so that a bot's log is whole by the time its game has a record. After that a
        // user's bot adds nothing, or a log that was deleted with its bot could come back.
        let is_closed = self.result.is_some() && book.marker.has_users_bots();
        for printed in batch.printed.drain(..).filter(|_| !is_closed) {
            self.log.keep_printed(folders, printed);
        }
        if let Some(report) = &batch.finished {
            let receipt = self.result.get_or_insert(None);
            *receipt = receipt.take().or_else(|| tray.file(&book.room, report));
        }
        (book.stakes.is_some() && self.owes_result()).then_some(RECEIPT_RETRY)
    }

    /// Tells the operator when writing has begun to fail, or has stopped failing.
    fn show(&mut self, written: anyhow::Result<()>, folders: &Folders) {
        let book = &self.log.book;
        let room = &*book.room;
        let was_unrecorded = book.metrics.unrecorded.get() == 1;
        match written {
            // The next sync brings the marker up to date.
            Err(_) if was_unrecorded => return,
            Err(error) => {
                book.metrics.unrecorded.set(1);
                let effect = if book.is_rated() { "pauses" } else { "plays on unrecorded" };
                tracing::error!(room, "the room {effect}: {error:#}");
            }
            Ok(()) if was_unrecorded && self.log.is_up_to_date() => {
                book.metrics.unrecorded.set(0);
                tracing::info!(room, "the room is being recorded again");
            }
            Ok(()) => {}
        }
        self.log.note_unrecorded(folders);
    }

    /// Asks the room for a snapshot, if its log needs one. The empty post wakes a room that sleeps.
    fn ask_for_snapshot(&mut self, bus: &Bus) {
        if std::mem::take(&mut self.log.needs_snapshot) {
            self.snapshot_wanted.store(true, Ordering::Relaxed);
            bus.publish(
                Topic::Posts,
                &self.log.book.room,
                message::seal(&RoomRequests { run: None, asks: Vec::new() }),
            );
        }
    }

    /// A room that has not closed is resumed at the next start. So is one whose result the store lacks, which is then
    /// read from the log.
    fn end(mut self, folders: &Folders, has_closed: bool) {
        // The game is void. With no record, nobody could read its bots' logs, nor have them deleted.
        if self.result.is_none() && self.log.book.marker.has_users_bots() {
            self.log.discard_notebooks();
        }
        let is_over = has_closed && !self.owes_result();
        self.log.finish(folders, is_over);
    }
}

struct Writer {
    folders: Folders,
    bus: Bus,
    tray: Tray,
    rooms: BTreeMap<Arc<str>, Page>,
    /// With when to try again.
    paused: BTreeMap<Arc<str>, (Arc<RoomInfo>, Instant)>,
    synced_at: Instant,
    /// What was written since then. Past the most, the next sync comes early, so that a small budget holds too.
    fresh_bytes: u64,
    max_fresh_bytes: u64,
}

impl Writer {
    /// False once no more batches can come.
    fn turn(&mut self, batches: &Receiver<(Arc<RoomInfo>, Batch)>) -> bool {
        let wake_at = self.paused.values().map(|(_, at)| *at).fold(self.synced_at + SYNC_INTERVAL, Instant::min);
        match Platform::OS.receive(batches, wake_at.saturating_duration_since(Instant::now())) {
            Ok((book, batch)) => self.take(book, batch),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => {
                std::mem::take(&mut self.rooms).into_values().for_each(|page| page.end(&self.folders, false));
                return false;
            }
        }
        let now = Instant::now();
        for (_, (book, _)) in Vec::from_iter(self.paused.extract_if(.., |_, (_, at)| *at <= now)) {
            self.advance(book);
        }
        if now >= self.synced_at + SYNC_INTERVAL || self.fresh_bytes > self.max_fresh_bytes {
            self.synced_at = now;
            self.fresh_bytes = 0;
            self.tend_unrated();
            self.sync();
        }
        true
    }

    /// Holds unrated logs to the budget, and tries again those that are behind, as a room that sleeps sends no batch.
    fn tend_unrated(&mut self) {
        let pages = Vec::from_iter(self.rooms.values_mut().filter(|page| !page.log.book.is_rated()));
        let sizes = Vec::from_iter(pages.iter().map(|page| page.log.size()));
        for (page, measure) in pages.into_iter().zip(ration(&sizes, self.folders.archivist.unrated_allowance())) {
            page.log.obey(&self.folders, measure);
            let written = page.log.catch_up(&self.folders);
            page.show(written, &self.folders);
            page.log.note_unrecorded(&self.folders);
            page.ask_for_snapshot(&self.bus);
        }
    }

    fn sync(&mut self) {
        let mut open = OpenBytes::default();
        let mut files = Vec::new();
        for Page { log, .. } in self.rooms.values() {
            let bytes = if log.book.is_rated() { &mut open.rated } else { &mut open.unrated };
            *bytes += log.size().bytes;
            files.extend(log.open.iter().filter(|segment| segment.unsynced).filter_map(|segment| segment.file.clone()));
        }
        if self.folders.archivist.sync(files, open) {
            self.rooms.values_mut().flat_map(|page| &mut page.log.open).for_each(|segment| segment.unsynced = false);
        }
    }

    fn take(&mut self, book: Arc<RoomInfo>, batch: Batch) {
        let page = self.rooms.entry(book.room.clone()).or_insert_with(|| Page::new(&book, &batch));
        if page.log.instance != batch.run.instance {
            std::mem::replace(page, Page::new(&book, &batch)).end(&self.folders, true);
        }
        page.held.push_back(batch);
        if !self.paused.contains_key(&book.room) {
            self.advance(book);
        }
    }

    /// Passes on as many of a room's batches as can be.
    fn advance(&mut self, book: Arc<RoomInfo>) {
        while let Some(page) = self.rooms.get_mut(&book.room)
            && let Some(mut batch) = page.held.pop_front()
        {
            let retry = page.secure(&mut batch, &self.folders, &self.tray);
            self.fresh_bytes += std::mem::take(&mut page.log.fresh_bytes);
            if let Some(retry) = retry {
                page.held.push_front(batch);
                book.set_paused(true);
                return drop(self.paused.insert(book.room.clone(), (book, Instant::now() + retry)));
            }
            page.ask_for_snapshot(&self.bus);
            if batch.is_last {
                self.rooms.remove(&book.room).into_iter().for_each(|page| page.end(&self.folders, true));
            }
            batch.show_in(&book.metrics);
            batch.frames.into_iter().for_each(|frame| self.bus.publish(Topic::Frames, &book.room, frame));
        }
        book.set_paused(false);
    }
}

#[cfg(test)]
mod tests;
