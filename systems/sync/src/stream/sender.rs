use super::pace::Pace;
use super::{Ack, GOES_ON, MAX_PIECE_BYTES, REPEAT, WINDOW};
use crate::link::MAX_MESSAGE_BYTES;
use crate::{Allowance, Malformed, varint};
use std::collections::VecDeque;
use std::time::Duration;

/// What renet and the transport add to a packet, near enough. Budgets count it.
const PACKET_OVERHEAD_BYTES: usize = 28;
/// A piece's sequence number and length, at their longest.
const MAX_PIECE_HEAD_BYTES: usize = 12;

struct Piece {
    bytes: Vec<u8>,
    goes_on: bool,
    first_sent: Duration,
    last_sent: Duration,
    /// Times it was taken for lost.
    resends: u8,
    /// Times it rode along in a later packet.
    copies: u8,
    acked: bool,
}

/// The gate's end of a stream. It holds at most a window of pieces and one more update.
pub struct Sender {
    stream: u64,
    /// The sequence number of the first of `pieces`.
    base: u64,
    pieces: VecDeque<Piece>,
    /// How many of `pieces` have been sent.
    sent: usize,
    unsent_bytes: usize,
    /// When the latest piece known to have arrived was sent.
    arrived_until: Duration,
    rescued: u64,
    pace: Pace,
}

impl Sender {
    pub fn new(now: Duration, budget_bytes_per_second: usize) -> Self {
        Self {
            stream: 0,
            base: 0,
            pieces: VecDeque::new(),
            sent: 0,
            unsent_bytes: 0,
            arrived_until: Duration::ZERO,
            rescued: 0,
            pace: Pace::new(now, budget_bytes_per_second),
        }
    }

    /// The current stream's number.
    pub fn stream(&self) -> u64 {
        self.stream
    }

    /// Drops what is unsent or unacked, and begins the next stream. What is known of the link is kept.
    pub fn restart(&mut self) {
        self.stream += 1;
        self.pieces.clear();
        (self.base, self.sent, self.unsent_bytes, self.rescued) = (0, 0, 0, 0);
    }

    /// What the next update may cost; `None` if there must be none yet.
    pub fn allowance(&mut self, now: Duration) -> Option<Allowance> {
        let credit = self.pace.credit(now);
        let bytes = credit - (self.unsent_bytes + PACKET_OVERHEAD_BYTES) as f64;
        (bytes > 0.0 && (self.pieces.len() as u64) < WINDOW).then(|| Allowance {
            bytes: bytes as usize,
            bytes_per_second: self.pace.rate(),
            at_most: credit >= self.pace.most_credit() && self.unsent_bytes == 0,
        })
    }

    pub fn push(&mut self, update: &[u8]) {
        self.unsent_bytes += update.len();
        let mut chunks = update.chunks(MAX_PIECE_BYTES).peekable();
        while let Some(chunk) = chunks.next() {
            self.pieces.push_back(Piece {
                bytes: chunk.to_vec(),
                goes_on: chunks.peek().is_some(),
                first_sent: Duration::ZERO,
                last_sent: Duration::ZERO,
                resends: 0,
                copies: 0,
                acked: false,
            });
        }
    }

    pub fn on_ack(&mut self, now: Duration, ack: Ack) -> Result<(), Malformed> {
        if ack.next > self.base + self.sent as u64 {
            return Err(Malformed("an ack names a piece that was never sent"));
        }
        let mut newest = None;
        for (sequence, piece) in (self.base..).zip(self.pieces.range_mut(..self.sent)) {
            let arrived = sequence.checked_sub(ack.next).is_none_or(|bit| bit < WINDOW && ack.later >> bit & 1 == 1);
            if arrived && !piece.acked {
                piece.acked = true;
                self.pace.on_delivery(
                    now,
                    piece.bytes.len() + PACKET_OVERHEAD_BYTES,
                    piece.first_sent,
                    piece.resends > 0,
                );
                self.arrived_until = self.arrived_until.max(piece.first_sent);
                // Which sending of a resent piece arrived is unknown, so it times nothing.
                newest = (piece.resends == 0).then_some(piece.first_sent).or(newest);
            }
        }
        if let Some(sent_at) = newest {
            self.pace.on_round_trip(now.saturating_sub(sent_at));
        }
        self.pace.review(now, ack.rescued.saturating_sub(self.rescued));
        self.rescued = self.rescued.max(ack.rescued);
        while self.pieces.pop_front_if(|piece| piece.acked).is_some() {
            self.base += 1;
            self.sent -= 1;
        }
        Ok(())
    }

    /// The next packet, if one is due and paid for: lost pieces first, then new ones, then copies.
    pub fn poll(&mut self, now: Duration) -> Option<Vec<u8>> {
        if self.pieces.is_empty() || self.pace.credit(now) <= 0.0 {
            return None;
        }
        let mut packet = Packet { stream: self.stream, bytes: Vec::new() };
        let (reordering, patience) = (self.pace.reordering(), self.pace.patience());
        for (sequence, piece) in (self.base..).zip(self.pieces.range_mut(..self.sent)) {
            let lost = piece.last_sent + reordering < self.arrived_until
                || piece.last_sent + patience * (1 << piece.resends.min(2)) <= now;
            if lost && !piece.acked {
                if !packet.add(now, sequence, piece, REPEAT) {
                    break;
                }
                piece.resends = piece.resends.saturating_add(1);
            }
        }
        let old = self.sent;
        while (self.sent as u64) < WINDOW
            && let Some(piece) = self.pieces.get_mut(self.sent)
            && packet.add(now, self.base + self.sent as u64, piece, 0)
        {
            piece.first_sent = now;
            self.unsent_bytes -= piece.bytes.len();
            self.sent += 1;
        }
        if packet.bytes.is_empty() {
            return None;
        }
        let redundancy = self.pace.redundancy();
        for at in old.saturating_sub(redundancy.into())..old {
            let piece = &mut self.pieces[at];
            let wanted = !piece.acked && piece.copies < redundancy && piece.last_sent < now;
            if wanted && packet.add(now, self.base + at as u64, piece, REPEAT) {
                piece.copies += 1;
            }
        }
        self.pace.spend(packet.bytes.len() + PACKET_OVERHEAD_BYTES);
        Some(packet.bytes)
    }
}

struct Packet {
    stream: u64,
    bytes: Vec<u8>,
}

impl Packet {
    /// False if the piece does not fit.
    fn add(&mut self, now: Duration, sequence: u64, piece: &mut Piece, repeat: u64) -> bool {
        if self.bytes.is_empty() {
            self.bytes.reserve(piece.bytes.len() + 2 * MAX_PIECE_HEAD_BYTES);
            varint::put(&mut self.bytes, self.stream);
        } else if self.bytes.len() + MAX_PIECE_HEAD_BYTES + piece.bytes.len() > MAX_MESSAGE_BYTES {
            return false;
        }
        varint::put(&mut self.bytes, sequence);
        varint::put(&mut self.bytes, piece.bytes.len() as u64 * 4 + repeat + if piece.goes_on { GOES_ON } else { 0 });
        self.bytes.extend_from_slice(&piece.bytes);
        piece.last_sent = now;
        true
    }
}
