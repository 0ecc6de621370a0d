//! Parallel lines of a full room, and private rooms.

use super::*;
use crate::harness::{Harness, ms};

const CAVE: &str = "[rooms.cave]
game = 'balls'
max_players = 2
lines = 3
rules = { preset = 'classic', tick_rate = 30 }";

/// Each listed line's number, name and players.
fn lines(site: &Site) -> Vec<(Option<u32>, String, i64)> {
    let rooms = vivarium_client::rooms(&site.url).unwrap().into_iter();
    rooms.filter(|room| room.from == "cave").map(|room| (room.line, room.name, room.players)).collect()
}

#[test]
fn a_full_room_opens_lines_up_to_its_limit_and_a_player_can_choose_one() {
    let site = Site::start(CAVE);
    let enter = |room| site.join(room, Transport::Udp);
    let mut clients = ["cave.1", "cave.3", "cave", "Cave.2", "cave", "cave"].map(enter);
    assert_eq!(clients.each_ref().map(room_of), ["cave", "cave", "cave.2", "cave.2", "cave.3", "cave.3"]);
    let full = [(1, "cave"), (2, "cave.2"), (3, "cave.3")].map(|(line, name)| (Some(line), name.to_owned(), 2));
    wait_for(|| lines(&site) == full);
    let mut late = enter("hall");
    ["cave", "cave.2"].into_iter().for_each(|room| assert_refused(late.join(room), "full"));
    assert_eq!(room_of(&late), "hall");

    [2, 4].into_iter().for_each(|at| clients[at].join("yard").unwrap());
    wait_for(|| site.players("cave.2") + site.players("cave.3") == 2);
    assert_refused(late.join("cave.1"), "full");
    late.join("cave").unwrap();
    assert_eq!(room_of(&late), "cave.2", "the lowest with a free seat");
    late.join("cave.3").unwrap();
    assert_eq!(room_of(&late), "cave.3");
    late.join_as("cave.1", Role::Spectator).unwrap();
    assert_eq!(room_of(&late), "cave");
}

#[test]
fn a_crowd_that_comes_at_once_fills_the_lines_and_one_that_has_closed_opens_again() {
    let site = Site::start(CAVE);
    let mut clients = [(); 6].map(|()| Client::connect(&site.url, Options::default()).unwrap());
    clients.iter_mut().for_each(|client| client.request_join("cave", Role::Player).unwrap());
    until(&mut clients.each_mut(), |it| it.iter().all(|it| !it.is_waiting()));
    let mut rooms = clients.each_ref().map(room_of);
    rooms.sort_unstable();
    assert_eq!(rooms, ["cave", "cave", "cave.2", "cave.2", "cave.3", "cave.3"]);
    site.admin().close_room("cave.2").unwrap();
    assert_eq!(room_of(&site.join("cave", Transport::Udp)), "cave.2");
}

#[test]
fn a_friend_is_followed_into_their_line_which_outlasts_a_restart() {
    let site = Site::start(CAVE);
    let [ada, bob] = site.accounts(["Ada", "bob"]);
    let [early, _other] = [(); 2].map(|()| site.join("cave", Transport::Udp));
    let (leader, mut follower) = (ada.enter("cave"), bob.connect());
    early.close();
    bob.befriend("ada").unwrap();
    assert_refused(follower.follow("ada"), "no friend");
    ada.befriend("bob").unwrap();
    follower.follow("ada").unwrap();
    assert_eq!([room_of(&leader), room_of(&follower)], ["cave.2"; 2]);

    let seat = follower.mirror().unwrap().player();
    let site = site.restart(CAVE);
    let back = [&ada, &bob].map(|user| user.at(&site).enter("cave.2"));
    assert_eq!((room_of(&back[1]), back[1].mirror().unwrap().player()), ("cave.2", seat));
}

/// In virtual time.
#[test]
fn a_line_closes_after_half_a_minute_with_nobody_in_it() {
    let mut world = Harness::new(1, CAVE);
    let [.., last] = [(); 3].map(|()| world.join("cave", Default::default()));
    world.run(ms(35_000));
    world.client(last).session.leave();
    assert!(world.until("the closing", |it| it.rooms["cave.2"].is_over) >= ms(30_000));
    assert_eq!(world.directory.listings(false).len(), 1);
}

#[test]
fn a_private_room_is_found_by_its_invitation_alone() {
    let site = Site::start("");
    let [ada, bob] = site.accounts(["ada", "bob"]);
    ada.befriend("bob").and_then(|()| bob.befriend("ada")).unwrap();
    let opened: Value =
        site.api().post("/api/v1/rooms", ada.token(), &json!({"from": "yard", "unlisted": true})).unwrap();
    let name = opened["name"].as_str().unwrap();
    assert_eq!(opened["invitation"], format!("{}/?room={name}", site.url));
    let (_host, mut friend) = (ada.enter(name), bob.enter("yard"));
    assert_eq!(room_of(&friend), "yard");

    let seen = &bob.friends().unwrap()[0];
    assert!(seen.is_online && seen.room.is_none(), "{seen:?}");
    assert_refused(friend.follow("ada"), "public room");
    for route in ["/api/v1/rooms", "/metrics"] {
        assert!(!site.api().get(route).unwrap().read_to_string().unwrap().contains(name), "{route}");
    }
    assert!(site.admin().overview().unwrap().rooms.iter().any(|room| room.name == name && !room.listed));
    friend.join(name).unwrap();
    assert_eq!(room_of(&friend), name);
}

#[test]
fn private_rooms_are_limited_for_each_user_and_in_all_and_leave_room_for_other_games() {
    let site = Site::start("trusted_proxies = ['127.0.0.1']\n[scene]\nmax_private_rooms = 34");
    let [mut first, mut second] = ["ada", "bob"].map(|name| site.guest(name).connect());
    (0..16).for_each(|_| drop(first.open_room("yard", &[]).unwrap()));
    assert_denied(first.open_room("yard", &[]), 429, "you have opened 16 rooms");
    for last in 0..18 {
        let (address, wish) = (format!("192.0.2.{last}"), json!({"from": "yard"}));
        assert_eq!(shares::post(&site, &address, &site.guest("host"), "rooms", wish).0, 200);
    }
    assert_denied(second.open_room("yard", &[]), 429, "34 private rooms");
    second.join("duel").unwrap();
    let [cy, di] = site.accounts(["cy", "di"]);
    play_out(&pair([(&cy, None), (&di, None)]), &cy, &di);
}
