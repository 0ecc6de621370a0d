//! The two things that running bots asks of the operating system.

use std::time::Duration;

/// Counts the processor time of this thread, so that a loaded machine takes nothing from a bot's deadline. Where
/// there is no such clock, it counts real time.
pub struct Stopwatch(Duration);

impl Stopwatch {
    pub fn start() -> Self {
        Self(now())
    }

    pub fn elapsed(&self) -> Duration {
        now().saturating_sub(self.0)
    }
}

#[cfg(any(target_os = "linux", target_os = "macos"))]
fn now() -> Duration {
    rustix::time::clock_gettime(rustix::time::ClockId::ThreadCPUTime).try_into().unwrap_or_default()
}

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
fn now() -> Duration {
    static EPOCH: std::sync::LazyLock<std::time::Instant> = std::sync::LazyLock::new(std::time::Instant::now);
    EPOCH.elapsed()
}

/// Lets tick threads go first. Only on Linux does this apply to one thread, and not to the whole process.
pub(crate) fn lower_priority() {
    // If this is refused, bots still play.
    #[cfg(target_os = "linux")]
    let _ = rustix::process::nice(10);
}
