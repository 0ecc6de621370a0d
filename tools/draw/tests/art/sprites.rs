use super::*;
use vivarium_sync::fields::json;
use vivarium_sync::{Animation, Bar, Facing, Sprite};

/// Four frames of one pixel each.
fn sheet() -> Vec<u8> {
    png(2, &[RED, GREEN, BLUE, WHITE])
}

fn with_sprite(change: impl FnOnce(Sprite) -> Sprite) -> Manifest {
    let mut manifest = manifest();
    manifest.pictures = vec![("hero.png".into(), ArtId::of(&sheet()))];
    manifest.kinds[0].sprite = Some(change(Sprite::new("hero.png", 1, 1).with_size(Vec2::splat(4 * UNIT))));
    manifest.body_fields = vec![
        field("health", Type::Int { least: 0, most: 10 }),
        field("says", Type::Text { least: 0, most: 400 }),
        field("way", Type::Point),
    ];
    manifest
}

fn shot(manifest: &Manifest, fields: Value) -> Shot {
    Shot::of(&scene(manifest, vec![body(manifest, 1, [8.0, 8.0], fields)]), &art_of(&[&sheet()]))
}

#[test]
fn the_first_animation_whose_conditions_hold_is_shown() {
    let manifest = with_sprite(|sprite| {
        let sprite = sprite.facing_by("way").with(Animation::new(1..2).when_it_is("health", 0));
        sprite.with(Animation::new(2..3).when_it_has("says")).with(Animation::new(3..4).when_facing(Facing::Up))
    });
    let colour = |fields| shot(&manifest, fields).at(8.0, 8.0);
    assert_eq!(colour(json!({"health": 1, "says": ""})), RED);
    assert_eq!(colour(json!({"health": 0, "says": "oh"})), GREEN);
    assert_eq!(colour(json!({"says": "oh"})), BLUE);
    assert_eq!(colour(json!({"way": {"x": 1, "y": -5}})), WHITE);
}

#[test]
fn a_body_walks_by_the_shown_tick_and_keeps_facing_the_way_it_went() {
    let manifest = with_sprite(|sprite| {
        sprite
            .with(Animation::new(1..3).at_rate(5).when_moving())
            .with(Animation::new(3..4).when_facing(Facing::Left).mirrored())
    });
    let art = art_of(&[&sheet()]);
    let mut stage = Stage::default();
    let mut scene = scene(&manifest, vec![body(&manifest, 1, [8.0, 8.0], Value::Null)]);
    let mut shown = |tick, speed| {
        scene.shown_tick = tick;
        scene.bodies[0].velocity = Vec2::new(speed, 0);
        let Some(Shape::Sprite(sprite)) = stage.frame(&scene, &art, SCREEN, 0.1).pop() else { panic!() };
        (sprite.source[1] * 2 + sprite.source[0], sprite.corners[0][0] > sprite.corners[1][0])
    };
    let frames = [shown(0, 0), shown(1, -9), shown(2, -9), shown(4, -9), shown(5, 0)];
    assert_eq!(frames, [(0, false), (1, false), (2, false), (1, false), (3, true)]);
}

#[test]
fn nearer_feet_cover_farther_ones_and_a_missing_picture_or_frame_gives_the_shape() {
    let manifest = with_sprite(|sprite| {
        sprite.with(Animation::new(1..2).when_it_has("health")).with(Animation::new(4..5).when_it_has("says"))
    });
    let art = art_of(&[&sheet()]);
    let pair = |y| {
        scene(
            &manifest,
            vec![body(&manifest, 1, [8.0, y], json!({"health": 1})), body(&manifest, 2, [8.0, 8.0], Value::Null)],
        )
    };
    assert_eq!([7.5, 8.5].map(|y| Shot::of(&pair(y), &art).at(8.0, 8.0)), [RED, GREEN]);
    assert_eq!(Shot::of(&pair(2.0), &Art::default()).at(8.0, 8.0), [1, 2, 3, 255]);
    assert_eq!(shot(&manifest, json!({"says": "no such frame"})).at(8.0, 8.0), [1, 2, 3, 255]);
}

#[test]
fn bars_and_labels_follow_their_fields_and_a_cut_label_says_so() {
    let mut manifest = with_sprite(|sprite| sprite);
    manifest.kinds[0] = manifest.kinds[0].clone().with_bar(Bar::new("health", [0, 0, 255])).with_label("says");
    let filled =
        |fields| shot(&manifest, fields).pixels.data().as_chunks().0.iter().filter(|pixel| **pixel == BLUE).count();
    assert!(filled(json!({"health": 5})) > 0 && filled(json!({"health": 5})) * 2 == filled(json!({"health": 10})));
    assert_eq!([filled(json!({"health": 0})), filled(Value::Null)], [0, 0]);
    let long = shot(&manifest, json!({"says": "Fine weather for a snowball fight, <b>is it not</b>?"}));
    assert_eq!(long.labels(), ["Fine weather for a snowball", "fight, <b>is it not</b>?"]);
    let endless = shot(&manifest, json!({"says": "é".repeat(150)}));
    assert!(endless.labels().len() == 4 && endless.labels()[3].ends_with('…'));

    let mut owned = scene(&manifest, vec![body(&manifest, 1, [8.0, 8.0], Value::Null)]);
    owned.bodies[0].owner = Some(ME);
    owned.names.insert(ME, "ada".into());
    assert_eq!(Shot::of(&owned, &art_of(&[&sheet()])).labels(), ["ada"]);
}

#[test]
fn an_effect_spreads_its_frames_over_its_life_and_is_a_fading_ring_without_art() {
    let mut manifest = with_sprite(|sprite| sprite.with(Animation::new(0..4)));
    manifest.body_fields.clear();
    manifest.kinds[0].effect_ticks = Some(8);
    let mut scene = scene(&manifest, vec![body(&manifest, 1, [8.0, 8.0], Value::Null)]);
    scene.bodies[0].data = Some(65_534u16.to_le_bytes().into());
    let art = art_of(&[&sheet()]);
    let mut opacities = Vec::new();
    for (tick, colour) in [(65_530, RED), (65_536, GREEN), (65_539, BLUE), (65_550, WHITE)] {
        scene.shown_tick = tick;
        assert_eq!(Shot::of(&scene, &art).at(8.0, 8.0), colour, "at tick {tick}");
        let Some(Shape::Ring { colour, .. }) = Shot::of(&scene, &Art::default()).shapes.pop() else { panic!() };
        opacities.push(colour[3]);
    }
    assert!(opacities.is_sorted_by(|earlier, later| earlier > later), "{opacities:?}");
}
