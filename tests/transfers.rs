//! A game sends a player to another room, with luggage.

use crate::harness::puppet::{self, Order};
use crate::harness::{Harness, Who, each_seed, games, ms, weather};
use vivarium_client::{Conditions, Event, News, Note, RefusalCode, Role};
use vivarium_replay::Record;
use vivarium_sim::{Entry, Luggage, MAX_LUGGAGE_BYTES, Room};
use vivarium_sync::{PlayerId, UserId, codec};

fn rooms(seed: u64) -> Harness {
    let config = "clients.grace = '3s'
        rooms.hall = { game = 'puppet' }
        rooms.yard = { game = 'puppet', max_players = 1, lines = 1 }
        rooms.cell = { game = 'puppet', max_players = 1, on_demand = true }";
    Harness::new(seed, config)
}

fn send_on(harness: &mut Harness, who: Who, room: &str, number: i64, ballast: usize) {
    harness.send(who, puppet::orders(&[Order::SendOn(room.into(), number, ballast)]));
}

/// Returns the numbers that the seat has been brought.
fn await_arrival(harness: &mut Harness, who: Who, room: &str) -> Vec<i64> {
    harness.until("the transfer", |harness| harness.seated(who).is_some_and(|mirror| mirror.room().starts_with(room)));
    harness.run(ms(500));
    harness.mirror(who).seat().values.clone()
}

fn await_refusal(harness: &mut Harness, who: Who, why: &str) {
    let says_so =
        |news: &News| matches!(news, News::Event { event: Event::Refused { reason }, .. } if reason.contains(why));
    harness.until(why, |harness| harness.news(who).iter().any(says_so));
}

#[test]
fn luggage_arrives_once_whatever_is_lost_on_the_way() {
    each_seed(12, |seed| {
        let mut harness = rooms(seed);
        for lanes in harness.network.bus.values_mut() {
            lanes.frames.conditions.loss = 0.2;
            lanes.posts.conditions.loss = 0.2;
        }
        let who = harness.join("hall", weather(20, 40));
        for (number, room) in (1..).zip(["yard", "hall", "cell", "hall", "yard"]) {
            send_on(&mut harness, who, room, number, 10_000);
            assert_eq!(await_arrival(&mut harness, who, room), [number]);
        }
        harness.until("leaving", |harness| harness.rooms.values().map(|room| room.players).sum::<usize>() == 1);
        assert!(!harness.news(who).iter().any(|news| matches!(news, News::SeatLost { .. })));
    });
}

#[test]
fn a_connection_that_is_cut_at_any_moment_loses_and_doubles_nothing() {
    for steps in 0..60 {
        let mut harness = rooms(steps);
        let who = harness.join("hall", weather(0, 20));
        send_on(&mut harness, who, "yard", 7, 0);
        (0..steps).for_each(|_| harness.step());
        harness.reconnect(who);
        assert_eq!(await_arrival(&mut harness, who, "yard"), [7], "after {steps} steps");
        assert_eq!([harness.rooms["hall"].players, harness.rooms["yard"].players], [0, 1], "after {steps} steps");
    }
}

#[test]
fn if_the_room_is_full_or_missing_the_player_is_told_and_arrives_back() {
    let mut harness = rooms(0);
    let [holder, who, lost] = ["yard", "hall", "hall"].map(|room| harness.join(room, Conditions::default()));
    send_on(&mut harness, who, "yard", 7, 0);
    send_on(&mut harness, lost, "nowhere", 8, 0);
    for (traveller, why, number) in [(who, "cannot go on to yard", 7), (lost, "cannot go on to nowhere", 8)] {
        let says_so = |news: &News| {
            matches!(news, News::Note(Note::Personal { code: Some(RefusalCode::TransferFailed), text, .. })
                if text.contains(why))
        };
        harness.until(why, |harness| harness.news(traveller).iter().any(says_so));
        assert_eq!(await_arrival(&mut harness, traveller, "hall"), [number]);
    }
    harness.run(ms(30_000));
    assert_eq!(harness.rooms["hall"].players, 2);
    harness.client(holder).session.leave();
    send_on(&mut harness, who, "yard", 9, 0);
    assert_eq!(await_arrival(&mut harness, who, "yard"), [9]);
    harness.client(lost).session.join("cell", Role::Player).unwrap();
    assert_eq!(await_arrival(&mut harness, lost, "cell"), [0; 0]);
}

#[test]
fn too_much_luggage_is_refused_and_the_player_stays() {
    let mut harness = rooms(0);
    let who = harness.join("hall", Conditions::default());
    send_on(&mut harness, who, "yard", 7, MAX_LUGGAGE_BYTES);
    await_refusal(&mut harness, who, "over the limit");
    send_on(&mut harness, who, "yard", 7, MAX_LUGGAGE_BYTES - 4);
    assert_eq!(await_arrival(&mut harness, who, "yard"), [7]);
    let log = harness.log("yard");
    let entries = log.iter().flat_map(|(_, record)| match record {
        Record::Tick { entries, .. } => &entries[..],
        _ => &[],
    });
    let from = Vec::from_iter(
        entries
            .filter_map(|entry| if let Entry::Luggage { luggage, .. } = entry { Some(&*luggage.from) } else { None }),
    );
    assert_eq!(from, ["hall"]);
}

#[test]
fn a_room_knows_the_luggage_of_its_last_4096_arrivals() {
    let mut room = Room::new(&games(), &games().spec("puppet", "").unwrap(), None).unwrap();
    let mut is_taken = |seat: u32| {
        let (user, bytes) = (UserId(7), codec::encode(&(1_i64, vec![0_u8])).into());
        let luggage = Luggage { from: "hall".into(), seat: (1, PlayerId(seat)), bytes };
        let join = Entry::Join { user, name: "ada".into(), role: Role::Player };
        room.step(&[join, Entry::Luggage { user, luggage }]).unwrap();
        let player = room.players().of_user(user).unwrap();
        let values = room.viewer(player).unwrap().seat.values;
        room.step(&[Entry::Leave { player }]).unwrap();
        values == [1]
    };
    assert!((0..4096).all(&mut is_taken));
    assert_eq!([0, 4095, 4096, 1, 0].map(is_taken), [false, false, true, false, true]);
}
