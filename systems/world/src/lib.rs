//! Internal to Vivarium: the words of a persistent world, which rooms, the store and the routes share.
//!
//! A character's [`Belongings`] are checked out to one room, which changes them within its ticks. Each change that the store must
//! hear of is an [`Action`] in the room's journal, and reaches the store with the room's next cut. No action can fail in a way that
//! loses goods: what the store will not take, it sends back by mail.
//!
//! Logs hold these types, so their encoding is a stored format: add variants at the end.

mod belongings;
mod denied;
mod goods;
mod journal;
mod leaderboards;
mod market;
mod parties;
mod schema;

pub use belongings::{
    Belongings, Letter, LetterKind, MAX_LETTER_ITEMS, MAX_LETTER_TEXT_BYTES, MAX_RECORD_BYTES, MAX_RECORD_KEY_BYTES,
    Mailbox, PROGRESS_RECORD, Records, SHOWN_LETTERS, Scope, StoredRecord,
};
pub use denied::Denied;
pub use goods::{FIRST_GUEST_ITEM, Goods, Item, Lot, MAX_AMOUNT, MAX_PROPERTIES_BYTES};
pub use journal::{Action, Answer, JournalEntry, Query};
pub use leaderboards::{Around, Keep, Leaderboard, MAX_RANKS, MAX_SCORE, Rank, Ranking, Season};
pub use market::{Listing, Listings, MAX_LISTINGS_A_PAGE, MAX_SEARCHED_ASSETS, Market, Search, SortBy};
pub use parties::{Member, Membership, Party, PartyRequest, Placement};
pub use schema::{Asset, Form, MAX_BAG_SLOTS, WorldSchema};
