//! Writes the rooms' logs, off the tick threads, and passes each frame on once its tick is written.
//!
//! If a log cannot be written, a rated room pauses, and any other plays on unrecorded. A game between two known sides
//! also pauses from its result until the store has that.

use super::Batch;
use super::archive::{Archivist, Deposit};
use super::log::{Book, Folders, Log};
use crate::bus::{Bus, Topic};
use crate::center::{Receipt, Tray};
use crate::config::Config;
use crate::threads::{Thread, receive};
use anyhow::Context;
use std::collections::{BTreeMap, VecDeque};
use std::fs;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, sync_channel};
use std::time::Duration;
use tokio::time::Instant;

/// Past this many batches waiting, rooms wait too: a stalled disk shows as late ticks.
const MAX_WAITING_BATCHES: usize = 2048;
const SYNC_INTERVAL: Duration = Duration::from_secs(1);
/// How often a paused room's log is tried again, and the store's receipt looked at.
const DISK_RETRY: Duration = Duration::from_secs(1);
const RECEIPT_RETRY: Duration = Duration::from_millis(3);

/// Hands batches to the journal.
pub struct Slot(SyncSender<(Arc<Book>, Batch)>);

impl Slot {
    pub fn write(&self, book: &Arc<Book>, batch: Batch) {
        if !batch.records.is_empty() || !batch.frames.is_empty() || !batch.printed.is_empty() || batch.is_last {
            // If the journal has died, `is_healthy` says so and the server stops.
            drop(self.0.send((book.clone(), batch)));
        }
    }
}

/// Dropping it, once every [`Slot`] is gone, writes and syncs what is left: the fields are in that order.
pub struct Journal {
    sender: SyncSender<(Arc<Book>, Batch)>,
    thread: Thread,
    pub deposit: Deposit,
}

impl Journal {
    pub fn start(config: &Config, bus: Bus, tray: Tray) -> anyhow::Result<Self> {
        let replays = config.replay_folder();
        fs::create_dir_all(&replays).with_context(|| format!("cannot create {}", replays.display()))?;
        let archivist = Arc::new(Archivist::start(&replays, config.replays.disk_budget_mb << 20)?);
        let (deposit, segment_bytes) = (Deposit::new(&replays, &archivist), config.replays.segment_mb << 20);
        let folders = Folders { replays, markers: config.marker_folder(), segment_bytes, archivist };
        let (rooms, paused) = Default::default();
        let mut writer = Writer { folders, bus, tray, rooms, paused, synced_at: Instant::now() };
        let (sender, batches) = sync_channel(MAX_WAITING_BATCHES);
        Ok(Self { sender, thread: Thread::start("journal", || move || writer.turn(&batches))?, deposit })
    }

    pub fn slot(&self) -> Slot {
        Slot(self.sender.clone())
    }

    pub fn is_healthy(&self) -> bool {
        self.thread.is_running()
    }
}

#[derive(Default)]
struct Page {
    log: Log,
    /// Those that cannot be passed on yet. The room pauses, so they are few.
    held: VecDeque<Batch>,
    /// Once the room has a result: `None` until the clerk has taken it.
    result: Option<Option<Receipt>>,
}

impl Page {
    fn owes_result(&self) -> bool {
        self.result.as_ref().is_some_and(|receipt| !receipt.as_ref().is_some_and(Receipt::is_stored))
    }

    /// A result that the store lacks is read from the log at the next start.
    fn end(self, folders: &Folders) {
        let is_over = !self.owes_result();
        self.log.finish(folders, is_over);
    }
}

struct Writer {
    folders: Folders,
    bus: Bus,
    tray: Tray,
    rooms: BTreeMap<Arc<str>, Page>,
    /// With when to try again.
    paused: BTreeMap<Arc<str>, (Arc<Book>, Instant)>,
    synced_at: Instant,
}

impl Writer {
    /// False once no more batches can come.
    fn turn(&mut self, batches: &Receiver<(Arc<Book>, Batch)>) -> bool {
        let wake_at = self.paused.values().map(|(_, at)| *at).fold(self.synced_at + SYNC_INTERVAL, Instant::min);
        match receive(batches, wake_at.saturating_duration_since(Instant::now())) {
            Ok((book, batch)) => self.take(book, batch),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => {
                std::mem::take(&mut self.rooms).into_values().for_each(|page| page.log.finish(&self.folders, false));
                return false;
            }
        }
        let now = Instant::now();
        for (_, (book, _)) in Vec::from_iter(self.paused.extract_if(.., |_, (_, at)| *at <= now)) {
            self.advance(book);
        }
        if now >= self.synced_at + SYNC_INTERVAL {
            self.synced_at = now;
            self.sync();
        }
        true
    }

    fn sync(&mut self) {
        let open = || self.rooms.values().flat_map(|page| &page.log.open);
        let files = open().filter(|segment| segment.unsynced).map(|segment| segment.file.clone()).collect();
        let printed_bytes: u64 = self.rooms.values().map(|page| page.log.notebooks.bytes()).sum();
        if self.folders.archivist.sync(files, printed_bytes + open().map(|segment| segment.bytes).sum::<u64>()) {
            self.rooms.values_mut().flat_map(|page| &mut page.log.open).for_each(|segment| segment.unsynced = false);
        }
    }

    fn take(&mut self, book: Arc<Book>, batch: Batch) {
        let page = self.rooms.entry(book.room.clone()).or_default();
        if page.log.instance != batch.run.instance {
            std::mem::replace(page, Page { log: Log::new(&book, batch.run.instance), ..Page::default() })
                .end(&self.folders);
        }
        page.held.push_back(batch);
        if !self.paused.contains_key(&book.room) {
            self.advance(book);
        }
    }

    /// Passes on as many of a room's batches as can be.
    fn advance(&mut self, book: Arc<Book>) {
        while let Some(page) = self.rooms.get_mut(&book.room)
            && let Some(mut batch) = page.held.pop_front()
        {
            // First, so that a bot's log is whole by the time its game has a record.
            for printed in batch.printed.drain(..) {
                page.log.notebooks.write(&self.folders.replays.join(&book.marker.family), batch.run.instance, printed);
            }
            if let Some(retry) = secure(page, &mut batch, &book, &self.folders, &self.tray) {
                page.held.push_front(batch);
                book.set_paused(true);
                return drop(self.paused.insert(book.room.clone(), (book, Instant::now() + retry)));
            }
            if batch.is_last {
                self.rooms.remove(&book.room).into_iter().for_each(|page| page.end(&self.folders));
            }
            batch.show_in(&book.metrics);
            batch.frames.into_iter().for_each(|frame| self.bus.publish(Topic::Frames, &book.room, frame));
        }
        book.set_paused(false);
    }
}

/// Writes a batch's records and files its result. If it cannot be passed on yet, says when to try again.
fn secure(page: &mut Page, batch: &mut Batch, book: &Book, folders: &Folders, tray: &Tray) -> Option<Duration> {
    let (room, unrecorded) = (&*book.room, &book.metrics.unrecorded);
    if let Err(error) = page.log.write(folders, book, batch.run, &mut batch.records) {
        if unrecorded.set(1) == 0 {
            tracing::error!(
                room,
                "the room {}: {error:#}",
                if book.is_rated() { "pauses" } else { "plays on unrecorded" }
            );
        }
        if book.is_rated() {
            return Some(DISK_RETRY);
        }
        page.log.close(folders);
    }
    if unrecorded.set(page.log.open.is_none().into()) == 1 && page.log.open.is_some() {
        tracing::info!(room, "the room is being recorded again");
    }
    if let Some(report) = &batch.finished {
        let receipt = page.result.get_or_insert(None);
        *receipt = receipt.take().or_else(|| tray.file(&book.room, report));
    }
    (book.stakes.is_some() && page.owes_result()).then_some(RECEIPT_RETRY)
}
