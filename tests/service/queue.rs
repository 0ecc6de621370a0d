//! The places of a full server: who waits for one, and who gives one up.

use super::*;
use vivarium_client::Vec2;

/// `None` for a user who gets a ticket.
#[track_caller]
fn place(user: &User) -> Option<u32> {
    match user.ticket() {
        Ok(_) => None,
        Err(Error::Queued { place, .. }) => Some(place),
        Err(error) => panic!("{error}"),
    }
}

#[test]
fn a_full_server_tells_each_their_place_and_serves_them_in_order_and_a_master_skips_the_queue() {
    let site = Site::start("[login]\nmax_online = 1");
    let master = site.master("gm");
    let [ada, bob, cy, di] = ["ada", "bob", "cy", "di"].map(|name| site.guest(name));
    let first = ada.enter("hall");
    assert_eq!([&bob, &cy, &di, &cy].map(place), [1, 2, 3, 2].map(Some));
    let overview = site.admin().overview().unwrap();
    assert_eq!((overview.online, overview.queued), (1, 3));
    master.enter("hall").close();

    first.close();
    wait_for(|| place(&cy) == Some(1));
    assert_eq!([&di, &cy, &ada].map(place), [2, 1, 3].map(Some), "asking first does not jump the queue");
    let _second = bob.enter("hall");
    assert_eq!(place(&bob), None, "whoever has a place can connect again");
    site.admin().kick(bob.id, "").unwrap();
    wait_for(|| place(&di) == Some(1));
    assert_eq!([&ada, &cy].map(place), [Some(2), None]);
}

#[test]
fn a_client_waits_its_turn_by_itself_and_a_dropped_connection_keeps_its_place_for_the_grace_time() {
    let site = Site::start("[clients]\ngrace = '2s'\ntimeout = '1s'\n[login]\nmax_online = 1");
    let mut playing = site.guest("ada").enter("hall");
    let options = Options::default().admin_token(ADMIN_TOKEN).reconnect_for(Duration::ZERO);
    let mut waiting = Client::start(&site.url, options).unwrap();
    until(&mut [&mut waiting, &mut playing], |it| it[0].next_news() == Some(News::Queued { place: 1 }));
    assert!(waiting.last_failure().unwrap().to_string().contains("number 1 in the queue"));

    // The first falls silent.
    let silent_since = std::time::Instant::now();
    until(&mut [&mut waiting], |it| it[0].is_connected());
    assert!(silent_since.elapsed() > Duration::from_secs(2));
    waiting.join("hall").unwrap();
}

#[test]
fn nobody_loses_a_game_by_standing_in_the_queue() {
    let site = Site::start("[login]\nmax_online = 2");
    let [ada, bob] = site.accounts(["ada", "bob"]);
    let _holder = site.guest("early").enter("hall");
    let offer = ada.challenge("bob", None).unwrap().id;
    assert!(matches!(bob.start_matching(None), Err(Error::Queued { place: 1, .. })));
    site.admin().kick(ada.id, "").unwrap();
    let game = bob.accept_challenge(offer, None).unwrap().game.unwrap();
    assert_eq!(place(&site.guest("late")), Some(1));
    play_out(&game, &ada, &bob);
}

#[test]
fn a_waiter_who_logs_out_and_a_ticket_that_is_never_used_hold_up_nobody() {
    let site = Site::start("[login]\nmax_online = 1\nticket_life = '3s'");
    let [ada, bob, mut cy, di] = ["ada", "bob", "cy", "di"].map(|name| site.guest(name));
    assert_eq!([&ada, &bob].map(place), [None, Some(1)]);
    let _holder = bob.connect();
    assert_eq!([&cy, &di].map(place), [1, 2].map(Some));
    cy.log_out().unwrap();
    assert_eq!(site.admin().overview().unwrap().queued, 1);
}

#[test]
fn a_player_who_does_nothing_is_told_so_and_loses_the_seat_and_one_who_plays_keeps_it() {
    let site = Site::start("[clients]\nidle = '2s'");
    let [mut active, mut idle] = ["ada", "bob"].map(|name| site.guest(name).enter("hall"));
    let mut turns = 0.0;
    let ending = eventually(|| {
        turns += 1.0;
        active.send(Input::Steer(Vec2::from_units(f64::sin(turns) as _, 1.0))).and_then(|_| active.update()).unwrap();
        idle.update().err()
    });
    assert_eq!(ending.to_string(), "the connection ended: you have done nothing for 2s");
    until(&mut [&mut active], |_| site.players("hall") == 1);
    assert_eq!(site.admin().overview().unwrap().online, 1);
}
