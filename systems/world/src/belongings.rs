//! What is checked out with a character: its records, its bag and its mail.

use crate::Goods;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::ops::Range;

/// The most that one record takes, as JSON. A character's progress has no such limit.
pub const MAX_RECORD_BYTES: usize = 256 << 10;
/// The longest key of a record that a game keeps for itself.
pub const MAX_RECORD_KEY_BYTES: usize = 200;
/// A character's `Progress` is its record of this name, at version 1: a JSON object of whole numbers.
pub const PROGRESS_RECORD: &str = "progress";
/// A room knows this many of a character's letters. The others come as those are collected.
pub const SHOWN_LETTERS: usize = 50;
pub const MAX_LETTER_TEXT_BYTES: usize = 1000;
/// The most stacks and items in one letter, and on one side of a trade.
pub const MAX_LETTER_ITEMS: usize = 32;

/// Whose a record is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    Character,
    /// All characters of an account share it, within one game.
    Account,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct StoredRecord {
    /// The version of its type, as the game declared it.
    pub version: u32,
    pub json: String,
}

impl StoredRecord {
    /// Reads it as a `T`, such as the type that it had at its version.
    pub fn read<T: DeserializeOwned>(&self) -> Result<T, String> {
        serde_json::from_str(&self.json).map_err(|error| error.to_string())
    }
}

/// By scope, and then by name.
pub type Records = BTreeMap<Scope, BTreeMap<String, StoredRecord>>;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Belongings {
    pub records: Records,
    pub bag: Goods,
    /// The ids that items may get which are made for this character. None has been used, and nobody else is given them.
    pub item_ids: Range<u64>,
    pub mailbox: Mailbox,
}

/// What others can change for a character while it is checked out.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mailbox {
    /// At most [`SHOWN_LETTERS`]: an admin's demands, and then the oldest. Only the room that has the character can take one away.
    pub letters: Vec<Letter>,
    /// The shop tokens of its account.
    pub tokens: i64,
    /// It differs whenever the rest does.
    pub stamp: u64,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Letter {
    /// It is below 2^53.
    pub id: u64,
    pub kind: LetterKind,
    /// The name of the other character: the sender, the buyer or the seller. It is empty if there is none.
    pub from: String,
    /// What its sender wrote; for a sale, the asset that was sold; for a purchase, the product.
    pub text: String,
    pub goods: Goods,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum LetterKind {
    /// Another character has sent it.
    Message,
    /// It has what was bought at the market.
    Bought,
    /// It has the takings of a listing.
    Sold,
    /// It has the payment for a listing that could not be bought.
    Refund,
    /// It has the goods of a listing that was withdrawn or refused, or of a letter that could not be delivered.
    Returned,
    /// It has the goods of a listing that nobody bought in time.
    Expired,
    /// It has what was bought for shop tokens.
    Purchase,
    /// The game or an admin has sent it.
    Award,
    /// It has no goods, but names those that an admin takes back. The room gives them up at once, and no game sees it.
    Demand,
}
