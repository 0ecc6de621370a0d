//! What players, strangers and a studio's backend get from the routes.

use super::*;
use vivarium_client::service::{BoardPart, BoardQuery, MarketOrder, MarketQuery, Scores};

#[test]
fn anyone_searches_the_market_and_only_admins_see_what_a_game_hides() {
    let node = Node::start(&[]);
    let ada = node.member("ada");
    ada.stock();
    let stranger = node.stranger();
    let world = stranger.world("stall").unwrap();
    assert_eq!(Vec::from_iter(world.assets.iter().map(|asset| &*asset.label)), ["Red apple", "Gold", "Sword"]);
    let icons = vivarium_client::art(&node.url, world.icons.unwrap().art.parse().unwrap()).unwrap();
    assert_eq!(icons, std::fs::read(format!("{STALL}/icons.png")).unwrap());

    let prices = |mut query: MarketQuery| {
        let mut prices = Vec::new();
        loop {
            let page = stranger.market("stall", &query).unwrap();
            prices.extend(page.listings.iter().map(|listing| listing.price));
            query.after = page.next;
            if query.after.is_none() {
                return prices;
            }
        }
    };
    let all = MarketQuery { count: Some(5), ..MarketQuery::default() };
    assert_eq!(prices(MarketQuery { text: Some(" RED ".into()), ..all.clone() }), Vec::from_iter(1..=12));
    assert_eq!(
        prices(MarketQuery { sort: MarketOrder::Newest, ..all.clone() }),
        Vec::from_iter((1..=12).rev().chain([90]))
    );
    assert_eq!(prices(MarketQuery { asset: Some("sword".into()), ..all.clone() }), [90]);
    assert_eq!(prices(MarketQuery { text: Some("\0%".into()), ..all.clone() }), [0; 0]);
    assert_refused(stranger.market("stall", &MarketQuery { after: Some("?".into()), ..all.clone() }), 400);
    assert_refused(stranger.market("stall", &MarketQuery { count: Some(51), ..all.clone() }), 400);
    assert_refused(stranger.market("balls", &all), 404);
    assert_refused(stranger.world("chess"), 404);

    let saved = ada.saved().unwrap();
    assert_eq!(
        (saved.bag.stacks["gold"], saved.bag.items.len(), saved.mail.len(), saved.listings.len()),
        (100, 1, 1, 13)
    );
    let body = |path: &str, token: &str| {
        let request =
            ureq::get(format!("{}/api/v1/{path}", node.url)).header("authorization", format!("Bearer {token}"));
        request.call().unwrap().body_mut().read_to_string().unwrap()
    };
    let belongings = format!("characters/{}/belongings", ada.character);
    for path in [&belongings, "worlds/stall/market", "characters"] {
        assert!(!body(path, ada.service.token().unwrap()).contains("hidden"), "{path}");
    }
    // The record and both swords have the word.
    assert_eq!(body(&format!("admin/{belongings}"), ADMIN_TOKEN).matches("hidden").count(), 3);
}

#[test]
fn a_board_has_a_top_with_pages_and_the_ranks_of_a_character_and_its_friends() {
    let node = Node::start(&[]);
    let [ada, bob, cy] = ["ada", "bob", "cy"].map(|name| node.member(name));
    for member in [&ada, &ada, &bob, &bob, &cy] {
        member.stock();
    }
    ada.stock();
    ada.service.befriend("cy").and_then(|()| cy.service.befriend("ada")).unwrap();
    let ranks = |scores: Scores| {
        Vec::from_iter(scores.ranks.iter().map(|rank| format!("{} {} {}", rank.rank, rank.name, rank.score)))
    };
    let two = BoardQuery { count: Some(2), ..BoardQuery::default() };
    let first = node.stranger().leaderboard("stall", "stocked", &two).unwrap();
    let second =
        node.stranger().leaderboard("stall", "stocked", &BoardQuery { after: first.next.clone(), ..two.clone() });
    assert_eq!([ranks(first), ranks(second.unwrap())].concat(), ["1 ada 3", "2 bob 2", "3 cy 1"]);
    let part = |part| cy.service.leaderboard_for(cy.character, "stall", "wealth", part, &two).unwrap();
    assert_eq!(ranks(part(BoardPart::Me)), ["2 bob 200", "3 cy 100"]);
    assert_eq!(ranks(part(BoardPart::Friends)), ["1 ada 300", "3 cy 100"]);
    assert!(part(BoardPart::Top).ends_at.is_some());
    assert_refused(node.stranger().leaderboard("stall", "height", &two), 404);
}

#[test]
fn balls_has_a_board_of_its_characters_greatest_mass() {
    let node = Node::start(&[]);
    let ada = node.member("ada");
    let mut client = Client::connect(&node.url, Options::default().token(ada.service.token().unwrap())).unwrap();
    client.join("balls").unwrap();
    until(&mut [&mut client], |_| ada.saved().is_some_and(|saved| saved.progress.contains_key("best_mass")));
    ada.leave(client);
    let top = node.stranger().leaderboard("balls", "best_mass", &BoardQuery::default()).unwrap().ranks;
    assert_eq!((&*top[0].name, top[0].score), ("ada", ada.saved().unwrap().progress["best_mass"]));
}

#[test]
fn a_backend_credits_each_key_once_and_refunds_it_once() {
    let node = Node::start(&[]);
    let ada = node.member("ada");
    let backend = node.admin();
    for (key, amount, tokens) in [("order/1", 50, 50), ("order/1", 50, 50), ("order/2", 5, 55)] {
        assert_eq!(backend.credit_tokens(ada.account, key, amount).unwrap(), tokens);
    }
    assert_refused(backend.credit_tokens(ada.account, "order/1", 51), 409);
    for (key, amount) in [("order/3", 0), ("order/3", -1), ("order/3", i64::MAX), ("", 1), ("\0", 1)] {
        assert_refused(backend.credit_tokens(ada.account, key, amount), 400);
    }
    assert_refused(backend.credit_tokens(1, "order/3", 1), 404);
    assert_refused(backend.refund_tokens(ada.account, "order/3"), 404);
    for _ in 0..2 {
        assert_eq!(backend.refund_tokens(ada.account, "order/1").unwrap(), 5);
    }
    assert_eq!(ada.service.me().unwrap().tokens, 5);
    let history = ada.service.token_history(None).unwrap();
    assert_eq!(Vec::from_iter(history.iter().map(|entry| entry.amount)), [-50, 5, 50]);
    assert_eq!(ada.service.token_history(Some(history[1].number)).unwrap(), history[2..]);
    assert_eq!(backend.audit(None).unwrap().len(), 3);
}

#[test]
fn an_address_that_searches_too_fast_is_refused_and_can_still_log_in() {
    let node = Node::start(&[]);
    let stranger = node.stranger();
    let refusal = (0..20_000).find_map(|_| stranger.market("balls", &MarketQuery::default()).err().filter(is_too_fast));
    assert!(refusal.is_some());
    node.member("ada");
}

fn is_too_fast(error: &Error) -> bool {
    matches!(error, Error::Denied { status: 429, .. })
}
