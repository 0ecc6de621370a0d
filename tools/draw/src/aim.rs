//! The commands that a button or a click can send.

use crate::palette::{self, TEXT, VOID};
use crate::shape::moved;
use crate::{Camera, Point, Shape, sprites};
use vivarium_sync::fields::json;
use vivarium_sync::{Aim, Body, Command, Input, Rect, Scene};

/// In pixels: how far from a body a click still hits it. It suits a finger.
const REACH: f32 = 14.0;

/// The commands that have a button or a click of their own.
pub fn offered(scene: &Scene) -> impl Iterator<Item = &Command> {
    let is_offered =
        |command: &&Command| !command.is_for_panels && (command.aim().is_some() || command.parameters().is_empty());
    scene.manifest.controls.commands.iter().filter(is_offered)
}

pub fn aimed(scene: &Scene) -> impl Iterator<Item = &Command> {
    offered(scene).filter(|command| command.aim().is_some())
}

/// The command that a click sends: the one of that name, or else the first.
pub fn chosen<'a>(scene: &'a Scene, name: Option<&str>) -> Option<&'a Command> {
    let named = aimed(scene).find(|command| Some(&*command.name) == name);
    named.or(aimed(scene).next()).filter(|_| scene.is_playing())
}

/// It is `None` if the command needs a body, and there is none at that point.
pub fn input(command: &Command, scene: &Scene, camera: &Camera, point: Point) -> Option<Result<Input, String>> {
    let target = match command.aim()? {
        Aim::Point => json!(camera.to_world(point)),
        Aim::Body => json!(body_at(scene, camera, point, REACH)?.id.0),
    };
    Some(scene.manifest.command(&command.name, command.arguments_from([target])))
}

/// A ring round the body that a click would hit.
pub fn preview(command: &Command, scene: &Scene, camera: &Camera, point: Point) -> Option<[Shape; 2]> {
    let body = (command.aim()? == Aim::Body).then(|| body_at(scene, camera, point, REACH))??;
    let area = outline(body, scene);
    let size = area.max - area.min;
    let centre = camera.to_screen(area.centre());
    let radius = camera.pixels(size.x.max(size.y)) / 2.0 + 5.0;
    Some([(4.0, palette::faded(VOID, 0xb0)), (2.0, TEXT)].map(|(width, colour)| Shape::Ring {
        centre,
        radius,
        width,
        colour,
    }))
}

/// The box of a body's sprite, or with none, of the body.
pub fn outline(body: &Body, scene: &Scene) -> Rect {
    sprites::bounds(body, scene).unwrap_or(body.bounds())
}

/// The one whose centre is nearest, of those within `reach` pixels. An effect cannot be hit.
pub fn body_at<'a>(scene: &'a Scene, camera: &Camera, point: Point, reach: f32) -> Option<&'a Body> {
    let finger = Rect {
        min: camera.to_world(moved(point, [reach; 2], -1.0)),
        max: camera.to_world(moved(point, [reach; 2], 1.0)),
    };
    let near = scene.bodies.iter().filter(|body| body.bounds().union(outline(body, scene)).overlaps(finger));
    let solid = near.filter(|body| sprites::progress(body, scene).is_none());
    solid.min_by_key(|body| (outline(body, scene).centre() - finger.centre()).length_squared())
}
