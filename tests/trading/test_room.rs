//! A game's author can try disconnections and failed transfers with no server.

use super::*;
use vivarium::testing::{TestRoom, assert_repeats};

#[test]
fn a_test_room_disconnects_a_player_and_brings_a_traveller_back() {
    let mut room = TestRoom::new::<Market>("");
    let ada = room.join_with_progress("Ada", &[("gold", 100)]);
    room.disconnect(ada);
    assert_eq!(["absent", "disconnections", "reconnections"].map(|name| room.value(ada, name)), [1, 1, 0]);
    room.reconnect(ada);
    assert_eq!(["absent", "disconnections", "reconnections"].map(|name| room.value(ada, name)), [0, 1, 1]);

    room.send(ada, Input::Game(codec::encode(&Order::Travel { room: "yard".into(), gold: 60 })));
    room.run(3);
    assert_eq!(room.departing(ada).unwrap().luggage(), Some(60_i64));
    assert_eq!(room.progress(ada), None);
    let back = room.fail_transfer(ada);
    assert_ne!(back, ada);
    assert_eq!(["gold", "arrivals", "returns"].map(|name| room.value(back, name)), [100, 0, 1]);
}

#[test]
fn the_market_repeats() {
    assert_repeats::<Market>("");
}
