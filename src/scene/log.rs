//! The files of one room's log.
//!
//! A segment can only begin with a snapshot, so that is when one rolls over, and when a room whose log could not
//! be written tries again.

use super::RoomPlan;
use super::archive::{self, Archivist};
use super::notebook::Notebooks;
use super::recovery::Marker;
use crate::files::Fallible;
use crate::metrics::RoomMetrics;
use anyhow::Context;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use vivarium_client::service::GameKind;
use vivarium_replay::{Encoder, Header, Record};
use vivarium_sim::RoomSpec;
use vivarium_sync::{Run, Tick};

/// What the journal needs to know of a room.
pub struct Book {
    pub room: Arc<str>,
    /// Its `family` is the folder of its logs, within that of all replays.
    pub marker: Marker,
    /// If its log goes on from before a restart: the instance, the next segment, and the last tick.
    pub resumed: Option<(u64, u32, Tick)>,
    pub spec: RoomSpec,
    pub metrics: RoomMetrics,
    /// Of a game between two known sides.
    pub stakes: Option<GameKind>,
    paused: AtomicBool,
}

impl Book {
    pub fn of(plan: &RoomPlan, metrics: RoomMetrics) -> Self {
        Self {
            room: plan.name.clone(),
            marker: Marker::of(plan),
            resumed: plan.resumed.as_ref().map(|it| (it.run.instance, it.next_segment, it.tick)),
            spec: plan.spec.clone(),
            metrics,
            stakes: plan.stakes().map(|stakes| stakes.kind),
            paused: false.into(),
        }
    }

    /// No tick of such a room may be missing from its log.
    pub fn is_rated(&self) -> bool {
        self.stakes == Some(GameKind::Match)
    }

    /// While it is, the journal holds the room's frames back, and the room must make no more.
    pub fn is_paused(&self) -> bool {
        self.paused.load(Ordering::Relaxed)
    }

    pub fn set_paused(&self, is_paused: bool) {
        self.paused.store(is_paused, Ordering::Relaxed);
    }
}

/// Where logs go.
pub struct Folders {
    pub replays: PathBuf,
    pub markers: PathBuf,
    pub segment_bytes: u64,
    pub archivist: Arc<Archivist>,
}

pub struct Segment {
    run: Run,
    path: PathBuf,
    pub file: Arc<File>,
    encoder: Encoder,
    /// Encoded, but not yet in the file.
    unwritten: Vec<u8>,
    /// The last tick that is in the file, or in `unwritten`.
    encoded_tick: Option<Tick>,
    /// Whether its header and first snapshot are in the file. Without them it is of no use to anyone.
    is_opened: bool,
    pub bytes: u64,
    pub unsynced: bool,
}

/// One room instance's log.
#[derive(Default)]
pub struct Log {
    pub instance: u64,
    next_segment: u32,
    last_tick: Option<Tick>,
    pub open: Option<Segment>,
    is_marked: bool,
    pub notebooks: Notebooks,
}

impl Segment {
    /// After an error it can be called again, and goes on where it stopped.
    fn flush(&mut self) -> io::Result<()> {
        while !self.unwritten.is_empty() {
            match Fallible(&self.file).write(&self.unwritten) {
                Ok(0) => return Err(io::ErrorKind::WriteZero.into()),
                Ok(count) => {
                    (self.bytes, self.unsynced, _) = (self.bytes + count as u64, true, self.unwritten.drain(..count))
                }
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        (self.unwritten, self.is_opened) = (Vec::new(), true);
        Ok(())
    }
}

impl Log {
    pub fn new(book: &Book, instance: u64) -> Self {
        match book.resumed.filter(|resumed| resumed.0 == instance) {
            Some((_, next_segment, tick)) => {
                Self { instance, next_segment, last_tick: Some(tick), is_marked: true, ..Self::default() }
            }
            None => Self { instance, ..Self::default() },
        }
    }

    /// Takes each record out of `records` as it is dealt with. After an error, call it again or close the log.
    pub fn write(&mut self, folders: &Folders, book: &Book, run: Run, records: &mut Vec<Record>) -> anyhow::Result<()> {
        loop {
            if let Some(segment) = &mut self.open {
                segment.flush().with_context(|| format!("cannot write {}", segment.path.display()))?;
                self.last_tick = segment.encoded_tick.or(self.last_tick);
            }
            let Some(record) = records.first_mut() else { return Ok(()) };
            let has_room = |segment: &Segment| segment.run == run && segment.bytes < folders.segment_bytes;
            if matches!(record, Record::Snapshot { .. }) && !self.open.as_ref().is_some_and(has_room) {
                self.close(folders);
                self.open = Some(self.begin_segment(folders, book, run)?);
            }
            if let Some(segment) = &mut self.open {
                segment.encoder.append(record, &mut segment.unwritten)?;
                if let Record::Snapshot { tick, .. } | Record::Tick { tick, .. } = *record {
                    segment.encoded_tick = Some(tick);
                }
            }
            records.remove(0);
        }
    }

    fn begin_segment(&mut self, folders: &Folders, book: &Book, run: Run) -> anyhow::Result<Segment> {
        // First, so that a segment that a crash leaves empty is found and removed at the next start.
        if !self.is_marked {
            match book.marker.place(&folders.markers, run.instance) {
                Ok(()) => self.is_marked = true,
                Err(error) if book.is_rated() => return Err(error).context("cannot mark it as open"),
                Err(error) => tracing::warn!(room = &*book.room, %error, "the room will not outlast a restart"),
            }
        }
        let (folder, segment) = (folders.replays.join(&book.marker.family), self.next_segment);
        let path = folder.join(archive::file_name(run.instance, segment));
        let file = fs::create_dir_all(&folder).and_then(|()| File::create_new(&path));
        self.next_segment += u32::from(file.is_ok() || !book.is_rated());
        let file = Arc::new(file.with_context(|| format!("cannot create {}", path.display()))?);
        let header =
            Header { room: book.room.to_string(), run, segment, spec: book.spec.clone(), follows: self.last_tick };
        let mut unwritten = Vec::new();
        let encoder = Encoder::new(&header, &mut unwritten);
        Ok(Segment {
            run,
            path,
            file,
            encoder,
            unwritten,
            encoded_tick: None,
            is_opened: false,
            bytes: 0,
            unsynced: true,
        })
    }

    pub fn close(&mut self, folders: &Folders) {
        let Some(segment) = self.open.take() else { return };
        if segment.is_opened {
            folders.archivist.shelve(segment.path, Some(segment.file), segment.bytes);
        } else {
            drop(fs::remove_file(segment.path));
        }
    }

    /// Unless the room `is_over`, it is resumed at the next start.
    pub fn finish(mut self, folders: &Folders, is_over: bool) {
        if is_over && self.is_marked {
            Marker::remove(&folders.markers, self.instance);
        }
        self.close(folders);
        self.notebooks.into_files().for_each(|(path, bytes)| folders.archivist.shelve(path, None, bytes));
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;
    use std::io::Read;
    use std::os::fd::OwnedFd;
    use std::os::unix::net::UnixStream;
    use vivarium_sim::Games;

    /// A socket that does not block takes part of a write and then fails, as a disk does that fills.
    #[test]
    fn a_write_that_fails_part_way_goes_on_where_it_stopped() {
        let (disk, mut reader) = UnixStream::pair().unwrap();
        disk.set_nonblocking(true).unwrap();
        let spec = Games::new().with::<crate::Snake>().spec("snake", "").unwrap();
        let (run, mut unwritten) = (Run { instance: 1, epoch: 0 }, Vec::new());
        let encoder =
            Encoder::new(&Header { room: "duel".into(), run, segment: 0, spec, follows: None }, &mut unwritten);
        unwritten.extend((0..1_000_000_u32).flat_map(u32::to_le_bytes));
        let (whole, file, path) = (unwritten.clone(), File::from(OwnedFd::from(disk)).into(), PathBuf::new());
        let mut segment = Segment {
            run,
            path,
            file,
            encoder,
            unwritten,
            encoded_tick: None,
            is_opened: false,
            bytes: 0,
            unsynced: false,
        };
        let (mut written, mut failures) = (Vec::new(), 0);
        while written.len() < whole.len() {
            failures += u32::from(segment.flush().is_err());
            (&mut reader).take(segment.bytes - written.len() as u64).read_to_end(&mut written).unwrap();
        }
        assert!(failures > 0 && segment.is_opened && written == whole);
    }
}
