//! Numbers that no two transactions are given. PostgreSQL's come from sequences, for which nobody waits.

use crate::sql::{Db, is_postgres, sql, unsigned};
use std::ops::Range;
use vivarium_base::error::{ServerResult, require};
use vivarium_world::FIRST_GUEST_ITEM;

const ITEMS_A_BLOCK: u64 = 1 << 20;

async fn take(db: &mut Db, counter: &str, count: u64) -> ServerResult<Vec<u64>> {
    if is_postgres(db) {
        let next = sql!("SELECT nextval($1::text::regclass) FROM generate_series(1, $2)", counter, count);
        return next.map_all(db, |(number,)| unsigned(number)).await;
    }
    let last = sql!("UPDATE counters SET last = last + $2 WHERE name = $1 RETURNING last", counter, count);
    let last = last.count(db).await?;
    Ok((last + 1 - count..=last).collect())
}

/// Rising numbers for transfers, letters, listings and revisions.
pub async fn ledger_numbers(db: &mut Db, count: u64) -> ServerResult<Vec<u64>> {
    take(db, "ledger_numbers", count).await
}

pub async fn item_ids(db: &mut Db) -> ServerResult<Range<u64>> {
    let start = take(db, "item_blocks", 1).await?[0] * ITEMS_A_BLOCK;
    require!(start < FIRST_GUEST_ITEM, Failed, "the database has no more ids for items");
    Ok(start..start + ITEMS_A_BLOCK)
}

/// Makes PostgreSQL's sequences go on from SQLite's counters.
pub async fn copy(from: &mut Db, to: &mut Db) -> ServerResult<()> {
    for (name, last) in sql!("SELECT name, last FROM counters WHERE last > 0").all::<(String, i64)>(from).await? {
        sql!("SELECT setval($1::text::regclass, $2)", &name, last).run(to).await?;
    }
    Ok(())
}
