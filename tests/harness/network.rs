//! What lies between the parts of the harness.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;
use vivarium_client::Conditions;
use vivarium_client::internal::Lane;
use vivarium_gate::PeerId;
use vivarium_sync::link::MAX_PACKET_BYTES;

/// Loses this percentage, repeats some, and, with any latency, reorders.
pub fn weather(loss_percent: u32, latency_ms: u64) -> Conditions {
    let mut conditions = Conditions::default();
    conditions.loss = f64::from(loss_percent) / 100.0;
    conditions.repeats = conditions.loss / 2.0;
    conditions.latency = Duration::from_millis(latency_ms);
    conditions.jitter = Duration::from_millis(latency_ms / 2);
    conditions
}

/// One client's path to the gate and back.
pub struct Path {
    pub up: Lane,
    pub down: Lane,
    /// A narrow place on the way down, with half a second of buffer.
    pub bytes_per_second: Option<u32>,
    queue: VecDeque<(Duration, Vec<u8>)>,
    /// Every packet that the gate sent this way.
    pub sent: Vec<Vec<u8>>,
    pub hung_up: bool,
}

impl Path {
    pub fn new(seed: u64, number: u64, mut conditions: Conditions) -> Self {
        conditions.seed = seed;
        let up = Lane::new(conditions, 2 * number);
        let down = Lane::new(conditions, 2 * number + 1);
        Self { up, down, bytes_per_second: None, queue: VecDeque::new(), sent: Vec::new(), hung_up: false }
    }

    pub fn sent_bytes(&self) -> usize {
        self.sent.iter().map(Vec::len).sum()
    }

    pub fn send_down(&mut self, now: Duration, packet: &[u8]) {
        assert!(packet.len() < MAX_PACKET_BYTES, "a packet of {} bytes", packet.len());
        self.sent.push(packet.to_vec());
        let free_at = self.queue.back().map_or(now, |(at, _)| now.max(*at));
        let crossing =
            self.bytes_per_second.map_or(Duration::ZERO, |rate| Duration::from_secs(packet.len() as u64 + 20) / rate);
        if free_at - now < Duration::from_millis(500) {
            self.queue.push_back((free_at + crossing, packet.to_vec()));
        }
    }

    pub fn receive_down(&mut self, now: Duration) -> Option<Vec<u8>> {
        while let Some((_, packet)) = self.queue.pop_front_if(|(at, _)| *at <= now) {
            self.down.send(now, &packet);
        }
        self.down.receive(now)
    }
}

/// One room's share of the bus.
pub struct BusLanes {
    pub frames: Lane,
    pub posts: Lane,
}

impl BusLanes {
    pub fn new(seed: u64, number: u64) -> Self {
        let mut conditions = Conditions::default();
        conditions.seed = seed;
        Self { frames: Lane::new(conditions, 2 * number), posts: Lane::new(conditions, 2 * number + 1) }
    }
}

#[derive(Default)]
pub struct Network {
    pub now: Duration,
    pub paths: BTreeMap<PeerId, Path>,
    pub bus: BTreeMap<Arc<str>, BusLanes>,
}
