use super::scene::*;
use vivarium_balls::{PELLET, VIRUS};
use vivarium_sim::Position;
use vivarium_sim::vocabulary::Event;

#[test]
fn a_pellet_adds_one_to_the_older_of_two_balls_that_reach_it() {
    let mut scene = Scene::bare("");
    let (older, younger) = (scene.player(at(99.0, 100.0), 10.0), scene.player(at(101.0, 100.0), 10.0));
    scene.put(PELLET, at(100.5, 100.0), 0.6);
    scene.run(1);
    assert_eq!((scene.mass(older), scene.mass(younger), scene.all(PELLET).len()), (11, 10, 0));
}

#[test]
fn a_fast_ball_eats_the_pellets_on_its_path_and_no_others() {
    let mut scene = Scene::bare("speed = 900");
    let player = scene.player(at(100.0, 100.0), 10.0);
    [at(110.0, 101.9), at(120.0, 100.0), at(115.0, 102.1)].into_iter().for_each(|spot| scene.put(PELLET, spot, 0.6));
    scene.steer(player, 900.0, 0.0);
    scene.run(1);
    assert_eq!((scene.mass(player), scene.all(PELLET)[0].position), (12, at(115.0, 102.1)));
}

#[test]
fn an_eater_must_be_large_enough_and_cover_its_prey() {
    // The prey's radius is 6. Radius 6.9 has mass 119.025, and radius 10 reaches 10 - 6/3.
    for (mass, distance, eaten) in [(118.5, 0.0, false), (119.1, 0.0, true), (250.0, 8.02, false), (250.0, 7.98, true)]
    {
        let mut scene = Scene::bare("");
        let (prey, eater) = (scene.player(at(20.0, 20.0), 90.0), scene.player(at(100.0, 100.0), mass));
        scene.set(prey, Position(at(100.0 + distance, 100.0)));
        scene.run(1);
        assert_eq!(scene.pieces(prey).is_empty(), eaten, "{mass} at {distance}");
        assert_eq!(scene.mass(eater), mass.round() as i64 + if eaten { 90 } else { 0 });
        let death = Event::Death { victim: prey, killer: Some(eater), cause: "eaten".into() };
        assert_eq!(scene.deaths(), if eaten { vec![&death] } else { vec![] });
    }
}

#[test]
fn three_balls_on_one_spot_lose_no_mass() {
    for masses in [[20.0, 80.0, 300.0], [300.0, 80.0, 20.0], [80.0, 20.0, 300.0]] {
        let mut scene = Scene::bare("");
        let players = masses.map(|mass| scene.player(at(mass, 20.0), mass));
        players.into_iter().for_each(|player| scene.set(player, Position(at(100.0, 100.0))));
        scene.run(1);
        assert_eq!((players.map(|player| scene.mass(player)).iter().max(), scene.deaths().len()), (Some(&400), 2));
    }
}

#[test]
fn growth_stops_at_the_greatest_mass() {
    let mut scene = Scene::bare("max_mass = 50");
    let player = scene.player(at(100.0, 100.0), 49.0);
    (0..5).for_each(|_| scene.put(PELLET, at(100.0, 100.0), 0.6));
    scene.run(1);
    assert_eq!(scene.mass(player), 50);
}

#[test]
fn mass_decays_once_a_second_down_to_the_floor() {
    let mut scene = Scene::new("pellet_area = 0\nvirus_area = 0\nrock_area = 0\ndecay_floor = 970");
    let player = scene.player(at(100.0, 100.0), 1000.0);
    let mut masses = Vec::new();
    for _ in 0..900 {
        scene.run(1);
        masses.push((scene.mass(player), scene.ball(player).size));
    }
    assert_eq!((masses[299].0, masses[899].0), (980, 970));
    assert!(masses[..300].chunk_by(|a, b| a == b).count() <= 11);
}

#[test]
fn food_is_refilled_up_to_one_pellet_in_ninety_square_units() {
    let mut scene = Scene::new("world = 300\nrock_area = 0\nvirus_area = 0");
    assert_eq!(scene.all(PELLET).len(), 1000);
    let glutton = scene.player(at(150.0, 150.0), 9000.0);
    scene.run(1);
    assert!(scene.all(PELLET).len() < 920);
    scene.leave(glutton);
    scene.run(60);
    assert_eq!(scene.all(PELLET).len(), 1000);
}

#[test]
fn a_virus_bursts_a_larger_ball_and_comes_back() {
    let mut scene = Scene::new("world = 150\npellet_area = 0\nrock_area = 0\ndecay = 0");
    let [virus] = scene.all(VIRUS).try_into().unwrap();
    let player = scene.player(virus.position, 400.0);
    scene.run(1);
    assert_eq!((scene.seat(player).values, scene.all(VIRUS)), (vec![500, 16, 0], vec![]));
    scene.run(160);
    assert_eq!(scene.all(VIRUS).len(), 1);
}

#[test]
fn a_small_ball_hides_under_a_virus() {
    let mut scene = Scene::bare("");
    let player = scene.player(at(100.0, 100.0), 125.0);
    scene.put(VIRUS, at(100.0, 100.0), 6.325);
    scene.run(5);
    assert_eq!((scene.seat(player).values, scene.all(VIRUS).len()), (vec![125, 1, 0], 1));
}
