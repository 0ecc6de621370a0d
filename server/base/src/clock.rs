//! The server's clocks.

use crate::platform::Platform;
use std::time::{Duration, SystemTime};
use tokio::time::Instant;

/// A monotonic clock that counts from the Unix epoch. Tickets need the epoch, and timers need a time that never jumps.
#[derive(Debug, Clone, Copy)]
pub struct Clock {
    started: Instant,
    started_at: Duration,
}

impl Clock {
    pub fn start(platform: Platform) -> Self {
        Self { started: Instant::now(), started_at: platform.wall_time() }
    }

    pub fn now(&self) -> Duration {
        self.started_at + self.started.elapsed()
    }
}

/// The system's time since the Unix epoch. It may jump when the system's clock is set.
pub fn wall_time() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}
