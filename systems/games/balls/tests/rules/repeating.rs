//! A room is a function of its seed and its inputs, wherever it is stopped and restored.

use super::scene::*;
use std::collections::BTreeSet;
use vivarium_balls::{Awake, BALL, EJECTED, HUNTER, VIRUS};
use vivarium_sim::vocabulary::{Event, Input, Vec2};
use vivarium_sim::{Dice, Entry, Room};
use vivarium_sync::Run;

pub const RUN: Option<Run> = Some(Run { instance: 1, epoch: 0 });

const BUSY_ARENA: &str = "world = 130\nstart_mass = 150\nspeed = 40\npellet_mass = 4\npellet_area = 150\n\
    virus_area = 1500\nvirus_mass = 40\nrock_area = 2500\nmerge_time = 1\nmerge_time_per_radius = 0\n\
    respawn_time = 0.3\neject_lifetime = 1\ndecay = 5\nrefill = 100";
const BUSY_HUNT: &str = "world = 260\nstart_mass = 40\nspeed = 40\npellet_area = 900\nrock_area = 2400\n\
    respawn_time = 0.3\nsafe_distance = 5\nhunters = 10\nhunters_per_player = 10\nhunter_max_mass = 120\n\
    hunter_speed = 30\nhunter_wander_time = 0.3\nhunter_return_time = 0.5\nhunter_path_work = 500";
const BUSY_CLASSIC: &str = "preset = 'classic'\nfood_chance = 80\ngrowth = 0.2";

/// What a restless dozen sends in one tick.
pub fn crowd(room: &Room, dice: &mut Dice) -> Vec<Entry> {
    let mut entries = vec![join(dice.below(12))];
    for (player, _) in room.players().iter() {
        for nth in 0..2 {
            let input = match dice.below(200) {
                0..20 => Input::Steer(at(dice.between(-50, 50).into(), dice.between(-50, 50).into())),
                20..22 => Input::Steer(Vec2::ZERO),
                22..24 => Input::Steer(Vec2::new(i32::MIN, i32::MAX)),
                24..28 => SPLIT,
                28..33 => EJECT,
                33 => {
                    entries.push(Entry::Leave { player });
                    continue;
                }
                _ => continue,
            };
            entries.push(Entry::Input { player, number: 2 * room.tick() + nth + 1, input });
        }
    }
    entries
}

/// Restores at every tick, and runs each copy on beside the original for a while. Returns all events.
fn check_restores(rules: &str, seed: u64, mut watch: impl FnMut(&Room)) -> Vec<Event> {
    let mut spec = games().spec("balls", rules).unwrap();
    spec.seed = seed;
    let (mut room, mut dice) = (Room::new(&games(), &spec, RUN).unwrap(), Dice::new(seed));
    let (mut copies, mut events) = (Vec::new(), Vec::new());
    let mut snapshot = room.snapshot();
    for tick in 1..=200 {
        let copy = Room::restore(&games(), &spec, None, &snapshot).unwrap();
        assert_eq!(copy.hash(), room.hash(), "seed {seed}, tick {tick}");
        copies.push((if tick % 50 == 1 { u64::MAX } else { tick + 3 }, copy));
        let entries = crowd(&room, &mut dice);
        let outcome = room.step(&entries).unwrap();
        snapshot = room.snapshot();
        assert_eq!(outcome.hash, room.hash_afresh(), "seed {seed}, tick {tick}");
        copies.retain_mut(|(last_tick, copy)| {
            let again = copy.step(&entries).unwrap();
            assert_eq!((again.hash, &again.events), (outcome.hash, &outcome.events), "seed {seed}, tick {tick}");
            assert!(copy.snapshot() == snapshot, "seed {seed}, tick {tick}");
            tick < *last_tick
        });
        watch(&room);
        events.extend(outcome.events);
    }
    events
}

#[test]
fn a_busy_arena_runs_on_the_same_after_a_restore_at_any_tick() {
    for seed in [1, 2] {
        let (mut most_balls, mut most_ejected, mut viruses) = (0, 0, BTreeSet::new());
        let events = check_restores(BUSY_ARENA, seed, |room| {
            let bodies = room.bodies();
            most_balls = most_balls.max(bodies.iter().filter(|body| body.kind == BALL.0).count());
            most_ejected = most_ejected.max(bodies.iter().filter(|body| body.kind == EJECTED.0).count());
            viruses.extend(bodies.iter().filter(|body| body.kind == VIRUS.0).map(|body| body.id));
        });
        assert!(most_balls > 30 && most_ejected > 3 && viruses.len() > 15, "the scene is too quiet");
        assert!(events.iter().any(|event| matches!(event, Event::Death { .. })));
        assert!(events.iter().any(|event| matches!(event, Event::Left { .. })));
    }
}

#[test]
fn hunters_run_on_the_same_after_a_restore_at_any_tick() {
    let (mut moods, mut hunters) = (BTreeSet::new(), BTreeSet::new());
    let (mut most_asleep, mut most_waiting) = (0, 0);
    let events = check_restores(BUSY_HUNT, 1, |room| {
        let mut query = room.world().try_query::<&Awake>().unwrap();
        let awake: Vec<_> = query.iter(room.world()).collect();
        let present: Vec<_> = room.bodies().into_iter().filter(|body| body.kind == HUNTER.0).collect();
        moods.extend(awake.iter().map(|awake| awake.mood));
        hunters.extend(present.iter().map(|body| body.id));
        most_asleep = most_asleep.max(present.len() - awake.len());
        most_waiting = most_waiting.max(awake.iter().filter(|awake| awake.asked.is_some()).count());
    });
    assert!(moods.len() == 4 && hunters.len() > 130 && most_asleep > 30 && most_waiting > 1, "the scene is too quiet");
    assert!(events.iter().any(|event| matches!(event, Event::Death { killer: None, .. })));
}

#[test]
fn a_busy_classic_room_runs_on_the_same_after_a_restore_at_any_tick() {
    let mut best = 0;
    check_restores(BUSY_CLASSIC, 1, |room| best = room.bodies().iter().map(|body| body.size).fold(best, i32::max));
    assert!(best > at(3.0, 0.0).x, "the scene is too quiet");
}

/// A change here breaks old logs, and needs a new rules version. It also shows that every platform agrees.
#[test]
fn version_one_of_the_rules_gives_the_hashes_it_always_gave() {
    let hashes = [BUSY_ARENA, BUSY_CLASSIC, BUSY_HUNT].map(|rules| {
        let (mut room, mut dice) = (Scene::new(rules).room, Dice::new(7));
        for _ in 0..300 {
            room.step(&crowd(&room, &mut dice)).unwrap();
        }
        room.hash()
    });
    assert_eq!(hashes, [6736527039587268795, 6767315061351899263, 16701537734377178294]);
}
