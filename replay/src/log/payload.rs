//! Decodes the payload of a block that has passed its checks.

use crate::Record;
use crate::format::{DECODE_LIMIT, Kind, MAX_STATE_BYTES, MAX_TICK, Marker};
use vivarium_sync::codec::{decode, take};
use vivarium_sync::{Malformed, Tick};

/// The tick that a mark names.
pub(super) fn mark(payload: &[u8], marker: &Marker) -> Option<Tick> {
    let tick = Tick::from_le_bytes(payload.strip_prefix(marker)?.try_into().ok()?);
    (tick <= MAX_TICK).then_some(tick)
}

pub(super) fn record(kind: Kind, after: Tick, mut payload: &[u8]) -> Result<Record, Malformed> {
    match kind {
        Kind::Snapshot => {
            let hash = take_hash(&mut payload)?;
            let (unix_ms, roster, length) = take::<_, DECODE_LIMIT>(&mut payload)?;
            Ok(Record::Snapshot { tick: after, hash, unix_ms, roster, state: unpack(payload, length)?.into() })
        }
        Kind::Tick => {
            let hash = take_hash(&mut payload)?;
            let (entries, events) =
                if payload.is_empty() { Default::default() } else { decode::<_, DECODE_LIMIT>(payload)? };
            Ok(Record::Tick { tick: after + 1, entries, events, hash })
        }
        Kind::Clock => Ok(Record::Clock { tick: after, unix_ms: decode::<_, DECODE_LIMIT>(payload)? }),
        Kind::Panic => {
            let (entries, message) = decode::<_, DECODE_LIMIT>(payload)?;
            Ok(Record::Panic { tick: after + 1, entries, message })
        }
        Kind::Header | Kind::Mark => Err(Malformed("a record is out of place")),
    }
}

fn take_hash(payload: &mut &[u8]) -> Result<u64, Malformed> {
    let (hash, rest) = payload.split_first_chunk().ok_or(Malformed("a hash is cut short"))?;
    *payload = rest;
    Ok(u64::from_le_bytes(*hash))
}

fn unpack(packed: &[u8], length: u64) -> Result<Vec<u8>, Malformed> {
    if length > MAX_STATE_BYTES as u64 {
        return Err(Malformed("a snapshot is larger than the format allows"));
    }
    // In one piece zstd needs no window, and stops at the capacity whatever its frame claims.
    zstd::bulk::decompress(packed, length as usize)
        .ok()
        .filter(|state| state.len() as u64 == length)
        .ok_or(Malformed("a snapshot does not decompress to its stated length"))
}
