//! Checks that no goods were made or lost between rooms, or on their way to the store.

use crate::Counts;
use anyhow::{Context, ensure};
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};
use vivarium_client::service::{HeldGoods, Service};
use vivarium_sim::{Progress, Room};
use vivarium_sync::message::Printable;
use vivarium_world::{Goods, Item, PROGRESS_RECORD};

/// The store may take this long to have the bags of those who have left.
const PATIENCE: Duration = Duration::from_secs(20);
const POLL: Duration = Duration::from_millis(200);

/// One stay of a character in a seat, with its bag at the end of the first tick and of the last.
struct Visit {
    first_bag: Goods,
    last_bag: Goods,
    is_over: bool,
}

fn key_of(progress: &Progress) -> (u64, i64) {
    (progress.character, progress.get(Progress::VISITS))
}

/// What the logs say of the bags of the soak's characters.
pub struct Bags {
    characters: BTreeSet<u64>,
    /// By character, and by the number of its visit.
    visits: BTreeMap<(u64, i64), Visit>,
}

impl Bags {
    pub fn of(characters: impl Iterator<Item = u64>) -> Self {
        Self { characters: characters.collect(), visits: BTreeMap::new() }
    }

    /// Call it for each tick of a room, in order.
    pub fn look(&mut self, room: &Room) {
        let Some(persistent) = room.persistent() else { return };
        let own = persistent.characters().filter(|(_, character)| self.characters.contains(character));
        for (player, _) in own {
            let Some((progress, bag)) = room.seat::<Progress>(player).zip(persistent.bag(player)) else { continue };
            let begin = || Visit { first_bag: bag.clone(), last_bag: bag.clone(), is_over: false };
            let visit = self.visits.entry(key_of(progress)).or_insert_with(begin);
            if visit.last_bag != *bag {
                visit.last_bag = bag.clone();
            }
        }
        for (character, belongings) in persistent.handed_back() {
            let left = room.handed_back().into_iter().rfind(|left| left.progress.character == *character);
            let Some(left) = left.filter(|_| self.characters.contains(character)) else { continue };
            let first_bag =
                self.visits.remove(&key_of(&left.progress)).map_or(belongings.bag.clone(), |visit| visit.first_bag);
            self.visits
                .insert(key_of(&left.progress), Visit { first_bag, last_bag: belongings.bag.clone(), is_over: true });
        }
    }

    /// Each visit must begin with the bag that the one before ended with, and the store must have that of the last.
    pub fn check(&self, admin: &Service, game: &str, counts: &mut Counts) -> anyhow::Result<()> {
        let deadline = Instant::now() + PATIENCE;
        let mut visits = self.visits.iter().peekable();
        while let Some((&(character, number), Visit { last_bag, is_over, .. })) = visits.next() {
            let next_bag = match visits.peek().filter(|((other, _), _)| *other == character) {
                _ if !is_over => None,
                Some(((_, next), visit)) => (*next == number + 1).then(|| visit.first_bag.clone()),
                None => stored_bag(admin, game, character, number, deadline)?,
            };
            let Some(next_bag) = next_bag else { continue };
            ensure!(
                next_bag == *last_bag,
                "character {character} left its room with {last_bag:?} in visit {number}, and then had {next_bag:?}"
            );
            counts.add("bags_checked", 1);
        }
        ensure!(counts.0.contains_key("bags_checked"), "no bag could be compared with the store's");
        Ok(())
    }
}

/// Gives `None` if some room keeps the character until the deadline, or if it has made a later visit, whose log was not read.
fn stored_bag(
    admin: &Service,
    game: &str,
    character: u64,
    visit: i64,
    deadline: Instant,
) -> anyhow::Result<Option<Goods>> {
    loop {
        let saved = admin.belongings_of(character)?.into_iter().find(|saved| saved.game == game);
        let saved = saved.with_context(|| format!("the store has nothing of character {character}"))?;
        if saved.room.is_none() {
            let progress = saved.records.iter().find(|record| record.name == PROGRESS_RECORD);
            let progress: Value = serde_json::from_str(progress.map_or("{}", |record| &record.json))?;
            let has_moved_on = progress[Progress::VISITS].as_i64() > Some(visit);
            return Ok((!has_moved_on).then(|| goods_of(saved.bag)));
        }
        if Instant::now() >= deadline {
            return Ok(None);
        }
        std::thread::sleep(POLL);
    }
}

fn goods_of(held: HeldGoods) -> Goods {
    let mut items = Vec::from_iter(held.items.into_iter().map(|item| Item {
        id: item.id,
        asset: item.asset,
        properties: item.properties,
        is_bound: item.is_bound,
    }));
    items.sort_by_key(|item| item.id);
    Goods { stacks: held.stacks, items }
}

/// Has the server audit its ledger.
pub fn check_ledger(admin: &Service, counts: &mut Counts) -> anyhow::Result<()> {
    let ledger = admin.ledger().context("the ledger cannot be read")?;
    counts.add("ledger_transfers", ledger.transfers);
    let faults = Vec::from_iter(ledger.faults.iter().map(|fault| fault.detail.as_str()));
    ensure!(ledger.ok, "the books do not balance: {}", Printable(&faults.join("; ")));
    Ok(())
}
