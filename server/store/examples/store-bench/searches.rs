//! Fills the market through rooms' cuts, and times every sort of search for a page of 50.

use crate::room::{GAME, Room, SEATS};
use anyhow::ensure;
use std::time::{Duration, Instant};
use vivarium_store::Store;
use vivarium_world::{Action, Answer, Goods, MAX_LISTINGS_A_PAGE, MAX_SEARCHED_ASSETS, Market, Search, SortBy};

/// The asset 0 is in half of the listings, and the last in one of 10,000.
const ASSETS: u64 = 200;
const LISTINGS_A_CUT: u64 = 1000;
const MAX_PRICE: u64 = 100_000;
const SEARCHES: usize = 40;

fn asset(number: u64) -> String {
    format!("asset-{number}")
}

/// Returns the ids of some of the listings, evenly spread.
async fn fill(rooms: &mut [Room], listings: u64) -> anyhow::Result<Vec<u64>> {
    let market = Market { max_listings: u32::MAX, ..Market::new("gold") };
    let mut ids = Vec::new();
    for cut in 0..listings.div_ceil(LISTINGS_A_CUT) {
        let room = &mut rooms[cut as usize % rooms.len()];
        let seat = room.below(SEATS) as usize;
        let character = room.seats[seat].0;
        let mut stock = Goods::default();
        let mut actions = Vec::new();
        for _ in 0..LISTINGS_A_CUT {
            let number = match room.below(10_000) {
                0 => ASSETS - 1,
                1..5000 => 0,
                _ => 1 + room.below(ASSETS - 2),
            };
            let goods = Goods::stack(&asset(number), 1 + room.below(20) as i64);
            stock.add(&goods);
            let price = 1 + room.below(MAX_PRICE) as i64;
            actions.push(Action::List { character, goods, price, market: market.clone() });
        }
        actions.insert(0, Action::Mint { source: "stock".into(), character, goods: stock });
        let answers = room.cut(actions, Vec::new()).await?;
        ensure!(answers.iter().all(|answer| matches!(answer, Answer::Listed(_))), "a listing has been refused");
        if let Answer::Listed(id) = answers[0] {
            ids.push(id);
        }
    }
    Ok(ids)
}

pub async fn measure(store: &Store, rooms: &mut [Room], listings: u64) -> anyhow::Result<()> {
    let started = Instant::now();
    let ids = fill(rooms, listings).await?;
    println!("{listings} listings, made in {:.0?}", started.elapsed());
    let room = &mut rooms[0];
    let mut seller = None;
    let own = Search { is_own: true, assets: Some(vec![asset(0)]), ..Search::default() };
    for (character, _) in &room.seats {
        if !store.search(GAME, Some(*character), &own).await?.listings.is_empty() {
            seller = Some(*character);
        }
    }
    let many = (0..MAX_SEARCHED_ASSETS as u64).map(asset).collect();
    let sorts = [
        ("all", None, false),
        ("a common asset", Some(vec![asset(0)]), false),
        ("a rare asset", Some(vec![asset(ASSETS - 1)]), false),
        ("100 assets", Some(many), false),
        ("own", None, true),
    ];
    println!("search           order      page   found    median    slowest");
    for (name, assets, is_own) in sorts {
        for sort_by in [SortBy::Cheapest, SortBy::Newest] {
            for page in ["first", "deep"] {
                let mut found = 0;
                let mut times = Vec::<Duration>::new();
                for _ in 0..SEARCHES {
                    // A deep page begins at a random price and age, as it would after any number of pages.
                    let unit_price = (room.below(MAX_PRICE / 5) as f64).to_bits();
                    let cursor = format!("{unit_price}-{}", ids[room.below(ids.len() as u64) as usize]);
                    let after = (page == "deep").then_some(cursor);
                    let search = Search { assets: assets.clone(), is_own, sort_by, after, count: MAX_LISTINGS_A_PAGE };
                    let started = Instant::now();
                    found += store.search(GAME, seller, &search).await?.listings.len();
                    times.push(started.elapsed());
                }
                times.sort();
                let order = format!("{sort_by:?}");
                let found = found / SEARCHES;
                let [median, slowest] = [SEARCHES / 2, SEARCHES - 1].map(|at| format!("{:.1?}", times[at]));
                println!("{name:16} {order:10} {page:5} {found:6} {median:>9} {slowest:>10}");
            }
        }
    }
    Ok(())
}
