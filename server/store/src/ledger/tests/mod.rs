//! The part of the store's contract that a persistent world relies on. `crate::tests` runs it against both databases.

pub mod books;
pub mod exchange;
pub mod formats;
pub mod races;
pub mod records;
pub mod tokens;

use crate::tests::{audit, enrol, name};
use crate::*;
use sqlx::{AssertSqlSafe, Executor};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use vivarium_api::{AssetTotals, Ledger};
use vivarium_sync::UserId;
use vivarium_world::*;

const GAME: &str = "game";

/// Speaks to the store as an instance of a room does.
struct Room {
    store: Store,
    instance: u64,
    tick: u64,
    entries: u64,
}

/// A character, in a room of its own.
struct Hero {
    id: u64,
    room: Room,
    item_ids: std::ops::Range<u64>,
}

fn gold(amount: i64) -> Goods {
    Goods::stack("gold", amount)
}

fn market() -> Market {
    Market { listing_fee: 2, sale_percent: 10, seconds: 60, ..Market::new("gold") }
}

fn denied(denied: Denied) -> Option<Answer> {
    Some(Answer::Denied(denied))
}

/// The store, with a clock that the test sets.
fn stopped(store: Store) -> (Store, Arc<AtomicU64>) {
    let clock = Arc::new(AtomicU64::new(1000));
    let read = clock.clone();
    (store.with_clock(Arc::new(move || read.load(Ordering::Relaxed))), clock)
}

async fn execute(store: &Store, text: &str) {
    let mut db = store.write().await.unwrap();
    db.execute(AssertSqlSafe(text)).await.unwrap();
    db.commit().await.unwrap();
}

async fn balanced(store: &Store) -> Ledger {
    let ledger = store.audit_ledger().await.unwrap();
    assert!(ledger.ok, "{:?}", ledger.faults);
    for asset in &ledger.assets {
        assert_eq!(asset.made - asset.ended, asset.held + asset.in_escrow, "{asset:?}");
    }
    ledger
}

async fn totals(store: &Store, asset: &str) -> AssetTotals {
    balanced(store).await.assets.into_iter().find(|totals| totals.asset == asset).unwrap()
}

impl Room {
    fn new(store: &Store, instance: u64) -> Self {
        Self { store: store.clone(), instance, tick: 0, entries: 0 }
    }

    fn update(&mut self) -> RoomUpdate {
        self.tick += 1;
        RoomUpdate { tick: self.tick, ..RoomUpdate::new(self.instance, &format!("room {}", self.instance), GAME) }
    }

    fn cut(&mut self, actions: Vec<Action>) -> RoomUpdate {
        let update = self.update();
        let entry = |action| {
            self.entries += 1;
            JournalEntry { number: self.entries, tick: update.tick, action }
        };
        let journal = actions.into_iter().map(entry).collect();
        RoomUpdate { cut: Some(Cut { journal, ..Cut::default() }), ..update }
    }

    async fn send(&self, update: &RoomUpdate) -> RoomAnswer {
        self.store.update_room(update).await.unwrap()
    }

    async fn act_all(&mut self, actions: Vec<Action>) -> Vec<Answer> {
        let update = self.cut(actions);
        let answer = self.send(&update).await;
        assert!(!answer.is_fenced, "{update:?}");
        answer.answers.into_iter().map(|(_, answer)| answer).collect()
    }

    async fn act(&mut self, action: Action) -> Option<Answer> {
        self.act_all(vec![action]).await.pop()
    }

    async fn ask(&mut self, query: Query) -> Answer {
        let update = RoomUpdate { queries: vec![(0, query)], ..self.update() };
        self.send(&update).await.answers.remove(0).1
    }

    async fn claim(&mut self, character: u64) -> Result<Belongings, Holder> {
        let claim = Claim { character: Some(character), with_belongings: true, ..Claim::default() };
        let update = RoomUpdate { claims: vec![claim], ..self.update() };
        match self.send(&update).await.claims.remove(0) {
            ClaimAnswer::Granted(grant) => Ok(grant.belongings.unwrap()),
            ClaimAnswer::Held(holder) => Err(holder),
            ClaimAnswer::Gone => panic!("no luggage was claimed"),
        }
    }

    async fn release(&mut self, character: u64) {
        let cut = Cut { released_characters: [character].into(), ..Cut::default() };
        let update = RoomUpdate { cut: Some(cut), ..self.update() };
        self.send(&update).await;
    }
}

/// The character `hero N` of the account N is in the room N, and has 100 gold.
async fn heroes<const COUNT: usize>(store: &Store) -> [Hero; COUNT] {
    enrol(store, COUNT as u64).await;
    let mut heroes = Vec::new();
    for number in 0..COUNT as u64 {
        let id = store.create_character(UserId(number), name(&format!("hero {number}"))).await.unwrap().id;
        let mut room = Room::new(store, number);
        let item_ids = room.claim(id).await.unwrap().item_ids;
        let mut hero = Hero { id, room, item_ids };
        hero.loot(gold(100)).await;
        heroes.push(hero);
    }
    heroes.try_into().ok().unwrap()
}

impl Hero {
    fn new_sword(&mut self) -> Goods {
        let id = self.item_ids.next().unwrap();
        let sword = Item { id, asset: "sword".into(), properties: r#"{"name":"\u0000 'ü"}"#.into(), is_bound: false };
        Goods { items: vec![sword], ..Goods::default() }
    }

    fn minting(&self, goods: Goods) -> Action {
        Action::Mint { source: "loot".into(), character: self.id, goods }
    }

    async fn loot(&mut self, goods: Goods) {
        self.room.act(self.minting(goods)).await;
    }

    fn listing(&self, goods: Goods, price: i64) -> Action {
        Action::List { character: self.id, goods, price, market: market() }
    }

    /// Makes the goods, and lists them.
    async fn list(&mut self, goods: Goods, price: i64) -> u64 {
        match self.room.act_all(vec![self.minting(goods.clone()), self.listing(goods, price)]).await[..] {
            [Answer::Listed(id)] => id,
            ref answers => panic!("{answers:?}"),
        }
    }

    async fn buy(&mut self, listing: u64, price: i64) -> Option<Answer> {
        self.room.act(Action::Buy { character: self.id, listing, currency: "gold".into(), price }).await
    }

    fn sending(&self, to: &str, goods: Goods) -> Action {
        Action::Send { character: self.id, to: to.into(), text: "hi".into(), goods }
    }

    async fn send(&mut self, to: &str, goods: Goods) -> Option<Answer> {
        self.room.act(self.sending(to, goods)).await
    }

    async fn belongings(&mut self) -> Belongings {
        self.room.claim(self.id).await.unwrap()
    }

    async fn mail(&mut self) -> Vec<(LetterKind, Goods)> {
        self.belongings().await.mailbox.letters.into_iter().map(|letter| (letter.kind, letter.goods)).collect()
    }

    /// Collects every letter, and returns the bag.
    async fn collect(&mut self) -> Goods {
        let letters = self.belongings().await.mailbox.letters;
        let collect = |letter: &Letter| Action::Collect { character: self.id, letter: letter.id };
        self.room.act_all(letters.iter().map(collect).collect()).await;
        self.belongings().await.bag
    }
}
