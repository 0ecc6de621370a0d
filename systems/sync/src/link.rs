//! One end of a connection: renet's reliable channel with guards round it, bare packets, and a heartbeat.
//!
//! States and reports go in bare packets. They have numbers and acks of their own, so renet's would only cost bytes,
//! and several allocations for each.
//!
//! renet trusts its peer. A slice packet can make it panic, any other malformed packet ends the connection, and
//! empty reliable messages escape its memory limit. So each packet is checked here before renet sees it.

use crate::Malformed;
use bytes::Bytes;
use renet::{ChannelConfig, ConnectionConfig, RenetClient, SendType};
use std::collections::VecDeque;
use std::time::Duration;

/// Every packet is shorter than this, so that it fits a QUIC datagram on the narrowest path.
pub const MAX_PACKET_BYTES: usize = 1100;
/// The longest message in a bare packet.
pub const MAX_MESSAGE_BYTES: usize = 1060;
/// The longest reliable message, and the most bytes of them on their way at once.
pub const MAX_RELIABLE_BYTES: usize = 900;
/// The most reliable messages on their way at once. With their headers they then fit one packet.
const MAX_RELIABLE_IN_FLIGHT: usize = 16;
/// The most reliable messages that wait their turn. A peer that lets more pile up has broken the link.
const MAX_RELIABLE_WAITING: usize = 1024;
/// After this long with nothing to send, an empty bare packet goes out.
const HEARTBEAT: Duration = Duration::from_millis(250);

const RELIABLE: u8 = 0;
const RENET_RELIABLE: u8 = 0;
const RENET_ACK: u8 = 4;
const BARE: u8 = 8;
const RENET_MEMORY_BYTES: usize = 16 * 1024;

pub struct Link {
    renet: RenetClient,
    now: Duration,
    heard_at: Duration,
    heartbeat_at: Duration,
    owes_ack: bool,
    /// Spares the gate a look into renet after every bare packet.
    may_have_reliable: bool,
    /// Whether renet has had a packet since the last flush. Only a flush makes it notice that it keeps too many numbers.
    is_stirred: bool,
    waiting: VecDeque<Bytes>,
    /// Reliable messages handed to renet since it last had none unacked.
    in_flight: usize,
}

impl Link {
    pub fn new(now: Duration) -> Self {
        let send_type = SendType::ReliableOrdered { resend_time: Duration::from_millis(200) };
        let channels =
            vec![ChannelConfig { channel_id: RELIABLE, send_type, max_memory_usage_bytes: RENET_MEMORY_BYTES }];
        let mut renet = RenetClient::new(ConnectionConfig {
            available_bytes_per_tick: MAX_RELIABLE_BYTES as u64,
            server_channels_config: channels.clone(),
            client_channels_config: channels,
        });
        renet.set_connected();
        Self {
            renet,
            now,
            heard_at: now,
            heartbeat_at: now,
            owes_ack: false,
            may_have_reliable: false,
            is_stirred: false,
            waiting: VecDeque::new(),
            in_flight: 0,
        }
    }

    /// Takes a packet from the peer, and returns its message if it is bare. A malformed one changes nothing.
    pub fn receive<'a>(&mut self, now: Duration, packet: &'a [u8]) -> Result<Option<&'a [u8]>, Malformed> {
        const FOREIGN: Malformed = Malformed("not a packet that this protocol uses");
        let message = match packet {
            _ if packet.len() >= MAX_PACKET_BYTES => return Err(FOREIGN),
            [BARE] => None,
            [BARE, message @ ..] => Some(message),
            _ => {
                self.owes_ack |= checked_kind(packet).ok_or(FOREIGN)? == RENET_RELIABLE;
                (self.is_stirred, self.may_have_reliable) = (true, true);
                self.renet.process_packet(packet);
                None
            }
        };
        self.heard_at = now;
        Ok(message)
    }

    /// Call it until it has no more, after each packet.
    pub fn take_reliable(&mut self) -> Option<Bytes> {
        let message = self.may_have_reliable.then(|| self.renet.receive_message(RELIABLE))?;
        self.may_have_reliable = message.is_some();
        message
    }

    /// Queues a message. False if it is empty or longer than [`MAX_RELIABLE_BYTES`].
    pub fn send_reliable(&mut self, message: Bytes) -> bool {
        let fits = (1..=MAX_RELIABLE_BYTES).contains(&message.len());
        if self.waiting.len() == MAX_RELIABLE_WAITING {
            self.renet.disconnect();
        } else if fits {
            self.waiting.push_back(message);
        }
        fits
    }

    fn unacked_bytes(&self) -> usize {
        RENET_MEMORY_BYTES - self.renet.channel_available_memory(RELIABLE)
    }

    /// Whether the peer has every reliable message.
    pub fn is_delivered(&self) -> bool {
        self.waiting.is_empty() && (self.in_flight == 0 || self.unacked_bytes() == 0)
    }

    /// Whether the peer has gone past a limit, so that nothing more can be exchanged.
    pub fn is_broken(&self) -> bool {
        self.renet.is_disconnected()
    }

    pub fn silence(&self, now: Duration) -> Duration {
        now.saturating_sub(self.heard_at)
    }

    /// Sends whatever is due, and `bare`, which is at most [`MAX_MESSAGE_BYTES`] long.
    pub fn flush(&mut self, now: Duration, bare: Option<&[u8]>, mut send: impl FnMut(&[u8])) {
        if self.in_flight > 0 && self.unacked_bytes() == 0 {
            self.in_flight = 0;
        }
        if std::mem::take(&mut self.is_stirred) || !self.is_delivered() {
            self.flush_reliable(now, &mut send);
        }
        if bare.is_some() || now >= self.heartbeat_at {
            let (mut packet, message) = ([BARE; 1 + MAX_MESSAGE_BYTES], bare.unwrap_or_default());
            packet[1..][..message.len()].copy_from_slice(message);
            send(&packet[..=message.len()]);
            self.heartbeat_at = now + HEARTBEAT;
        }
    }

    fn flush_reliable(&mut self, now: Duration, send: &mut impl FnMut(&[u8])) {
        self.renet.update(now.saturating_sub(self.now));
        self.now = self.now.max(now);
        while self.in_flight < MAX_RELIABLE_IN_FLIGHT
            && self.waiting.front().is_some_and(|next| self.unacked_bytes() + next.len() <= MAX_RELIABLE_BYTES)
            && let Some(message) = self.waiting.pop_front()
        {
            self.renet.send_message(RELIABLE, message);
            self.in_flight += 1;
        }
        let owes_ack = std::mem::take(&mut self.owes_ack);
        for packet in self.renet.get_packets_to_send() {
            // Only a peer that picks its sequence numbers to that end can make an ack too long.
            if (owes_ack || packet[0] != RENET_ACK) && packet.len() < MAX_PACKET_BYTES {
                send(&packet);
            }
        }
    }
}

/// The packet's kind, if renet can safely be given it.
fn checked_kind(packet: &[u8]) -> Option<u8> {
    let mut bytes = octets::Octets::with_slice(packet);
    let kind = bytes.get_u8().ok()?;
    bytes.get_varint().ok()?;
    if kind == RENET_ACK {
        let mut start = bytes.get_varint().ok()?.checked_sub(bytes.get_varint().ok()?)?;
        for _ in 0..bytes.get_varint().ok()? {
            start = start.checked_sub(bytes.get_varint().ok()? + 2)?.checked_sub(bytes.get_varint().ok()?)?;
        }
    } else {
        if (kind, bytes.get_u8().ok()?) != (RENET_RELIABLE, RELIABLE) {
            return None;
        }
        for _ in 0..bytes.get_u16().ok()? {
            bytes.get_varint().ok()?;
            bytes.get_bytes_with_varint_length().ok().filter(|message| !message.is_empty())?;
        }
    }
    (bytes.cap() == 0).then_some(kind)
}

/// Whether renetcode2 can safely be given this datagram. It panics, before any authentication, on a sequence number
/// that is over eight bytes long or leaves no room for the tag, and overflows on one near 2^64.
pub fn is_safe_for_netcode(datagram: &[u8]) -> bool {
    const TAG_BYTES: usize = 16;
    let Some(prefix) = datagram.first() else { return false };
    let sequence_bytes = usize::from(prefix >> 4);
    // The sequence follows the prefix, lowest byte first. A server's challenges count from 2^63.
    datagram.len() > sequence_bytes + TAG_BYTES && (sequence_bytes < 8 || sequence_bytes == 8 && datagram[8] < u8::MAX)
}
