//! The market and the mail.

use super::*;
use vivarium_api::Sanction;

pub async fn a_sale_pays_its_fees_and_mails_the_goods_and_the_takings(store: Store) {
    let [mut ada, mut bob] = heroes(&store).await;
    let sword = ada.new_sword();
    let listing = ada.list(sword.clone(), 25).await;
    assert_eq!(ada.buy(listing, 25).await, denied(Denied::OwnListing));
    assert_eq!(bob.buy(listing, 24).await, denied(Denied::ListingGone));
    assert_eq!(bob.buy(u64::MAX, 1).await, denied(Denied::ListingGone));
    assert_eq!(bob.room.act(Action::Withdraw { character: bob.id, listing }).await, denied(Denied::ListingGone));
    ada.room.release(ada.id).await;
    assert_eq!(bob.buy(listing, 25).await, Some(Answer::Done));

    assert_eq!(ada.mail().await, [(LetterKind::Refund, gold(25)), (LetterKind::Sold, gold(23))]);
    assert_eq!(ada.collect().await, gold(121));
    assert_eq!(bob.collect().await, Goods { items: sword.items, ..gold(75) });
    let sinks = totals(&store, "gold").await.sinks;
    assert_eq!([sinks["market:listing-fee"], sinks["market:sale-fee"]], [2, 2]);
}

pub async fn a_listing_that_is_refused_withdrawn_or_expired_comes_back(store: Store) {
    let (store, clock) = stopped(store);
    let [mut ada, mut bob] = heroes(&store).await;
    let two = Market { max_listings: 2, ..market() };
    let list = |amount| Action::List { character: ada.id, goods: gold(amount), price: 5, market: two.clone() };
    let answers = ada.room.act_all(vec![list(1), list(3), list(5)]).await;
    let [Answer::Listed(first), Answer::Listed(second), Answer::Denied(Denied::TooManyListings)] = answers[..] else {
        panic!("{answers:?}")
    };
    let answers = ada.room.act_all(vec![Action::Withdraw { character: ada.id, listing: first }, list(9)]).await;
    assert!(matches!(answers[..], [Answer::Done, Answer::Listed(_)]));

    clock.fetch_add(59, Ordering::Relaxed);
    store.sweep().await.unwrap();
    assert_eq!(store.search(GAME, None, &Search::default()).await.unwrap().listings[0].seconds_left, 1);
    clock.fetch_add(1, Ordering::Relaxed);
    assert_eq!(store.search(GAME, None, &Search::default()).await.unwrap(), Listings::default());
    assert_eq!(bob.buy(second, 5).await, denied(Denied::ListingGone));
    store.sweep().await.unwrap();
    let mut mail = ada.mail().await;
    mail.sort_by_key(|(_, goods)| goods.count("gold"));
    use LetterKind::{Expired, Returned};
    assert_eq!(mail, [(Returned, gold(1)), (Expired, gold(3)), (Returned, gold(7)), (Expired, gold(9))]);
    balanced(&store).await;
}

pub async fn a_search_pages_through_each_listing_once_in_order(store: Store) {
    let mut sellers = heroes::<2>(&store).await;
    let mut all = Vec::new();
    for number in 0..30 {
        let seller = &mut sellers[number as usize % 2];
        let goods = Goods::stack(["ore", "wood", "wool"][number as usize % 3], 1 + number % 4);
        let price = 1 + number * 7 % 5;
        all.push((seller.list(goods.clone(), price).await, seller.id, goods, price));
    }
    let [ada, _] = &mut sellers;
    let some = vec!["wool".to_owned(), "ore".into(), "ore".into(), "\0".into()];
    let kinds =
        [None, Some(some), Some(Vec::new())].into_iter().flat_map(|assets| [(assets.clone(), false), (assets, true)]);
    for (assets, is_own) in kinds {
        for (sort_by, count) in
            [(SortBy::Cheapest, 4), (SortBy::Cheapest, 13), (SortBy::Newest, 4), (SortBy::Newest, 13)]
        {
            let mut expected = all.clone();
            expected.retain(|(_, seller, ..)| !is_own || *seller == ada.id);
            expected.retain(|(_, _, goods, _)| {
                assets.as_ref().is_none_or(|names| names.iter().any(|name| goods.count(name) > 0))
            });
            match sort_by {
                SortBy::Cheapest => {
                    expected.sort_by_key(|(_, _, goods, price)| price * 12 / goods.stacks.values().sum::<i64>())
                }
                SortBy::Newest => expected.reverse(),
            }
            let mut search = Search { assets: assets.clone(), is_own, sort_by, after: None, count };
            let mut found = Vec::new();
            loop {
                let query = Query::Market { character: Some(ada.id), search: search.clone() };
                let Answer::Listings(page) = ada.room.ask(query).await else { panic!("{search:?}") };
                found.extend(
                    page.listings.into_iter().map(|listing| (listing.id, listing.is_own, listing.goods, listing.price)),
                );
                search.after = page.next;
                if search.after.is_none() {
                    break;
                }
            }
            let expected = expected.into_iter().map(|(id, seller, goods, price)| (id, seller == ada.id, goods, price));
            assert_eq!(found, Vec::from_iter(expected), "{search:?}");
        }
    }
    for game in ["gam", "games"] {
        for sort_by in [SortBy::Cheapest, SortBy::Newest] {
            assert_eq!(store.search(game, None, &Search { sort_by, ..Search::default() }).await.unwrap().listings, []);
        }
    }
    let search = Search { after: Some("\0-x".into()), ..Search::default() };
    assert!(matches!(
        ada.room.ask(Query::Market { character: None, search }).await,
        Answer::Denied(Denied::Invalid(_))
    ));
}

pub async fn mail_that_cannot_be_delivered_comes_back(store: Store) {
    let [mut ada, mut bob] = heroes(&store).await;
    let send = Action::Send { character: ada.id, to: " HERO 1".into(), text: "a\0b".into(), goods: gold(1) };
    assert_eq!(ada.room.act(send).await, Some(Answer::Done));
    let letter = bob.belongings().await.mailbox.letters.remove(0);
    assert_eq!([letter.from, letter.text], ["hero 0", "a\u{fffd}b"]);
    for nobody in ["user 1", "", "hero\0 1", &"x".repeat(100_000)] {
        assert_eq!(ada.send(nobody, gold(2)).await, denied(Denied::NoRecipient));
    }
    store.block(UserId(1), &(UserId(0), "user 0".into())).await.unwrap();
    assert_eq!(ada.send("hero 1", gold(3)).await, denied(Denied::Undeliverable));
    let mute = ActiveSanction { ends_at: ActiveSanction::FOR_EVER, reason: String::new() };
    let muted = store.person(UserId(1)).await.unwrap().unwrap();
    store.sanction(&muted, Sanction::Mute, Some(&mute), audit()).await.unwrap();
    assert_eq!(bob.send("hero 0", gold(4)).await, denied(Denied::Invalid("you are muted".into())));
    assert_eq!([ada.collect().await, bob.collect().await], [gold(99), gold(101)]);
    balanced(&store).await;
}

pub async fn a_mailbox_takes_so_many_messages_and_one_sender_cannot_fill_it(store: Store) {
    let [mut ada, mut others @ ..] = heroes::<12>(&store).await;
    for (number, sender) in others.iter_mut().enumerate() {
        let answers = sender.room.act_all(vec![sender.sending("hero 0", gold(1)); 11]).await;
        let delivered = answers.iter().filter(|answer| **answer == Answer::Done).count();
        assert_eq!(delivered, if number < 10 { 10 } else { 0 });
    }
    store.take_back_goods(GAME, ada.id, &gold(1).stacks, &[], audit()).await.unwrap();
    let letters = ada.belongings().await.mailbox.letters;
    assert_eq!((letters.len(), letters[0].kind, &*letters[1].from), (SHOWN_LETTERS, LetterKind::Demand, "hero 1"));
    let collect = Action::Collect { character: ada.id, letter: letters[1].id };
    assert_eq!(ada.room.act_all(vec![collect, ada.sending("hero 0", gold(1))]).await, [Answer::Done]);
}

pub async fn a_room_is_told_of_a_mailbox_only_when_it_has_changed(store: Store) {
    let [mut ada, mut bob] = heroes(&store).await;
    let id = ada.id;
    let mut known = ada.belongings().await.mailbox;
    let mut has_changed = async |room: &mut Room| {
        let update = RoomUpdate { watched: vec![(id, known.stamp)], ..room.update() };
        // A poll that waited for this would never end.
        let _writer = store.write_alone().await.unwrap();
        known = room.send(&update).await.mailboxes.pop()?.1;
        Some((known.letters.len(), known.tokens))
    };
    assert_eq!(has_changed(&mut ada.room).await, None);
    bob.send("hero 0", gold(1)).await;
    assert_eq!(has_changed(&mut ada.room).await, Some((1, 0)));
    assert_eq!(has_changed(&mut ada.room).await, None);
    ada.collect().await;
    bob.send("hero 0", gold(1)).await;
    assert_eq!(has_changed(&mut ada.room).await, Some((1, 0)));
    store.credit_tokens(UserId(0), "key", 5, audit()).await.unwrap();
    assert_eq!(has_changed(&mut ada.room).await, Some((1, 5)));
}
