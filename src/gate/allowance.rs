use std::time::Duration;

/// A token bucket that holds one second's worth, on the time that it is given.
pub struct Allowance {
    per_second: u32,
    /// When all that was spent will have been earned back.
    clear_at: Duration,
}

impl Allowance {
    pub fn new(per_second: u32) -> Self {
        Self { per_second, clear_at: Duration::ZERO }
    }

    pub fn spend(&mut self, now: Duration, amount: usize) -> bool {
        let clear_at = self.clear_at.max(now) + Duration::from_secs(amount as u64) / self.per_second;
        let affordable = clear_at <= now + Duration::from_secs(1);
        if affordable {
            self.clear_at = clear_at;
        }
        affordable
    }
}
