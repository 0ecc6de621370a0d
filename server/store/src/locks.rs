//! What a transaction that runs beside others must have to itself. It takes all its locks at once, in an order that all
//! share, so these never deadlock. SQLite has one writer at a time, and needs none.

use crate::sql::{Db, is_postgres, sql, to_json};
use serde::Serialize;
use std::collections::BTreeSet;
use vivarium_base::error::ServerResult;
use xxhash_rust::xxh3::xxh3_64;

/// Locks share this many of PostgreSQL's, so that no journal can fill its table of them.
const STRIPES: u64 = 2048;

/// Every server of a cluster must come to the same number for one, so its JSON must not change.
#[derive(Serialize)]
pub enum Lock {
    Instance(u64),
    /// The right to check out the account's characters, or to change the bag of one that no room has.
    Account(u64),
    /// The luggage that has left this seat.
    Luggage(u64, u32),
    Listing(u64),
    /// The right to send a message to the character of this folded name.
    Mailbox(String),
    /// A game's record, by its name and key.
    Record(String, String),
    Wallet(u64),
    /// The key of a credit of shop tokens, or of a purchase.
    Key(String),
}

pub async fn take(db: &mut Db, locks: impl IntoIterator<Item = Lock>) -> ServerResult<()> {
    if !is_postgres(db) {
        return Ok(());
    }
    let stripes = BTreeSet::from_iter(locks.into_iter().map(|lock| xxh3_64(to_json(&lock).as_bytes()) % STRIPES));
    // The first number is "viva" in ASCII.
    let take = sql!(
        "SELECT COUNT(pg_advisory_xact_lock(1986623073, value::int)) FROM json_array_elements_text($1::json)",
        &to_json(&stripes)
    );
    take.run(db).await.map(drop)
}
