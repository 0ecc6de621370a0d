//! Writes the rooms' logs, off the tick threads, and passes each frame on once its tick is written.
//!
//! A segment can only begin with a snapshot, so that is when one rolls over, and when a room whose log could not
//! be written tries again.

use super::Batch;
use super::archive::{self, Archivist};
use super::notebook::Notebooks;
use super::recovery::Marker;
use crate::bus::Bus;
use crate::clock::wall_time;
use crate::config::ReplaysConfig;
use crate::metrics::RoomMetrics;
use anyhow::Context;
use std::collections::HashMap;
use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, sync_channel};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};
use vivarium_replay::{Encoder, Header, Record};
use vivarium_sim::RoomSpec;
use vivarium_sync::{Run, Tick};

/// Past this many batches waiting, rooms wait too: a stalled disk shows as late ticks.
const MAX_WAITING_BATCHES: usize = 2048;
const SYNC_INTERVAL: Duration = Duration::from_secs(1);

/// What the journal needs to know of a room.
pub struct Book {
    pub room: Arc<str>,
    /// Its `family` is the folder of its logs, within that of all replays.
    pub marker: Marker,
    /// If its log goes on from before a restart: the instance, the next segment, and the last tick.
    pub resumed: Option<(u64, u32, Tick)>,
    pub spec: RoomSpec,
    pub metrics: RoomMetrics,
}

/// Hands batches to the journal.
pub struct Pen(SyncSender<(Arc<Book>, Batch)>);

impl Pen {
    pub fn write(&self, book: &Arc<Book>, batch: Batch) {
        if !batch.records.is_empty() || !batch.frames.is_empty() || !batch.printed.is_empty() || batch.is_last {
            // If the journal has died, `is_healthy` says so and the server stops.
            drop(self.0.send((book.clone(), batch)));
        }
    }
}

/// Dropping it, once every [`Pen`] is gone, writes and syncs what is left.
pub struct Journal {
    sender: Option<SyncSender<(Arc<Book>, Batch)>>,
    thread: Option<JoinHandle<()>>,
}

impl Journal {
    pub fn start(folder: PathBuf, markers: PathBuf, config: ReplaysConfig, bus: Bus) -> anyhow::Result<Self> {
        fs::create_dir_all(&folder).with_context(|| format!("cannot create {}", folder.display()))?;
        let archivist = Archivist::start(&folder, config.disk_budget_mb << 20)?;
        let writer =
            Writer { folder, markers, segment_bytes: config.segment_mb << 20, bus, archivist, logs: HashMap::new() };
        let (sender, batches) = sync_channel(MAX_WAITING_BATCHES);
        let thread = thread::Builder::new().name("journal".into()).spawn(move || writer.run(&batches))?;
        Ok(Self { sender: Some(sender), thread: Some(thread) })
    }

    pub fn pen(&self) -> Pen {
        Pen(self.sender.clone().expect("only dropping takes it"))
    }

    pub fn is_healthy(&self) -> bool {
        self.thread.as_ref().is_some_and(|thread| !thread.is_finished())
    }
}

impl Drop for Journal {
    fn drop(&mut self) {
        self.sender = None;
        self.thread.take().into_iter().for_each(|thread| drop(thread.join()));
    }
}

struct Segment {
    run: Run,
    path: PathBuf,
    file: Arc<File>,
    encoder: Encoder,
    bytes: u64,
    unsynced: bool,
}

/// One room instance's log.
#[derive(Default)]
struct Log {
    instance: u64,
    next_segment: u32,
    last_tick: Option<Tick>,
    open: Option<Segment>,
    is_marked: bool,
    notebooks: Notebooks,
}

struct Writer {
    folder: PathBuf,
    markers: PathBuf,
    segment_bytes: u64,
    bus: Bus,
    archivist: Archivist,
    logs: HashMap<Arc<str>, Log>,
}

impl Writer {
    fn run(mut self, batches: &Receiver<(Arc<Book>, Batch)>) {
        let mut synced_at = Instant::now();
        loop {
            match batches.recv_timeout(SYNC_INTERVAL.saturating_sub(synced_at.elapsed())) {
                Ok((book, batch)) => self.take(&book, batch),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => break,
            }
            if synced_at.elapsed() >= SYNC_INTERVAL {
                synced_at = Instant::now();
                self.sync();
            }
        }
        std::mem::take(&mut self.logs).into_values().for_each(|log| self.finish(log));
    }

    fn sync(&mut self) {
        let open = || self.logs.values().flat_map(|log| &log.open);
        let files = open().filter(|segment| segment.unsynced).map(|segment| segment.file.clone()).collect();
        let printed_bytes: u64 = self.logs.values().map(|log| log.notebooks.bytes()).sum();
        if self.archivist.sync(files, printed_bytes + open().map(|segment| segment.bytes).sum::<u64>()) {
            self.logs.values_mut().flat_map(|log| &mut log.open).for_each(|segment| segment.unsynced = false);
        }
    }

    fn take(&mut self, book: &Book, batch: Batch) {
        let mut log = self.logs.remove(&book.room).unwrap_or_default();
        if log.instance != batch.run.instance {
            self.end(log);
            log = Log { instance: batch.run.instance, ..Log::default() };
            if let Some((_, next_segment, tick)) = book.resumed.filter(|(instance, ..)| *instance == log.instance) {
                (log.next_segment, log.last_tick, log.is_marked) = (next_segment, Some(tick), true);
            }
        }
        for record in batch.records {
            book.metrics.panics.inc_by(matches!(record, Record::Panic { .. }).into());
            if let Err(error) = self.append(book, batch.run, &mut log, record) {
                self.close(&mut log);
                if book.metrics.unrecorded.get() == 0 {
                    tracing::error!(room = &*book.room, "the room plays on unrecorded: {error:#}");
                }
            }
        }
        if book.metrics.unrecorded.set(log.open.is_none().into()) == 1 && log.open.is_some() {
            tracing::info!(room = &*book.room, "the room is being recorded again");
        }
        for printed in batch.printed {
            log.notebooks.write(&self.folder.join(&book.marker.family), batch.run.instance, printed);
        }
        if batch.is_last {
            self.end(log);
        } else {
            self.logs.insert(book.room.clone(), log);
        }
        book.metrics.tick.set(batch.tick);
        if let Some((people, bots)) = batch.players {
            book.metrics.players.set(people as i64);
            book.metrics.bots.set(bots as i64);
        }
        batch.frames.iter().for_each(|frame| self.bus.to_gates(&book.room, frame));
    }

    fn append(&mut self, book: &Book, run: Run, log: &mut Log, mut record: Record) -> anyhow::Result<()> {
        if let Record::Snapshot { unix_ms, .. } | Record::Clock { unix_ms, .. } = &mut record {
            *unix_ms = wall_time().as_millis() as u64;
        }
        let mut bytes = Vec::new();
        let has_room = |segment: &Segment| segment.run == run && segment.bytes < self.segment_bytes;
        if matches!(record, Record::Snapshot { .. }) && !log.open.as_ref().is_some_and(has_room) {
            self.close(log);
            log.open = Some(self.begin_segment(book, run, log, &mut bytes)?);
        }
        let Some(segment) = &mut log.open else { return Ok(()) };
        segment.encoder.append(&record, &mut bytes)?;
        (&*segment.file).write_all(&bytes).with_context(|| format!("cannot write {}", segment.path.display()))?;
        segment.bytes += bytes.len() as u64;
        segment.unsynced = true;
        if let Record::Snapshot { tick, .. } | Record::Tick { tick, .. } = record {
            log.last_tick = Some(tick);
        }
        Ok(())
    }

    fn begin_segment(&self, book: &Book, run: Run, log: &mut Log, bytes: &mut Vec<u8>) -> anyhow::Result<Segment> {
        let (folder, segment) = (self.folder.join(&book.marker.family), log.next_segment);
        let path = folder.join(archive::file_name(run.instance, segment));
        log.next_segment += 1;
        let file = fs::create_dir_all(&folder).and_then(|()| File::create_new(&path));
        let file = Arc::new(file.with_context(|| format!("cannot create {}", path.display()))?);
        if !log.is_marked {
            let placed = book.marker.place(&self.markers, run.instance);
            log.is_marked = placed
                .inspect_err(|error| tracing::warn!(room = &*book.room, %error, "the room will not outlast a restart"))
                .is_ok();
        }
        let header =
            Header { room: book.room.to_string(), run, segment, spec: book.spec.clone(), follows: log.last_tick };
        Ok(Segment { run, path, file, encoder: Encoder::new(&header, bytes), bytes: 0, unsynced: true })
    }

    /// For a room that is over, and is not to be resumed.
    fn end(&self, log: Log) {
        if log.is_marked {
            Marker::remove(&self.markers, log.instance);
        }
        self.finish(log);
    }

    fn finish(&self, mut log: Log) {
        self.close(&mut log);
        log.notebooks.into_files().for_each(|(path, bytes)| self.archivist.shelve(path, None, bytes));
    }

    fn close(&self, log: &mut Log) {
        match log.open.take() {
            // Not even its opening could be written, so it is of no use to anyone.
            Some(segment) if segment.bytes == 0 => drop(fs::remove_file(segment.path)),
            Some(segment) => self.archivist.shelve(segment.path, Some(segment.file), segment.bytes),
            None => {}
        }
    }
}
