//! Rooms, admins and the sweep, all writing at once.

use super::records::writing;
use super::*;
use futures_util::future::join_all;

const ROUNDS: u64 = 10;

pub async fn of_many_buyers_at_once_exactly_one_gets_a_listing(store: Store) {
    let [mut seller, mut buyers @ ..] = heroes::<9>(&store).await;
    for _ in 0..ROUNDS {
        let sword = seller.new_sword();
        let listing = seller.list(sword, 10).await;
        let buying = join_all(buyers.iter_mut().map(|buyer| buyer.buy(listing, 10)));
        let (answers, _) = tokio::join!(buying, balanced(&store));
        assert_eq!(answers.iter().filter(|answer| **answer == Some(Answer::Done)).count(), 1, "{answers:?}");
        join_all(buyers.iter_mut().map(Hero::collect)).await;
    }
    for buyer in &mut buyers {
        let bag = buyer.belongings().await.bag;
        assert_eq!(bag.count("gold") + 10 * bag.count("sword"), 100);
    }
    assert_eq!(totals(&store, "sword").await.held, ROUNDS as i64);
}

pub async fn a_listing_is_either_bought_or_expires(store: Store) {
    let (store, _) = stopped(store);
    let later = store.clone().with_clock(Arc::new(|| 2000));
    let [mut seller, mut buyer] = heroes(&store).await;
    for _ in 0..ROUNDS {
        let listing = seller.list(Goods::stack("ore", 1), 1).await;
        tokio::join!(buyer.buy(listing, 1), later.sweep()).1.unwrap();
    }
    assert_eq!(seller.collect().await.count("ore") + buyer.collect().await.count("ore"), ROUNDS as i64);
    balanced(&store).await;
}

pub async fn of_rooms_that_claim_an_accounts_characters_at_once_one_is_granted(store: Store) {
    enrol(&store, 1).await;
    let mut characters = Vec::new();
    for twin in ["one", "other"] {
        characters.push(store.create_character(UserId(0), name(twin)).await.unwrap().id);
    }
    let mut rooms = Vec::from_iter((0..6).map(|instance| Room::new(&store, instance)));
    for _ in 0..ROUNDS {
        let claims = rooms.iter_mut().zip(characters.iter().cycle()).map(|(room, character)| room.claim(*character));
        let answers = join_all(claims).await;
        let granted = Vec::from_iter((0..rooms.len()).filter(|room| answers[*room].is_ok()));
        let [winner] = granted[..] else { panic!("{granted:?}") };
        rooms[winner].release(characters[winner % 2]).await;
    }
}

pub async fn crossing_mail_is_delivered_and_its_limit_holds(store: Store) {
    let mut heroes = heroes::<12>(&store).await;
    let write_to_all = async |(own, hero): (usize, &mut Hero)| {
        let mut delivered = 0;
        for _ in 0..ROUNDS {
            let sends = (0..12).map(|other| hero.sending(&format!("hero {}", (own + other) % 12), Goods::default()));
            let answers = hero.room.act_all(sends.collect()).await;
            delivered += answers.iter().filter(|answer| **answer == Answer::Done).count();
        }
        delivered
    };
    assert_eq!(join_all(heroes.iter_mut().enumerate().map(write_to_all)).await.iter().sum::<usize>(), 12 * 100);
}

pub async fn a_take_back_that_races_a_checkout_is_seen_by_the_room(store: Store) {
    let [mut ada] = heroes(&store).await;
    let one = gold(1);
    for round in 0..ROUNDS as i64 {
        ada.room.release(ada.id).await;
        let take_back = store.take_back_goods(GAME, ada.id, &one.stacks, &[], audit());
        let (belongings, taken) = tokio::join!(ada.room.claim(ada.id), take_back);
        let is_pending = taken.unwrap().is_pending;
        assert_eq!(belongings.unwrap().bag, gold(99 - round + i64::from(is_pending)));
        if is_pending {
            let letter = ada.belongings().await.mailbox.letters[0].id;
            ada.room.act(Action::Surrender { character: ada.id, letter, goods: gold(1) }).await;
        }
    }
    assert_eq!(totals(&store, "gold").await.ended, ROUNDS as i64);
}

pub async fn of_writers_at_once_one_sets_a_record_and_one_credits_a_key(store: Store) {
    enrol(&store, 6).await;
    let mut rooms = Vec::from_iter((0..6).map(|instance| Room::new(&store, instance)));
    for round in 0..ROUNDS {
        let key = round.to_string();
        let answers = join_all(rooms.iter_mut().map(|room| room.act(writing(&key, Some("1"), Some(0))))).await;
        assert_eq!(answers.iter().filter(|answer| matches!(answer, Some(Answer::Written(_)))).count(), 1);
        let credits = (0..6).map(|account| store.credit_tokens(UserId(account % 3), &key, 1, audit()));
        assert_eq!(join_all(credits).await.iter().flatten().count(), 2);
    }
    assert_eq!(balanced(&store).await.tokens.held, ROUNDS as i64);
}

pub async fn a_room_that_breaks_the_books_takes_no_other_rooms_cut_with_it(store: Store) {
    let mut heroes = heroes::<6>(&store).await;
    let spend = async |(number, hero): (usize, &mut Hero)| {
        let goods = gold(if number == 3 { 101 } else { 1 });
        let update = hero.room.cut(vec![Action::Burn { sink: "shop".into(), character: hero.id, goods }]);
        hero.room.send(&update).await.is_fenced
    };
    assert_eq!(join_all(heroes.iter_mut().enumerate().map(spend)).await, [false, false, false, true, false, false]);
    assert_eq!(totals(&store, "gold").await.ended, 5);
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_room_waits_neither_for_another_room_nor_for_a_login() {
    let server = vivarium_checks::services::Postgres::start().unwrap();
    let store = Store::connect(&server.url()).await.unwrap();
    let [mut ada] = heroes(&store).await;
    let login = store.write().await.unwrap();
    let mut other_room = store.write_beside().await.unwrap();
    crate::locks::take(&mut other_room, [crate::locks::Lock::Instance(1)]).await.unwrap();
    ada.loot(gold(1)).await;
    // Had the room waited, they would have been ended for idling.
    login.commit().await.unwrap();
    other_room.commit().await.unwrap();
}
