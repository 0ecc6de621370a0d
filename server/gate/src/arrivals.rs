//! Connections that tasks on tokio serve, as the gate's thread sees them. QUIC and WebSocket both come this way.

use crate::{Gate, PeerId};
use bytes::Bytes;
use rustc_hash::FxHashMap;
use std::time::Duration;
use tokio::sync::mpsc;

const MAX_WAITING_ARRIVALS: usize = 8192;

pub enum Arrival<T> {
    Connected(T),
    Packet(Bytes),
    Gone,
}

/// Takes each arrival with the number of its connection.
pub type Sender<T> = mpsc::Sender<(u64, Arrival<T>)>;

pub struct Arrivals<T> {
    socket: u16,
    waiting: mpsc::Receiver<(u64, Arrival<T>)>,
    pub connections: FxHashMap<u64, T>,
}

impl<T> Arrivals<T> {
    /// `socket` is that of each of its peers.
    pub fn channel(socket: u16) -> (Sender<T>, Self) {
        let (sender, waiting) = mpsc::channel(MAX_WAITING_ARRIVALS);
        (sender, Self { socket, waiting, connections: FxHashMap::default() })
    }

    #[cfg(test)]
    pub async fn next(&mut self) -> Option<(u64, Arrival<T>)> {
        self.waiting.recv().await
    }

    /// Hands the gate what has arrived. True if more is waiting.
    pub fn hand_over(&mut self, now: Duration, gate: &mut Gate) -> bool {
        for _ in 0..MAX_WAITING_ARRIVALS / 4 {
            let Ok((number, arrival)) = self.waiting.try_recv() else { return false };
            let peer = PeerId { socket: self.socket, number };
            match arrival {
                Arrival::Connected(connection) => {
                    self.connections.insert(number, connection);
                    gate.on_connect(now, peer);
                }
                Arrival::Packet(packet) => gate.on_packet(now, peer, &packet),
                Arrival::Gone => {
                    self.connections.remove(&number);
                    gate.on_disconnect(now, peer);
                }
            }
        }
        true
    }
}
