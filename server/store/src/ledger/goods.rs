//! Reads what holders have.

use super::Holder;
use crate::bulk::{among_ids, among_names};
use crate::sql::{Db, unsigned};
use std::collections::BTreeMap;
use vivarium_api::{HeldGoods, HeldItem};
use vivarium_base::error::ServerResult;
use vivarium_world::{Goods, Item};

/// An item, after its holder.
pub(super) type PlacedItem = (String, Item);

pub(super) fn placed_item((holder, id, asset, is_bound, properties): (String, i64, String, i64, String)) -> PlacedItem {
    (holder, Item { id: unsigned(id), asset, properties, is_bound: is_bound != 0 })
}

/// Each holder, asset and amount.
pub(super) async fn stacks_of(db: &mut Db, game: &str, holders: &[String]) -> ServerResult<Vec<(String, String, i64)>> {
    let text = "SELECT holder, asset, amount FROM holdings WHERE holder IN $1 AND game = $2";
    among_names(db, text, holders).bind(game).all(db).await
}

pub(super) async fn items_of(db: &mut Db, game: &str, holders: &[String]) -> ServerResult<Vec<PlacedItem>> {
    let text = "SELECT holder, id, asset, is_bound, properties FROM items WHERE holder IN $1 AND game = $2";
    among_names(db, text, holders).bind(game).map_all(db, placed_item).await
}

pub(super) async fn items_by_id(db: &mut Db, game: &str, ids: Vec<u64>) -> ServerResult<Vec<PlacedItem>> {
    let text = "SELECT holder, id, asset, is_bound, properties FROM items WHERE id IN $1 AND game = $2";
    among_ids(db, text, ids).bind(game).map_all(db, placed_item).await
}

/// The goods of each holder, in the same order.
pub(super) async fn goods_of(db: &mut Db, game: &str, holders: Vec<Holder<'_>>) -> ServerResult<Vec<Goods>> {
    let holders = Vec::from_iter(holders.iter().map(Holder::to_string));
    let mut found = BTreeMap::<String, Goods>::new();
    for (holder, asset, amount) in stacks_of(db, game, &holders).await? {
        found.entry(holder).or_default().stacks.insert(asset, amount);
    }
    let mut items = items_of(db, game, &holders).await?;
    items.sort_by_key(|(_, item)| item.id);
    for (holder, item) in items {
        found.entry(holder).or_default().items.push(item);
    }
    Ok(holders.iter().map(|holder| found.remove(holder).unwrap_or_default()).collect())
}

pub async fn bag(db: &mut Db, game: &str, character: u64) -> ServerResult<Goods> {
    Ok(goods_of(db, game, vec![Holder::Character(character)]).await?.remove(0))
}

pub(super) fn shown_item(Item { id, asset, properties, is_bound }: Item) -> HeldItem {
    HeldItem { id, asset, properties, is_bound }
}

pub(super) fn shown(goods: Goods) -> HeldGoods {
    HeldGoods { stacks: goods.stacks, items: goods.items.into_iter().map(shown_item).collect() }
}
