//! What is not a body: the floor, its lines, the shade over what is out of view, and the sectors.

use crate::palette::{self, FLOOR, LINE, VOID};
use crate::{Camera, Colour, Shape};
use vivarium_sync::{Rect, Scene, UNIT, Vec2};

/// A board with smaller cells has no lines.
const LEAST_CELL_PIXELS: f32 = 5.0;
const LEAST_GRID_PIXELS: f32 = 36.0;
const SECTOR_LINE: Colour = [0xf0, 0xe4, 0x42, 0x70];

fn world(scene: &Scene) -> Rect {
    Rect { min: Vec2::ZERO, max: scene.manifest.world - Vec2::splat(1) }
}

pub fn floor(scene: &Scene, camera: &Camera, shapes: &mut Vec<Shape>) {
    let [min, max] = camera.clipped(Vec2::ZERO, scene.manifest.world);
    if (min, max) != ([0.0; 2], camera.screen) {
        shapes.push(Shape::plain_box([0.0; 2], camera.screen, VOID));
    }
    shapes.push(Shape::plain_box(min, max, FLOOR));
}

pub fn lines(scene: &Scene, camera: &Camera, shapes: &mut Vec<Shape>) {
    let spacing = match scene.manifest.cell {
        Some(cell) => Some(cell).filter(|&cell| camera.pixels(cell) >= LEAST_CELL_PIXELS),
        None => {
            let least = scene.manifest.walls.as_ref().map_or(5 * UNIT, |walls| walls.tile().x);
            let mut spacings = (0..20).map(|doublings| least.saturating_mul(1 << doublings));
            spacings.find(|&spacing| camera.pixels(spacing) >= LEAST_GRID_PIXELS)
        }
    };
    spacing.into_iter().for_each(|spacing| grid(camera, world(scene), spacing, LINE, shapes));
}

/// The edges of the sectors in view.
pub fn sectors(scene: &Scene, camera: &Camera, shapes: &mut Vec<Shape>) {
    if camera.pixels(scene.manifest.sector) >= 2.0 {
        grid(camera, scene.area, scene.manifest.sector, SECTOR_LINE, shapes);
    }
}

fn grid(camera: &Camera, within: Rect, spacing: i32, colour: Colour, shapes: &mut Vec<Shape>) {
    let (end, seen) = (within.max + Vec2::splat(1), camera.area());
    let [min, max] = camera.clipped(within.min, end);
    let (first, last) = (seen.min.max(within.min), seen.max.min(end));
    let places = |first: i32, last: i32| {
        (first.div_euclid(spacing)..=last.div_euclid(spacing)).map(|line| line.saturating_mul(spacing))
    };
    for x in places(first.x, last.x).map(|x| camera.to_screen(Vec2::new(x, 0))[0].round()) {
        shapes.push(Shape::plain_box([x, min[1]], [x + 1.0, max[1]], colour));
    }
    for y in places(first.y, last.y).map(|y| camera.to_screen(Vec2::new(0, y))[1].round()) {
        shapes.push(Shape::plain_box([min[0], y], [max[0], y + 1.0], colour));
    }
}

/// So that what is out of view is not taken for empty.
pub fn shade(scene: &Scene, camera: &Camera, shapes: &mut Vec<Shape>) {
    let whole = |corners: [[f32; 2]; 2]| corners.map(|corner| corner.map(f32::round));
    let [[left, top], [right, bottom]] = whole(camera.clipped(Vec2::ZERO, scene.manifest.world));
    let [min, max] = whole(camera.clipped(scene.area.min, scene.area.max + Vec2::splat(1)));
    let sides = [
        ([left, top], [right, min[1]]),
        ([left, max[1]], [right, bottom]),
        ([left, min[1]], [min[0], max[1]]),
        ([max[0], min[1]], [right, max[1]]),
    ];
    let sides = sides.into_iter().filter(|(min, max)| min[0] < max[0] && min[1] < max[1]);
    shapes.extend(sides.map(|(min, max)| Shape::plain_box(min, max, palette::faded(VOID, 0xb0))));
}
