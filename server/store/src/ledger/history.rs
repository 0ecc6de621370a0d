//! Where a character's goods have come from and gone, and where one item has been.

use super::goods::{placed_item, shown_item};
use crate::Store;
use crate::bulk::among_ids;
use crate::sql::{Db, sql, unsigned};
use std::collections::{BTreeMap, BTreeSet};
use vivarium_api::{ItemHistory, LedgerHolder, LedgerLine, LedgerTransfer};
use vivarium_base::error::{OrNotFound, ServerResult};

const PAGE: usize = 50;

type Row = (i64, i64, String, String, Option<String>, Option<i64>, Option<i64>);
type LineRow = (i64, String, Option<i64>, String, Option<i64>, String, Option<i64>, i64);

/// The transfers with these numbers, newest first.
async fn transfers(db: &mut Db, numbers: Vec<u64>) -> ServerResult<Vec<LedgerTransfer>> {
    let text = "SELECT number, giver, giver_owner, taker, taker_owner, asset, item, amount FROM ledger \
                WHERE number IN $1 ORDER BY number, line";
    let rows = among_ids(db, text, numbers.clone()).all::<LineRow>(db).await?;
    let owners = BTreeSet::from_iter(rows.iter().flat_map(|row| [row.2, row.4]).flatten().map(unsigned));
    let names = among_ids(db, "SELECT id, name FROM characters WHERE id IN $1", owners);
    let names = BTreeMap::from_iter(names.all::<(i64, String)>(db).await?);
    let holder = |holder, owner: Option<i64>| LedgerHolder {
        holder,
        character: owner.map(unsigned),
        name: owner.and_then(|owner| names.get(&owner).cloned()),
    };
    let mut lines = BTreeMap::<i64, Vec<LedgerLine>>::new();
    for (number, giver, giver_owner, taker, taker_owner, asset, item, amount) in rows {
        let from = holder(giver, giver_owner);
        let to = holder(taker, taker_owner);
        lines.entry(number).or_default().push(LedgerLine { from, to, asset, amount, item: item.map(unsigned) });
    }
    let text = "SELECT number, at, game, reason, (SELECT room FROM instances WHERE id = instance), instance, tick \
                FROM ledger WHERE number IN $1 AND line = 1 ORDER BY number DESC";
    let transfer_from = |(number, at, game, reason, room, instance, tick): Row| LedgerTransfer {
        number: unsigned(number),
        at: unsigned(at),
        game,
        reason,
        room,
        instance: instance.map(|instance| format!("{instance:016x}")),
        tick: tick.map(unsigned),
        lines: lines.remove(&number).unwrap_or_default(),
    };
    among_ids(db, text, numbers).map_all(db, transfer_from).await
}

impl Store {
    /// Up to 50 transfers into or out of a character's bag, listings and letters, newest first.
    pub async fn character_history(&self, character: u64, before: u64) -> ServerResult<Vec<LedgerTransfer>> {
        let mut db = self.read().await?;
        let numbers = sql!(
            "SELECT number FROM (SELECT DISTINCT number FROM ledger WHERE giver_owner = $1 AND number < $2"
            "ORDER BY number DESC LIMIT $3) AS given"
            "UNION SELECT number FROM (SELECT DISTINCT number FROM ledger WHERE taker_owner = $1 AND number < $2"
            "ORDER BY number DESC LIMIT $3) AS taken ORDER BY number DESC LIMIT $3",
            character, before, PAGE as u64
        );
        let numbers = numbers.map_all(&mut db, |(number,)| unsigned(number)).await?;
        transfers(&mut db, numbers).await
    }

    pub async fn item_history(&self, item: u64, before: u64) -> ServerResult<ItemHistory> {
        let mut db = self.snapshot().await?;
        sql!("SELECT number FROM ledger WHERE item = $1 LIMIT 1", item)
            .number(&mut db)
            .await?
            .or_not_found("such item")?;
        let numbers = sql!(
            "SELECT DISTINCT number FROM ledger WHERE item = $1 AND number < $2 ORDER BY number DESC LIMIT $3",
            item,
            before,
            PAGE as u64
        );
        let numbers = numbers.map_all(&mut db, |(number,)| unsigned(number)).await?;
        let held = sql!("SELECT holder, id, asset, is_bound, properties FROM items WHERE id = $1", item);
        let (holder, item) = held.first(&mut db).await?.map(placed_item).unzip();
        Ok(ItemHistory { item: item.map(shown_item), holder, transfers: transfers(&mut db, numbers).await? })
    }
}
