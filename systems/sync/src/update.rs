//! An update takes a client's mirror to a new tick. A client applies its updates in order, each once.
//!
//! ```text
//! flags    one byte, saying which of these follow, in this order
//!   START    length, bincode: room name, run, player, manifest. In a stream's first update alone
//!   JUMP     how many ticks to add; without it, one. The first update adds to 0
//!   VIEW     left, top, right, bottom. Sectors outside it are dropped; new ones are missing
//!   SEAT     length, bincode
//!   APPLIED  how much to add to the number of the last applied input
//!   FORGET   nothing: drop every notice
//!   NOTICES  length, bincode of Ok(notice) or Err(key to remove); again and again, until a length of 0
//!   EXTRAS   length, and items, which apply after all else. Each begins with a code:
//!     0           the client has not yet been sent all its notices. Only a game with fields of seats or rooms says so
//!     even        a change to a layer of secrets: (code / 2 - 1) is 2 * (the sector's place in the view) + (0 for the
//!                 team's layer, 1 for the player's). The change follows. FULL and CATCH_UP have emptied both layers
//!     odd         a byte of a field has changed: (code / 2) is 4 * (the field's index) + (0 for the room, 1 for the
//!                 client's seat, 2 or 3 for the seat of the player whose number follows). Then the place, which is
//!                 0 and left out for a 3, and the byte
//! sectors  to the end, each: (sectors of the view skipped, row by row) * 4 + operation
//!   CHANGE    a sector change follows
//!   HOLD      not covered: the sector keeps its old stamp
//!   FULL      a full encoding follows
//!   CATCH_UP  ticks since the stamp, and the change of that tick; again and again, until a 0
//! ```
//!
//! Numbers are LEB128. A sector that is not named is covered, and unchanged, if the last update covered it and
//! this one has no JUMP. Otherwise it stays behind.
//! Every covered sector takes the update's tick as its stamp.

use crate::{FieldKey, varint};
use crate::{Manifest, PlayerId, Run};
use serde::{Deserialize, Serialize};

pub const START: u8 = 1;
pub const JUMP: u8 = 2;
pub const VIEW: u8 = 4;
pub const SEAT: u8 = 8;
pub const APPLIED: u8 = 16;
pub const FORGET: u8 = 32;
pub const NOTICES: u8 = 64;
pub const EXTRAS: u8 = 128;

pub const BEHIND: u64 = 0;

pub const OF_ROOM: u64 = 0;
pub const OF_OWN_SEAT: u64 = 1;
pub const OF_OTHER_SEAT: u64 = 2;
pub const OF_OTHER_SEAT_AT_START: u64 = 3;

pub const CHANGE: u64 = 0;
pub const HOLD: u64 = 1;
pub const FULL: u64 = 2;
pub const CATCH_UP: u64 = 3;

#[inline]
pub fn code(sectors_skipped: usize, operation: u64) -> u64 {
    sectors_skipped as u64 * 4 + operation
}

pub fn layer_code(place_in_view: usize, layer: usize) -> u64 {
    2 * (1 + 2 * place_in_view + layer) as u64
}

pub fn put_poke(out: &mut Vec<u8>, me: PlayerId, key: FieldKey, place: usize, byte: u8) {
    let (holder, other) = match key.player {
        None => (OF_ROOM, None),
        Some(player) if player == me => (OF_OWN_SEAT, None),
        Some(player) => (if place == 0 { OF_OTHER_SEAT_AT_START } else { OF_OTHER_SEAT }, Some(player)),
    };
    varint::put(out, 2 * (4 * u64::from(key.field) + holder) + 1);
    if let Some(player) = other {
        varint::put(out, player.0.into());
    }
    if holder != OF_OTHER_SEAT_AT_START {
        varint::put(out, place as u64);
    }
    out.push(byte);
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Start {
    pub room: String,
    pub run: Run,
    pub player: PlayerId,
    pub manifest: Manifest,
}
