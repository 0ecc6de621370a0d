use super::scene::*;
use vivarium_balls::{BALL, PELLET, ROCK, VIRUS};
use vivarium_sim::Dice;
use vivarium_sim::vocabulary::{Input, UNIT, Vec2, to_units};

#[test]
fn a_steer_is_obeyed_up_to_the_top_speed_and_zero_stops() {
    let mut scene = Scene::bare("");
    let player = scene.player(at(100.0, 100.0), 10.0);
    for (steer, step) in [
        (at(3.0, -4.0), Vec2::new(24, -32)),
        (at(30.0, 40.0), Vec2::new(48, 64)),
        (Vec2::splat(i32::MIN), Vec2::splat(-57)),
        (Vec2::new(i32::MAX, 0), Vec2::new(80, 0)),
        (Vec2::ZERO, Vec2::ZERO),
    ] {
        let before = scene.ball(player).position;
        scene.send(player, Input::Steer(steer));
        scene.run(30);
        assert_eq!((scene.ball(player).velocity, scene.ball(player).position), (step, before.advanced(step, 30)));
    }
}

#[test]
fn the_last_steer_of_a_tick_wins_and_a_repeat_adds_nothing() {
    let mut scene = Scene::bare("");
    let player = scene.player(at(100.0, 100.0), 10.0);
    [(0.0, 9.0), (3.0, 0.0), (3.0, 0.0)].into_iter().for_each(|(x, y)| scene.steer(player, x, y));
    scene.run(30);
    assert_eq!(scene.ball(player).position, at(103.0, 100.0));
}

#[test]
fn radius_follows_mass_and_speed_falls_with_radius() {
    for mass in [10.0, 11.0, 40.0, 250.0, 9000.0_f64] {
        let mut scene = Scene::bare("");
        let player = scene.player(at(100.0, 100.0), mass);
        scene.steer(player, 100.0, 0.0);
        scene.run(1);
        let (ball, top_speed) = (scene.ball(player), scene.seat(player).top_speed);
        assert!((to_units(ball.size) - (mass / 2.5).sqrt()).abs() < 0.005);
        assert!((to_units(top_speed) - 10.0 * (to_units(ball.size) / 2.0).powf(-0.45)).abs() < 0.005);
        assert_eq!(ball.velocity.x, (top_speed + 15) / 30);
    }
}

#[test]
fn a_ball_slides_along_a_wall_at_a_steady_velocity() {
    let mut scene = Scene::bare("");
    let player = scene.player(at(1.0, 100.0), 10.0);
    scene.steer(player, -6.0, 8.0);
    scene.run(10);
    let before = scene.ball(player);
    scene.run(30);
    assert_eq!((before.position.x, before.velocity), (0, Vec2::new(0, 64)));
    assert_eq!(scene.ball(player), before.advanced(30));
}

#[test]
fn a_ball_slides_round_a_rock_by_its_velocity_alone() {
    let mut scene = Scene::bare("");
    let player = scene.player(at(80.0, 103.0), 10.0);
    scene.put(ROCK, at(100.0, 100.0), 10.0);
    scene.steer(player, 10.0, 0.0);
    for _ in 0..200 {
        let before = scene.ball(player).position;
        scene.run(1);
        let ball = scene.ball(player);
        assert_eq!(ball.position, before + ball.velocity);
        assert!(gap(&ball, &scene.all(ROCK)[0]) >= -4);
    }
    assert!(scene.ball(player).position.x > 115 * UNIT);
}

#[test]
fn a_ball_of_any_speed_comes_to_rest_against_a_rock_met_head_on() {
    for rules in ["", "speed = 1000\ntick_rate = 5"] {
        let mut scene = Scene::bare(rules);
        let player = scene.player(at(80.0, 100.0), 10.0);
        scene.put(ROCK, at(100.0, 100.0), 4.0);
        scene.run(1);
        scene.steer(player, 1000.0, 0.0);
        scene.run(60);
        assert_eq!((scene.ball(player).position, scene.ball(player).velocity), (at(94.0, 100.0), Vec2::ZERO));
    }
}

#[test]
fn a_ball_cannot_squeeze_between_two_rocks_but_can_back_out() {
    let mut scene = Scene::bare("");
    let player = scene.player(at(80.0, 100.5), 10.0);
    scene.put(ROCK, at(100.0, 88.5), 10.0);
    scene.put(ROCK, at(100.0, 111.5), 10.0);
    scene.steer(player, 10.0, 0.0);
    scene.run(300);
    assert!((95 * UNIT..98 * UNIT).contains(&scene.ball(player).position.x));
    scene.steer(player, -10.0, 0.0);
    scene.run(30);
    assert!(scene.ball(player).position.x < 88 * UNIT);
}

#[test]
fn nothing_lies_or_wanders_inside_a_rock() {
    let mut scene = Scene::new("world = 200\nrock_area = 2400\nvirus_area = 4000");
    let players: Vec<_> = (0..10).map(|_| scene.join()).collect();
    let (rocks, mut dice) = (scene.all(ROCK), Dice::new(3));
    assert_eq!(rocks.len(), 17);
    for _ in 0..40 {
        for &player in &players {
            scene.steer(player, dice.between(-20, 20).into(), dice.between(-20, 20).into());
        }
        scene.run(20);
        for body in [BALL, PELLET, VIRUS].into_iter().flat_map(|kind| scene.all(kind)) {
            // A ball that has just grown is pushed clear on the next tick.
            let slack = if body.kind == BALL.0 { i64::from(UNIT) / 4 } else { 0 };
            assert!(rocks.iter().all(|rock| gap(rock, &body) >= -slack), "{body:?}");
        }
    }
    assert_eq!(scene.all(ROCK), rocks);
}
