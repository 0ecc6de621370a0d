//! All the bitmaps on the screen, as one image with no more pixels than the screen has.

use crate::{Camera, Colour, Shape, palette};
use vivarium_sync::{Bitmap, Body, BodyId, KindStyle, Manifest, Scene, UNIT, Vec2};

/// Where a pixel stands for many cells, one lit cell gives it this much opacity, and more give more.
const FAINTEST: u8 = 110;

pub fn image(scene: &Scene, camera: &Camera) -> Option<Shape> {
    let (manifest, seen) = (&*scene.manifest, camera.area());
    let cell = manifest.cell.filter(|&side| side > 0)?;
    let in_sight = scene.bodies.iter().filter(|body| body.bounds().overlaps(seen));
    let mut bitmaps = in_sight.filter_map(|body| Some((body, Bitmap::of(body, manifest)?))).peekable();
    bitmaps.peek()?;

    // In pixels of the image, each of which is `step` cells across.
    let step = i64::from((1.0 / camera.pixels(cell) - 1e-3).ceil().max(1.0) as i32);
    let pixel_of = |at: i32| i64::from(at / cell) / step;
    let (first, last) = (seen.min.max(Vec2::ZERO), seen.max.min(manifest.world - Vec2::splat(1)));
    let (left, top) = (pixel_of(first.x), pixel_of(first.y));
    let (columns, rows) = (pixel_of(last.x) - left + 1, pixel_of(last.y) - top + 1);
    if columns < 1 || rows < 1 {
        return None;
    }
    let mut pixels = vec![[0; 4]; (columns * rows) as usize];
    let gain = (400 / (step * step)).clamp(1, 255) as u8;
    let mut colours: [Option<Colour>; 256] = [None; 256];
    scene.colours.iter().for_each(|&(player, number)| colours[usize::from(number)] = Some(palette::of_player(player)));
    for (body, bitmap) in bitmaps {
        let neutral = palette::of_body(body, manifest);
        for (x, y, number) in bitmap.lit() {
            let column = (i64::from(bitmap.corner.0) + x as i64) / step - left;
            let row = (i64::from(bitmap.corner.1) + y as i64) / step - top;
            if (0..columns).contains(&column) && (0..rows).contains(&row) {
                let pixel = &mut pixels[(row * columns + column) as usize];
                let opacity = pixel[3].max(FAINTEST).saturating_add(gain);
                *pixel = palette::faded(colours[usize::from(number)].unwrap_or(neutral), opacity);
            }
        }
    }
    let length = |pixels: i64| (pixels * step * i64::from(cell)).min(i32::MAX.into()) as i32;
    let corner = |column, row| camera.to_screen(Vec2::new(length(column), length(row)));
    let (min, max) = (corner(left, top), corner(left + columns, top + rows));
    Some(Shape::Image { min, max, columns: columns as usize, pixels })
}

/// A board that is in no room. Each tile is 64 cells across, and is given as its column, its row and its data.
pub fn board_scene(columns: u32, rows: u32, tiles: impl Iterator<Item = (i64, i64, Vec<u8>)>) -> Scene {
    const TILE: i32 = 64 * UNIT;
    let mut manifest = Manifest::new("life", Vec2::new(columns as i32 * UNIT, rows as i32 * UNIT), 60);
    (manifest.cell, manifest.follow) = (Some(UNIT), false);
    manifest.kinds = vec![KindStyle::new("tile", vivarium_sync::Shape::Bitmap, [0xc8, 0xd0, 0xdc])];
    let bodies = (1..).zip(tiles).map(|(id, (column, row, data))| {
        let centre = Vec2::new(column as i32 * TILE, row as i32 * TILE) + Vec2::splat(TILE / 2);
        let mut body = Body::new(BodyId(id), 0, centre, TILE / 2);
        body.data = Some(data.into());
        body
    });
    Scene::new(manifest.into(), 0, bodies.collect(), [])
}
