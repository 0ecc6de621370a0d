//! The wall time of a tick.

use crate::Record;
use vivarium_sync::Tick;

/// Counts on, at the tick rate, from the last record that gave a time.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Clock {
    tick_rate: Option<u32>,
    tick: Tick,
    unix_ms: u64,
}

impl Clock {
    /// With no tick rate, time stands still between those records.
    pub fn new(tick_rate: Option<u32>) -> Self {
        Self { tick_rate, tick: 0, unix_ms: 0 }
    }

    pub fn note(&mut self, record: &Record) {
        if let Record::Snapshot { tick, unix_ms, .. } | Record::Clock { tick, unix_ms } = *record {
            (self.tick, self.unix_ms) = (tick, unix_ms);
        }
    }

    pub fn unix_ms(&self, tick: Tick) -> u64 {
        let ticks = tick.saturating_sub(self.tick);
        let since_ms = self.tick_rate.and_then(|rate| ticks.saturating_mul(1000).checked_div(rate.into()));
        self.unix_ms.saturating_add(since_ms.unwrap_or(0))
    }
}
