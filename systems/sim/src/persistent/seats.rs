//! Gives seats their belongings, takes those back, and plays the entries that the store and the center bring.

use super::Persistent;
use super::bags::Bag;
use super::records::{HeldRecord, RecordTypes};
use crate::dynamic::FieldWriter;
use crate::transfers::JustSent;
use crate::{Arrival, Entry, Player, Players, Room};
use bevy_ecs::prelude::*;
use bevy_ecs::schedule::ScheduleLabel;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use vivarium_sync::fields::json;
use vivarium_sync::{Field, PlayerId, Role, SeenBy, Type, UserId};
use vivarium_world::{Belongings, FIRST_GUEST_ITEM, Goods, MAX_AMOUNT, MAX_BAG_SLOTS, Records};
use xxhash_rust::xxh3::xxh3_64;

/// A guest is given a block of 2 to this power of ids.
const GUEST_ID_BITS: u32 = 20;
/// Beside its slots a bag has its currencies. Only one that has outlived many of those has more, which clients are not sent.
const MAX_SENT_LOTS: usize = MAX_BAG_SLOTS as usize + 100;

/// Runs at the start of each tick in which a persistent game has [`leavers`](Persistent::leavers), while those still have their seats.
#[derive(ScheduleLabel, Debug, Clone, PartialEq, Eq, Hash)]
pub struct Leaving;

/// On the seat of a guest who has been sent on: what goes with them.
#[derive(Component, Serialize, Deserialize)]
pub(crate) struct Carried(Belongings);

impl Room {
    /// The belongings of a guest who has been sent on.
    pub fn carried(&self, player: PlayerId) -> Option<&Belongings> {
        self.seat::<Carried>(player).map(|carried| &carried.0)
    }
}

impl Persistent {
    /// Those who give up their seats in this tick, and have not been sent on. In [`Leaving`], their records and bags can still be changed.
    pub fn leavers(&self) -> &[PlayerId] {
        &self.leavers
    }

    fn open(&mut self, player: PlayerId, user: UserId, character: Option<u64>, belongings: &Belongings) {
        self.close(player);
        let Belongings { records, bag, item_ids, mailbox } = belongings;
        self.state.bags.insert(player, Bag { user, character, item_ids: item_ids.clone(), goods: bag.clone() });
        for (scope, named) in records {
            for (name, stored) in named {
                let held = HeldRecord { stored: stored.clone(), is_read: false };
                self.state.records.insert((player, (*scope, name.clone())), held);
            }
        }
        if let Some(character) = character {
            self.take_mailbox(player, character, mailbox);
        }
        self.opened.insert(player);
    }

    fn close(&mut self, player: PlayerId) {
        self.cancel_trade(player);
        for key in Vec::from_iter(self.records_of(player).map(|(key, _)| key.clone())) {
            self.state.records.remove(&(player, key));
        }
        self.state.bags.remove(&player);
        self.state.mailboxes.remove(&player);
        self.state.parties.remove(&player);
        self.state.allowances.remove(&Some(player));
        self.opened.remove(&player);
    }

    /// For checks: the characters that have left their seats in this tick, each with what it had then.
    #[doc(hidden)]
    pub fn handed_back(&self) -> &[(u64, Belongings)] {
        &self.handed_back
    }

    /// All that a seat has, but for its mail.
    #[doc(hidden)]
    pub fn belongings(&self, player: PlayerId) -> Option<Belongings> {
        let Bag { item_ids, goods, .. } = self.state.bags.get(&player)?.clone();
        let mut records = Records::new();
        for ((scope, name), stored) in self.records_of(player) {
            records.entry(*scope).or_default().insert(name.clone(), stored.clone());
        }
        Some(Belongings { records, bag: goods, item_ids, ..Belongings::default() })
    }
}

/// Comes before a tick's entries.
pub(crate) fn begin_tick(world: &mut World, entries: &[Entry]) {
    let now = world.resource::<crate::Now>().0;
    let Some(mut persistent) = world.get_resource_mut::<Persistent>() else { return };
    persistent.begin_tick(now);
    let leavers =
        entries.iter().filter_map(|entry| if let Entry::Leave { player } = entry { Some(*player) } else { None });
    let leavers = BTreeSet::from_iter(leavers.filter(|player| persistent.bag(*player).is_some()));
    persistent.leavers = leavers.into_iter().collect();
    if !persistent.leavers.is_empty() {
        world.run_schedule(Leaving);
    }
}

/// Gives a seat empty belongings. An [`Entry::Belongings`] later in the tick replaces them.
pub(crate) fn open(world: &mut World, seat: Entity, character: Option<u64>) {
    let Some(&Player { id, user, role, .. }) = world.get(seat) else { return };
    let Some(mut persistent) = world.get_resource_mut::<Persistent>().filter(|_| role != Role::Spectator) else {
        return;
    };
    let block = xxh3_64(&[user.0, id.0.into(), persistent.now].map(u64::to_le_bytes).concat()) >> 32;
    let first = FIRST_GUEST_ITEM + (block << GUEST_ID_BITS);
    let belongings = Belongings { item_ids: first..first + (1 << GUEST_ID_BITS), ..Belongings::default() };
    persistent.open(id, user, character, &belongings);
}

/// Takes a seat's belongings away, so that the game can change them no more. What is unsaved of them stays in the journal.
pub(crate) fn close(world: &mut World, seat: Entity) {
    let Some(&Player { id, .. }) = world.get(seat) else { return };
    if !world.contains_resource::<Persistent>() {
        return;
    }
    RecordTypes::take(world, id, seat);
    let mut persistent = world.resource_mut::<Persistent>();
    let handed_back = persistent.character(id).and_then(|character| Some((character, persistent.belongings(id)?)));
    persistent.handed_back.extend(handed_back);
    persistent.close(id);
}

/// A guest who is sent on takes their belongings along, as those are at the end of that tick.
pub(crate) fn hand_back_guests(world: &mut World) {
    for player in world.resource::<JustSent>().0.clone() {
        let carried = world.get_resource::<Persistent>().and_then(|persistent| persistent.belongings(player));
        if let Some((carried, seat)) = carried.zip(world.resource::<Players>().entity(player)) {
            close(world, seat);
            world.entity_mut(seat).insert(Carried(carried));
        }
    }
}

/// `arrived` are those whose luggage the tick has taken in so far.
pub(crate) fn take_entry(world: &mut World, entry: &Entry, arrived: &[Arrival]) -> Option<()> {
    let seat_of = |user: &UserId| world.resource::<Players>().of_user(*user);
    let player = match entry {
        Entry::Belongings { user, .. } | Entry::Party { user, .. } => seat_of(user),
        _ => None,
    };
    let mut persistent = world.get_resource_mut::<Persistent>()?;
    match entry {
        Entry::Saved { tick } => persistent.forget_saved(*tick),
        Entry::Answer { request, answer } => persistent.take_answer(*request, answer),
        Entry::Party { membership, .. } => persistent.take_membership(player?, membership),
        Entry::Mailbox { character, mailbox } => {
            let (player, _) = persistent.characters().find(|(_, other)| other == character)?;
            persistent.take_mailbox(player, *character, mailbox);
        }
        Entry::Belongings { user, character, belongings } => {
            let player =
                player.filter(|player| persistent.bag_of(*player).is_ok_and(|bag| bag.character == *character))?;
            // A seat that has had its character since an earlier tick knows better than the store.
            let is_fresh = match character {
                Some(_) => persistent.opened.contains(&player),
                None => arrived.iter().any(|arrival| arrival.player == player),
            };
            is_fresh.then(|| persistent.open(player, *user, *character, belongings));
        }
        Entry::Place(place) => {
            persistent.state.place.insert((), place.clone());
            reopen_all(world);
        }
        _ => {}
    }
    Some(())
}

/// A room that goes on from its log may do so in a program whose game declares more than it did.
fn reopen_all(world: &mut World) {
    for (player, seat) in Vec::from_iter(world.resource::<Players>().iter()) {
        let is_guest = world.get::<crate::Progress>(seat).is_none() && world.get::<crate::Departing>(seat).is_none();
        let mut persistent = world.resource_mut::<Persistent>();
        if persistent.bag(player).is_some() {
            persistent.opened.insert(player);
        } else if is_guest {
            open(world, seat, None);
        }
    }
}

/// The field of a seat in which its player is sent their bag.
pub(crate) fn bag_field() -> Field {
    let list = |parts: Vec<(&str, Type)>| {
        let parts = parts.into_iter().map(|(name, type_)| (name.into(), type_));
        Type::List { item: Type::Record(parts.collect()).into(), least: 0, most: MAX_SENT_LOTS as u16 }
    };
    let asset = ("asset", Type::Text { least: 0, most: 255 });
    let stacks = list(vec![asset.clone(), ("amount", Type::Int { least: 0, most: MAX_AMOUNT })]);
    let items = list(vec![("id", Type::Int { least: 0, most: 1 << 53 }), asset, ("is_bound", Type::Flag)]);
    let type_ = Type::Record(vec![("stacks".into(), stacks), ("items".into(), items)]);
    Field { name: "bag".into(), type_, seen_by: SeenBy::Owner }
}

fn encode_bag(type_: &Type, goods: &Goods) -> Option<Vec<u8>> {
    let stacks = goods.stacks.iter().take(MAX_SENT_LOTS);
    let stacks =
        Vec::from_iter(stacks.map(|(asset, amount)| json!({"asset": asset, "amount": amount.min(&MAX_AMOUNT)})));
    let items = goods.items.iter().take(MAX_SENT_LOTS - stacks.len());
    let items =
        Vec::from_iter(items.map(|item| json!({"id": item.id, "asset": item.asset, "is_bound": item.is_bound})));
    let mut bytes = Vec::new();
    type_.encode("bag", &json!({"stacks": stacks, "items": items}), &mut bytes).ok().map(|()| bytes)
}

pub(super) fn publish_bags(
    field: Option<usize>,
) -> impl FnMut(Res<Persistent>, Res<Players>, FieldWriter, RemovedComponents<Player>) {
    let type_ = bag_field().type_;
    move |persistent, players, mut writer, mut left| {
        let Some(field) = field else { return };
        left.read().for_each(|seat| writer.forget(seat));
        for player in persistent.state.bags.changed_keys() {
            let Some(seat) = players.entity(player) else { continue };
            match persistent.bag(player).and_then(|goods| encode_bag(&type_, goods)) {
                Some(bytes) => writer.set_of_seat(Some(seat), field, &bytes),
                None => writer.clear_of_seat(seat, field),
            }
        }
    }
}
