//! What a client's mirror holds. The harness checks the invariant at every tick; each test adds its own point.

use crate::harness::puppet::{Order, VIEW, WORLD, at};
use crate::harness::{Harness, Who, each_seed, ms, weather};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use std::time::Duration;
use vivarium_client::internal::Watcher;
use vivarium_client::{Change, Conditions, Event, Input, News, Notice, Rect, UNIT, Vec2};

const MIDDLE: i32 = WORLD / 2;
const NEAR: Vec2 = Vec2::splat(MIDDLE * UNIT + 1000);
const FAR: Vec2 = Vec2::splat(20 * UNIT);

/// A director on a perfect link, and a watcher at 100 ms round trip who sees body 1.
fn scene(seed: u64) -> (Harness, Who, Who) {
    let mut it = Harness::stage(seed, "");
    let (director, watcher) = (it.join("stage", weather(0, 0)), it.join("stage", weather(0, 50)));
    it.order(director, &[Order::Spawn(1, NEAR)]);
    it.catch_up(watcher);
    assert_eq!(it.seen(watcher, 1).len(), 1);
    (it, director, watcher)
}

/// The same, but the watcher's packets are lost while each list of orders has its tick.
fn while_packets_are_lost(seed: u64, ticks: &[&[Order]]) -> (Harness, Who) {
    let (mut it, director, watcher) = scene(seed);
    it.lose_down(watcher, 1.0);
    ticks.iter().for_each(|orders| it.order(director, orders));
    it.lose_down(watcher, 0.0);
    it.catch_up(watcher);
    (it, watcher)
}

fn crowd(count: u32, half_side: i32) -> Order {
    Order::Scatter { kind: 2, count, area: Rect::around(at(MIDDLE, MIDDLE), half_side * UNIT) }
}

#[test]
fn a_gate_that_has_fallen_behind_sends_every_tick_in_one_packet() {
    let (mut it, who, _) = scene(0);
    it.catch_up(who);
    let (tick, whole_ticks) = (it.mirror(who).tick(), it.mirror(who).whole_ticks());
    it.is_gate_busy = true;
    it.until("five ticks", |it| it.rooms["stage"].tick == tick + 5);
    let packets = it.path(who).sent.len();
    it.is_gate_busy = false;
    it.until("the gate to catch up", |it| it.mirror(who).tick() == tick + 5);
    assert_eq!((it.path(who).sent.len() - packets, it.mirror(who).whole_ticks() - whole_ticks), (1, 5));
}

#[test]
fn mirrors_stay_exact_under_loss_repeats_and_reordering() {
    each_seed(6, |seed| {
        let mut it = Harness::stage(seed, "chaos = 6");
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let clients =
            [(0, 0), (5, 30), (15, 100), (30, 60)].map(|(loss, latency)| it.join("stage", weather(loss, latency)));
        for _ in 0..40 {
            let mut along = || MIDDLE + random.random_range(-VIEW..VIEW);
            clients.iter().for_each(|&who| it.send(who, Input::Look(at(along(), along()))));
            it.run(ms(200));
        }
        clients.iter().for_each(|&who| it.catch_up(who));
        let findings = it.check();
        assert_eq!(findings.problems, [""; 0]);
        assert!(findings.checks > 500 && findings.bodies > 20 * findings.checks, "{findings:?}");
    });
}

#[test]
fn mirrors_stay_exact_and_events_arrive_once_when_the_bus_drops_frames_and_posts() {
    each_seed(4, |seed| {
        let mut it = Harness::stage(seed, "chaos = 4");
        let lanes = it.network.bus.get_mut("stage").unwrap();
        (lanes.frames.conditions.loss, lanes.posts.conditions.loss, lanes.frames.conditions.repeats) =
            (0.15, 0.15, 0.1);
        let (director, watcher) = (it.join("stage", weather(0, 0)), it.join("stage", weather(10, 40)));
        let said: Vec<String> = (0..30).map(|number| number.to_string()).collect();
        said.iter().for_each(|text| it.order(director, &[Order::Announce(text.clone())]));
        it.run(ms(2000));
        let heard = it.news(watcher).iter().filter_map(|news| match news {
            News::Event { event: Event::Game { text, .. }, .. } => Some(text.clone()),
            _ => None,
        });
        assert_eq!(heard.collect::<Vec<_>>(), said);
        assert!(it.metrics.keyframe_requests.get() > 2);
    });
}

#[test]
fn a_last_change_that_is_lost_still_arrives() {
    each_seed(5, |seed| {
        let place = NEAR + at(3, 0);
        let (it, watcher) = while_packets_are_lost(seed, &[&[Order::Place(1, place)]]);
        assert_eq!(it.seen(watcher, 1)[0].position, place);
    });
}

#[test]
fn a_body_that_leaves_the_view_while_packets_are_lost_leaves_no_ghost() {
    let walks = [Order::Push(1, at(60, 0))];
    for ticks in [&[&[Order::Place(1, FAR)][..]][..], &[&walks, &[], &[], &[]]] {
        let (it, watcher) = while_packets_are_lost(0, ticks);
        assert_eq!(it.seen(watcher, 1), []);
    }
}

#[test]
fn a_body_that_leaves_the_view_and_is_destroyed_in_one_tick_leaves_no_ghost() {
    let (it, watcher) = while_packets_are_lost(0, &[&[Order::Place(1, FAR), Order::Destroy(1)]]);
    assert_eq!(it.seen(watcher, 1), []);
}

#[test]
fn a_body_that_leaves_and_returns_within_a_round_trip_is_there_once_with_its_new_values() {
    each_seed(5, |seed| {
        let back = [Order::Place(1, NEAR + at(40, 0)), Order::Fill { kind: 1, bytes: 3 }];
        let (it, watcher) = while_packets_are_lost(seed, &[&[Order::Place(1, FAR)], &back]);
        let copies: Vec<_> = it.mirror(watcher).sectors().flat_map(|sector| sector.bodies).collect();
        assert_eq!(copies.len(), 1);
        assert_eq!((copies[0].position, copies[0].data.as_ref().unwrap().len()), (NEAR + at(40, 0), 3));
    });
}

#[test]
fn a_body_that_goes_and_one_that_comes_in_one_tick_share_nothing() {
    let dressed = [Order::Fill { kind: 1, bytes: 9 }, Order::Push(1, Vec2::new(1, 1))];
    let (it, watcher) = while_packets_are_lost(0, &[&dressed, &[Order::Destroy(1), Order::Spawn(3, NEAR)]]);
    let [body] = &it.mirror(watcher).bodies()[..] else { panic!("not one body") };
    assert_eq!((body.kind, body.position, body.velocity, &body.data), (3, NEAR, Vec2::ZERO, &None));
}

#[test]
fn wobbling_on_a_sector_edge_sends_no_sector_again() {
    let (mut it, director, watcher) = scene(0);
    it.order(director, &[crowd(4000, VIEW)]);
    let wobble =
        |it: &mut Harness| [-3, 3].map(|offset| it.apply(watcher, Input::Look(at(MIDDLE + offset, MIDDLE + offset))));
    wobble(&mut it);
    it.catch_up(watcher);
    let (view, packets) = (it.mirror(watcher).view(), it.path(watcher).sent.len());
    (0..10).for_each(|_| _ = wobble(&mut it));
    assert_eq!(it.mirror(watcher).view(), view);
    // A sector here takes about 300 bytes.
    assert!(it.path(watcher).sent[packets..].iter().all(|packet| packet.len() < 60));
}

#[test]
fn what_happens_outside_the_view_changes_not_one_byte_that_is_sent() {
    let sent = |hidden: &[Order]| {
        let (mut it, director, watcher) = scene(0);
        it.order(director, &[Order::Spawn(9, FAR), Order::Fidget(1)]);
        it.order(director, hidden);
        it.run(ms(1000));
        std::mem::take(&mut it.path(watcher).sent)
    };
    let busy = [Order::Push(9, Vec2::new(9, 0)), Order::Spawn(8, FAR), Order::Spawn(8, at(600, 320))];
    assert_eq!(sent(&busy), sent(&[]));
    assert_eq!(sent(&[Order::Destroy(9)]), sent(&[]));
    assert_ne!(sent(&[Order::Place(9, NEAR)]), sent(&[]));
}

#[test]
fn bodies_at_rest_or_on_a_straight_line_cost_no_bytes_and_a_tick_costs_one_packet() {
    let (mut it, director, watcher) = scene(0);
    it.order(director, &[Order::Scatter { kind: 2, count: 300, area: Rect::around(NEAR + at(8, 8), 4 * UNIT) }]);
    it.order(director, &[Order::Push(2, Vec2::new(3, 2))]);
    it.catch_up(watcher);
    it.run(ms(500));
    let before = it.path(watcher).sent.len();
    it.run(ms(4000));
    let sent = &it.path(watcher).sent[before..];
    // 30 of state a second, and up to 4 acks.
    assert!((120..=137).contains(&sent.len()), "{}", sent.len());
    assert!(sent.iter().filter(|packet| packet[0] == 1).all(|packet| packet.len() <= 14));
}

#[test]
fn a_join_among_20_000_bodies_completes_in_packets_that_fit() {
    // Spread over the view, and all in one sector.
    for area in [Rect::around(at(MIDDLE, MIDDLE), VIEW / 2 * UNIT), Rect::around(NEAR, UNIT)] {
        let (mut it, director, _) = scene(0);
        it.sample_every = 40;
        it.order(director, &[Order::Scatter { kind: 2, count: 20_000, area }]);
        let joiner = it.join("stage", weather(3, 40));
        assert_eq!(it.seen(joiner, 2).len(), 20_000);
    }
}

#[test]
fn state_larger_than_a_packet_arrives_at_5_percent_loss() {
    each_seed(5, |seed| {
        let (mut it, director, _) = scene(seed);
        let watcher = it.join("stage", weather(5, 50));
        for bytes in [1500, 60_000, 20_000] {
            it.order(director, &[Order::Fill { kind: 1, bytes }]);
            it.catch_up(watcher);
            assert_eq!(it.seen(watcher, 1)[0].data.as_ref().unwrap().len(), bytes as usize);
        }
    });
}

#[test]
fn a_joiner_on_a_slow_link_catches_up_and_costs_the_others_nothing() {
    each_seed(3, |seed| {
        let (mut it, director, watcher) = scene(seed);
        it.sample_every = 10;
        it.order(director, &[crowd(8000, VIEW / 2), Order::Fidget(1)]);
        it.catch_up(watcher);
        let (began, whole_ticks, tick) = (it.now(), it.mirror(watcher).whole_ticks(), it.mirror(watcher).tick());
        let slow = it.connect(weather(0, 50));
        it.path(slow).bytes_per_second = Some(5000);
        it.enter(slow, "stage");
        it.until("keeping up", |it| {
            it.rooms["stage"].tick - it.mirror(slow).tick() < 8 && it.mirror(slow).stale_ticks() == 0
        });
        // The view is about 40,000 bytes, and each second's packets take another 1,200.
        assert!(it.now() - began < ms(30_000), "{:?}", it.now() - began);
        assert_eq!((it.seen(slow, 2).len(), it.ending(slow)), (8000, None));
        assert_eq!(it.mirror(watcher).whole_ticks() - whole_ticks, it.mirror(watcher).tick() - tick);
    });
}

#[test]
fn over_its_budget_a_client_has_near_sectors_fresh_and_far_ones_less_often() {
    let mut it = Harness::new(0, "[clients]\ndown_bytes_per_second = 9000\n[rooms.stage]\ngame = \"puppet\"");
    let who = it.join("stage", weather(0, 20));
    it.apply(who, Input::Look(at(MIDDLE + 16, MIDDLE + 16)));
    it.order(
        who,
        &[Order::Scatter { kind: 2, count: 300, area: Rect::around(at(MIDDLE + 16, MIDDLE + 16), 80 * UNIT) }],
    );
    it.order(who, &[Order::Fidget(2)]);
    it.run(ms(2000));
    let before = it.path(who).sent_bytes();
    let (mut near, mut far) = (Vec::new(), Vec::new());
    for _ in 0..100 {
        it.run(ms(100));
        for sector in it.mirror(who).sectors() {
            let age = it.mirror(who).tick() - sector.stamp;
            match sector.place {
                (10, 10) => near.push(age),
                (8 | 12, _) | (_, 8 | 12) => far.push(age),
                _ => {}
            }
        }
    }
    assert!(it.path(who).sent_bytes() - before <= 90_000);
    assert_eq!(near, [0; 100]);
    let oldest = far.iter().max().unwrap();
    assert!((5..90).contains(oldest), "{oldest}");
}

#[test]
fn loss_is_met_with_repeats_that_cost_far_less_than_resending_all_since_the_last_ack() {
    let measure = |conditions: Conditions| {
        let (mut it, director, _) = scene(1);
        let watcher = it.join("stage", conditions);
        it.order(director, &[crowd(40, 40)]);
        it.order(director, &[Order::Fidget(2)]);
        it.run(ms(3000));
        let before = it.path(watcher).sent_bytes();
        let mut lags = Vec::from_iter((0..600).map(|_| {
            it.run(ms(33));
            it.rooms["stage"].tick - it.mirror(watcher).tick()
        }));
        lags.sort();
        (it.path(watcher).sent_bytes() - before, lags[lags.len() * 97 / 100])
    };
    let mut steady = weather(0, 50);
    steady.jitter = Duration::ZERO;
    let (clear_bytes, clear_lag) = measure(steady);
    steady.loss = 0.05;
    let (lossy_bytes, lossy_lag) = measure(steady);
    assert!(lossy_bytes < 3 * clear_bytes, "{lossy_bytes} against {clear_bytes}");
    // Waiting for a repair would add five ticks.
    assert!(lossy_lag <= clear_lag + 1, "{lossy_lag} against {clear_lag}");
}

#[test]
fn a_client_comes_back_from_seconds_of_silence() {
    each_seed(3, |seed| {
        let mut it = Harness::stage(seed, "chaos = 5");
        let who = it.join("stage", weather(2, 30));
        it.lose_down(who, 1.0);
        it.run(ms(4500));
        it.lose_down(who, 0.0);
        let waited = it.until("keeping up", |it| {
            it.rooms["stage"].tick - it.mirror(who).tick() < 6 && it.mirror(who).stale_ticks() == 0
        });
        assert!(waited < ms(4000), "{waited:?}");
    });
}

#[test]
fn ticks_pass_2_to_the_32_and_packets_2_to_the_16_unnoticed() {
    let mut it = Harness::stage(0, &format!("tick_rate = 240\nfirst_tick = {}", u32::MAX - 100));
    it.sample_every = 97;
    let who = it.join("stage", weather(2, 20));
    it.order(who, &[Order::Spawn(1, NEAR)]);
    it.order(who, &[Order::Fidget(1)]);
    it.run(ms(280_000));
    it.catch_up(who);
    assert!(it.mirror(who).tick() > u64::from(u32::MAX) + 66_000 && it.mirror(who).whole_ticks() > 66_000);
}

#[test]
fn a_room_that_idles_for_days_is_as_it_was_left() {
    let (mut it, director, watcher) = scene(0);
    [director, watcher].into_iter().for_each(|who| it.client(who).session.goodbye());
    it.run(ms(2000));
    let (tick, records) = (it.rooms["stage"].tick, it.log("stage").len());
    it.leap(Duration::from_secs(60 * 86_400));
    it.run(ms(1000));
    assert_eq!(it.log("stage").len(), records);
    let visitor = it.join("stage", weather(0, 10));
    assert_eq!(it.seen(visitor, 1)[0].position, NEAR);
    assert!(it.mirror(visitor).tick() <= tick + 2);
}

#[test]
fn a_late_joiner_gets_the_notices_that_stand_and_no_old_event() {
    let (mut it, director, watcher) = scene(0);
    it.order(director, &[Order::Announce("before".into())]);
    it.client(watcher).session.leave();
    it.run(ms(500));
    let late = it.join("stage", weather(10, 40));
    it.run(ms(1000));
    let names = |who| {
        Vec::from_iter(
            it.mirror(who).notices().map(|it| if let Notice::Name { name, .. } = it { name.as_str() } else { "" }),
        )
    };
    // Neither has a body, so neither has seen the other.
    assert_eq!((names(late), names(director)), (vec!["user 2"], vec!["user 0"]));
    assert!(matches!(it.news(late), [News::Joined { .. }]));
}

#[test]
fn callbacks_tell_of_each_enter_change_and_leave_once_though_a_body_spans_sectors() {
    let (mut it, director, watcher) = scene(0);
    let (mut watching, mut told) = (Watcher::default(), String::new());
    // It ends on the corner of four sectors, and then crosses out of two.
    let script = [
        Order::Place(1, at(MIDDLE, MIDDLE)),
        Order::Announce(String::new()),
        Order::Place(1, at(MIDDLE + 5, MIDDLE)),
        Order::Destroy(1),
    ];
    for order in script {
        it.order(director, &[order]);
        it.catch_up(watcher);
        watching.look(it.seated(watcher), |change| {
            told += match change {
                Change::Enter(_) => "enter ",
                Change::Update { .. } => "change ",
                Change::Leave(_) => "leave ",
            }
        });
    }
    assert_eq!(told, "enter change leave ");
}

#[test]
fn a_busy_arena_is_mirrored_exactly() {
    let arena =
        "[replays]\nsnapshot_interval = \"2s\"\n[rooms.a]\ngame = \"balls\"\nrules = { world = 300, start_mass = 90 }";
    each_seed(2, |seed| {
        let mut it = Harness::new(seed, arena);
        it.sample_every = 3;
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let players: Vec<Who> = (0..8).map(|_| it.join("a", weather(10, 60))).collect();
        for _ in 0..25 {
            for &who in &players {
                it.send(who, Input::Steer(at(random.random_range(-10..10), random.random_range(-10..10))));
                it.send(who, Input::Act { action: random.random_range(0..2), step: None });
            }
            it.run(ms(400));
        }
        assert!(it.check().bodies > 100_000);
    });
}
