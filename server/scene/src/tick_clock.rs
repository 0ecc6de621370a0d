//! When each tick is due.

use std::time::Duration;

/// A room that is less far behind than this, or than two ticks, catches up. Further behind, it lets the time go.
const MOST_BEHIND: Duration = Duration::from_millis(250);

/// Each due time is worked out from the first, so that rounding and lateness never add up to drift.
pub struct TickClock {
    tick_rate: u32,
    first: Duration,
    beats: u64,
}

impl TickClock {
    pub fn new(first: Duration, tick_rate: u32) -> Self {
        Self { tick_rate, first, beats: 0 }
    }

    pub fn due(&self) -> Duration {
        let rate = u64::from(self.tick_rate);
        self.first + Duration::from_secs(self.beats / rate) + Duration::from_secs(self.beats % rate) / self.tick_rate
    }

    /// Begins the tick that is due. True if that is more than one period late.
    pub fn beat(&mut self, now: Duration) -> bool {
        let behind = now.saturating_sub(self.due());
        let period = Duration::from_secs(1) / self.tick_rate;
        if behind > MOST_BEHIND.max(2 * period) {
            *self = Self::new(now, self.tick_rate);
        }
        self.beats += 1;
        behind > period
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_day_of_slightly_late_ticks_ends_on_time() {
        let mut clock = TickClock::new(Duration::ZERO, 30);
        let late = (0..30 * 86_400).filter(|_| clock.beat(clock.due() + Duration::from_millis(7))).count();
        assert_eq!((late, clock.due()), (0, Duration::from_secs(86_400)));
    }

    #[test]
    fn overload_is_counted_and_leaves_no_backlog_to_race_through() {
        let mut clock = TickClock::new(Duration::ZERO, 30);
        let mut now = Duration::ZERO;
        let mut late = 0;
        for _ in 0..1000 {
            late += usize::from(clock.beat(now));
            now += Duration::from_millis(100);
        }
        assert!(late > 990, "{late}");
        let backlog = std::iter::from_fn(|| (clock.due() <= now).then(|| clock.beat(now))).count();
        assert!(backlog <= 8, "{backlog}");
    }
}
