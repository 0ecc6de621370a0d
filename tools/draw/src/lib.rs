//! Internal to Vivarium: how any game looks and is played, from its manifest and bodies alone.
//!
//! ```text
//! Scene + Camera --draw--> Shapes          Scene --Hud::of--> words and buttons
//! Gestures --Stage--> Inputs, and the Camera
//! ```
//!
//! The window, the page and the pictures only paint the five kinds of [`Shape`], and report what fingers do.

mod bitmaps;
mod bodies;
mod brush;
mod camera;
mod ground;
mod hud;
pub mod palette;
mod pilot;
mod rig;
mod shape;
mod stage;

pub use bitmaps::board_scene;
pub use brush::{MAX_STAMP_CELLS, Tool};
pub use camera::Camera;
pub use hud::{ACTION_KEYS, Button, Dial, Hud, Row, Verdict, fields, news_text};
pub use pilot::Direction;
pub use shape::{Colour, Point, Shape};
pub use stage::{Gesture, Stage};

use vivarium_sync::Scene;

/// The shapes of a scene, to be painted in order. They cover the whole screen.
pub fn draw(scene: &Scene, camera: &Camera) -> Vec<Shape> {
    let mut shapes = Vec::with_capacity(scene.bodies.len() + 256);
    ground::floor(scene, camera, &mut shapes);
    shapes.extend(bitmaps::image(scene, camera));
    ground::lines(scene, camera, &mut shapes);
    bodies::draw(scene, camera, &mut shapes);
    ground::shade(scene, camera, &mut shapes);
    shapes
}
