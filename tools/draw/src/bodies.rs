//! Discs and squares. Larger ones lie over smaller ones.

use crate::palette::{self, TEXT, VOID};
use crate::shape::moved;
use crate::{Camera, Colour, Point, Shape};
use std::collections::BTreeMap;
use std::f32::consts::TAU;
use vivarium_sync::{Body, BodyId, Scene, Shape as Form, Tint};

/// In pixels. Nothing is too small to see, and what is small has no detail.
const LEAST_RADIUS: f32 = 0.9;
const DETAILED_RADIUS: f32 = 5.0;
const MAX_LABEL_CHARS: usize = 20;

pub fn draw(scene: &Scene, camera: &Camera, shapes: &mut Vec<Shape>) {
    let seen = camera.area();
    let mut bodies: Vec<&Body> = scene.bodies.iter().filter(|it| it.bounds().grown(it.size).overlaps(seen)).collect();
    bodies.sort_by_key(|body| body.size);
    let find = |id: BodyId| scene.bodies.binary_search_by_key(&id, |body| body.id).ok().map(|at| &scene.bodies[at]);

    let mut followers = BTreeMap::new();
    for (body, next) in bodies.iter().filter_map(|body| Some((body, find(body.link?)?))) {
        followers.insert(next.id, *body);
        shapes.extend(joint(body, next, camera, palette::of_body(body, &scene.manifest)));
    }
    let mut named = BTreeMap::new();
    for body in bodies {
        let Some(style) = scene.manifest.kinds.get(usize::from(body.kind)) else { continue };
        let (centre, radius) = (camera.to_screen(body.position), camera.pixels(body.size));
        let (colour, is_mine) =
            (palette::of_body(body, &scene.manifest), body.owner.is_some_and(|it| Some(it) == scene.player()));
        match style.shape {
            Form::Bitmap => {}
            // A square that a player owns but that keeps its own colour is a piece, such as a part of a snake.
            Form::Square if body.owner.is_some() && style.tint == Tint::Kind => {
                let behind = followers.get(&body.id).map(|follower| camera.to_screen(follower.position));
                piece(centre, radius, colour, is_mine && body.link.is_none(), shapes);
                shapes.extend(body.link.is_none().then(|| eyes(centre, radius, behind)).into_iter().flatten());
            }
            Form::Square => shapes.push(square(centre, radius, colour)),
            _ => {
                disc(centre, radius.max(LEAST_RADIUS), colour, style.spikes, is_mine, shapes);
                named.extend(body.owner.map(|owner| (owner, (centre, radius))));
            }
        }
    }
    let labels =
        named.into_iter().filter_map(|(owner, (centre, radius))| label(centre, radius, scene.names.get(&owner)?));
    shapes.extend(labels);
}

fn disc(centre: Point, radius: f32, colour: Colour, spikes: u8, is_mine: bool, shapes: &mut Vec<Shape>) {
    let mut disc = |radius, colour| shapes.push(Shape::Disc { centre, radius, colour });
    if is_mine {
        disc(radius + 2.0, TEXT);
    }
    if radius < DETAILED_RADIUS || radius < 2.0 * DETAILED_RADIUS && spikes == 0 {
        return disc(radius, colour);
    }
    let rim = palette::mixed(colour, VOID, 0.3);
    if spikes == 0 {
        disc(radius, rim);
        return disc(radius - (radius * 0.12).min(6.0), colour);
    }
    let on_circle = |spike: f32, share: f32| {
        let (sine, cosine) = (spike * TAU / f32::from(spikes)).sin_cos();
        moved(centre, [sine, -cosine], radius * share)
    };
    for spike in (0..spikes).map(f32::from) {
        let corners = [on_circle(spike - 0.5, 0.84), on_circle(spike, 1.18), on_circle(spike + 0.5, 0.84)];
        shapes.push(Shape::Triangle { corners, colour });
    }
    shapes.push(Shape::Disc { centre, radius: radius * 0.88, colour });
    shapes.push(Shape::Disc { centre, radius: radius * 0.72, colour: rim });
}

fn rounded(centre: Point, half: f32, rounding: f32, colour: Colour) -> Shape {
    Shape::Box { min: moved(centre, [1.0; 2], -half), max: moved(centre, [1.0; 2], half), rounding, colour }
}

fn square(centre: Point, half: f32, colour: Colour) -> Shape {
    if half < 2.5 {
        return rounded(centre, half.max(0.5), 0.0, colour);
    }
    // It leaves the lines of the board clear: those at its top and left lie within its cell.
    let (margin, rounding) = if half < 10.0 { (0.5, 0.0) } else { (1.5, half * 0.16) };
    rounded(moved(centre, [0.5; 2], 1.0), half - margin, rounding, colour)
}

const PIECE_SHARE: f32 = 0.76;

fn piece(centre: Point, half: f32, colour: Colour, is_ringed: bool, shapes: &mut Vec<Shape>) {
    let half = half * PIECE_SHARE;
    shapes.extend(is_ringed.then(|| rounded(centre, half + 2.5, half * 0.7 + 2.5, TEXT)));
    shapes.push(rounded(centre, half, half * 0.7, colour));
}

/// Fills the gap between two linked bodies that stand in a row or a column.
fn joint(body: &Body, next: &Body, camera: &Camera, colour: Colour) -> Option<Shape> {
    let (first, last) = (body.position.min(next.position), body.position.max(next.position));
    let across = match (first.x == last.x, first.y == last.y) {
        (true, false) => [1.0, 0.0],
        (false, true) => [0.0, 1.0],
        _ => return None,
    };
    let half = camera.pixels(body.size.min(next.size)) * PIECE_SHARE;
    Some(Shape::plain_box(
        moved(camera.to_screen(first), across, -half),
        moved(camera.to_screen(last), across, half),
        colour,
    ))
}

fn eyes(centre: Point, half: f32, behind: Option<Point>) -> impl Iterator<Item = Shape> {
    let [x, y] = behind.map_or([0.0, -1.0], |behind| moved(centre, behind, -1.0));
    let length = x.hypot(y).max(f32::EPSILON);
    let (ahead, aside) = ([x / length, y / length], [-y / length, x / length]);
    [-0.33, 0.33].into_iter().flat_map(move |side| {
        let eye = moved(moved(centre, ahead, half * 0.2), aside, half * side);
        let pupil = moved(eye, ahead, half * 0.07);
        [
            Shape::Disc { centre: eye, radius: half * 0.23, colour: TEXT },
            Shape::Disc { centre: pupil, radius: half * 0.12, colour: VOID },
        ]
    })
}

/// On a large disc, or under a small one.
fn label([x, y]: Point, radius: f32, name: &str) -> Option<Shape> {
    let mut text: String = name.chars().take(MAX_LABEL_CHARS).collect();
    text.extend((text.len() < name.len()).then_some('…'));
    let centre = if radius >= 30.0 { [x, y] } else { [x, y + radius + 11.0] };
    (radius >= 2.0).then(|| Shape::Label { centre, height: (radius * 0.3).round().clamp(13.0, 28.0), text })
}
