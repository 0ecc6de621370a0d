use super::scene::*;
use bevy_ecs::prelude::*;
use vivarium_balls::{Awake, HUNTER, Hunter, MASS, Mood, ROCK};
use vivarium_sim::vocabulary::{Body, Event, UNIT, Vec2, from_units};
use vivarium_sim::{Id, Position, Size};

/// Radius 4, and radius 1.5: a new ball has 2.
const LARGE: f64 = 40.0;
const SMALL: f64 = 5.625;

/// Lays a sleeper. Do so before the first tick, or the room makes its own.
fn lay(scene: &mut Scene, home: Vec2, mass: f64, sense: f64) -> Entity {
    let hunter = Hunter { mass: (mass * MASS as f64) as i64, sense: from_units(sense) };
    scene.room.spawn((HUNTER, hunter, Position(home), Size(from_units((mass / 2.5).sqrt())))).1
}

/// A bare arena with one sleeper, at (100, 100).
fn den(rules: &str, mass: f64, sense: f64) -> (Scene, Entity) {
    let mut scene = Scene::bare(&format!("hunters = 1\nrespawn_time = 3600\n{rules}"));
    let hunter = lay(&mut scene, at(100.0, 100.0), mass, sense);
    (scene, hunter)
}

/// `None` while it sleeps.
fn mood(scene: &Scene, hunter: Entity) -> Option<Mood> {
    scene.room.world().entity(hunter).get::<Awake>().map(|awake| awake.mood)
}

fn body(scene: &Scene) -> Body {
    let [hunter] = scene.all(HUNTER).try_into().expect("one hunter");
    hunter
}

/// The states that a hunter passes through in these ticks.
fn moods(scene: &mut Scene, hunter: Entity, ticks: u32) -> Vec<Option<Mood>> {
    let mut seen = vec![mood(scene, hunter)];
    for _ in 0..ticks {
        scene.run(1);
        seen.push(mood(scene, hunter));
    }
    seen.dedup();
    seen
}

/// Runs until someone dies, and returns the hunter as it was after each tick.
fn trail(scene: &mut Scene) -> Vec<Body> {
    let mut trail = Vec::new();
    while scene.deaths().is_empty() {
        assert!(trail.len() < 600, "the hunter never caught the ball");
        scene.run(1);
        trail.push(body(scene));
    }
    trail
}

fn turns(trail: &[Body]) -> usize {
    trail.windows(2).filter(|pair| pair[0].velocity != pair[1].velocity).count()
}

#[test]
fn a_room_has_no_hunters_unless_it_asks() {
    let mut scene = Scene::new("");
    scene.join();
    scene.run(10);
    assert_eq!((scene.all(HUNTER).len(), scene.room.manifest().kinds.len()), (0, 5));
    assert_eq!(Scene::new("hunters = 1").room.manifest().kind_name(HUNTER.0), "hunter");
}

#[test]
fn a_ball_wakes_each_hunter_at_that_hunters_own_distance() {
    let mut scene = Scene::bare("hunters = 2");
    let (keen, dull) = (lay(&mut scene, at(80.0, 100.0), 10.0, 16.1), lay(&mut scene, at(120.0, 100.0), 10.0, 15.9));
    scene.player(at(100.0, 100.0), 10.0);
    scene.run(6);
    assert_eq!((mood(&scene, keen), mood(&scene, dull)), (Some(Mood::Wander), None));
}

#[test]
fn sleepers_do_not_change() {
    let mut scene = Scene::new("hunters = 300");
    scene.run(30);
    let state = |scene: &Scene| scene.room.part_hashes().filter(|(name, _)| *name != "tick").collect::<Vec<_>>();
    let before = state(&scene);
    scene.run(60);
    assert_eq!((state(&scene), scene.all(HUNTER).len()), (before, 300));
    let world = scene.room.world_mut();
    assert_eq!(world.query::<&Awake>().iter(world).len(), 0);
}

#[test]
fn a_hunter_wanders_near_its_equal_and_then_goes_home_to_sleep() {
    let (mut scene, hunter) = den("hunter_max_sense = 60", 10.0, 60.0);
    let player = scene.player(at(110.0, 100.0), 10.0);
    assert_eq!(moods(&mut scene, hunter, 300), [None, Some(Mood::Wander)]);
    let way = body(&scene).position - at(100.0, 100.0);
    assert!(way != Vec2::ZERO && way.length() < 30 * i64::from(UNIT));
    scene.leave(player);
    assert_eq!(moods(&mut scene, hunter, 300), [Some(Mood::Wander), Some(Mood::GoHome), None]);
    assert_eq!((body(&scene).position, body(&scene).velocity), (at(100.0, 100.0), Vec2::ZERO));
}

#[test]
fn a_hunter_chases_a_smaller_ball_in_a_straight_line_and_eats_it() {
    let (mut scene, hunter) = den("", LARGE, 20.0);
    let victim = scene.player(at(119.0, 113.0), 10.0);
    scene.run(12);
    assert_eq!(mood(&scene, hunter), Some(Mood::Chase));
    let trail = trail(&mut scene);
    assert!(trail.len() > 60 && turns(&trail[1..]) == 0);
    assert_eq!(scene.deaths(), [&Event::Death { victim, killer: None, cause: "hunted".into() }]);
    assert_eq!((scene.pieces(victim).len(), body(&scene).size), (0, 4 * UNIT));
}

#[test]
fn a_hunter_gives_up_a_chase_at_the_end_of_its_range() {
    let (mut scene, hunter) = den("hunter_range = 40", LARGE, 20.0);
    let player = scene.player(at(115.0, 100.0), 10.0);
    scene.steer(player, 8.0, 0.0);
    let seen = moods(&mut scene, hunter, 600);
    assert!(seen.ends_with(&[Some(Mood::Chase), Some(Mood::Wander), Some(Mood::GoHome), None]), "{seen:?}");
    assert!(scene.deaths().is_empty());
}

#[test]
fn a_hunter_flees_a_larger_ball_even_with_prey_nearer() {
    let (mut scene, hunter) = den("", LARGE, 20.0);
    scene.player(at(110.0, 100.0), 10.0);
    scene.player(at(120.0, 100.0), 100.0);
    scene.run(15);
    assert_eq!((mood(&scene, hunter), body(&scene).velocity), (Some(Mood::Flee), at(-8.0 / 30.0, 0.0)));
}

#[test]
fn a_ball_eats_a_smaller_hunter_and_another_comes_later() {
    let (mut scene, _) = den("hunter_return_time = 2", SMALL, 10.0);
    let player = scene.player(at(100.0, 100.0), 10.0);
    scene.run(60);
    assert_eq!((scene.all(HUNTER).len(), scene.mass(player), scene.deaths().len()), (0, 16, 0));
    scene.run(31);
    assert_eq!(scene.all(HUNTER).len(), 1);
}

#[test]
fn a_ball_and_a_hunter_of_like_size_eat_neither_way() {
    let (mut scene, _) = den("hunter_range = 1", 11.0, 10.0);
    let player = scene.player(at(100.0, 100.0), 10.0);
    scene.run(30);
    assert_eq!((scene.all(HUNTER).len(), scene.mass(player)), (1, 10));
}

#[test]
fn a_hunter_goes_round_a_wall_of_rocks_in_a_few_straight_lines() {
    let (mut scene, _) = den("hunter_max_sense = 60", LARGE, 60.0);
    // The notches between them would hold anything that only slid along.
    for y in [88.0, 100.0, 112.0] {
        scene.put(ROCK, at(120.0, y + 6.0), 6.0);
    }
    scene.player(at(140.0, 100.0), 10.0);
    let (trail, rocks) = (trail(&mut scene), scene.all(ROCK));
    assert!(trail.iter().all(|hunter| rocks.iter().all(|rock| gap(hunter, rock) >= 0)));
    assert!(trail.iter().all(|hunter| hunter.position.y <= 101 * UNIT), "the short way is by the top");
    assert!(turns(&trail) <= 8, "{} turns", turns(&trail));
}

#[test]
fn a_hunter_that_is_shut_out_of_its_home_sleeps_where_it_is() {
    let (mut scene, hunter) = den("hunter_wander_time = 0", LARGE, 20.0);
    let player = scene.player(at(124.0, 100.0), 10.0);
    scene.run(12);
    scene.leave(player);
    scene.room.world_mut().entity_mut(hunter).insert(Position(at(160.0, 100.0)));
    for (x, y) in [(-14.0, 0.0), (14.0, 0.0), (0.0, -14.0), (0.0, 14.0)] {
        scene.put(ROCK, at(100.0 + x, 100.0 + y), 9.0);
    }
    assert_eq!(moods(&mut scene, hunter, 1400).last(), Some(&None));
    let hunter = body(&scene);
    assert!(gap(&hunter, &scene.all(ROCK)[1]).abs() < UNIT.into(), "{hunter:?}");
}

/// Twelve hunters, each behind a rock from a ball of its own. Returns the tick at which each was served, less that of
/// the first, in the order in which they asked.
fn served(path_work: u32) -> Vec<u64> {
    let mut scene = Scene::bare(&format!(
        "world = 2000\nhunters = 12\nhunter_max_sense = 40\nhunter_path_work = {path_work}\ntick_rate = 5"
    ));
    let rows = (1..=12).map(|row| f64::from(row) * 150.0);
    let hunters: Vec<_> = rows.clone().map(|y| lay(&mut scene, at(100.0, y), LARGE, 40.0)).collect();
    rows.clone().for_each(|y| scene.put(ROCK, at(125.0, y), 5.0));
    let players: Vec<_> = rows.clone().map(|_| scene.player(at(1900.0, 1900.0), 10.0)).collect();
    // The youngest hunters ask first, so that the order of ids would be unfair.
    let mut queue = Vec::new();
    let mut served = Vec::new();
    for tick in 0..10 {
        for nth in (0..12).filter(|nth| (11 - nth) / 6 == tick) {
            scene.set(players[nth], Position(at(140.0, (nth + 1) as f64 * 150.0)));
            queue.push(hunters[nth]);
        }
        scene.run(1);
        let world = scene.room.world();
        let is_served = |hunter: &&Entity| world.get::<Awake>(**hunter).is_some_and(|awake| awake.asked.is_none());
        served
            .push(queue.iter().filter(is_served).map(|&hunter| *world.get::<Id>(hunter).unwrap()).collect::<Vec<_>>());
    }
    let id = |hunter| *scene.room.world().get::<Id>(hunter).unwrap();
    queue.iter().map(|&hunter| served.iter().position(|ids| ids.contains(&id(hunter))).unwrap() as u64).collect()
}

#[test]
fn searches_keep_to_the_work_limit_and_the_longest_wait_goes_first() {
    // One rock gives ten points, and so a hundred lines.
    assert_eq!(served(20_000), [0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1]);
    assert_eq!(served(299), [0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5]);
}

#[test]
fn hunters_come_and_go_with_players_and_appear_clear_of_everyone() {
    let mut scene = Scene::new("world = 250\nhunters = 3\nhunters_per_player = 10\nrock_area = 3000");
    let mut players = Vec::new();
    for count in 1..=6 {
        let newest = scene.room.bodies().last().unwrap().id;
        players.push(scene.join());
        for _ in 0..20 {
            if scene.all(HUNTER).len() < 3 + 10 * count {
                scene.run(1);
            }
        }
        let hunters = scene.all(HUNTER);
        assert_eq!(hunters.len(), 3 + 10 * count);
        for hunter in hunters.iter().filter(|hunter| hunter.id > newest) {
            assert!(players.iter().all(|&player| gap(hunter, &scene.ball(player)) >= 19 * i64::from(UNIT)));
            assert!(scene.all(ROCK).iter().all(|rock| gap(hunter, rock) >= 0));
        }
    }
    players.drain(1..).for_each(|player| scene.leave(player));
    scene.run(1);
    assert_eq!(scene.all(HUNTER).len(), 13);
}

#[test]
fn a_new_ball_appears_clear_of_hunters_that_could_eat_it() {
    let mut scene = Scene::bare("world = 200\nhunters = 15\nhunter_min_mass = 40\nhunter_speed = 1");
    scene.run(10);
    for _ in 0..20 {
        let player = scene.join();
        assert!(scene.all(HUNTER).iter().all(|hunter| gap(hunter, &scene.ball(player)) >= 19 * i64::from(UNIT)));
    }
}
