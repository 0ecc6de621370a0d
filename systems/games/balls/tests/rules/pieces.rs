use super::scene::*;
use vivarium_balls::{EJECTED, VIRUS};
use vivarium_sim::Position;
use vivarium_sim::vocabulary::{UNIT, Vec2};

#[test]
fn a_split_needs_mass_35_and_throws_half_the_way_last_steered() {
    let mut scene = Scene::bare("");
    let (small, large) = (scene.player(at(50.0, 50.0), 34.9), scene.player(at(200.0, 200.0), 35.0));
    scene.steer(large, 0.0, -5.0);
    scene.steer(large, 0.0, 0.0);
    [small, large].into_iter().for_each(|player| scene.send(player, SPLIT));
    scene.run(60);
    assert_eq!((scene.pieces(small).len(), scene.refusals()), (1, vec!["you are too small to split"]));
    let [stayed, thrown] = scene.pieces(large).try_into().unwrap();
    assert_eq!((scene.mass(large), stayed.size, thrown.velocity), (35, thrown.size, Vec2::ZERO));
    assert!((thrown.position - at(200.0, 160.0)).length() < 3 * i64::from(UNIT));
}

#[test]
fn each_split_sent_in_one_tick_counts_up_to_sixteen_pieces() {
    for (splits, pieces) in [(2, 4), (5, 16)] {
        let mut scene = Scene::bare("");
        let player = scene.player(at(200.0, 200.0), 2000.0);
        (0..splits).for_each(|_| scene.send(player, SPLIT));
        scene.run(10);
        assert_eq!(scene.seat(player).values, [2000, pieces, 0]);
        assert_eq!(scene.refusals().len(), usize::from(splits == 5));
    }
}

#[test]
fn a_flood_of_actions_is_cut_short() {
    let mut scene = Scene::bare("");
    let player = scene.player(at(200.0, 200.0), 2000.0);
    (0..20).for_each(|_| scene.send(player, EJECT));
    scene.run(30);
    assert_eq!((scene.all(EJECTED).len(), scene.refusals().len()), (8, 12));
}

#[test]
fn pieces_push_apart_for_thirty_seconds_and_then_merge() {
    let mut scene = Scene::bare("split_distance = 0");
    let player = scene.player(at(200.0, 200.0), 100.0);
    scene.send(player, SPLIT);
    scene.run(899);
    let [a, b] = scene.pieces(player).try_into().unwrap();
    assert!(gap(&a, &b).abs() <= 2);
    scene.run(30);
    assert_eq!((scene.seat(player).values, scene.deaths().len()), (vec![100, 1, 0], 0));
}

#[test]
fn large_pieces_wait_longer_to_merge() {
    let mut scene = Scene::bare("");
    // Two of radius 20, so 64 seconds.
    let player = scene.player(at(200.0, 200.0), 2000.0);
    scene.send(player, SPLIT);
    scene.run(64 * 30);
    assert_eq!(scene.pieces(player).len(), 2);
    scene.run(6 * 30);
    assert_eq!(scene.pieces(player).len(), 1);
}

#[test]
fn scattered_pieces_of_unequal_speed_merge_while_on_the_move() {
    let mut scene = Scene::bare("world = 2000");
    let player = scene.player(at(200.0, 200.0), 300.0);
    scene.send(player, SPLIT);
    scene.run(30);
    scene.put(VIRUS, scene.pieces(player)[1].position, 6.325);
    scene.steer(player, 80.0, 60.0);
    scene.run(30);
    assert!(scene.pieces(player).len() > 10);
    scene.run(55 * 30);
    assert_eq!(scene.seat(player).values, [400, 1, 0]);
}

#[test]
fn a_player_dies_only_with_the_last_piece() {
    let mut scene = Scene::bare("");
    let (prey, eater) = (scene.player(at(100.0, 100.0), 40.0), scene.player(at(300.0, 300.0), 200.0));
    scene.send(prey, SPLIT);
    scene.run(40);
    for (nth, piece) in scene.pieces(prey).into_iter().enumerate() {
        scene.set(eater, Position(piece.position));
        scene.run(1);
        assert_eq!((scene.pieces(prey).len(), scene.deaths().len()), (1 - nth, nth));
    }
}

#[test]
fn ejecting_costs_18_and_throws_13_for_anyone_to_eat() {
    let mut scene = Scene::bare("");
    let (giver, taker) = (scene.player(at(100.0, 100.0), 50.0), scene.player(at(130.0, 100.0), 10.0));
    scene.send(giver, EJECT);
    scene.send(giver, EJECT);
    scene.run(30);
    assert_eq!((scene.mass(giver), scene.mass(taker)), (32, 23));
    assert_eq!(scene.refusals(), ["you are too small to eject"]);
}

#[test]
fn an_ejected_pellet_stops_at_the_wall_and_vanishes_in_time() {
    let mut scene = Scene::bare("eject_lifetime = 2");
    let player = scene.player(at(480.0, 100.0), 50.0);
    scene.send(player, EJECT);
    scene.run(60);
    let [pellet] = scene.all(EJECTED).try_into().unwrap();
    assert_eq!((pellet.position, pellet.velocity), (at(500.0, 100.0), Vec2::ZERO));
    scene.run(1);
    assert_eq!(scene.all(EJECTED), []);
}

#[test]
fn leaving_takes_every_piece_and_is_no_death() {
    let mut scene = Scene::bare("");
    let player = scene.player(at(100.0, 100.0), 400.0);
    (0..4).for_each(|_| scene.send(player, SPLIT));
    scene.run(2);
    scene.leave(player);
    scene.run(1);
    assert_eq!((scene.room.bodies(), scene.deaths()), (vec![], vec![]));
}
