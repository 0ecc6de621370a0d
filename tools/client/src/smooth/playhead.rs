//! Keeps the client's clock in step with the room's, and says which moment of the room to show. Times are in seconds.
//!
//! A tick's *lateness* is when it arrived, less its number in seconds. The least lateness of late is the room's clock
//! as seen from here. How much later the other ticks came is the jitter, which the delay must cover.

use std::collections::VecDeque;
use std::time::Duration;
use vivarium_sync::Tick;

/// How long an arrival counts for.
const MEMORY: f64 = 5.0;
/// The share of ticks that should be there before they are needed.
const IN_TIME: f64 = 0.97;
const LONGEST_DELAY: f64 = 0.6;
/// Further behind than this, as after a pause, it jumps.
const MOST_BEHIND: f64 = 1.0;
/// Otherwise it runs faster or slower, by at most this share, so as to close the gap in about a second.
const MOST_WARP: f64 = 0.25;

pub struct Playhead {
    period: f64,
    newest: Tick,
    /// When each tick came, and its lateness.
    arrivals: VecDeque<(f64, f64)>,
    least_lateness: f64,
    delay: f64,
    /// The moment that was last shown, in ticks. It never falls.
    shown: f64,
    shown_at: f64,
}

impl Playhead {
    pub fn new(now: Duration, tick: Tick, tick_rate: u32) -> Self {
        let now = now.as_secs_f64();
        let period = 1.0 / f64::from(tick_rate);
        let least_lateness = now - tick as f64 * period;
        let arrivals = [(now, least_lateness)].into();
        Self { period, newest: tick, arrivals, least_lateness, delay: period, shown: tick as f64, shown_at: now }
    }

    pub fn arrive(&mut self, now: Duration, tick: Tick) {
        let now = now.as_secs_f64();
        let lateness = |tick: Tick| now - tick as f64 * self.period;
        // After a stall of the room, its clock has moved, and what was learnt of it no longer holds.
        if lateness(tick) > self.least_lateness + MOST_BEHIND {
            self.arrivals.clear();
        }
        // Ticks that come together were all held up, and the first of them longest.
        let held_up = (LONGEST_DELAY / self.period) as u64;
        self.arrivals
            .extend(((self.newest + 1).max(tick.saturating_sub(held_up))..=tick).map(|tick| (now, lateness(tick))));
        self.newest = tick;
        while self.arrivals.pop_front_if(|(at, _)| *at < now - MEMORY).is_some() {}
        // Only a server that races through its ticks could pass this.
        self.arrivals.drain(..self.arrivals.len().saturating_sub(2 * (MEMORY / self.period) as usize));

        let mut sorted: Vec<f64> = self.arrivals.iter().map(|(_, lateness)| *lateness).collect();
        sorted.sort_unstable_by(f64::total_cmp);
        self.least_lateness = sorted[0];
        let jitter = sorted[(sorted.len() as f64 * IN_TIME) as usize] - sorted[0];
        self.delay = self.period + jitter.min(LONGEST_DELAY);
    }

    /// When this tick would arrive, with no jitter.
    pub fn due(&self, tick: Tick) -> f64 {
        self.least_lateness + tick as f64 * self.period
    }

    pub fn delay(&self) -> Duration {
        Duration::from_secs_f64(self.delay)
    }

    /// The tick nearest to the moment that was last shown.
    pub fn shown(&self) -> Tick {
        self.shown.round() as Tick
    }

    /// The moment to show now, in ticks.
    pub fn advance(&mut self, now: Duration) -> f64 {
        let now = now.as_secs_f64();
        let passed = (now - std::mem::replace(&mut self.shown_at, now)).max(0.0);
        let behind = now - self.least_lateness - self.delay - (self.shown * self.period + passed);
        let step = if behind > MOST_BEHIND {
            passed + behind
        } else {
            passed * (1.0 + (2.0 * behind).clamp(-MOST_WARP, MOST_WARP))
        };
        self.shown = (self.shown + step / self.period).min(self.newest as f64);
        self.shown
    }
}
