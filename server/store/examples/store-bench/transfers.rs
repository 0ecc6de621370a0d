//! Every room sends its next cut as soon as it has the answer to the last.
//!
//! Of the actions, about 40% are loot (a fifth of that with a new item), 20% spending, 15% gifts, 5% listings, 5% purchases
//! of any room's listings, and 3% mail to any room. The rest collect the letters that those make. Each character that
//! acts has a record of 200 bytes saved.

use crate::room::{ROOMS, Room, SEATS, name_of};
use std::collections::{BTreeSet, VecDeque};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use vivarium_base::lock;
use vivarium_store::{SavedCharacter, Store};
use vivarium_world::{Action, Answer, Goods, Item, Market, Scope, StoredRecord};

const CUT_SIZES: [usize; 4] = [1, 5, 20, 100];
const PRICE: i64 = 50;

/// The listings that nobody has bought yet.
type Offers = Arc<Mutex<VecDeque<u64>>>;

fn action(room: &mut Room, seat: usize, offers: &Offers) -> Action {
    let roll = room.below(88);
    let other = room.seats[(seat + 1) % room.seats.len()].0;
    let stranger = name_of(room.below(ROOMS * SEATS));
    let (character, belongings) = &mut room.seats[seat];
    let character = *character;
    if let Some(letter) = belongings.mailbox.letters.pop() {
        return Action::Collect { character, letter: letter.id };
    }
    let mut goods = Goods::stack("gold", 5);
    match roll {
        0..20 => return Action::Burn { sink: "merchant".into(), character, goods },
        20..35 => return Action::Give { from: character, to: other, goods, is_trade: true },
        35..40 => {
            let market = Market { listing_fee: 1, sale_percent: 5, max_listings: 1000, ..Market::new("gold") };
            return Action::List { character, goods: Goods::stack("ore", 3), price: PRICE, market };
        }
        40..45 => {
            if let Some(listing) = lock(offers).pop_front() {
                return Action::Buy { character, listing, currency: "gold".into(), price: PRICE };
            }
        }
        45..48 => return Action::Send { character, to: stranger, text: "For you.".into(), goods },
        48..56 => {
            let id = belongings.item_ids.next().expect("a character has enough ids");
            goods.items.push(Item { id, asset: "sword".into(), properties: r#"{"power":7}"#.into(), is_bound: false });
        }
        _ => {}
    }
    Action::Mint { source: "loot".into(), character, goods }
}

/// Gives the room back, with how long each of its cuts took.
async fn play(mut room: Room, size: usize, until: Instant, offers: Offers) -> anyhow::Result<(Room, Vec<Duration>)> {
    let record = StoredRecord { version: 1, json: format!("{:?}", "x".repeat(198)) };
    let mut waits = Vec::new();
    while Instant::now() < until {
        let seats = Vec::from_iter((0..size).map(|_| room.below(SEATS) as usize));
        let actions = seats.iter().map(|seat| action(&mut room, *seat, &offers)).collect();
        let saved = |seat: usize| SavedCharacter {
            character: room.seats[seat].0,
            records: [(Scope::Character, [("hero".into(), record.clone())].into())].into(),
            left_at: None,
        };
        let characters = BTreeSet::from_iter(seats).into_iter().map(saved).collect();
        let started = Instant::now();
        let answers = room.cut(actions, characters).await?;
        waits.push(started.elapsed());
        let listed = |answer| if let Answer::Listed(id) = answer { Some(id) } else { None };
        lock(&offers).extend(answers.into_iter().filter_map(listed));
    }
    Ok((room, waits))
}

pub async fn measure(store: &Store, mut rooms: Vec<Room>, length: Duration) -> anyhow::Result<Vec<Room>> {
    println!("{ROOMS} rooms of {SEATS} characters\nactions a cut   transfers/s   cuts/s   median wait");
    let offers = Offers::default();
    for size in CUT_SIZES {
        let before = store.audit_ledger().await?.transfers;
        let started = Instant::now();
        let tasks = rooms.drain(..).map(|room| tokio::spawn(play(room, size, started + length, offers.clone())));
        let mut waits = Vec::new();
        for task in Vec::from_iter(tasks) {
            let (room, own_waits) = task.await??;
            rooms.push(room);
            waits.extend(own_waits);
        }
        let seconds = started.elapsed().as_secs_f64();
        let transfers = (store.audit_ledger().await?.transfers - before) as f64 / seconds;
        waits.sort();
        println!(
            "{size:13} {transfers:13.0} {:8.0} {:10} ms",
            waits.len() as f64 / seconds,
            waits[waits.len() / 2].as_millis()
        );
    }
    Ok(rooms)
}
