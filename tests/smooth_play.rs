//! What a client shows between ticks, at 150 ms round trip and 5% loss.

use crate::harness::{Harness, Who, each_seed, ms, weather};
use std::collections::BTreeMap;
use std::time::Duration;
use vivarium_client::{Conditions, Input, PlayerId, Vec2};

/// Nothing to bump into or to eat, and no edge within reach.
const OPEN_FIELD: &str =
    "[rooms.balls]\ngame = 'balls'\n[rooms.balls.rules]\npreset = 'classic'\ntick_rate = 30\nfood_chance = 0";
const ARENA: &str = "[rooms.balls]\ngame = 'balls'";
const FRAME: Duration = Duration::from_millis(16);
const ONE_WAY: Duration = Duration::from_millis(75);

fn poor_network() -> Conditions {
    let mut conditions = weather(5, 75);
    conditions.jitter = ms(15);
    conditions
}

fn shown(it: &mut Harness, who: Who, player: PlayerId) -> Option<[f64; 2]> {
    let now = it.now();
    let scene = it.client(who).session.scene(now)?;
    scene.bodies.iter().find(|body| body.owner == Some(player)).map(|body| body.position.to_units())
}

/// Draws frames for a while, so that the client learns the network.
fn watch(it: &mut Harness, who: Who, player: PlayerId, time: Duration) -> Vec<[f64; 2]> {
    let frame = |_| {
        it.run(FRAME);
        shown(it, who, player)
    };
    (0..time.as_millis() / FRAME.as_millis()).filter_map(frame).collect()
}

/// -1 or 1: the way along x to the middle of the world.
fn inwards(it: &mut Harness, who: Who) -> f64 {
    let (me, middle) = (it.mirror(who).player(), it.mirror(who).manifest().world.to_units()[0] / 2.0);
    (middle - shown(it, who, me).unwrap()[0]).signum()
}

#[test]
fn ones_own_ball_answers_within_a_frame() {
    each_seed(6, |seed| {
        let mut it = Harness::new(seed, OPEN_FIELD);
        let who = it.join("balls", poor_network());
        let (me, way) = (it.mirror(who).player(), inwards(&mut it, who));
        for way in [way, -way, way, -way] {
            let before = *watch(&mut it, who, me, ms(1000)).last().unwrap();
            it.send(who, Input::Steer(Vec2::from_units(3.0 * way, 0.0)));
            let moved = (watch(&mut it, who, me, FRAME)[0][0] - before[0]) * way;
            assert!(moved > 0.5 * 3.0 * FRAME.as_secs_f64(), "it moved {moved}");
        }
    });
}

#[test]
fn others_never_step_backwards_and_seldom_wait() {
    each_seed(6, |seed| {
        let mut it = Harness::new(seed, OPEN_FIELD);
        let (mover, watcher) = (it.join("balls", poor_network()), it.join("balls", poor_network()));
        let (player, way) = (it.mirror(mover).player(), inwards(&mut it, mover));
        it.send(mover, Input::Steer(Vec2::from_units(2.0 * way, 0.0)));
        let path = watch(&mut it, watcher, player, ms(12_000));
        let steps =
            Vec::from_iter(path.windows(2).map(|pair| (pair[1][0] - pair[0][0]) * way / (2.0 * FRAME.as_secs_f64())));
        assert!(steps.iter().all(|step| (0.0..1.5).contains(step)), "{steps:?}");
        // After three seconds, in which it learns the jitter.
        let waits = steps[190..].iter().filter(|step| **step == 0.0).count();
        assert!(steps.len() > 700 && waits < 30, "{waits} waits");
    });
}

#[test]
fn the_delay_follows_the_jitter_and_the_round_trip_is_measured() {
    let health = |conditions| {
        let mut it = Harness::new(1, OPEN_FIELD);
        let who = it.join("balls", conditions);
        watch(&mut it, who, PlayerId(1), ms(8000));
        it.client(who).session.health()
    };
    let (calm, rough) = (health(Conditions::default()), health(poor_network()));
    assert!(calm.delay < ms(50) && calm.round_trip < ms(20) && calm.loss == 0.0, "{calm:?}");
    assert!(rough.delay > ms(60) && (ms(120)..ms(200)).contains(&rough.round_trip), "{rough:?}");
    assert!((0.005..0.15).contains(&rough.loss), "{rough:?}");
}

/// The error is the distance from where a ball is shown to where the room has it when an input sent then arrives.
#[test]
fn prediction_is_near_the_truth_and_is_corrected_without_a_jump() {
    let (mut predicted, mut unpredicted, mut longest_step) = (Vec::new(), Vec::new(), 0.0f64);
    each_seed(4, |seed| {
        let mut it = Harness::new(seed, ARENA);
        let who = it.join("balls", poor_network());
        let (me, mut made_at, mut known, mut frames) = (PlayerId(1), BTreeMap::new(), BTreeMap::new(), Vec::new());
        it.sample_every = 30;
        for step in 0..5000 {
            it.step();
            made_at.entry(it.rooms["balls"].tick).or_insert(it.now());
            let exact = it.mirror(who).bodies().iter().find(|body| body.owner == Some(me)).unwrap().position.to_units();
            known.insert(it.mirror(who).tick(), exact);
            if step % 4 == 0 {
                frames.push((it.now(), shown(&mut it, who, me).unwrap(), exact));
            }
            if step % 125 == 0 {
                let heading = f64::from(step * step % 628) / 100.0 + seed as f64;
                it.send(who, Input::Steer(Vec2::from_units(100.0 * heading.cos(), 100.0 * heading.sin())));
            }
        }
        let truth = BTreeMap::from_iter(known.iter().skip(1).filter_map(|(tick, at)| Some((*made_at.get(tick)?, *at))));
        let distance = |one: [f64; 2], other: [f64; 2]| (one[0] - other[0]).hypot(one[1] - other[1]);
        for (now, shown, exact) in &frames[60..] {
            let then = *now + ONE_WAY;
            let Some(((from, old), (to, new))) =
                truth.range(..=then).next_back().zip(truth.range(then + ms(1)..).next())
            else {
                continue;
            };
            let share = (then - *from).as_secs_f64() / (*to - *from).as_secs_f64();
            let true_place = [0, 1].map(|axis| old[axis] + (new[axis] - old[axis]) * share);
            predicted.push(distance(*shown, true_place));
            unpredicted.push(distance(*exact, true_place));
        }
        longest_step = frames.windows(2).map(|pair| distance(pair[0].1, pair[1].1)).fold(longest_step, f64::max);
    });
    let [predicted, unpredicted] = [predicted, unpredicted].map(|mut errors| {
        errors.sort_by(f64::total_cmp);
        [50, 99].map(|percent| errors[errors.len() * percent / 100])
    });
    println!(
        "error in units, median and p99: {predicted:.2?}; with no prediction {unpredicted:.2?}; longest step {longest_step:.2}"
    );
    assert!(predicted[0] < 0.4 && predicted[1] < 2.0 && predicted[0] < unpredicted[0] / 4.0);
    // At top speed a ball moves 0.16 in a frame, and its radius is 2.
    assert!(longest_step < 0.8);
}
