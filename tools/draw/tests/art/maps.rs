use super::*;
use vivarium_draw::{Gesture, MAX_CELLS_IN_SIGHT, MAX_PICTURE_SIDE, palette};
use vivarium_sync::{PlacedTile, Scenery, SceneryLayer, TileArt, TileRef, Walls};

/// Tile 0 has four colours, tile 1 is white, and tile 2 shows each of those for half a second.
fn tiles() -> Vec<u8> {
    png(4, &[RED, GREEN, WHITE, WHITE, BLUE, WHITE, WHITE, WHITE])
}

fn layer(grid: Vec<TileRef>) -> SceneryLayer {
    SceneryLayer { opacity: 1.0, grid, ..SceneryLayer::default() }
}

/// A square map whose first column is solid, and the file of its scenery.
fn map(side: u16, layers: Vec<SceneryLayer>) -> (Manifest, Vec<u8>) {
    let tile = |left, frames| TileArt { source: [left, 0, 2, 2], frames, ..TileArt::default() };
    let scenery = Scenery {
        columns: side,
        rows: side,
        tile_width: 2,
        tile_height: 2,
        background: None,
        pictures: vec![ArtId::of(&tiles())],
        tiles: vec![tile(0, vec![]), tile(2, vec![]), tile(0, vec![(0, 500), (1, 500)])],
        layers,
    };
    let walls = Walls::new(Vec2::splat(4 * UNIT), side, side, |column, _| column == 0).unwrap();
    let mut manifest = manifest();
    manifest.world = walls.size();
    manifest.walls = Some(walls);
    manifest.scenery = Some(ArtId::of(&scenery.to_bytes()));
    (manifest, scenery.to_bytes())
}

fn shot(side: u16, layers: Vec<SceneryLayer>) -> Shot {
    let (manifest, scenery) = map(side, layers);
    Shot::of(&scene(&manifest, vec![]), &art_of(&[&scenery, &tiles()]))
}

fn quarters(shot: &Shot) -> [Colour; 4] {
    [shot.at(1.0, 1.0), shot.at(3.0, 1.0), shot.at(1.0, 3.0), shot.at(3.0, 3.0)]
}

#[test]
fn tiles_are_flipped_and_objects_turned_as_in_tiled() {
    let flipped = |flips| quarters(&shot(1, vec![layer(vec![TileRef::new(0, flips)])]));
    assert_eq!(flipped(0), [RED, GREEN, BLUE, WHITE]);
    assert_eq!(flipped(TileRef::HORIZONTAL), [GREEN, RED, WHITE, BLUE]);
    assert_eq!(flipped(TileRef::VERTICAL), [BLUE, WHITE, RED, GREEN]);
    assert_eq!(flipped(TileRef::DIAGONAL), [RED, BLUE, GREEN, WHITE]);
    let clockwise = [BLUE, RED, WHITE, GREEN];
    assert_eq!(flipped(TileRef::DIAGONAL | TileRef::HORIZONTAL), clockwise);
    let objects = vec![PlacedTile { tile: TileRef::new(0, 0), centre: [1.0; 2], size: [2.0; 2], degrees: 90.0 }];
    assert_eq!(quarters(&shot(1, vec![SceneryLayer { objects, ..layer(vec![]) }])), clockwise);
}

#[test]
fn a_roof_covers_bodies_as_much_as_it_is_opaque_and_tiles_are_animated() {
    let roof = SceneryLayer { is_over: true, opacity: 0.5, ..layer(vec![TileRef::default(), TileRef::new(1, 0)]) };
    let (mut manifest, scenery) = map(2, vec![roof, layer(vec![TileRef::new(2, 0); 4])]);
    manifest.kinds[0].colour = [0; 3];
    let art = art_of(&[&scenery, &tiles()]);
    let mut scene = scene(
        &manifest,
        vec![body(&manifest, 1, [6.0, 2.0], Value::Null), body(&manifest, 2, [6.0, 6.0], Value::Null)],
    );
    let shot = Shot::of(&scene, &art);
    assert_eq!([shot.at(6.0, 2.0), shot.at(6.0, 6.0)], [[128, 128, 128, 255], [0, 0, 0, 255]]);
    for (tick, colour) in [(4, RED), (5, WHITE), (10, RED)] {
        scene.shown_tick = tick;
        assert_eq!(Shot::of(&scene, &art).at(1.0, 1.0), colour, "at tick {tick}");
    }
}

#[test]
fn tiles_leave_no_seams_at_any_zoom_and_only_those_in_sight_are_drawn() {
    let (manifest, scenery) = map(90, vec![layer(vec![TileRef::new(1, 0); 90 * 90])]);
    let art = art_of(&[&scenery, &tiles()]);
    let scene = scene(&manifest, vec![]);
    let mut stage = Shot::of(&scene, &art).stage;
    let mut shapes = Vec::new();
    for factor in [1.61, 1.13, 1.37, 2.9] {
        stage.take(&scene, Gesture::Zoom { at: [190.3, 160.7], factor });
        shapes = stage.frame(&scene, &art, SCREEN, 0.0);
        let png = vivarium_picture::png(&shapes, Size { width: 401, height: 301 }).unwrap();
        assert!(Pixmap::decode_png(&png).unwrap().data().iter().all(|byte| *byte == 255), "after a zoom of {factor}");
    }
    assert!(shapes.len() < 400, "{}", shapes.len());
}

#[test]
fn a_large_map_seen_whole_is_one_picture_that_is_made_once() {
    const { assert!(256 * 256 > MAX_CELLS_IN_SIGHT) };
    let grid = (0..256 * 256).map(|cell| if cell % 256 < 128 { TileRef::new(1, 0) } else { TileRef::default() });
    let (manifest, scenery) = map(256, vec![layer(grid.collect())]);
    let art = art_of(&[&scenery, &tiles()]);
    let [first, second] = [(); 2].map(|()| Shot::of(&scene(&manifest, vec![]), &art));
    assert_eq!([first.at(400.0, 500.0), first.at(600.0, 500.0)], [WHITE, palette::FLOOR]);
    let [[.., Shape::Sprite(one)], [.., Shape::Sprite(other)]] = [&first.shapes[..], &second.shapes[..]] else {
        panic!()
    };
    assert!(first.shapes.len() == 3 && std::sync::Arc::ptr_eq(&one.picture, &other.picture));
    let plain = Shot::of(&scene(&manifest, vec![]), &Art::default());
    assert!(plain.shapes.len() < 40 && plain.pixels.data().as_chunks().0.contains(&palette::WALL));
}

#[test]
fn the_camera_keeps_to_a_map_as_far_as_the_view_allows() {
    let (mut manifest, _) = map(100, vec![]);
    manifest.follow = true;
    manifest.view = 100 * UNIT;
    let seen_from = |x: f64| {
        let mut hero = body(&manifest, 1, [x, 200.0], Value::Null);
        hero.owner = Some(ME);
        let camera = Shot::of(&seated(scene(&manifest, vec![hero])), &Art::default()).stage.camera().unwrap();
        [camera.under([0.0; 2])[0], camera.under(SCREEN)[0]]
    };
    let [left, right] = seen_from(200.0);
    assert!(((left + right) / 2.0 - 200.0).abs() < 0.5, "{left} to {right}");
    let [left, right] = seen_from(30.0);
    assert!(left.abs() < 1.5, "{left} to {right}");
    let [left, right] = seen_from(6.0);
    assert!(left < 0.0 && (right - 56.0).abs() < 1.5, "{left} to {right}");
}

#[test]
fn walls_are_plain_until_the_scenery_and_its_pictures_have_come() {
    let (manifest, scenery) = map(2, vec![layer(vec![TileRef::new(1, 0); 4])]);
    let mut art = Art::default();
    for file in [scenery, tiles()] {
        assert_eq!(art.missing(&manifest), [ArtId::of(&file)]);
        let shot = Shot::of(&scene(&manifest, vec![]), &art);
        assert_eq!([shot.at(2.0, 2.0), shot.at(6.0, 2.0)], [palette::WALL, palette::FLOOR]);
        art.add(ArtId::of(&file), &file).unwrap();
    }
    assert_eq!(art.missing(&manifest), []);
    assert_eq!(Shot::of(&scene(&manifest, vec![]), &art).at(2.0, 2.0), WHITE);
}

#[test]
fn art_that_is_damaged_or_too_large_is_refused_and_not_asked_for_again() {
    let (manifest, scenery) = map(1, vec![]);
    let mut art = Art::default();
    assert!(art.add(ArtId::of(&scenery), b"other").unwrap_err().ends_with("the file has another hash"));
    assert_eq!(art.missing(&manifest), []);
    let mut refusal = |file: &[u8]| art.add(ArtId::of(file), file).unwrap_err();
    assert!(refusal(b"GIF89a").ends_with("neither a PNG file nor a map's scenery"));
    assert!(refusal(&tiles()[..50]).starts_with("cannot use the art"));
    assert!(refusal(&Scenery::default().to_bytes()).contains("from 1 to 1024 tiles"));
    let wide = png(MAX_PICTURE_SIDE + 1, &[RED; MAX_PICTURE_SIDE as usize + 1]);
    assert!(refusal(&wide).ends_with("it is 8193 by 1 pixels, and the limit is 8192 each way"));
}

#[test]
fn tiles_that_point_nowhere_are_left_out() {
    let object = |centre, size| PlacedTile { tile: TileRef::new(0, 0), centre, size, degrees: 0.0 };
    let objects = vec![object([f32::NAN; 2], [1.0; 2]), object([1.0; 2], [0.0; 2]), object([1.0; 2], [f32::MAX; 2])];
    let shot = shot(1, vec![SceneryLayer { objects, ..layer(vec![TileRef::new(99, 0); 7]) }]);
    assert_eq!(shot.at(1.0, 1.0), palette::FLOOR);
}
