//! Reads a log's records, in order or from the snapshot nearest a tick. It simulates nothing.

mod blocks;
mod payload;

use crate::format::{self, HEAD_BYTES, Kind, MAGIC, Marker, VERSION};
use crate::{Error, Fault, Header, Record};
use blocks::{Block, Blocks};
use std::fs::File;
use std::io::{BufReader, Read, Seek};
use std::path::{Path, PathBuf};
use vivarium_sync::{Tick, codec};

/// One segment, as it was when opened: what is appended later is not seen.
pub struct Log<R> {
    blocks: Blocks<R>,
    path: Option<PathBuf>,
    header: Header,
    marker: Marker,
    /// The offset of the first record.
    start: u64,
    place: Place,
}

/// Where reading stands, between two records.
#[derive(Clone, Copy)]
struct Place {
    offset: u64,
    /// `None` until a snapshot is read.
    last: Option<Tick>,
    panicked: bool,
}

impl Place {
    fn of_mark(offset: u64) -> Self {
        Self { offset, last: None, panicked: false }
    }
}

impl Log<BufReader<File>> {
    /// Every error of this log names `path`.
    pub fn open(path: &Path) -> Result<Self, Error> {
        let open = || match path.metadata()? {
            found if found.is_dir() => Err(Fault::Directory),
            found if !found.is_file() => Err(Fault::NotAFile),
            _ => Self::begin(BufReader::new(File::open(path)?), Some(path.into())),
        };
        open().map_err(|fault| Error { path: Some(path.into()), fault })
    }
}

impl<R: Read + Seek> Log<R> {
    pub fn new(reader: R) -> Result<Self, Error> {
        Self::begin(reader, None).map_err(|fault| Error { path: None, fault })
    }

    fn begin(reader: R, path: Option<PathBuf>) -> Result<Self, Fault> {
        let mut blocks = Blocks::new(reader)?;
        let mut start = (MAGIC.len() + size_of_val(&VERSION)) as u64;
        check_opening(blocks.read(0, start)?)?;
        let header = match blocks.block(&mut start, 0)? {
            Block::Whole(Kind::Header) => codec::decode::<Header, { codec::SMALL }>(&blocks.payload).ok(),
            Block::End => return Err(Fault::TornHeader),
            _ => None,
        };
        let header = header.ok_or(Fault::DamagedHeader)?;
        Ok(Self { blocks, path, marker: format::marker(&header), header, start, place: Place::of_mark(start) })
    }

    pub fn header(&self) -> &Header {
        &self.header
    }

    /// The file's length when it was opened.
    pub fn length_bytes(&self) -> u64 {
        self.blocks.length
    }

    /// Once [`next_record`](Self::next_record) has given `None`, the length of the torn tail: 0 if there is none.
    pub fn unread_bytes(&self) -> u64 {
        self.blocks.length - self.place.offset
    }

    pub(crate) fn error(&self, fault: Fault) -> Error {
        Error { path: self.path.clone(), fault }
    }

    /// Goes back to the opening snapshot.
    pub fn rewind(&mut self) {
        self.place = Place::of_mark(self.start);
    }

    /// `None` at the end of the log, torn or not.
    pub fn next_record(&mut self) -> Result<Option<Record>, Error> {
        self.read_record().map_err(|fault| self.error(fault))
    }

    fn read_record(&mut self) -> Result<Option<Record>, Fault> {
        let Place { mut offset, last, panicked } = self.place;
        // If the opening mark is damaged, the header has the only clue to its tick.
        let mut after = last.or(self.header.follows).unwrap_or(0);
        let mut marked = false;
        loop {
            let at = offset;
            let damage = |kind: Option<Kind>, what| {
                let of_next_tick = last.is_some() && !marked && matches!(kind, None | Some(Kind::Tick | Kind::Panic));
                Fault::Damaged { tick: after.saturating_add(of_next_tick.into()), offset: at, what }
            };
            let kind = match self.blocks.block(&mut offset, after)? {
                Block::Whole(kind) => kind,
                Block::End => return Ok(None),
                Block::Damaged(kind, what) => return Err(damage(kind, what)),
            };
            let in_place = match kind {
                Kind::Snapshot => marked,
                Kind::Mark => !marked,
                _ => !marked && last.is_some(),
            };
            if panicked || !in_place {
                return Err(damage(Some(kind), "a record is out of place"));
            }
            if kind != Kind::Mark {
                let record =
                    payload::record(kind, after, &self.blocks.payload).map_err(|it| damage(Some(kind), it.0))?;
                let panicked = kind == Kind::Panic;
                self.place = Place { offset, last: Some(if panicked { after } else { record.tick() }), panicked };
                return Ok(Some(record));
            }
            after = payload::mark(&self.blocks.payload, &self.marker)
                .filter(|&tick| last.is_none_or(|last| last == tick))
                .ok_or_else(|| damage(None, "a snapshot is out of place"))?;
            marked = true;
        }
    }

    /// The last whole snapshot at or before `tick`, or else the opening one. Reading goes on from there.
    pub fn snapshot_for(&mut self, tick: Tick) -> Result<Record, Error> {
        self.find_snapshot(tick).map_err(|fault| self.error(fault))
    }

    fn find_snapshot(&mut self, tick: Tick) -> Result<Record, Fault> {
        let mut end = self.blocks.written;
        loop {
            let offset = self.bisect(tick, end)?;
            self.place = Place::of_mark(offset);
            match self.read_record()? {
                Some(snapshot) => return Ok(snapshot),
                None if offset == self.start => return Err(Fault::NoSnapshot),
                // The tail is torn within this snapshot.
                None => end = offset,
            }
        }
    }

    /// The offset of the last mark before `end` whose tick is at most `tick`, or else of the first record.
    fn bisect(&mut self, tick: Tick, end: u64) -> Result<u64, Fault> {
        let (mut best, mut low, mut high) = (self.start, self.start + 1, end);
        while low < high {
            let middle = low.midpoint(high);
            match self.first_mark(middle, high)? {
                Some((offset, found)) if found <= tick => (best, low) = (offset, offset + 1),
                _ => high = middle,
            }
        }
        Ok(best)
    }

    /// The offset and tick of the first sound mark that starts from `from` up to, but not including, `to`.
    fn first_mark(&mut self, mut from: u64, to: u64) -> Result<Option<(u64, Tick)>, Fault> {
        const HEAD: u64 = HEAD_BYTES as u64;
        while let Some(found) = self.blocks.find(&self.marker, from + HEAD, to + HEAD)? {
            let offset = found - HEAD;
            if let Block::Whole(Kind::Mark) = self.blocks.block(&mut { offset }, 0)?
                && let Some(tick) = payload::mark(&self.blocks.payload, &self.marker)
            {
                return Ok(Some((offset, tick)));
            }
            from = offset + 1;
        }
        Ok(None)
    }

    /// The first tick and the last. It reads only the two ends of the log, and then rewinds.
    pub fn span(&mut self) -> Result<(Tick, Tick), Error> {
        let mut last = self.snapshot_for(Tick::MAX)?.tick();
        while let Some(record) = self.next_record()? {
            if let Record::Tick { tick, .. } = record {
                last = tick;
            }
        }
        self.rewind();
        let first = self.next_record()?.ok_or_else(|| self.error(Fault::NoSnapshot))?.tick();
        self.rewind();
        Ok((first, last))
    }
}

fn check_opening(bytes: &[u8]) -> Result<(), Fault> {
    match bytes.strip_prefix(&MAGIC) {
        _ if bytes.is_empty() => Err(Fault::Empty),
        Some(&[low, high]) => match u16::from_le_bytes([low, high]) {
            0 => Err(Fault::DamagedHeader),
            1..=VERSION => Ok(()),
            version => Err(Fault::TooNew(version)),
        },
        Some(_) => Err(Fault::TornHeader),
        None if MAGIC.starts_with(bytes) => Err(Fault::TornHeader),
        None => Err(Fault::Foreign),
    }
}
