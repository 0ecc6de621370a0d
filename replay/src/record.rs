//! What a log holds.

use bytes::Bytes;
use serde::{Deserialize, Serialize};
use vivarium_sim::{Entry, Room, RoomSpec};
use vivarium_sync::{Event, PlayerId, Run, Tick};

/// What a segment opens with. The order of the fields is part of the format.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Header {
    pub room: String,
    pub run: Run,
    /// Counts from 0, and rises through the life of a room's instance.
    pub segment: u32,
    pub spec: RoomSpec,
    /// The last tick that the segment before holds. If the opening snapshot is later, the ticks between went
    /// unrecorded. If it is earlier, this is instead the tick that the room had reached, unrecorded, when a restart
    /// took it back to the end of that segment.
    pub follows: Option<Tick>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Record {
    /// The room after `tick`. `state` is [`Room::snapshot`], uncompressed.
    Snapshot { tick: Tick, hash: u64, unix_ms: u64, roster: Vec<(PlayerId, String)>, state: Bytes },
    /// What `tick` took in and gave.
    Tick { tick: Tick, entries: Vec<Entry>, events: Vec<Event>, hash: u64 },
    /// The wall time of the last tick made. The times of later ticks follow from the tick rate.
    Clock { tick: Tick, unix_ms: u64 },
    /// Making `tick` from these entries panicked. It is the last record of its segment.
    Panic { tick: Tick, entries: Vec<Entry>, message: String },
}

impl Record {
    pub fn snapshot(room: &Room, unix_ms: u64) -> Self {
        let state = room.snapshot().into();
        Self::Snapshot { tick: room.tick(), hash: room.hash(), unix_ms, roster: roster_of(room), state }
    }

    pub fn tick(&self) -> Tick {
        let (Self::Snapshot { tick, .. }
        | Self::Tick { tick, .. }
        | Self::Clock { tick, .. }
        | Self::Panic { tick, .. }) = self;
        *tick
    }
}

pub(crate) fn roster_of(room: &Room) -> Vec<(PlayerId, String)> {
    room.roster().map(|player| (player.id, player.name.clone())).collect()
}
