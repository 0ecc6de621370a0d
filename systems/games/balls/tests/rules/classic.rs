use super::scene::*;
use vivarium_balls::{BALL, PELLET};
use vivarium_sim::vocabulary::{Input, UNIT, Vec2};
use vivarium_sim::{Position, Size};

fn without_food() -> Scene {
    Scene::new("preset = 'classic'\nfood_chance = 0")
}

#[test]
fn a_ball_enters_at_rest_with_size_two_and_goes_with_its_player() {
    let mut scene = without_food();
    let players: Vec<_> = (0..20).map(|_| scene.join()).collect();
    let balls = scene.all(BALL);
    assert_eq!(balls.len(), 20);
    for ball in &balls {
        assert_eq!((ball.size, ball.velocity), (2 * UNIT, Vec2::ZERO));
        assert_eq!(ball.position, ball.position.max(Vec2::ZERO).min(at(100.0, 100.0)));
    }
    assert!(balls.windows(2).all(|pair| pair[0].position != pair[1].position));
    scene.leave(players[0]);
    scene.run(1);
    assert_eq!(scene.all(BALL), balls[1..]);
}

#[test]
fn a_shift_is_in_units_a_second_at_five_ticks_a_second() {
    let mut scene = without_food();
    let player = scene.join();
    scene.set(player, Position(at(50.0, 50.0)));
    scene.steer(player, 3.0, -7.0);
    scene.run(5);
    assert_eq!(scene.ball(player).position, at(53.0, 43.0));
}

#[test]
fn a_huge_shift_is_capped_and_the_ball_stays_in() {
    let mut scene = without_food();
    let player = scene.join();
    scene.set(player, Position(at(5.0, 50.0)));
    scene.send(player, Input::Steer(Vec2::new(i32::MAX, 0)));
    scene.run(1);
    assert_eq!(scene.ball(player).position, at(15.0, 50.0));
    scene.run(20);
    assert_eq!(scene.ball(player).position, at(100.0, 50.0));
}

#[test]
fn pellets_appear_on_three_ticks_in_a_hundred_while_there_are_at_most_fifty() {
    let mut scene = Scene::new("preset = 'classic'");
    scene.run(1000);
    assert!((18..=42).contains(&scene.all(PELLET).len()));
    scene.run(2000);
    assert!(scene.all(PELLET).iter().map(|pellet| pellet.id.0).eq(1..=51));
}

#[test]
fn a_pellet_nearer_than_the_size_is_eaten_and_adds_one() {
    let mut scene = without_food();
    let player = scene.join();
    scene.set(player, Position(at(50.0, 50.0)));
    scene.put(PELLET, at(52.0, 50.0), 0.5);
    scene.run(1);
    assert_eq!(scene.all(PELLET).len(), 1);
    scene.put(PELLET, at(48.01, 50.0), 0.5);
    scene.run(1);
    assert_eq!((scene.all(PELLET).len(), scene.ball(player).size), (1, 3 * UNIT));
    scene.run(5);
    assert_eq!((scene.seat(player).values, scene.scores()), (vec![4], vec![(1, 4)]));
}

#[test]
fn a_fast_ball_eats_the_pellet_it_passes_over() {
    let mut scene = without_food();
    let player = scene.join();
    scene.set(player, Position(at(10.0, 50.0)));
    scene.put(PELLET, at(15.0, 51.0), 0.5);
    scene.steer(player, 50.0, 0.0);
    scene.run(1);
    assert_eq!(scene.all(PELLET), []);
}

#[test]
fn balls_do_not_collide_and_the_older_gets_a_shared_pellet() {
    let mut scene = without_food();
    let (older, larger) = (scene.join(), scene.join());
    scene.set(older, Position(at(50.0, 50.0)));
    scene.set(larger, Position(at(50.0, 50.0)));
    scene.set(larger, Size(20 * UNIT));
    scene.put(PELLET, at(50.0, 50.0), 0.5);
    scene.run(3);
    assert_eq!((scene.ball(older).size, scene.ball(larger).size), (3 * UNIT, 20 * UNIT));
    assert_eq!(scene.ball(older).position, scene.ball(larger).position);
}

#[test]
fn everyone_sees_everything_from_any_corner() {
    let mut scene = Scene::new("preset = 'classic'\nworld = 1000");
    let player = scene.join();
    for corner in [at(0.0, 0.0), at(1000.0, 1000.0)] {
        scene.set(player, Position(corner));
        scene.run(1);
        let seen = scene.room.viewer(player).unwrap().view.sectors().count();
        assert_eq!(seen, scene.room.manifest().grid().unwrap().count());
    }
}
