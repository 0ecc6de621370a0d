//! What players hold, and how goods come into being, change hands and end.

use super::Persistent;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::ops::Range;
use vivarium_sync::{PlayerId, UserId};
use vivarium_world::{Action, Denied, Form, Goods, Item, Lot, MAX_AMOUNT, MAX_BAG_SLOTS, MAX_PROPERTIES_BYTES};

/// The properties of an item that was given none.
const NO_PROPERTIES: &str = "{}";

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Bag {
    pub user: UserId,
    /// A guest and a bot have none.
    pub character: Option<u64>,
    pub item_ids: Range<u64>,
    pub goods: Goods,
}

fn check_amount(amount: i64) -> Result<(), Denied> {
    let is_in_range = (0..=MAX_AMOUNT).contains(&amount);
    is_in_range.then_some(()).ok_or_else(|| Denied::Invalid(format!("an amount must be from 0 to {MAX_AMOUNT}")))
}

fn check_properties(properties: &str) -> Result<(), Denied> {
    if properties.len() > MAX_PROPERTIES_BYTES || serde_json::from_str::<serde::de::IgnoredAny>(properties).is_err() {
        return Err(Denied::Mistake(format!(
            "an item's properties must be JSON of up to {MAX_PROPERTIES_BYTES} bytes"
        )));
    }
    Ok(())
}

pub(super) fn check_declared(sort: &str, declared: &BTreeSet<String>, name: &str) -> Result<(), Denied> {
    if declared.contains(name) {
        return Ok(());
    }
    let names = Vec::from_iter(declared.iter().map(String::as_str)).join(", ");
    Err(Denied::Mistake(format!("the game has declared no {sort} `{name}`; it has: {names}")))
}

impl Persistent {
    pub(super) fn bag_of(&self, player: PlayerId) -> Result<&Bag, Denied> {
        self.state.bags.get(&player).ok_or(Denied::NoSeat)
    }

    /// It is `None` for a spectator, and for a player who has left, or was sent on in an earlier tick.
    pub fn bag(&self, player: PlayerId) -> Option<&Goods> {
        self.state.bags.get(&player).map(|bag| &bag.goods)
    }

    /// The character whose belongings a player has. A guest and a bot have none.
    pub fn character(&self, player: PlayerId) -> Option<u64> {
        self.state.bags.get(&player)?.character
    }

    /// Each character whose belongings are in a seat.
    #[doc(hidden)]
    pub fn characters(&self) -> impl Iterator<Item = (PlayerId, u64)> {
        self.state.bags.iter().filter_map(|(player, bag)| Some((*player, bag.character?)))
    }

    pub(super) fn character_of(&self, player: PlayerId) -> Result<u64, Denied> {
        self.bag_of(player)?.character.ok_or(Denied::Guest)
    }

    /// The amount of a stack in a player's bag, or the number of items of that asset.
    pub fn count(&self, player: PlayerId, asset: &str) -> i64 {
        self.bag(player).map_or(0, |goods| goods.count(asset))
    }

    pub fn free_slots(&self, player: PlayerId) -> u64 {
        self.bag(player).map_or(0, |goods| u64::from(self.schema.bag_slots).saturating_sub(self.schema.slots_of(goods)))
    }

    /// The goods in a player's bag that the lots name.
    pub fn find(&self, player: PlayerId, lots: &[Lot]) -> Result<Goods, Denied> {
        let held = &self.bag_of(player)?.goods;
        let mut found = Goods::default();
        // Items that are named by id come first, so that a count does not take them.
        let mut ids = BTreeSet::new();
        for lot in lots {
            match lot {
                Lot::Item(id) if held.item(*id).is_some() && ids.insert(*id) => {}
                Lot::Item(_) => return Err(Denied::NoItem),
                Lot::Amount { amount, .. } => check_amount(*amount)?,
                Lot::NewItem { .. } => return Err(Denied::Mistake("an item in a bag is named by its id".into())),
            }
        }
        for lot in lots {
            let Lot::Amount { asset, amount } = lot else { continue };
            let stacked = |goods: &Goods| goods.stacks.get(asset).copied().unwrap_or_default();
            let from_stack = (stacked(held) - stacked(&found)).min(*amount);
            found.add(&Goods::stack(asset, from_stack));
            let wanted = (amount - from_stack) as usize;
            let is_free = |item: &&Item| item.asset == *asset && !item.is_bound && !ids.contains(&item.id);
            let items = Vec::from_iter(held.items.iter().filter(is_free).take(wanted).map(|item| item.id));
            if items.len() < wanted {
                return Err(Denied::Lacks(self.schema.label(asset).into()));
            }
            ids.extend(items);
        }
        found.items.extend(held.items.iter().filter(|item| ids.contains(&item.id)).cloned());
        Ok(found)
    }

    /// The same for goods that are to go to someone else.
    pub(super) fn find_tradable(&self, player: PlayerId, lots: &[Lot]) -> Result<Goods, Denied> {
        let goods = self.find(player, lots)?;
        self.check_tradable(&goods).map(|()| goods)
    }

    pub(super) fn check_tradable(&self, goods: &Goods) -> Result<(), Denied> {
        let bound = goods.items.iter().filter(|item| item.is_bound).map(|item| item.asset.as_str());
        let untradable = goods.amounts().map(|(asset, _)| asset).filter(|asset| !self.is_tradable(asset));
        bound.chain(untradable).next().map_or(Ok(()), |asset| Err(Denied::Bound(self.schema.label(asset).into())))
    }

    /// What the game no longer declares can only be burnt.
    #[doc(hidden)]
    pub fn is_tradable(&self, asset: &str) -> bool {
        self.schema.assets.get(asset).is_some_and(|asset| asset.is_tradable)
    }

    /// The goods that the lots would make. Their items take their ids from `ids`.
    fn goods_from(&self, lots: &[Lot], ids: &mut Range<u64>) -> Result<Goods, Denied> {
        let mut goods = Goods::default();
        for lot in lots {
            let (asset, amount, properties) = match lot {
                Lot::Amount { asset, amount } => (asset, *amount, None),
                Lot::NewItem { asset, properties } => (asset, 1, Some(properties.as_str())),
                Lot::Item(_) => return Err(Denied::Mistake("an item that exists cannot be made again".into())),
            };
            let declared = self.schema.assets.get(asset);
            let declared =
                declared.ok_or_else(|| Denied::Mistake(format!("the game has declared no asset `{asset}`")))?;
            check_amount(amount)?;
            properties.map(check_properties).transpose()?;
            match declared.form {
                Form::Single if goods.items.len() as i64 + amount > MAX_BAG_SLOTS.into() => {
                    return Err(Denied::BagFull);
                }
                Form::Single => {
                    for _ in 0..amount {
                        let id =
                            ids.next().ok_or_else(|| Denied::Invalid("too many items: leave, and come back".into()))?;
                        let properties = properties.unwrap_or(NO_PROPERTIES).into();
                        goods.items.push(Item { id, asset: asset.clone(), properties, is_bound: false });
                    }
                }
                _ if properties.is_some() => {
                    return Err(Denied::Mistake(format!("`{asset}` stacks, so it cannot have properties")));
                }
                _ => goods.add(&Goods::stack(asset, amount)),
            }
        }
        Ok(goods)
    }

    /// Makes goods that are in no bag yet. Call it within `all_or_nothing`.
    pub(super) fn make(&mut self, player: PlayerId, lots: &[Lot]) -> Result<Goods, Denied> {
        let mut item_ids = self.bag_of(player)?.item_ids.clone();
        let goods = self.goods_from(lots, &mut item_ids)?;
        if !goods.items.is_empty() {
            let bag = Bag { item_ids, ..self.bag_of(player)?.clone() };
            self.state.bags.insert(player, bag);
        }
        Ok(goods)
    }

    /// Refuses what would not fit even an empty bag, and so could never be collected.
    pub(super) fn check_fits_a_bag(&self, goods: &Goods) -> Result<(), Denied> {
        if self.schema.slots_of(goods) > self.schema.bag_slots.into()
            || goods.amounts().any(|(_, amount)| amount > MAX_AMOUNT)
        {
            return Err(Denied::Invalid("that is more than a bag holds".into()));
        }
        Ok(())
    }

    /// A bag that is over its size, as after a reload, can still change so long as it does not grow.
    fn changed(&self, player: PlayerId, out: &Goods, into: &Goods) -> Result<Bag, Denied> {
        let mut bag = self.bag_of(player)?.clone();
        let slots = self.schema.slots_of(&bag.goods).max(self.schema.bag_slots.into());
        bag.goods.remove(out);
        // Only guests' ids can be the same, by chance.
        let is_doubled = into.items.iter().any(|item| bag.goods.item(item.id).is_some());
        bag.goods.add(into);
        let is_too_much = into.stacks.keys().any(|asset| bag.goods.count(asset) > MAX_AMOUNT);
        if is_doubled || is_too_much || self.schema.slots_of(&bag.goods) > slots {
            return Err(Denied::BagFull);
        }
        Ok(bag)
    }

    /// Takes `out` of a bag, which must hold it, and puts `into` in. The caller journals it.
    pub(super) fn exchange(&mut self, player: PlayerId, out: &Goods, into: &Goods) -> Result<(), Denied> {
        let bag = self.changed(player, out, into)?;
        self.state.bags.insert(player, bag);
        self.fit_offer(player);
        Ok(())
    }

    pub(super) fn take(&mut self, player: PlayerId, goods: &Goods) -> Result<(), Denied> {
        self.exchange(player, goods, &Goods::default())
    }

    /// Whether [`mint`](Self::mint) could put these in a player's bag. If not, it says why.
    pub fn check_space(&self, player: PlayerId, lots: &[Lot]) -> Result<(), Denied> {
        let goods = self.goods_from(lots, &mut self.bag_of(player)?.item_ids.clone())?;
        self.changed(player, &Goods::default(), &goods).map(drop)
    }

    /// Makes goods from one of the game's sources, puts them in a player's bag, and returns them.
    pub fn mint(&mut self, source: &str, player: PlayerId, lots: &[Lot]) -> Result<Goods, Denied> {
        check_declared("source", &self.schema.sources, source)?;
        self.all_or_nothing(|this| {
            let goods = this.make(player, lots)?;
            if !goods.is_empty() {
                this.exchange(player, &Goods::default(), &goods)?;
                this.note(player, |character| Action::Mint { source: source.into(), character, goods: goods.clone() })?;
            }
            Ok(goods)
        })
    }

    /// Takes goods out of a player's bag, ends them in one of the game's sinks, and returns what they were.
    pub fn burn(&mut self, sink: &str, player: PlayerId, lots: &[Lot]) -> Result<Goods, Denied> {
        check_declared("sink", &self.schema.sinks, sink)?;
        let goods = self.find(player, lots)?;
        if !goods.is_empty() {
            self.note(player, |character| Action::Burn { sink: sink.into(), character, goods: goods.clone() })?;
            self.take(player, &goods)?;
        }
        Ok(goods)
    }

    /// Moves goods from one player's bag to another's.
    pub fn give(&mut self, from: PlayerId, to: PlayerId, lots: &[Lot]) -> Result<(), Denied> {
        self.check_partners(from, to)?;
        let goods = self.find_tradable(from, lots)?;
        self.swap((from, &goods), (to, &Goods::default()), false)
    }

    pub(super) fn check_partners(&self, one: PlayerId, other: PlayerId) -> Result<(), Denied> {
        if one == other {
            return Err(Denied::Invalid("that takes two players".into()));
        }
        let are_alike = self.bag_of(one)?.character.is_some() == self.bag_of(other)?.character.is_some();
        are_alike.then_some(()).ok_or(Denied::Mixed)
    }

    /// Each player is given with what they give. A denial is worded for the first.
    pub(super) fn swap(
        &mut self,
        (one, mine): (PlayerId, &Goods),
        (other, theirs): (PlayerId, &Goods),
        is_trade: bool,
    ) -> Result<(), Denied> {
        self.all_or_nothing(|this| {
            this.exchange(one, mine, theirs)?;
            this.exchange(other, theirs, mine).map_err(|_| Denied::OtherBagFull)?;
            for (giver, taker, goods) in [(one, other, mine), (other, one, theirs)] {
                if let Some(to) = this.character(taker).filter(|_| !goods.is_empty()) {
                    this.note(giver, |from| Action::Give { from, to, goods: goods.clone(), is_trade })?;
                }
            }
            Ok(())
        })
    }

    /// Replaces the properties of an item in a player's bag.
    pub fn alter(&mut self, player: PlayerId, item: u64, properties: &impl Serialize) -> Result<(), Denied> {
        let properties = serde_json::to_string(properties).map_err(|error| Denied::Mistake(error.to_string()))?;
        check_properties(&properties)?;
        self.replace_item(player, item, |item| Item { properties, ..item })
    }

    /// Keeps an item from changing hands, as while it is worn, or frees it again.
    pub fn bind(&mut self, player: PlayerId, item: u64, is_bound: bool) -> Result<(), Denied> {
        self.replace_item(player, item, |item| Item { is_bound, ..item })
    }

    fn replace_item(&mut self, player: PlayerId, id: u64, change: impl FnOnce(Item) -> Item) -> Result<(), Denied> {
        let old = self.bag_of(player)?.goods.item(id).ok_or(Denied::NoItem)?.clone();
        let item = change(old.clone());
        if item == old {
            return Ok(());
        }
        self.note(player, |character| Action::Alter { character, item: item.clone() })?;
        let goods = Goods { items: vec![item], ..Goods::default() };
        self.exchange(player, &goods, &goods)
    }
}
