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

use crate::{Manifest, PlayerId, Run};
use serde::{Deserialize, Serialize};

pub const START: u8 = 1;
pub const JUMP: u8 = 2;
pub const VIEW: u8 = 4;
pub const SEAT: u8 = 8;
pub const APPLIED: u8 = 16;
pub const FORGET: u8 = 32;
pub const NOTICES: u8 = 64;

pub const CHANGE: u64 = 0;
pub const HOLD: u64 = 1;
pub const FULL: u64 = 2;
pub const CATCH_UP: u64 = 3;

#[inline]
pub fn code(sectors_skipped: usize, operation: u64) -> u64 {
    sectors_skipped as u64 * 4 + operation
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Start {
    pub room: String,
    pub run: Run,
    pub player: PlayerId,
    pub manifest: Manifest,
}
