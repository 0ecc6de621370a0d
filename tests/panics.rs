//! A game that panics ends its own room for a moment, and nothing else.

use crate::harness::puppet::{Order, at, orders};
use crate::harness::{Harness, each_seed, games, ms, weather};
use crate::live::Running;
use vivarium_client::{Input, News, Transport};
use vivarium_replay::{Log, Record, verify};

const TWO_ROOMS: &str =
    "[rooms.stage]\ngame = \"puppet\"\nrules = { chaos = 2 }\n[rooms.other]\ngame = \"puppet\"\nrules = { chaos = 2 }";

fn panics(it: &Harness) -> usize {
    it.log("stage").iter().filter(|(_, record)| matches!(record, Record::Panic { .. })).count()
}

#[test]
fn the_room_restarts_from_its_last_good_tick_with_its_seats_and_no_other_room_notices() {
    each_seed(3, |seed| {
        let mut it = Harness::new(seed, TWO_ROOMS);
        let (culprit, neighbour) = (it.join("stage", weather(10, 40)), it.join("stage", weather(10, 40)));
        let stranger = it.join("other", weather(0, 0));
        it.apply(neighbour, Input::Act { action: 5, step: None });
        it.run(ms(1500));
        let (began, whole_ticks) = (it.now(), it.mirror(stranger).whole_ticks());
        it.order(culprit, &[Order::Panic]);
        it.run(ms(2000));
        assert_eq!(panics(&it), 1, "the fatal input must not be applied again");
        for who in [culprit, neighbour] {
            assert!(matches!(it.news(who), [News::Joined { .. }, News::Resumed]), "{:?}", it.news(who));
            assert_eq!(it.mirror(who).run().epoch, 1);
        }
        assert_eq!(it.mirror(neighbour).seat().values, [5]);
        let expected = (it.now() - began).as_millis() as u64 * 30 / 1000;
        assert!((it.mirror(stranger).whole_ticks() - whole_ticks).abs_diff(expected) <= 1);
    });
}

#[test]
fn each_further_panic_doubles_the_wait() {
    let mut it = Harness::stage(0, "");
    let culprit = it.join("stage", weather(0, 0));
    let waits = [(); 5].map(|()| {
        let began = it.now();
        it.order(culprit, &[Order::Panic]);
        (it.now() - began).as_millis() / 100
    });
    assert!(waits.iter().zip([1, 2, 4, 8, 16]).all(|(waited, least)| (least..least + 3).contains(waited)), "{waits:?}");
}

#[test]
fn a_room_that_can_never_pass_a_tick_is_replaced_and_its_players_are_seated_again() {
    let mut it = Harness::stage(0, "doomed_tick = 60");
    let who = it.join("stage", weather(0, 10));
    let instance = it.mirror(who).run().instance;
    it.until("the new room", |it| it.mirror(who).run().instance != instance);
    assert_eq!(panics(&it), 4);
    assert!(matches!(it.news(who), [.., News::SeatLost { .. }, News::Joined { .. }]));
}

#[test]
fn on_a_real_server_the_log_repeats_the_panic_and_goes_on_in_a_new_segment() {
    let server = Running::start(&format!("[scene]\nthreads = 1\n{TWO_ROOMS}"));
    let (mut culprit, mut stranger) = (server.join("stage", Transport::Udp), server.join("other", Transport::Udp));
    culprit.send(orders(&[Order::Spawn(200, at(320, 320)), Order::Panic])).unwrap();
    crate::live::until(&mut [&mut culprit, &mut stranger], |clients| clients[0].waiting_inputs() == 0);
    assert_eq!((culprit.mirror().unwrap().run().epoch, stranger.mirror().unwrap().run().epoch), (1, 0));
    assert_eq!(server.metric("vivarium_room_panics_total{room=\"stage\"}"), 1.0);
    drop((culprit, stranger));
    let data = server.stop();
    let verdicts =
        data.logs("stage").into_iter().map(|file| verify(&games(), Log::open(&file).unwrap(), |_| {}).unwrap());
    let [first, second] = &verdicts.collect::<Vec<_>>()[..] else { panic!("not two segments") };
    assert!(first.ok && first.warnings.concat().contains("the puppet was told to"), "{first:?}");
    assert!(second.ok && second.warnings.is_empty(), "{second:?}");
}

#[test]
fn a_body_has_at_most_64_kib_of_game_bytes() {
    let mut it = Harness::stage(0, "");
    let who = it.join("stage", weather(0, 0));
    it.order(who, &[Order::Spawn(1, Default::default())]);
    for (bytes, epoch) in [(64 << 10, 0), ((64 << 10) + 1, 1)] {
        it.order(who, &[Order::Fill { kind: 1, bytes }]);
        assert_eq!(it.mirror(who).run().epoch, epoch);
    }
}
