//! What a room asks of the store, and what the store answers.

use crate::{Around, Denied, Goods, Item, Leaderboard, Listings, Market, Ranking, Search, StoredRecord};
use serde::{Deserialize, Serialize};
use vivarium_sync::Tick;

/// The store applies each once, in order of `number`, in the transaction of the cut that brings it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct JournalEntry {
    /// It rises with each action and each query of an instance of a room.
    pub number: u64,
    /// The tick in which the game did it.
    pub tick: Tick,
    pub action: Action,
}

/// Goods that an action takes from a character have left its bag already, and those that it gives are in the bag already.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Mint {
        source: String,
        character: u64,
        goods: Goods,
    },
    Burn {
        sink: String,
        character: u64,
        goods: Goods,
    },
    /// A trade is two of these in one tick.
    Give {
        from: u64,
        to: u64,
        goods: Goods,
        is_trade: bool,
    },
    /// The item has other properties now, or has been bound or unbound.
    Alter {
        character: u64,
        item: Item,
    },
    /// Makes goods, and sends them to the character in a letter.
    Award {
        source: String,
        character: u64,
        goods: Goods,
        text: String,
    },
    /// All of the letter's goods are in the bag, and the letter is gone.
    Collect {
        character: u64,
        letter: u64,
    },
    /// Answers a demand with as much of it as the bag had. The letter is gone.
    Surrender {
        character: u64,
        letter: u64,
        goods: Goods,
    },
    Score {
        character: u64,
        board: Leaderboard,
        score: i64,
    },

    /// `goods` are one stack or one item. The market's listing fee has left the bag too.
    List {
        character: u64,
        goods: Goods,
        price: i64,
        market: Market,
    },
    /// The price has left the bag.
    Buy {
        character: u64,
        listing: u64,
        currency: String,
        price: i64,
    },
    Withdraw {
        character: u64,
        listing: u64,
    },
    /// `to` is a character's name, as it was typed.
    Send {
        character: u64,
        to: String,
        text: String,
        goods: Goods,
    },
    /// Debits the account's shop tokens, and then makes the goods and sends them in a letter.
    Purchase {
        character: u64,
        product: String,
        tokens: i64,
        goods: Goods,
    },
    /// Sets a record of the game's own, or with `None` deletes it. With `if_revision`, only if it still has that revision.
    Write {
        name: String,
        key: String,
        record: Option<StoredRecord>,
        if_revision: Option<u64>,
    },
}

impl Action {
    /// True if the store answers it. It then gives the same answer for as long as the room repeats the action.
    pub fn has_answer(&self) -> bool {
        use Action::*;
        matches!(self, List { .. } | Buy { .. } | Withdraw { .. } | Send { .. } | Purchase { .. } | Write { .. })
    }

    /// The character who waits for the letter that may come of it.
    pub fn awaits_mail(&self) -> Option<u64> {
        use Action::*;
        match self {
            Award { character, .. } | List { character, .. } | Buy { character, .. } | Withdraw { character, .. } => {
                Some(*character)
            }
            Send { character, .. } | Purchase { character, .. } => Some(*character),
            _ => None,
        }
    }
}

/// It changes nothing, so it needs no cut.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Query {
    /// A guest has no `character`.
    Market {
        character: Option<u64>,
        search: Search,
    },
    Ranking {
        character: Option<u64>,
        board: Leaderboard,
        around: Around,
        count: u32,
        seasons_ago: u32,
    },
    Read {
        name: String,
        key: String,
    },
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Answer {
    /// What was bought, withdrawn or purchased is in the mail, or the letter has been delivered.
    Done,
    /// Any goods that went with the request are on their way back, by mail.
    Denied(Denied),
    /// It holds the new listing's id.
    Listed(u64),
    Listings(Listings),
    Ranking(Ranking),
    /// The record of the game's own that was read. One that does not exist has the revision 0.
    Record {
        record: Option<StoredRecord>,
        revision: u64,
    },
    /// It holds the record's new revision, which that key has never had before.
    Written(u64),
}
