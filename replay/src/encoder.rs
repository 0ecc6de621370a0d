//! Turns records into a log's bytes. It does no I/O.

use crate::format::{self, Kind, MAGIC, MAX_STATE_BYTES, MAX_TICK, Marker, VERSION, put_block};
use crate::{Header, Record};
use vivarium_sync::Tick;
use vivarium_sync::codec::encode_into;

/// A snapshot is compressed while its room's frames wait.
const ZSTD_LEVEL: i32 = 1;

/// A record that cannot come next in its log. Nothing of it was written.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum OutOfOrder {
    #[error("a log must open with a snapshot")]
    NoSnapshot,
    #[error("a record of tick {found} cannot come here: it must be of tick {expected}")]
    WrongTick { expected: Tick, found: Tick },
    #[error("nothing can follow a panic in its segment")]
    AfterPanic,
    #[error("the record of tick {tick} is beyond the limits of a log")]
    TooLarge { tick: Tick },
}

/// Writes one segment.
#[derive(Debug)]
pub struct Encoder {
    marker: Marker,
    last: Option<Tick>,
    panicked: bool,
}

impl Encoder {
    /// Appends the file's opening bytes to `out`.
    pub fn new(header: &Header, out: &mut Vec<u8>) -> Self {
        out.extend(MAGIC);
        out.extend(VERSION.to_le_bytes());
        put_block(out, Kind::Header, 0, |out| encode_into(header, out));
        Self { marker: format::marker(header), last: None, panicked: false }
    }

    /// Appends `record` to `out`. The first must be a snapshot. After that, ticks rise by one, and a snapshot or a
    /// clock names the last of them.
    pub fn append(&mut self, record: &Record, out: &mut Vec<u8>) -> Result<(), OutOfOrder> {
        let (after, tick, start) = (self.place(record)?, record.tick(), out.len());
        if tick > MAX_TICK || self.write(record, after, out).is_none() {
            out.truncate(start);
            return Err(OutOfOrder::TooLarge { tick });
        }
        self.last = Some(tick);
        self.panicked = matches!(record, Record::Panic { .. });
        Ok(())
    }

    /// The tick that `record` comes after.
    fn place(&self, record: &Record) -> Result<Tick, OutOfOrder> {
        let found = record.tick();
        let (last, expected) = match (self.last, record) {
            _ if self.panicked => return Err(OutOfOrder::AfterPanic),
            (None, Record::Snapshot { .. }) => (found, found),
            (None, _) => return Err(OutOfOrder::NoSnapshot),
            (Some(last), Record::Snapshot { .. } | Record::Clock { .. }) => (last, last),
            (Some(last), Record::Tick { .. } | Record::Panic { .. }) => (last, last + 1),
        };
        if found == expected { Ok(last) } else { Err(OutOfOrder::WrongTick { expected, found }) }
    }

    /// `None` if a reader would refuse the record for its size.
    fn write(&self, record: &Record, after: Tick, out: &mut Vec<u8>) -> Option<()> {
        let mut put = |kind: Kind, fill: &dyn Fn(&mut Vec<u8>)| {
            (put_block(out, kind, after, fill) <= kind.limit_bytes()).then_some(())
        };
        match record {
            Record::Snapshot { state, .. } if state.len() > MAX_STATE_BYTES => None,
            Record::Snapshot { tick, hash, unix_ms, roster, state } => {
                let packed = zstd::bulk::compress(state, ZSTD_LEVEL).ok()?;
                put(Kind::Mark, &|out| out.extend(self.marker.into_iter().chain(tick.to_le_bytes())))?;
                put(Kind::Snapshot, &|out| {
                    out.extend(hash.to_le_bytes());
                    encode_into(&(unix_ms, roster, state.len() as u64), out);
                    out.extend_from_slice(&packed);
                })
            }
            Record::Tick { entries, events, hash, .. } => put(Kind::Tick, &|out| {
                out.extend(hash.to_le_bytes());
                if !(entries.is_empty() && events.is_empty()) {
                    encode_into(&(entries, events), out);
                }
            }),
            Record::Clock { unix_ms, .. } => put(Kind::Clock, &|out| encode_into(unix_ms, out)),
            Record::Panic { entries, message, .. } => put(Kind::Panic, &|out| encode_into(&(entries, message), out)),
        }
    }
}
