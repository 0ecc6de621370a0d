//! When each tick is due.

use std::time::Duration;

/// A room that is less far behind than this, or than two ticks, catches up. Further behind, it lets the time go.
const MOST_BEHIND: Duration = Duration::from_millis(250);
/// Ticks fall on slots that rooms share. Small rooms then run one after another, on a warm cache, and wake the journal and
/// the gate once for all.
const LEAST_SLOTS_A_SECOND: u32 = 60;
const NANOS_A_SECOND: u64 = 1_000_000_000;

/// Each due time is worked out from the first, so that rounding and lateness never add up to drift.
pub struct TickClock {
    tick_rate: u32,
    first: Duration,
    beats: u64,
}

impl TickClock {
    /// The first tick is due at once, and counts as having been due at the last slot.
    pub fn new(now: Duration, tick_rate: u32) -> Self {
        let slots = u64::from(LEAST_SLOTS_A_SECOND.next_multiple_of(tick_rate));
        let slot = u64::from(now.subsec_nanos()) * slots / NANOS_A_SECOND;
        let first = Duration::from_secs(now.as_secs()) + Duration::from_nanos(slot * NANOS_A_SECOND / slots);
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
    fn rooms_that_begin_at_any_time_share_a_few_slots() {
        let start = |ms| TickClock::new(Duration::from_millis(ms), 15);
        assert!((5000..6000).all(|ms| Duration::from_millis(ms) - start(ms).due() < Duration::from_millis(17)));
        assert_eq!(std::collections::BTreeSet::from_iter((5000..6000).map(|ms| start(ms).due())).len(), 60);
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
