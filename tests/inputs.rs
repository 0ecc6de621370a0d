//! How inputs reach a room.

use crate::harness::puppet::at;
use crate::harness::{Harness, each_seed, ms, weather};
use vivarium_client::{Error, Event, Input, News, Role, UNIT, Vec2};
use vivarium_replay::Record;
use vivarium_sim::Entry;

fn act(action: u16) -> Input {
    Input::Act { action, step: None }
}

#[test]
fn actions_are_applied_once_and_in_order_on_a_bad_link_and_a_bad_bus() {
    each_seed(8, |seed| {
        let mut it = Harness::stage(seed, "");
        let who = it.join("stage", weather(25, 80));
        let posts = &mut it.network.bus.get_mut("stage").unwrap().posts.conditions;
        (posts.loss, posts.repeats) = (0.2, 0.3);
        let actions: Vec<i64> = (0..100).map(|number| number * number % 7).collect();
        for (number, &action) in actions.iter().enumerate() {
            it.send(who, Input::Steer(Vec2::new(number as i32, 0)));
            it.send(who, act(action as u16));
            it.run(ms(number as u64 % 3 * 20));
        }
        it.apply(who, Input::Steer(Vec2::new(1234, 0)));
        assert_eq!((&it.mirror(who).seat().values, it.mirror(who).seat().top_speed), (&actions, 1234));
    });
}

#[test]
fn the_same_input_twice_in_one_tick_counts_twice_live_and_in_the_replay() {
    let mut it = Harness::stage(0, "");
    let who = it.join("stage", weather(0, 0));
    it.send(who, act(3));
    it.apply(who, act(3));
    assert_eq!(it.mirror(who).seat().values, [3, 3]);
    let both = |record: &Record| matches!(record, Record::Tick { entries, .. } if matches!(entries[..], [Entry::Input { .. }, Entry::Input { .. }]));
    assert!(it.log("stage").iter().any(|(_, record)| both(record)));
}

#[test]
fn of_many_steers_in_one_slow_tick_the_newest_wins() {
    let mut it = Harness::stage(0, "tick_rate = 1");
    let who = it.join("stage", weather(0, 0));
    for x in 1..=50 {
        it.send(who, Input::Steer(Vec2::new(x, 0)));
        it.run(ms(12));
    }
    it.until("the next tick", |it| it.mirror(who).applied() > 0);
    assert_eq!(it.mirror(who).seat().top_speed, 50);
}

#[test]
fn a_huge_steer_gives_the_top_speed_and_a_zero_one_stops() {
    for (room, top_step) in [("balls", 10 * UNIT / 30), ("classic", 50 * UNIT / 5)] {
        let mut it = Harness::new(3, "");
        let who = it.join(room, weather(0, 10));
        let step = |it: &Harness| {
            let mirror = it.mirror(who);
            mirror.bodies().into_iter().find(|body| body.owner == Some(mirror.player())).unwrap().velocity
        };
        let steps = [i32::MAX, i32::MIN].map(|x| {
            it.apply(who, Input::Steer(Vec2::new(x, 0)));
            step(&it).x.abs()
        });
        // A wall may be in the way on one side.
        assert!((top_step * 9 / 10..=top_step).contains(steps.iter().max().unwrap()), "{steps:?}");
        it.apply(who, Input::Steer(Vec2::ZERO));
        assert_eq!(step(&it), Vec2::ZERO);
    }
}

#[test]
fn inputs_past_a_limit_are_refused_at_once() {
    let mut it = Harness::stage(0, "");
    let who = it.connect(weather(0, 0));
    let refusal = |it: &mut Harness, input| match it.client(who).session.send(std::time::Duration::ZERO, input) {
        Err(Error::Refused { reason }) => reason.text,
        other => panic!("{other:?}"),
    };
    assert!(refusal(&mut it, act(0)).contains("not in a room"));
    it.enter(who, "stage");
    assert!(refusal(&mut it, Input::Game(vec![0; 2000])).contains("limit of 900"));
    it.apply(who, Input::Game(vec![0; 896]));
    (0..256).for_each(|_| it.send(who, act(1)));
    assert!(refusal(&mut it, act(1)).contains("256 inputs"));
    it.until("the inputs", |it| it.mirror(who).seat().values.len() == 256);
}

#[test]
fn a_spectator_can_look_and_is_told_that_it_cannot_play() {
    let mut it = Harness::new(0, "");
    let who = it.connect(weather(0, 10));
    it.client(who).session.join("balls", Role::Spectator).unwrap();
    it.until("the join", |it| it.seated(who).is_some());
    it.apply(who, Input::Look(at(0, 0)));
    it.apply(who, Input::Steer(at(1, 0)));
    it.run(ms(100));
    assert_eq!((it.mirror(who).view().left, it.mirror(who).view().top, it.rooms["balls"].players), (0, 0, 0));
    assert!(
        matches!(it.news(who), [_, News::Event { event: Event::Refused { reason }, .. }] if reason.contains("spectator"))
    );
}
