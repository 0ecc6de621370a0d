//! Things of value: amounts of assets that stack, and single items.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// The most of one asset in a bag, and the highest price. Luau and JavaScript hold such numbers exactly.
pub const MAX_AMOUNT: i64 = 1_000_000_000_000;
/// The most that an item's properties take, as JSON.
pub const MAX_PROPERTIES_BYTES: usize = 1024;
/// The items of guests and bots have ids from here up to 2^53. The store gives out only lower ones.
pub const FIRST_GUEST_ITEM: u64 = 1 << 52;

/// One thing that has an identity, such as a sword.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Item {
    /// No other item of the server has it, or ever will.
    pub id: u64,
    pub asset: String,
    /// JSON of the game's own. [`properties`](Self::properties()) reads it.
    pub properties: String,
    /// True while it cannot be given, traded, listed or mailed, as when it is worn.
    pub is_bound: bool,
}

impl Item {
    /// `None` if they cannot be read as a `T`.
    pub fn properties<T: DeserializeOwned>(&self) -> Option<T> {
        serde_json::from_str(&self.properties).ok()
    }
}

/// What a bag, an offer, a listing or a letter holds.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Goods {
    /// Currencies and things that stack, by asset. Every amount is above 0.
    pub stacks: BTreeMap<String, i64>,
    /// In order of id.
    pub items: Vec<Item>,
}

impl Goods {
    /// It is empty if the amount is 0.
    pub fn stack(asset: &str, amount: i64) -> Self {
        Self { stacks: BTreeMap::from_iter((amount > 0).then(|| (asset.into(), amount))), items: Vec::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.stacks.is_empty() && self.items.is_empty()
    }

    /// The amount of a stack, or the number of items of that asset.
    pub fn count(&self, asset: &str) -> i64 {
        let items = self.items.iter().filter(|item| item.asset == asset).count() as i64;
        self.stacks.get(asset).copied().unwrap_or_default().saturating_add(items)
    }

    pub fn item(&self, id: u64) -> Option<&Item> {
        self.items.iter().find(|item| item.id == id)
    }

    /// Each asset with its amount: the stacks, and then each item with 1.
    pub fn amounts(&self) -> impl Iterator<Item = (&str, i64)> {
        let items = self.items.iter().map(|item| (item.asset.as_str(), 1));
        self.stacks.iter().map(|(asset, amount)| (asset.as_str(), *amount)).chain(items)
    }

    /// What names exactly these goods.
    pub fn lots(&self) -> Vec<Lot> {
        let items = self.items.iter().map(|item| Lot::Item(item.id));
        self.stacks.iter().map(|(asset, amount)| Lot::of(asset, *amount)).chain(items).collect()
    }

    pub fn add(&mut self, more: &Self) {
        for (asset, amount) in &more.stacks {
            let held = self.stacks.entry(asset.clone()).or_default();
            *held = held.saturating_add(*amount);
        }
        self.items.extend_from_slice(&more.items);
        self.items.sort_by_key(|item| item.id);
    }

    /// Takes out as much of `some` as is here.
    pub fn remove(&mut self, some: &Self) {
        self.stacks.retain(|asset, held| {
            *held = held.saturating_sub(some.stacks.get(asset).copied().unwrap_or_default());
            *held > 0
        });
        self.items.retain(|item| some.item(item.id).is_none());
    }

    /// As much of `wanted` as is here. Its items are as they are here.
    pub fn part_of(&self, wanted: &Self) -> Self {
        let held = |(asset, amount): (&String, &i64)| Some((asset.clone(), *amount.min(self.stacks.get(asset)?)));
        let items = self.items.iter().filter(|item| wanted.item(item.id).is_some());
        Self { stacks: wanted.stacks.iter().filter_map(held).collect(), items: items.cloned().collect() }
    }
}

/// Names a part of some goods, which are to be made or to be taken from a bag.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Lot {
    /// So much of an asset. Of single items, it makes that many with no properties, or takes the oldest that are not bound.
    Amount { asset: String, amount: i64 },
    /// The item with this id, which is in the bag.
    Item(u64),
    /// An item that is to be made, with its properties as JSON.
    NewItem { asset: String, properties: String },
}

impl Lot {
    pub fn of(asset: &str, amount: i64) -> Self {
        Self::Amount { asset: asset.into(), amount }
    }

    /// # Panics
    /// If the properties cannot be written as JSON.
    pub fn new_item(asset: &str, properties: &impl Serialize) -> Self {
        let properties = serde_json::to_string(properties).expect("an item's properties are JSON");
        Self::NewItem { asset: asset.into(), properties }
    }
}
