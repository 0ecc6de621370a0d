//! The part of one game's books that a transaction works on. It is read at once, changed in memory, and written at
//! once, so a cut takes about as many statements for a thousand transfers as for one.

use super::escrow::{StoredLetter, StoredListing};
use super::goods::{self, PlacedItem};
use super::{BROKEN, Holder};
use crate::bulk::{among_ids, among_names, given};
use crate::counters;
use crate::sql::{Db, unsigned, without_nul};
use std::collections::{BTreeMap, BTreeSet};
use vivarium_base::error::{Refusal, ServerResult};
use vivarium_sync::Tick;
use vivarium_world::{FIRST_GUEST_ITEM, Goods, Item, MAX_AMOUNT};

/// Games' names for assets, sources and sinks are far shorter.
const MAX_NAME_BYTES: usize = 200;

/// All that is to be read. The caller has made sure that no other transaction can change any of it.
#[derive(Default)]
pub(super) struct Needs {
    /// These characters' stacks are read, and of their items only those in `items`.
    pub characters: BTreeSet<u64>,
    pub items: Vec<u64>,
    /// The ids of the items that are to be made.
    pub new_items: Vec<u64>,
    pub listings: Vec<u64>,
    pub letters: Vec<u64>,
    /// About how many transfers, listings and letters will be made.
    pub numbers: u64,
}

/// Rows of a table, which knows those that must be written.
pub(super) struct Rows<K, V> {
    rows: BTreeMap<K, V>,
    changed: BTreeSet<K>,
}

impl<K: Ord + Clone, V> Rows<K, V> {
    fn new(rows: impl IntoIterator<Item = (K, V)>) -> Self {
        Self { rows: rows.into_iter().collect(), changed: BTreeSet::new() }
    }

    pub fn get(&self, key: &K) -> Option<&V> {
        self.rows.get(key)
    }

    pub fn set(&mut self, key: K, row: V) {
        self.changed.insert(key.clone());
        self.rows.insert(key, row);
    }

    pub fn remove(&mut self, key: &K) {
        self.changed.insert(key.clone());
        self.rows.remove(key);
    }

    /// The rows that have been set, and are still there.
    pub fn written(&self) -> impl Iterator<Item = (&K, &V)> {
        self.changed.iter().filter_map(|key| self.rows.get_key_value(key))
    }

    pub fn is_removed(&self, key: &K) -> bool {
        self.changed.contains(key) && !self.rows.contains_key(key)
    }

    fn removed(&self) -> Vec<K> {
        self.changed.iter().filter(|key| self.is_removed(key)).cloned().collect()
    }
}

/// The transfer that lines are added to.
#[derive(Default, Clone, Copy)]
struct Heading {
    number: u64,
    tick: Option<Tick>,
    reason: &'static str,
    lines: u32,
}

struct Line {
    heading: Heading,
    giver: (String, Option<u64>),
    taker: (String, Option<u64>),
    asset: String,
    item: Option<u64>,
    amount: i64,
}

pub(super) struct Books<'a> {
    pub db: &'a mut Db,
    pub game: &'a str,
    pub now: u64,
    /// The instance and the tick that transfers are entered under, if a room has asked for them.
    pub instance: Option<u64>,
    pub tick: Option<Tick>,
    pub listings: Rows<u64, StoredListing>,
    pub letters: Rows<u64, StoredLetter>,
    /// By holder and asset. One that has been emptied stays, with 0.
    stacks: Rows<(String, String), i64>,
    items: Rows<u64, PlacedItem>,
    /// Those of the needed ids for new items that no item has ever had.
    unused_ids: BTreeSet<u64>,
    numbers: std::vec::IntoIter<u64>,
    numbers_at_once: u64,
    heading: Heading,
    lines: Vec<Line>,
}

pub(super) fn broken(why: String) -> Refusal {
    BROKEN.because(why)
}

pub(super) fn check_name(name: &str) -> ServerResult<()> {
    let is_storable = (1..=MAX_NAME_BYTES).contains(&name.len()) && !name.contains('\0');
    is_storable.then_some(()).ok_or_else(|| broken(format!("{name:?} cannot be a name in the ledger")))
}

pub(super) fn check_stack(asset: &str, amount: i64) -> ServerResult<()> {
    check_name(asset)?;
    (1..=MAX_AMOUNT).contains(&amount).then_some(()).ok_or_else(|| broken(format!("{amount} {asset} is no amount")))
}

impl<'a> Books<'a> {
    pub async fn open(db: &'a mut Db, game: &'a str, now: u64, needs: Needs) -> ServerResult<Self> {
        let listings = StoredListing::load(db, game, needs.listings).await?;
        let letters = StoredLetter::load(db, game, needs.letters).await?;
        let escrow = listings.iter().map(StoredListing::holder).chain(letters.iter().map(StoredLetter::holder));
        let mut holders = Vec::from_iter(escrow.map(|holder| holder.to_string()));
        let mut items = goods::items_of(db, game, &holders).await?;
        items.extend(goods::items_by_id(db, game, needs.items).await?);
        holders.extend(needs.characters.into_iter().map(|id| Holder::Character(id).to_string()));
        let stacks = goods::stacks_of(db, game, &holders).await?;
        let mut unused_ids = BTreeSet::from_iter(needs.new_items.iter().copied().filter(|id| *id < FIRST_GUEST_ITEM));
        let used = among_ids(db, "SELECT item FROM ledger WHERE item IN $1 AND item IS NOT NULL", needs.new_items);
        for (id,) in used.all(db).await? {
            unused_ids.remove(&unsigned(id));
        }
        Ok(Self {
            db,
            game,
            now,
            instance: None,
            tick: None,
            listings: Rows::new(listings.into_iter().map(|listing| (listing.id, listing))),
            letters: Rows::new(letters.into_iter().map(|letter| (letter.id, letter))),
            stacks: Rows::new(stacks.into_iter().map(|(holder, asset, amount)| ((holder, asset), amount))),
            items: Rows::new(items.into_iter().map(|placed| (placed.1.id, placed))),
            unused_ids,
            numbers: Default::default(),
            numbers_at_once: needs.numbers.max(1),
            heading: Heading::default(),
            lines: Vec::new(),
        })
    }

    /// Numbers are taken after all has been read, so that they rise along the way of any goods.
    pub async fn next_number(&mut self) -> ServerResult<u64> {
        loop {
            if let Some(number) = self.numbers.next() {
                return Ok(number);
            }
            self.numbers = counters::ledger_numbers(self.db, self.numbers_at_once).await?.into_iter();
        }
    }

    /// Begins the transfer of which the next moves are the lines.
    pub async fn begin(&mut self, reason: &'static str) -> ServerResult<()> {
        self.heading = Heading { number: self.next_number().await?, tick: self.tick, reason, lines: 0 };
        Ok(())
    }

    /// What the holder has, as far as it has been read.
    pub fn goods_of(&self, holder: Holder<'_>) -> Goods {
        let holder = holder.to_string();
        let stacks = self.stacks.rows.range((holder.clone(), String::new())..);
        let stacks = stacks.take_while(|((other, _), _)| *other == holder).filter(|(_, amount)| **amount > 0);
        let items = self.items.rows.values().filter(|(other, _)| *other == holder);
        Goods {
            stacks: stacks.map(|((_, asset), amount)| (asset.clone(), *amount)).collect(),
            items: items.map(|(_, item)| item.clone()).collect(),
        }
    }

    pub fn move_all(&mut self, from: Holder<'_>, to: Holder<'_>) -> ServerResult<()> {
        self.move_goods(from, to, &self.goods_of(from))
    }

    /// It fails unless `from` has all of the goods.
    pub fn move_goods(&mut self, from: Holder<'_>, to: Holder<'_>, goods: &Goods) -> ServerResult<()> {
        let giver = from.to_string();
        let taker = to.to_string();
        check_name(&giver)?;
        check_name(&taker)?;
        for (asset, amount) in &goods.stacks {
            check_stack(asset, *amount)?;
            if from.owner().is_some() {
                self.add(&giver, asset, -amount)?;
            }
            if to.owner().is_some() {
                self.add(&taker, asset, *amount)?;
            }
        }
        for item in &goods.items {
            let stored = match from.owner() {
                Some(_) => self.held_item(&giver, item)?,
                None => self.use_id(item)?,
            };
            match to.owner() {
                Some(_) => self.items.set(item.id, (taker.clone(), stored)),
                None => self.items.remove(&item.id),
            }
        }
        let stacks = goods.stacks.iter().map(|(asset, amount)| (asset, None, *amount));
        for (asset, item, amount) in stacks.chain(goods.items.iter().map(|item| (&item.asset, Some(item.id), 1))) {
            self.heading.lines += 1;
            self.lines.push(Line {
                heading: self.heading,
                giver: (giver.clone(), from.owner()),
                taker: (taker.clone(), to.owner()),
                asset: asset.clone(),
                item,
                amount,
            });
        }
        Ok(())
    }

    fn add(&mut self, holder: &str, asset: &str, change: i64) -> ServerResult<()> {
        let key = (holder.to_owned(), asset.to_owned());
        let held = self.stacks.get(&key).copied().unwrap_or_default();
        let after = held.checked_add(change).filter(|after| *after >= 0);
        let after =
            after.ok_or_else(|| broken(format!("{holder} has {held} {asset}, which cannot change by {change}")))?;
        self.stacks.set(key, after);
        Ok(())
    }

    fn held_item(&self, holder: &str, item: &Item) -> ServerResult<Item> {
        match self.items.get(&item.id) {
            Some((other, stored)) if other == holder && stored.asset == item.asset => Ok(stored.clone()),
            _ => Err(broken(format!("{holder} does not have the item {}", item.id))),
        }
    }

    /// Makes sure that a new item is the only one ever to have its id. Returns it as it is to be stored.
    pub fn use_id(&mut self, item: &Item) -> ServerResult<Item> {
        check_name(&item.asset)?;
        if !self.unused_ids.remove(&item.id) {
            return Err(broken(format!("a new item cannot have the id {}", item.id)));
        }
        Ok(Item { properties: without_nul(&item.properties), ..item.clone() })
    }

    pub fn alter(&mut self, holder: Holder<'_>, item: &Item) -> ServerResult<()> {
        let holder = holder.to_string();
        self.held_item(&holder, item)?;
        self.items.set(item.id, (holder, Item { properties: without_nul(&item.properties), ..item.clone() }));
        Ok(())
    }

    /// Puts a letter with nothing in it yet in its recipient's mailbox.
    pub async fn post(&mut self, letter: StoredLetter) -> ServerResult<Holder<'static>> {
        let letter = StoredLetter { id: self.next_number().await?, ..letter };
        let holder = letter.holder();
        self.letters.set(letter.id, letter);
        Ok(holder)
    }

    pub async fn save(mut self) -> ServerResult<()> {
        self.save_lines().await?;
        self.save_stacks().await?;
        self.save_items().await?;
        let Self { db, game, listings, letters, .. } = self;
        StoredListing::insert(db, game, listings.written().map(|(_, listing)| listing).collect()).await?;
        among_ids(db, "DELETE FROM listings WHERE id IN $1", listings.removed()).run(db).await?;
        StoredLetter::insert(db, game, letters.written().map(|(_, letter)| letter).collect()).await?;
        among_ids(db, "DELETE FROM letters WHERE id IN $1", letters.removed()).run(db).await.map(drop)
    }

    async fn save_lines(&mut self) -> ServerResult<()> {
        let columns = "number BIGINT, line BIGINT, tick BIGINT, reason TEXT, giver TEXT, taker TEXT, \
                       giver_owner BIGINT, taker_owner BIGINT, asset TEXT, item BIGINT, amount BIGINT";
        let text = "INSERT INTO ledger SELECT number, line, $2, $3, $4, tick, reason, giver, taker, giver_owner, \
                    taker_owner, asset, item, amount FROM given";
        let rows = self.lines.iter().map(|Line { heading, giver, taker, asset, item, amount }| {
            let Heading { number, tick, reason, lines } = heading;
            (number, lines, tick, reason, &giver.0, &taker.0, giver.1, taker.1, asset, item, amount)
        });
        let insert = given(self.db, columns, text, rows).bind(self.now).bind(self.game).bind(self.instance);
        insert.run(self.db).await.map(drop)
    }

    async fn save_stacks(&mut self) -> ServerResult<()> {
        let text = "INSERT INTO holdings SELECT holder, $2, asset, amount FROM given WHERE true \
                    ON CONFLICT (holder, game, asset) DO UPDATE SET amount = excluded.amount";
        let rows = self.stacks.written().map(|((holder, asset), amount)| (holder, asset, amount));
        given(self.db, "holder TEXT, asset TEXT, amount BIGINT", text, rows).bind(self.game).run(self.db).await?;
        let emptied = self.stacks.written().filter(|(_, amount)| **amount == 0).map(|((holder, _), _)| holder);
        let text = "DELETE FROM holdings WHERE holder IN $1 AND game = $2 AND amount = 0";
        among_names(self.db, text, emptied).bind(self.game).run(self.db).await.map(drop)
    }

    async fn save_items(&mut self) -> ServerResult<()> {
        let columns = "id BIGINT, holder TEXT, asset TEXT, is_bound BIGINT, properties TEXT";
        let text = "INSERT INTO items SELECT id, $2, holder, asset, is_bound, properties FROM given WHERE true \
                    ON CONFLICT (id) DO UPDATE SET holder = excluded.holder, is_bound = excluded.is_bound, \
                    properties = excluded.properties";
        let rows = self.items.written();
        let rows =
            rows.map(|(id, (holder, item))| (id, holder, &item.asset, u8::from(item.is_bound), &item.properties));
        given(self.db, columns, text, rows).bind(self.game).run(self.db).await?;
        among_ids(self.db, "DELETE FROM items WHERE id IN $1", self.items.removed()).run(self.db).await.map(drop)
    }
}
