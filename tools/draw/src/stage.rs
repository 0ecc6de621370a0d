//! One person at one screen: gestures and scenes in, shapes and inputs out.

use crate::brush::Brush;
use crate::pilot::Pilot;
use crate::rig::Rig;
use crate::shape::moved;
use crate::{Camera, Direction, Point, Shape, Tool, ground, palette};
use serde::Deserialize;
use vivarium_sync::{Body, BodyId, Input, Rect, Scene, Vec2};

/// In pixels: a press that moves less is a click, and one that moves more is a swipe.
const CLICK: f32 = 5.0;
const SWIPE: f32 = 28.0;
const KEY_PAN_A_SECOND: f32 = 700.0;
/// The least seconds between two moves of the server's camera.
const LOOK_INTERVAL: f64 = 0.1;

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Gesture {
    /// The pointer is here.
    Point(Point),
    Press,
    Release,
    /// There is no pointer any more, and its press counts for nothing.
    Away,
    Pan(Point),
    Zoom {
        at: Point,
        factor: f64,
    },
    Key {
        direction: Direction,
        down: bool,
    },
    Act(String),
    Set {
        name: String,
        value: i64,
    },
    Tool(Tool),
    /// Turns the stamp.
    Rotate,
}

#[derive(Default)]
pub struct Stage {
    /// Whether to draw the sectors in view.
    pub shows_sectors: bool,
    /// Why the last gesture sent nothing, for the screen to take and show.
    pub refusal: Option<String>,
    rig: Rig,
    pilot: Pilot,
    brush: Brush,
    camera: Option<Camera>,
    pointer: Option<Point>,
    /// Where the pointer went down, or last swiped.
    pressed_at: Option<Point>,
    selected: Option<BodyId>,
    looked_at: Option<Vec2>,
    since_look: f64,
    inputs: Vec<Input>,
}

/// What a drag does.
#[derive(PartialEq)]
enum Mode {
    Steering,
    Swiping,
    Painting,
    Panning,
}

impl Stage {
    fn mode(&self, scene: &Scene) -> Mode {
        let controls = &scene.manifest.controls;
        match scene.is_playing() {
            true if controls.paint && self.brush.tool != Tool::Move => Mode::Painting,
            true if controls.steer => Mode::Steering,
            true if controls.actions.iter().any(|name| Direction::NAMES.contains(&&**name)) => Mode::Swiping,
            _ => Mode::Panning,
        }
    }

    /// `scene` is the one last drawn.
    pub fn take(&mut self, scene: &Scene, gesture: Gesture) {
        let (mode, Some(camera)) = (self.mode(scene), self.camera) else { return };
        match gesture {
            Gesture::Point(to) => self.point(scene, &camera, to),
            Gesture::Press => {
                self.pressed_at = self.pointer;
                if let (Mode::Painting, Some(point)) = (mode, self.pointer) {
                    self.brush.press(scene, &camera, point);
                }
            }
            Gesture::Release => {
                self.refusal = self.brush.release(scene).map(|inputs| self.inputs.extend(inputs)).err();
                let click = self.pressed_at.take().zip(self.pointer).filter(|&(from, to)| distance(from, to) < CLICK);
                if let Some((point, _)) = click.filter(|_| !scene.is_playing()) {
                    self.selected = body_at(scene, &camera, point).map(|body| body.id);
                }
            }
            Gesture::Away => {
                (self.pointer, self.pressed_at) = (None, None);
                self.brush.cancel();
            }
            Gesture::Pan(by) => self.rig.pan(by),
            Gesture::Zoom { at, factor } => self.rig.zoom(at, factor),
            Gesture::Key { direction, down } => {
                self.pilot.key(direction, down);
                if down && mode == Mode::Swiping {
                    self.inputs.extend(self.pilot.act(scene, direction.name()));
                }
            }
            Gesture::Act(name) => self.inputs.extend(self.pilot.act(scene, &name).filter(|_| scene.is_playing())),
            Gesture::Set { name, value } => {
                let setting = scene.manifest.controls.settings.iter().position(|it| it.name == name);
                self.inputs.extend(setting.map(|setting| Input::Set { setting: setting as u16, value }));
            }
            Gesture::Tool(tool) => self.brush.tool = tool,
            Gesture::Rotate => self.brush.rotate(),
        }
    }

    fn point(&mut self, scene: &Scene, camera: &Camera, to: Point) {
        let from = self.pointer.replace(to).unwrap_or(to);
        self.pilot.pointer_moved();
        let Some(pressed_at) = self.pressed_at else { return };
        match self.mode(scene) {
            Mode::Painting => self.brush.drag(scene, camera, to),
            Mode::Panning => self.rig.pan(moved(to, from, -1.0)),
            // One swipe is one move, however long it is.
            Mode::Swiping if distance(pressed_at, to) >= SWIPE => {
                self.pressed_at = None;
                self.inputs.extend(self.pilot.act(scene, Direction::of_swipe(moved(to, pressed_at, -1.0)).name()));
            }
            Mode::Swiping | Mode::Steering => {}
        }
    }

    /// `seconds` have passed since the last frame.
    pub fn frame(&mut self, scene: &Scene, screen: Point, seconds: f64) -> Vec<Shape> {
        let mode = self.mode(scene);
        if matches!(mode, Mode::Painting | Mode::Panning) && self.pilot.keys() != [0, 0] {
            self.rig.pan(self.pilot.keys().map(|way| -way as f32 * KEY_PAN_A_SECOND * seconds.min(0.1) as f32));
        }
        let camera = *self.camera.insert(self.rig.update(scene, screen, seconds));
        if scene.is_playing() && scene.manifest.controls.steer {
            self.inputs.extend(self.pilot.steer(scene, &camera, self.pointer, seconds));
        }
        self.inputs.extend(self.pilot.take_turn(scene));
        self.look(scene, &camera, seconds);

        let mut shapes = crate::draw(scene, &camera);
        if mode == Mode::Painting {
            self.brush.preview(scene, &camera, self.pointer, &mut shapes);
        }
        if self.shows_sectors {
            ground::sectors(scene, &camera, &mut shapes);
        }
        shapes.extend(self.selected(scene).into_iter().flat_map(|body| frame_round(body, &camera)));
        shapes
    }

    /// Keeps the server's camera with this one, where it follows nothing.
    fn look(&mut self, scene: &Scene, camera: &Camera, seconds: f64) {
        let manifest = &scene.manifest;
        let is_live = scene.me.is_some() && scene.camera.is_none();
        let is_free = manifest.free_camera && !(manifest.follow && scene.is_playing());
        let is_needed = manifest.view < manifest.world.x.max(manifest.world.y);
        let centre = Vec2::from_units(camera.centre[0], camera.centre[1]);
        let has_moved = self.looked_at.is_none_or(|last| (centre - last).length() > i64::from(manifest.sector / 16));
        self.since_look += seconds;
        if is_live && is_free && is_needed && has_moved && self.since_look >= LOOK_INTERVAL {
            (self.looked_at, self.since_look) = (Some(centre), 0.0);
            self.inputs.push(Input::Look(centre));
        }
    }

    /// What is to be sent to the room.
    pub fn take_inputs(&mut self) -> Vec<Input> {
        std::mem::take(&mut self.inputs)
    }

    /// The body that was clicked.
    pub fn selected<'a>(&self, scene: &'a Scene) -> Option<&'a Body> {
        scene.bodies.binary_search_by_key(&self.selected?, |body| body.id).ok().map(|at| &scene.bodies[at])
    }

    /// That of the last frame.
    pub fn camera(&self) -> Option<Camera> {
        self.camera
    }
}

fn distance(from: Point, to: Point) -> f32 {
    (to[0] - from[0]).hypot(to[1] - from[1])
}

/// The one whose centre is nearest, of those within a few pixels.
fn body_at<'a>(scene: &'a Scene, camera: &Camera, point: Point) -> Option<&'a Body> {
    let finger = Rect {
        min: camera.to_world(moved(point, [CLICK; 2], -1.0)),
        max: camera.to_world(moved(point, [CLICK; 2], 1.0)),
    };
    let near = scene.bodies.iter().filter(|body| body.bounds().overlaps(finger));
    near.min_by_key(|body| (body.position - finger.centre()).length_squared())
}

fn frame_round(body: &Body, camera: &Camera) -> [Shape; 4] {
    let (centre, half) = (camera.to_screen(body.position), camera.pixels(body.size) + 4.0);
    let ([left, top], [right, bottom]) = (moved(centre, [half; 2], -1.0), moved(centre, [half; 2], 1.0));
    [
        ([left, top], [right, top]),
        ([left, bottom], [right, bottom]),
        ([left, top], [left, bottom]),
        ([right, top], [right, bottom]),
    ]
    .map(|(from, to)| Shape::plain_box(moved(from, [1.0; 2], -1.0), moved(to, [1.0; 2], 1.0), palette::TEXT))
}
