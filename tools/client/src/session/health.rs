//! How well a connection is doing.

use std::collections::VecDeque;
use std::time::Duration;
use vivarium_sync::stream::Ack;

const PING_INTERVAL: Duration = Duration::from_secs(1);
/// Figures are taken over this many pings.
const PINGS: usize = 5;

/// How a connection has done over the last five seconds. It is measured only while the client asks for scenes.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[non_exhaustive]
pub struct Health {
    pub round_trip: Duration,
    /// The share of the server's packets that first came as a repeat.
    pub loss: f64,
    /// How far in the past others are shown, so that late packets do not make them stutter.
    pub delay: Duration,
}

#[derive(Default)]
pub struct HealthMeter {
    pinged_at: Option<Duration>,
    awaits_pong: bool,
    round_trips: VecDeque<Duration>,
    acks: VecDeque<Ack>,
}

impl HealthMeter {
    /// Whether to send a ping now.
    pub fn ping(&mut self, now: Duration, ack: Ack) -> bool {
        let is_due = !self.awaits_pong && self.pinged_at.is_none_or(|at| now >= at + PING_INTERVAL);
        if is_due {
            self.pinged_at = Some(now);
            self.awaits_pong = true;
            // A new stream counts from zero.
            self.acks.retain(|older| older.next <= ack.next && older.rescued <= ack.rescued);
            self.acks.push_back(ack);
            self.acks.drain(..self.acks.len().saturating_sub(PINGS + 1));
        }
        is_due
    }

    pub fn pong(&mut self, now: Duration) {
        if let Some(at) = self.pinged_at.filter(|_| std::mem::take(&mut self.awaits_pong)) {
            self.round_trips.push_back(now.saturating_sub(at));
            self.round_trips.drain(..self.round_trips.len().saturating_sub(PINGS));
        }
    }

    /// Returns the median, because a ping that was lost and sent again takes far longer.
    pub fn round_trip(&self) -> Duration {
        let mut sorted = Vec::from_iter(self.round_trips.iter().copied());
        sorted.sort_unstable();
        sorted.get(sorted.len().saturating_sub(1) / 2).copied().unwrap_or_default()
    }

    pub fn loss(&self) -> f64 {
        let Some((first, last)) = self.acks.front().zip(self.acks.back()) else { return 0.0 };
        ((last.rescued - first.rescued) as f64 / (last.next - first.next).max(1) as f64).min(1.0)
    }
}
