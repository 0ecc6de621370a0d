//! Things of value, and the double-entry ledger by which they move.
//!
//! Goods are always with one [`Holder`]. Each line of a transfer debits one holder and credits another, and the tables
//! `holdings` and `items` have what the lines add up to. Only [`Books`](books::Books) writes any of them.

mod admin;
mod audit;
mod books;
mod deleted;
mod escrow;
mod goods;
mod history;
mod journal;
mod mail;
mod market;
mod purchases;
mod search;
#[cfg(test)]
pub(crate) mod tests;

pub use deleted::note_deletion;
pub use goods::bag;
pub use journal::{apply_journal, characters_of, items_made_by, lock_for};
pub use mail::mailbox;

use std::fmt;
use vivarium_base::error::ErrorKind;

/// The kind of the refusal of what would break the books. Nothing else in a room's update is refused with it.
pub const BROKEN: ErrorKind = ErrorKind::Conflict;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Holder<'a> {
    Character(u64),
    Listing { id: u64, seller: u64 },
    Letter { id: u64, recipient: u64 },
    Source(&'a str),
    Sink(&'a str),
}

impl Holder<'_> {
    /// The server's own sources and sinks have a colon, which no game's can have.
    const GRANTS: Self = Self::Source("admin:grant");
    const PURCHASES: Self = Self::Source("shop:purchase");
    const TAKE_BACKS: Self = Self::Sink("admin:take-back");
    const LISTING_FEES: Self = Self::Sink("market:listing-fee");
    const SALE_FEES: Self = Self::Sink("market:sale-fee");
    const DELETIONS: Self = Self::Sink("character:deleted");

    /// The character whose history shows what this holder gives and takes.
    fn owner(self) -> Option<u64> {
        match self {
            Self::Character(owner) | Self::Listing { seller: owner, .. } | Self::Letter { recipient: owner, .. } => {
                Some(owner)
            }
            Self::Source(_) | Self::Sink(_) => None,
        }
    }
}

/// The tables name a holder by this text.
impl fmt::Display for Holder<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Character(id) => write!(formatter, "character:{id}"),
            Self::Listing { id, .. } => write!(formatter, "listing:{id}"),
            Self::Letter { id, .. } => write!(formatter, "letter:{id}"),
            Self::Source(name) => write!(formatter, "source:{name}"),
            Self::Sink(name) => write!(formatter, "sink:{name}"),
        }
    }
}
