//! Packets as WebSocket messages. axum runs on tokio, and hands what arrives to the gate's thread.

use crate::arrivals::{self, Arrival, Arrivals};
use crate::{Gate, PeerId};
use axum::extract::ws::{Message, WebSocket};
use bytes::Bytes;
use futures_util::{SinkExt, StreamExt};
use prometheus_client::metrics::counter::Counter;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;
use tokio::sync::{mpsc, oneshot};

/// The `socket` of every WebSocket peer.
pub const SOCKET: u16 = u16::MAX - 1;
/// For a reader that does not keep up, packets past this many are lost, as they would be on any full link.
const MAX_WAITING_PACKETS: usize = 64;

struct Connection {
    packets: mpsc::Sender<Bytes>,
    /// Dropping it ends the connection, even while a write is stuck.
    _holder: oneshot::Sender<()>,
}

/// The HTTP server's end.
pub struct WebSocketAcceptor {
    arrivals: arrivals::Sender<Connection>,
    last_number: AtomicU64,
}

/// The gate's end.
pub struct WebPort {
    arrivals: Arrivals<Connection>,
    unsent: Counter,
}

pub fn pair(unsent: Counter) -> (WebSocketAcceptor, WebPort) {
    let (sender, arrivals) = Arrivals::channel(SOCKET);
    let acceptor = WebSocketAcceptor { arrivals: sender, last_number: 0.into() };
    (acceptor, WebPort { arrivals, unsent })
}

impl WebSocketAcceptor {
    pub async fn serve(&self, socket: WebSocket) {
        let number = self.last_number.fetch_add(1, Ordering::Relaxed);
        let (packets, mut waiting) = mpsc::channel(MAX_WAITING_PACKETS);
        let (_holder, hung_up) = oneshot::channel();
        let tell = async |arrival| self.arrivals.send((number, arrival)).await.is_ok();
        let (mut writer, mut reader) = socket.split();
        let write = async {
            while let Some(packet) = waiting.recv().await
                && writer.send(Message::Binary(packet)).await.is_ok()
            {}
        };
        let read = async {
            while let Some(Ok(message)) = reader.next().await {
                // Any other message counts against the client's limits too, as a malformed packet.
                let packet = if let Message::Binary(packet) = message { packet } else { Bytes::new() };
                if !tell(Arrival::Packet(packet)).await {
                    return;
                }
            }
        };
        if !tell(Arrival::Connected(Connection { packets, _holder })).await {
            return;
        }
        tokio::select! {
            () = write => {}
            () = read => {}
            _ = hung_up => {}
        }
        tell(Arrival::Gone).await;
        drop(tokio::time::timeout(Duration::from_millis(200), writer.close()).await);
    }
}

impl WebPort {
    /// Hands the gate what has arrived. True if more is waiting.
    pub fn receive(&mut self, now: Duration, gate: &mut Gate) -> bool {
        self.arrivals.hand_over(now, gate)
    }

    pub fn send(&mut self, peer: PeerId, packet: &[u8]) {
        if let Some(connection) = self.arrivals.connections.get(&peer.number) {
            self.unsent.inc_by(connection.packets.try_send(Bytes::copy_from_slice(packet)).is_err().into());
        }
    }

    pub fn hang_up(&mut self, peer: PeerId) {
        self.arrivals.connections.remove(&peer.number);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reader_that_stalls_holds_a_bounded_queue() {
        let (_acceptor, mut port) = pair(Counter::default());
        let (packets, waiting) = mpsc::channel(MAX_WAITING_PACKETS);
        port.arrivals.connections.insert(7, Connection { packets, _holder: oneshot::channel().0 });
        (0..10_000).for_each(|_| port.send(PeerId { socket: SOCKET, number: 7 }, &[0; 1000]));
        assert_eq!((waiting.len(), port.unsent.get()), (MAX_WAITING_PACKETS, 10_000 - MAX_WAITING_PACKETS as u64));
    }
}
