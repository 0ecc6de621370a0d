//! Checks that a segment goes on from the one before it. Each segment is sound alone, whatever stands beside it.

use crate::{Error, Fault, Header, Log, Record};
use std::io::{Read, Seek};
use vivarium_sync::Tick;
use vivarium_sync::message::Printable;

/// Where a segment begins and ends, each as a tick and its hash.
#[derive(Debug, Clone)]
pub struct Ends {
    header: Header,
    first: (Tick, u64),
    last: (Tick, u64),
}

impl Ends {
    /// It reads only the two ends of the log, and simulates nothing.
    pub fn read<R: Read + Seek>(mut log: Log<R>) -> Result<Self, Error> {
        let state_of = |record: Record| match record {
            Record::Snapshot { tick, hash, .. } | Record::Tick { tick, hash, .. } => Some((tick, hash)),
            Record::Clock { .. } | Record::Panic { .. } => None,
        };
        log.rewind();
        let first = log.next_record()?.and_then(state_of).ok_or_else(|| log.error(Fault::NoSnapshot))?;
        let mut last = state_of(log.snapshot_for(Tick::MAX)?).unwrap_or(first);
        while let Some(record) = log.next_record()? {
            last = state_of(record).unwrap_or(last);
        }
        Ok(Self { header: log.header().clone(), first, last })
    }

    /// True if the room played on unrecorded from the end of `before` to the start of this segment. The numbers between
    /// the two may then be those of segments that could not be created.
    pub fn follows_a_gap_after(&self, before: &Self) -> bool {
        self.header.follows == Some(before.last.0) && self.first.0 > before.last.0
    }

    /// Says why this segment cannot be the next after `before`. The text is safe to print.
    pub fn check_after(&self, before: &Self) -> Result<(), String> {
        let Header { room, run, spec, follows, .. } = &self.header;
        let earlier = &before.header;
        let number = earlier.segment;
        if *room != earlier.room {
            let room = Printable(room);
            return Err(format!("it is of the room {room}, and segment {number} of {}", Printable(&earlier.room)));
        }
        let (last_tick, last_hash) = before.last;
        let (first_tick, first_hash) = self.first;
        // A `follows` that is later than the opening names ticks that no segment holds.
        let expected = follows.map(|follows| follows.min(first_tick));
        let what = match expected {
            _ if run.instance != earlier.run.instance || spec.game != earlier.spec.game => {
                "it is of another game".into()
            }
            _ if spec.seed != earlier.spec.seed => "it has another seed".into(),
            _ if run.epoch < earlier.run.epoch => "it is from before that one's restart".into(),
            Some(tick) if tick > last_tick => format!("that ends at tick {last_tick}, but should reach tick {tick}"),
            Some(tick) if tick < last_tick => {
                format!("that goes on to tick {last_tick}, but should end at tick {tick}")
            }
            None => "it is the first of its log".into(),
            _ if first_tick == last_tick && first_hash != last_hash => format!("the two differ at tick {last_tick}"),
            _ => return Ok(()),
        };
        Err(format!("it does not follow segment {number}, which is cut short or of another history: {what}"))
    }
}
