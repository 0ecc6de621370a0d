//! Tries an operation again until it succeeds.

use std::fmt::Display;
use std::time::Duration;

const FIRST_WAIT: Duration = Duration::from_millis(100);
const LONGEST_WAIT: Duration = Duration::from_millis(500);

/// Repeats `attempt` for as long as it fails, as while NATS or the store is away. To give up, drop the future.
/// `what` ends the warning "cannot ...", which is logged less and less often.
pub async fn retry<T, E: Display, F: Future<Output = Result<T, E>>>(what: &str, mut attempt: impl FnMut() -> F) -> T {
    let mut failures = 0_u32;
    loop {
        match attempt().await {
            Ok(done) => return done,
            Err(error) if failures.is_power_of_two() => tracing::warn!("cannot {what} yet: {error:#}"),
            Err(_) => {}
        }
        failures = failures.saturating_add(1);
        tokio::time::sleep(FIRST_WAIT.saturating_mul(failures).min(LONGEST_WAIT)).await;
    }
}
