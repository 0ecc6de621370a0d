//! Lag compensation: a game finds bodies where a player saw them.

use crate::harness::puppet::{self, Order, at};
use crate::harness::{Harness, Who, each_seed, ms, weather};
use vivarium_client::{Input, UNIT, Vec2};

const RUNNER: u8 = 1;

/// A runner goes east at a quarter of a unit a tick.
fn with_runner(seed: u64, rewind: u32, loss_percent: u32, latency_ms: u64) -> (Harness, Who) {
    let mut harness = Harness::stage(seed, &format!("rewind = {rewind}"));
    let who = harness.join("stage", weather(loss_percent, latency_ms));
    harness.order(who, &[Order::Spawn(RUNNER, at(260, 320))]);
    harness.order(who, &[Order::Trail(RUNNER), Order::Push(RUNNER, Vec2::new(UNIT / 4, 0))]);
    harness.run(ms(1500));
    (harness, who)
}

/// The tick that the room takes the client to have seen, how long before its own that was, and the runner's `x` then.
fn recall(harness: &mut Harness, who: Who) -> (u64, u64, i32) {
    harness.order(who, &[Order::Recall(RUNNER)]);
    let is_recall = |entry: &vivarium_sim::Entry| matches!(entry, vivarium_sim::Entry::Input { input, .. } if *input == puppet::orders(&[Order::Recall(RUNNER)]));
    let applied_at = harness.log("stage").iter().rev().find_map(|(_, record)| match record {
        vivarium_replay::Record::Tick { tick, entries, .. } if entries.iter().any(is_recall) => Some(*tick),
        _ => None,
    });
    let &[.., seen, x] = &harness.mirror(who).seat().values[..] else { panic!("the runner was not found") };
    (seen as u64, applied_at.unwrap() - 1 - seen as u64, x as i32)
}

#[test]
fn a_body_is_found_where_the_client_had_it() {
    each_seed(6, |seed| {
        let (mut harness, who) = with_runner(seed, 30, 10, 80);
        let (tick, x) = (harness.mirror(who).tick(), harness.seen(who, RUNNER)[0].position.x);
        let (seen, lag, found) = recall(&mut harness, who);
        assert!((seen, found) == (tick, x) && lag >= 2, "{seen} {lag} {found}, not {tick} {x}");
    });
}

#[test]
fn a_client_that_draws_is_taken_to_have_seen_what_it_drew() {
    let (mut harness, who) = with_runner(0, 30, 0, 40);
    let mut drawn = 0;
    for _ in 0..300 {
        harness.step();
        let now = harness.now();
        drawn = harness.client(who).session.scene(now).unwrap().bodies[0].position.x;
    }
    let newest = harness.mirror(who).tick();
    let (seen, _, found) = recall(&mut harness, who);
    assert!(seen < newest && (found - drawn).abs() <= UNIT / 8 + 1, "{seen} {found}, beside {newest} {drawn}");
}

#[test]
fn no_client_can_reach_further_back_than_the_manifest_says_or_into_the_future() {
    let (mut harness, who) = with_runner(0, 5, 0, 0);
    for (claim, expected) in [(0, 5), (u64::MAX, 0)] {
        harness.send(who, Input::Saw(claim));
        assert_eq!(recall(&mut harness, who).1, expected);
    }
}

#[test]
fn a_room_refuses_to_rewind_by_more_than_a_second() {
    let error = crate::harness::games().spec("puppet", "rewind = 31").unwrap_err();
    assert!(error.message.contains("at most a second"), "{error}");
}
