//! The files of one room's log.
//!
//! A segment can only begin with a snapshot, so that is when one rolls over. Records that cannot be written wait in
//! memory, and are tried again. A room that plays on meanwhile gives them up at its next snapshot, which then waits in
//! their place. So what waits is bounded, and always leads up to the room's present tick.

use super::archive::{Archive, Unsynced};
use super::segment::Segment;
use crate::bot_logs::BotLogs;
use crate::bots::Printed;
use crate::budget::{Measure, OpenLog, on_disk};
use crate::naming::file_name;
use crate::{Marker, RoomInfo};
use anyhow::{Context, ensure};
use std::collections::VecDeque;
use std::fs;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use vivarium_base::platform::Platform;

use vivarium_replay::{Header, Record};

use vivarium_sync::{Run, Tick};

/// Where logs go.
pub struct Folders {
    pub replays: PathBuf,
    pub markers: PathBuf,
    pub segment_bytes: u64,
    pub archive: Arc<Archive>,
    pub platform: Platform,
}

/// One room instance's log.
pub struct Log {
    pub room: Arc<RoomInfo>,
    pub instance: u64,
    next_segment: u32,
    /// The last tick that is in a file.
    last_tick: Option<Tick>,
    /// The last tick that the room has made.
    newest_tick: Tick,
    /// The tick that the marker gives as the last unrecorded one.
    noted_tick: Tick,
    pub open: Option<Segment>,
    /// The records that come after what the open segment has encoded.
    backlog: VecDeque<(Run, Record)>,
    /// The size of the latest segment's header and first snapshot.
    opening_bytes: u64,
    /// True while the disk budget has no room for it.
    is_barred: bool,
    is_marked: bool,
    /// The marker, and the folders that have new names in them, until they are synced.
    unsynced: Vec<Unsynced>,
    bot_logs: BotLogs,
    /// What it has put on the disk since the journal last took this.
    pub fresh_bytes: u64,
    /// True if it needs a snapshot now, to begin a new segment. The journal takes this, and asks the room.
    pub needs_snapshot: bool,
}

impl Log {
    pub fn new(room: Arc<RoomInfo>, instance: u64) -> Self {
        let resumed = room.resumed.filter(|resumed| resumed.0 == instance);
        Self {
            instance,
            next_segment: resumed.map_or(0, |(_, segment, _)| segment),
            last_tick: resumed.map(|(.., tick)| tick),
            newest_tick: 0,
            noted_tick: resumed.map_or(0, |_| room.unrecorded_to),
            open: None,
            backlog: VecDeque::new(),
            opening_bytes: 0,
            is_barred: false,
            is_marked: resumed.is_some(),
            unsynced: Vec::new(),
            bot_logs: BotLogs::default(),
            fresh_bytes: 0,
            needs_snapshot: false,
            room,
        }
    }

    /// True if the room's present state is in a file.
    pub fn is_up_to_date(&self) -> bool {
        self.backlog.is_empty() && self.open.as_ref().is_some_and(|segment| segment.unwritten_bytes() == 0)
    }

    /// Takes the records out of `records`. After an error they wait, and [`catch_up`](Self::catch_up) tries again.
    pub fn write(&mut self, folders: &Folders, run: Run, records: &mut Vec<Record>) -> anyhow::Result<()> {
        for record in records.drain(..) {
            if matches!(record, Record::Snapshot { .. }) && !self.room.is_rated() && self.catch_up(folders).is_err() {
                self.backlog.clear();
                self.close(folders);
            }
            if let Record::Snapshot { tick, .. } | Record::Tick { tick, .. } = record {
                self.newest_tick = tick;
            }
            self.backlog.push_back((run, record));
        }
        self.catch_up(folders)
    }

    /// Writes the records that wait.
    pub fn catch_up(&mut self, folders: &Folders) -> anyhow::Result<()> {
        loop {
            self.flush(folders)?;
            let Some((run, record)) = self.backlog.pop_front() else { return Ok(()) };
            let has_room =
                |segment: &Segment| segment.run == run && segment.bytes < folders.segment_bytes && !segment.is_ending;
            if matches!(record, Record::Snapshot { .. }) && !self.open.as_ref().is_some_and(has_room) {
                self.close(folders);
                self.open = Some(self.begin_segment(folders, run, record.tick()));
            }
            let Some(segment) = &mut self.open else { continue };
            if let Err(error) = segment.append(&record) {
                if self.room.is_rated() {
                    self.backlog.push_front((run, record));
                } else {
                    self.close(folders);
                }
                return Err(error.into());
            }
            if !segment.is_opened {
                self.opening_bytes = segment.unwritten_bytes();
            }
        }
    }

    fn begin_segment(&self, folders: &Folders, run: Run, opening_tick: Tick) -> Segment {
        let RoomInfo { name, marker, spec, resumed, unrecorded_to, .. } = &*self.room;
        // The segment that a restart begins names the tick from which the room has gone back, for `verify` to report.
        let is_restart = *resumed == Some((run.instance, self.next_segment, opening_tick));
        let follows = self.last_tick.map(|tick| if is_restart { tick.max(*unrecorded_to) } else { tick });
        let header = Header { room: name.to_string(), run, segment: self.next_segment, spec: spec.clone(), follows };
        Segment::new(folders.replays.join(&marker.family).join(file_name(run.instance, self.next_segment)), &header)
    }

    fn flush(&mut self, folders: &Folders) -> anyhow::Result<()> {
        // With no segment there is nothing to write, and the snapshot that begins the next must get this far.
        let Some(segment) = self.open.as_mut().filter(|segment| segment.unwritten_bytes() > 0) else { return Ok(()) };
        ensure!(
            !self.is_barred,
            "its snapshot is too large for what is left of the disk budget; raise `disk_budget_mb`"
        );
        // First, so that a segment that a crash leaves empty is found and removed at the next start.
        if !self.is_marked {
            let marker = self.room.marker.place(&folders.markers, self.instance, 0, folders.platform);
            self.unsynced.push(Unsynced::File(marker.context("cannot mark it as open")?.into()));
            self.unsynced.extend(folders.markers.ancestors().take(2).map(|folder| Unsynced::Folder(folder.into())));
            self.is_marked = true;
        }
        let before = on_disk(segment.bytes);
        let is_new = segment.file.is_none();
        let flushed = segment.flush(folders.platform);
        if is_new && segment.file.is_some() {
            self.unsynced
                .extend(segment.path.ancestors().skip(1).take(2).map(|folder| Unsynced::Folder(folder.into())));
        }
        self.fresh_bytes += on_disk(segment.bytes) - before;
        // Under a limit on the size of a file, this one is full for good, but a new one has room.
        if flushed.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::FileTooLarge) && segment.is_opened {
            self.needs_snapshot |= !std::mem::replace(&mut segment.is_ending, true);
        }
        flushed.with_context(|| format!("cannot write {}", segment.path.display()))?;
        if segment.is_opened {
            self.last_tick = segment.tick;
            self.next_segment = segment.number + 1;
        }
        Ok(())
    }

    /// Notes in the marker how far the room has played unrecorded, so that a restart can say what it has lost.
    pub fn note_unrecorded(&mut self, folders: &Folders) {
        let is_behind = !self.is_up_to_date() && !self.room.is_rated();
        let tick = if is_behind { self.newest_tick.max(self.noted_tick) } else { 0 };
        if self.is_marked
            && tick != self.noted_tick
            && self.room.marker.place(&folders.markers, self.instance, tick, folders.platform).is_ok()
        {
            self.noted_tick = tick;
        }
    }

    pub fn keep_printed(&mut self, folders: &Folders, printed: Printed) {
        if !self.is_barred {
            let before = self.bot_logs.bytes();
            self.bot_logs.write(&folders.replays.join(&self.room.marker.family), self.instance, printed);
            self.fresh_bytes += self.bot_logs.bytes() - before;
        }
    }

    /// What must be synced for all that has been written to be durable.
    pub fn take_unsynced(&mut self) -> Vec<Unsynced> {
        if let Some(segment) = &mut self.open
            && std::mem::take(&mut segment.unsynced)
        {
            self.unsynced.extend(segment.file.clone().map(Unsynced::File));
        }
        std::mem::take(&mut self.unsynced)
    }

    /// What its open files take.
    pub fn size(&self) -> OpenLog {
        let printed_bytes = self.bot_logs.bytes();
        OpenLog {
            is_on_demand: self.room.marker.is_on_demand(),
            bytes: printed_bytes + self.open.as_ref().map_or(0, |segment| on_disk(segment.bytes)),
            least_bytes: printed_bytes + on_disk(self.opening_bytes),
        }
    }

    /// Does what the disk budget asks.
    pub fn obey(&mut self, folders: &Folders, measure: Measure) {
        self.is_barred = measure == Measure::Bar;
        let Some(segment) = self.open.as_mut().filter(|segment| segment.is_opened) else { return };
        match measure {
            Measure::Keep => {}
            Measure::Roll => self.needs_snapshot |= !std::mem::replace(&mut segment.is_ending, true),
            Measure::Bar => {
                self.close(folders);
                self.needs_snapshot = true;
            }
        }
    }

    fn close(&mut self, folders: &Folders) {
        let Some(segment) = self.open.take() else { return };
        if segment.is_opened {
            folders.archive.add_finished(segment.path, segment.file, self.room.is_rated());
        } else if segment.file.is_some() {
            drop(fs::remove_file(segment.path));
        }
    }

    /// Deletes what its bots have printed.
    pub fn discard_bot_logs(&mut self) {
        std::mem::take(&mut self.bot_logs).into_files().for_each(|path| drop(fs::remove_file(path)));
    }

    /// Unless the room `is_over`, it is resumed at the next start. Its marker stays either way.
    pub fn finish(mut self, folders: &Folders, is_over: bool) {
        // A room that is to go on needs its state more than the budget needs the space, which the next start frees.
        self.is_barred &= is_over;
        // A rated room has shown nobody the ticks that wait.
        if !self.room.is_rated() {
            let outcome = self.catch_up(folders);
            if !self.is_up_to_date() {
                let why = outcome.err().map(|error| format!(": {error:#}")).unwrap_or_default();
                let first = self.last_tick.map_or(0, |tick| tick + 1);
                tracing::warn!(room = &*self.room.name, "ticks {first} to {} stay unrecorded{why}", self.newest_tick);
            }
        }
        if !is_over {
            self.note_unrecorded(folders);
        }
        if !self.is_marked {
            Marker::remove(&folders.markers, self.instance);
        }
        self.close(folders);
        drop(folders.archive.sync(self.take_unsynced()));
        for path in self.bot_logs.into_files() {
            folders.archive.add_finished(path, None, self.room.is_rated());
        }
    }
}
