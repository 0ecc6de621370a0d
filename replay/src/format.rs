//! The layout of a log. Version 2 differs from version 1 only in having more kinds of entry. Fixed-width numbers are
//! little-endian.
//!
//! ```text
//! file       magic (8 bytes), version u16, the header block, then blocks. The first two are a mark and a snapshot
//! block      word u32         kind << 29 | the payload's length
//!            head check u32   CRC-32 of: after u64, word
//!            payload
//!            check u32        CRC-32 of: after u64, word, payload
//!            0xA5
//!
//! 0 header   bincode of Header
//! 1 mark     the file's marker (16 bytes), tick u64. A snapshot follows
//! 2 snapshot hash u64, bincode of (unix_ms, roster, the state's length), the state as one zstd frame
//! 3 tick     hash u64, then bincode of (entries, events) unless both are empty
//! 4 clock    bincode of unix_ms
//! 5 panic    bincode of (entries, message)
//! ```
//!
//! `after` is the last tick before the block, or 0 in a header and a mark. It is not stored: ticks are counted from
//! the last mark, and a tick that is lost, repeated or out of place fails a check.
//!
//! **Torn or damaged.** No block ends in a zero, even with a bit flipped, so zeros at the end of a file were never
//! written and a reader drops them first. A tail is torn if it is then shorter than a head, or than the length in
//! a head that passes its check. Everything else that fails is damage.
//!
//! **Seeking.** The marker is XXH3-128 of the header's payload. That holds the seed, so a player cannot put the
//! marker in an input. A reader bisects the file by offset, scanning for it.

use crate::Header;
use vivarium_sync::{Tick, codec};

pub(crate) const MAGIC: [u8; 8] = *b"\x89VIVLOG\n";
/// The newest version of the format that this build reads, and the one it writes.
pub const VERSION: u16 = 2;

/// The most bytes in a room's uncompressed state.
pub const MAX_STATE_BYTES: usize = 256 << 20;
/// The most bytes in any record but a snapshot.
pub const MAX_RECORD_BYTES: usize = 32 << 20;
/// What bincode may allocate for one record. It counts a number at its full width, up to 8 times what is stored.
pub(crate) const DECODE_LIMIT: usize = 8 * MAX_RECORD_BYTES;
/// The latest tick that a mark may name, so that counting on from it cannot overflow.
pub(crate) const MAX_TICK: Tick = 1 << 62;

pub(crate) const HEAD_BYTES: usize = 8;
pub(crate) const FOOT_BYTES: usize = 5;
const LAST_BYTE: u8 = 0xA5;
const LENGTH_BITS: u32 = 29;

pub(crate) type Marker = [u8; 16];

pub(crate) fn marker(header: &Header) -> Marker {
    xxhash_rust::xxh3::xxh3_128(&codec::encode(header)).to_le_bytes()
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Header = 0,
    Mark = 1,
    Snapshot = 2,
    Tick = 3,
    Clock = 4,
    Panic = 5,
}

impl Kind {
    const ALL: [Self; 6] = [Self::Header, Self::Mark, Self::Snapshot, Self::Tick, Self::Clock, Self::Panic];

    pub fn limit_bytes(self) -> usize {
        if self == Self::Snapshot { MAX_STATE_BYTES + MAX_RECORD_BYTES } else { MAX_RECORD_BYTES }
    }
}

/// The start of a block.
#[derive(Clone, Copy)]
pub(crate) struct Head {
    pub kind: Kind,
    pub length: usize,
    after: Tick,
}

impl Head {
    fn new(kind: Kind, length: usize, after: Tick) -> Self {
        Self { kind, length, after: if matches!(kind, Kind::Header | Kind::Mark) { 0 } else { after } }
    }

    /// `None` unless `bytes` pass their check.
    pub fn parse(bytes: [u8; HEAD_BYTES], after: Tick) -> Option<Self> {
        let word = u32::from_le_bytes(*bytes.first_chunk()?);
        let kind = *Kind::ALL.get((word >> LENGTH_BITS) as usize)?;
        let head = Self::new(kind, (word % (1 << LENGTH_BITS)) as usize, after);
        (head.bytes() == bytes).then_some(head)
    }

    fn word(self) -> u32 {
        ((self.kind as u32) << LENGTH_BITS) | self.length as u32
    }

    fn check(self, payload: &[u8]) -> u32 {
        let mut crc = crc32fast::Hasher::new();
        crc.update(&self.after.to_le_bytes());
        crc.update(&self.word().to_le_bytes());
        crc.update(payload);
        crc.finalize()
    }

    fn bytes(self) -> [u8; HEAD_BYTES] {
        (u64::from(self.word()) | (u64::from(self.check(&[])) << 32)).to_le_bytes()
    }

    pub fn foot(self, payload: &[u8]) -> [u8; FOOT_BYTES] {
        let [a, b, c, d] = self.check(payload).to_le_bytes();
        [a, b, c, d, LAST_BYTE]
    }
}

/// Appends a block whose payload `fill` appends, and returns the payload's length.
pub(crate) fn put_block(out: &mut Vec<u8>, kind: Kind, after: Tick, fill: impl FnOnce(&mut Vec<u8>)) -> usize {
    let start = out.len();
    out.extend([0; HEAD_BYTES]);
    fill(out);
    let (space, payload) = out[start..].split_at_mut(HEAD_BYTES);
    let head = Head::new(kind, payload.len(), after);
    space.copy_from_slice(&head.bytes());
    let foot = head.foot(payload);
    out.extend(foot);
    head.length
}
