//! Waiting on a condition, for a bounded time.

use anyhow::ensure;
use std::time::{Duration, Instant};

pub const PATIENCE: Duration = Duration::from_secs(60);
/// A server's limits allow requests at this pace.
const POLL: Duration = Duration::from_millis(40);

/// Asks until there is an answer, or an error. `what` completes "gave up waiting until".
pub fn wait_for<T>(what: &str, mut ask: impl FnMut() -> anyhow::Result<Option<T>>) -> anyhow::Result<T> {
    let began = Instant::now();
    loop {
        if let Some(answer) = ask()? {
            return Ok(answer);
        }
        ensure!(began.elapsed() < PATIENCE, "gave up waiting until {what}");
        std::thread::sleep(POLL);
    }
}

pub fn wait_until(what: &str, mut holds: impl FnMut() -> anyhow::Result<bool>) -> anyhow::Result<()> {
    wait_for(what, || Ok(holds()?.then_some(())))
}
