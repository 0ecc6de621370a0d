//! The middle of the window: paints a stage's shapes, and tells it of the mouse and the keys.

use crate::textures::{Textures, add_sprite};
use eframe::egui::{self, Color32, Key, PointerButton, Pos2, Rect};
use vivarium_draw::{Art, Colour, Direction, Gesture, Point, Shape, Stage, palette};
use vivarium_sync::Scene;

const KEYS: [(Direction, [Key; 2]); 4] = [
    (Direction::Up, [Key::ArrowUp, Key::W]),
    (Direction::Right, [Key::ArrowRight, Key::D]),
    (Direction::Down, [Key::ArrowDown, Key::S]),
    (Direction::Left, [Key::ArrowLeft, Key::A]),
];

/// A label's edge is its text again at these offsets. The first four are enough on the dark floor, but a map can be light.
const LABEL_EDGE: [Point; 8] =
    [[-1.0, 0.0], [1.0, 0.0], [0.0, -1.0], [0.0, 1.0], [-1.0, -1.0], [1.0, -1.0], [-1.0, 1.0], [1.0, 1.0]];

pub fn colour([red, green, blue, opacity]: Colour) -> Color32 {
    Color32::from_rgba_unmultiplied(red, green, blue, opacity)
}

/// Whether a key went down in this frame, with no control to take it. Holding it does not count again.
pub fn was_pressed(ui: &egui::Ui, wanted: Key) -> bool {
    let is_it = |event: &egui::Event| matches!(*event, egui::Event::Key { key, pressed: true, repeat: false, .. } if key == wanted);
    ui.ctx().memory(|memory| memory.focused().is_none()) && ui.input(|input| input.events.iter().any(is_it))
}

#[derive(Default)]
pub struct Canvas {
    pub stage: Stage,
    /// Whether the arrow keys are kept from the stage.
    pub ignores_keys: bool,
    pub textures: Textures,
    pointer: Option<Pos2>,
    is_pressed: bool,
    /// True until the first frame of a room. Between two rooms, nothing sees a key or the button come up.
    is_in_new_room: bool,
    texture: Option<egui::TextureHandle>,
}

impl Canvas {
    pub fn change_room(&mut self) {
        let mut stage = std::mem::take(&mut self.stage);
        stage.change_room();
        *self = Self { stage, is_pressed: self.is_pressed, is_in_new_room: true, ..Self::default() };
    }

    /// Fills what is left of `ui`, and returns that area.
    pub fn show(&mut self, ui: &mut egui::Ui, scene: &Scene, art: &Art) -> Rect {
        let (response, painter) = ui.allocate_painter(ui.available_size(), egui::Sense::click_and_drag());
        for gesture in self.gestures(ui, &response) {
            self.stage.take(scene, gesture);
        }
        let area = response.rect;
        let seconds = ui.input(|input| input.unstable_dt);
        let shapes = self.stage.frame(scene, art, area.size().into(), seconds.into());
        let edge = if scene.manifest.scenery.is_some() { &LABEL_EDGE[..] } else { &LABEL_EDGE[..4] };
        // Sprites of one picture that follow each other are one mesh, as a map has thousands.
        let is_same = |one: &Shape, next: &Shape| matches!((one, next), (Shape::Sprite(one), Shape::Sprite(next)) if one.picture == next.picture);
        for run in shapes.chunk_by(is_same) {
            self.paint(&painter, area.min, run, edge);
        }
        area
    }

    fn gestures(&mut self, ui: &egui::Ui, response: &egui::Response) -> Vec<Gesture> {
        let local = |at: Pos2| Point::from(at - response.rect.min);
        let pointer = response.interact_pointer_pos().or(response.hover_pos());
        let takes_keys = !self.ignores_keys && !ui.ctx().text_edit_focused();
        let mut gestures = Vec::new();
        if std::mem::replace(&mut self.pointer, pointer) != pointer && !self.is_pressed {
            gestures.push(pointer.map_or(Gesture::Away, |at| Gesture::Point(local(at))));
        }
        if response.dragged_by(PointerButton::Secondary) || response.dragged_by(PointerButton::Middle) {
            gestures.push(Gesture::Pan(response.drag_delta().into()));
        }
        ui.input(|input| {
            if std::mem::take(&mut self.is_in_new_room) {
                let lifted = KEYS.iter().filter(|(_, keys)| !keys.iter().any(|key| input.key_down(*key)));
                gestures.extend(lifted.map(|&(direction, _)| Gesture::Key { direction, down: false }));
                if self.is_pressed && !input.pointer.primary_down() {
                    self.is_pressed = false;
                    gestures.push(Gesture::Away);
                }
            }
            let factor = f64::from(input.zoom_delta() * (input.smooth_scroll_delta.y / 200.0).exp());
            gestures.extend(pointer.filter(|_| factor != 1.0).map(|at| Gesture::Zoom { at: local(at), factor }));
            // From the events, so that a press that begins and ends between two frames still counts.
            for event in &input.events {
                match *event {
                    egui::Event::PointerMoved(at) if self.is_pressed => gestures.push(Gesture::Point(local(at))),
                    egui::Event::PointerButton { pos, button: PointerButton::Primary, pressed, .. }
                        if self.is_pressed || pressed && pointer.is_some() =>
                    {
                        self.is_pressed = pressed;
                        gestures.extend([
                            Gesture::Point(local(pos)),
                            if pressed { Gesture::Press } else { Gesture::Release },
                        ]);
                    }
                    egui::Event::Key { key, pressed, repeat: false, .. } if takes_keys || !pressed => {
                        let direction = KEYS.iter().find(|(_, keys)| keys.contains(&key));
                        gestures.extend(direction.map(|&(direction, _)| Gesture::Key { direction, down: pressed }));
                    }
                    egui::Event::WindowFocused(false) => {
                        gestures.extend(KEYS.map(|(direction, _)| Gesture::Key { direction, down: false }));
                    }
                    _ => {}
                }
            }
        });
        gestures
    }

    /// Paints one shape, or a run of sprites.
    fn paint(&mut self, painter: &egui::Painter, origin: Pos2, run: &[Shape], edge: &[Point]) {
        let at = |point: Point| origin + point.into();
        match run[0] {
            Shape::Disc { centre, radius, colour: fill } => {
                painter.circle_filled(at(centre), radius, colour(fill));
            }
            Shape::Box { min, max, rounding, colour: fill } => {
                painter.rect_filled(Rect::from_min_max(at(min), at(max)), rounding, colour(fill));
            }
            Shape::Triangle { corners, colour: fill } => {
                painter.add(egui::Shape::convex_polygon(corners.map(at).into(), colour(fill), egui::Stroke::NONE));
            }
            Shape::Label { centre, height, ref text } => {
                for (offset, fill) in
                    edge.iter().map(|offset| (*offset, palette::VOID)).chain([([0.0; 2], palette::TEXT)])
                {
                    let font = egui::FontId::proportional(height + 1.0);
                    painter.text(at(centre) + offset.into(), egui::Align2::CENTER_CENTER, text, font, colour(fill));
                }
            }
            Shape::Ring { centre, radius, width, colour: line } => {
                // The stroke of a circle lies outside its radius.
                painter.circle_stroke(at(centre), radius - width / 2.0, egui::Stroke::new(width, colour(line)));
            }
            Shape::Sprite(ref first) => {
                let Some(texture) = self.textures.of(painter.ctx(), &first.picture) else { return };
                let mut mesh = egui::Mesh::with_texture(texture);
                for shape in run {
                    if let Shape::Sprite(sprite) = shape {
                        add_sprite(&mut mesh, sprite, origin.round());
                    }
                }
                painter.add(mesh);
            }
            Shape::Image { min, max, columns, ref pixels } => {
                let image =
                    egui::ColorImage::from_rgba_unmultiplied([columns, pixels.len() / columns], pixels.as_flattened());
                let texture =
                    self.texture.insert(painter.ctx().load_texture("board", image, egui::TextureOptions::NEAREST));
                let whole = Rect::from_min_max(Pos2::ZERO, Pos2::new(1.0, 1.0));
                painter.image(texture.id(), Rect::from_min_max(at(min), at(max)), whole, Color32::WHITE);
            }
        }
    }
}
