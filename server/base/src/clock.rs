//! The time that the shells hand to the state machines.

use crate::platform::Platform;
use std::time::{Duration, SystemTime};
use tokio::time::Instant;

/// Counts from the Unix epoch, as tickets need, and never steps, as timers need.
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

/// The time of day, which may step, as people read it in a log.
pub fn wall_time() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}
