//! Gestures and shapes, on games that exist only here.

use std::sync::Arc;
use vivarium_draw::{Art, Camera, Direction, Gesture, Hud, Shape, Stage, Tool, board_scene, draw, palette};
use vivarium_sync::{Body, BodyId, Input, KindStyle, Manifest, PlayerId, Role, Scene, Seat, Shape as Form, UNIT, Vec2};

const SCREEN: [f32; 2] = [800.0, 600.0];
const ME: PlayerId = PlayerId(1);

/// A disc of mine in the middle of a world of 1,000 units, and a square of nobody's far from it.
fn field(change: impl FnOnce(&mut Manifest, &mut Seat)) -> Scene {
    let (mut manifest, mut seat) = (Manifest::new("new", Vec2::splat(1000 * UNIT), 30), Seat::default());
    manifest.kinds =
        vec![KindStyle::new("ship", Form::Disc, [1, 2, 3]), KindStyle::new("crate", Form::Square, [4, 5, 6])];
    (manifest.view, seat.top_speed) = (100 * UNIT, 10 * UNIT);
    change(&mut manifest, &mut seat);
    let mut ship = Body::new(BodyId(1), 0, Vec2::splat(500 * UNIT), UNIT / 2);
    ship.owner = Some(ME);
    let mut scene =
        Scene::new(manifest.into(), 0, vec![ship, Body::new(BodyId(2), 1, Vec2::splat(50 * UNIT), 9 * UNIT)], []);
    scene.me = Some((ME, seat));
    scene
}

fn after(stage: &mut Stage, scene: &Scene, gestures: impl IntoIterator<Item = Gesture>) -> Vec<Input> {
    stage.frame(scene, &Art::default(), SCREEN, 0.1);
    gestures.into_iter().for_each(|gesture| stage.take(scene, gesture));
    stage.frame(scene, &Art::default(), SCREEN, 0.1);
    stage.take_inputs()
}

fn key(direction: Direction, down: bool) -> Gesture {
    Gesture::Key { direction, down }
}

#[test]
fn a_new_game_is_drawn_from_its_manifest_and_what_is_off_the_screen_costs_nothing() {
    let scene = field(|_, _| {});
    let is_crate = |shape: &Shape| matches!(shape, Shape::Box { colour: [4, 5, 6, 255], .. });
    let near = Stage::default().frame(&scene, &Art::default(), SCREEN, 0.0);
    let is_ship = |shape: &Shape| matches!(shape, Shape::Disc { centre: [400.0, 300.0], colour, .. } if *colour == palette::of_player(ME));
    assert!(near.iter().any(is_ship) && !near.iter().any(is_crate));
    assert!(draw(&scene, &Camera::fitting(&scene.manifest, SCREEN)).iter().any(is_crate));
}

#[test]
fn the_pointer_and_the_keys_steer_and_nothing_is_sent_twice() {
    let (scene, stage) = (field(|manifest, _| manifest.controls.steer = true), &mut Stage::default());
    let steer = |x, y| [Input::Steer(Vec2::from_units(x, y))];
    assert_eq!(after(stage, &scene, [Gesture::Point([700.0, 300.0])]), steer(10.0, 0.0));
    assert_eq!(after(stage, &scene, [Gesture::Point([750.0, 300.0]), Gesture::Away]), []);
    assert_eq!(after(stage, &scene, [key(Direction::Up, true)]), steer(0.0, -10.0));
    assert_eq!(after(stage, &scene, [key(Direction::Up, false)]), steer(0.0, 0.0));
    assert_eq!(after(stage, &scene, [Gesture::Point([400.0, 332.0])]), steer(0.0, 5.0));
}

#[test]
fn a_move_made_early_waits_for_its_turn_but_not_from_before_the_game() {
    let in_turn = |turn| {
        field(|manifest, seat| {
            (manifest.controls.turns, seat.turn) = (true, turn);
            manifest.controls.actions = Direction::NAMES.map(String::from).into();
        })
    };
    let (stage, act) = (&mut Stage::default(), |action, step| [Input::Act { action, step: Some(step) }]);
    assert_eq!(after(stage, &in_turn(None), [key(Direction::Up, true)]), []);
    assert_eq!(after(stage, &in_turn(Some(1)), []), []);
    assert_eq!(after(stage, &in_turn(Some(1)), [key(Direction::Left, true), key(Direction::Down, true)]), act(3, 1));
    assert_eq!(after(stage, &in_turn(Some(2)), []), act(2, 2));
    assert_eq!(Hud::of(&in_turn(Some(2))).prompt.unwrap(), "Your move");
}

#[test]
fn a_spectator_drags_the_servers_camera_and_sends_nothing_else() {
    let scene =
        field(|manifest, seat| (manifest.controls.steer, manifest.follow, seat.role) = (true, false, Role::Spectator));
    let drag = [Gesture::Point([700.0, 300.0]), Gesture::Press, Gesture::Point([100.0, 300.0]), Gesture::Release];
    let inputs = after(&mut Stage::default(), &scene, drag);
    assert!(
        matches!(inputs[..], [Input::Look(first), Input::Look(then)] if (then.x - first.x) / UNIT == 52),
        "{inputs:?}"
    );
}

#[test]
fn a_large_stamp_is_sent_in_inputs_that_each_fit_a_packet() {
    let mut scene = board_scene(16_000, 16_000, [].into_iter());
    (Arc::make_mut(&mut scene.manifest).controls.paint, scene.me) = (true, Some((ME, Seat::default())));
    let stamp = Gesture::Tool(Tool::Stamp((0..1000).map(|at| (at % 40, at / 40)).collect()));
    let inputs =
        after(&mut Stage::default(), &scene, [stamp, Gesture::Point([400.0, 300.0]), Gesture::Press, Gesture::Release]);
    let cells = |input: &Input| if let Input::Paint { cells, alive: true } = input { cells.len() } else { 0 };
    assert_eq!(inputs.iter().map(cells).sum::<usize>(), 1000);
    assert!(inputs.iter().all(|input| vivarium_sync::codec::encode(input).len() <= vivarium_sync::MAX_INPUT_BYTES));
}

#[test]
fn bodies_at_the_ends_of_their_ranges_and_screens_of_any_size_are_drawn_without_a_panic() {
    let extremes = [i32::MIN, -1, 0, 1, 32 * UNIT, i32::MAX];
    for cell in [None, Some(0), Some(UNIT), Some(i32::MAX)] {
        let mut scene = field(|manifest, _| {
            (manifest.cell, manifest.controls.paint) = (cell, true);
            manifest.kinds.push(KindStyle::new("tile", Form::Bitmap, [0; 3]));
        });
        for (id, (kind, (at, size))) in
            (3..).zip((0..4).flat_map(|kind| extremes.map(|at| extremes.map(|size| (kind, (at, size))))).flatten())
        {
            let mut body = Body::new(BodyId(id), kind, Vec2::splat(at), size);
            (body.owner, body.link, body.data) = (Some(ME), Some(BodyId(id - 1)), Some([0xff; 99].into()));
            scene.bodies.push(body);
        }
        for screen in [[0.0; 2], [1.0, 5000.0], SCREEN] {
            let mut stage = Stage::default();
            for gesture in [
                Gesture::Zoom { at: [0.0; 2], factor: 0.0 },
                Gesture::Pan([1e30; 2]),
                Gesture::Point([1.0; 2]),
                Gesture::Press,
            ] {
                assert!((1..20_000).contains(&stage.frame(&scene, &Art::default(), screen, 0.1).len()));
                stage.take(&scene, gesture);
            }
        }
    }
}

#[test]
fn zooming_past_a_limit_leaves_the_camera_where_it_is() {
    let (scene, stage) = (field(|manifest, _| manifest.follow = false), &mut Stage::default());
    for factor in [0.5, 2.0] {
        let zooms = || vec![Gesture::Zoom { at: [700.0, 100.0], factor }; 20];
        after(stage, &scene, zooms());
        let limit = stage.camera().unwrap();
        after(stage, &scene, zooms());
        assert!((stage.camera().unwrap().centre[0] - limit.centre[0]).abs() < 0.01, "{factor}");
    }
}
