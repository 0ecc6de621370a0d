//! The middle of the window: paints a stage's shapes, and tells it of the mouse and the keys.

use eframe::egui::{self, Color32, Key, PointerButton, Pos2, Rect};
use vivarium_draw::{Colour, Direction, Gesture, Point, Shape, Stage, palette};
use vivarium_sync::Scene;

const KEYS: [(Direction, [Key; 2]); 4] = [
    (Direction::Up, [Key::ArrowUp, Key::W]),
    (Direction::Right, [Key::ArrowRight, Key::D]),
    (Direction::Down, [Key::ArrowDown, Key::S]),
    (Direction::Left, [Key::ArrowLeft, Key::A]),
];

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
    pointer: Option<Pos2>,
    is_pressed: bool,
    texture: Option<egui::TextureHandle>,
}

impl Canvas {
    /// Fills what is left of `ui`, and returns that area.
    pub fn show(&mut self, ui: &mut egui::Ui, scene: &Scene) -> Rect {
        let (response, painter) = ui.allocate_painter(ui.available_size(), egui::Sense::click_and_drag());
        for gesture in self.gestures(ui, &response) {
            self.stage.take(scene, gesture);
        }
        let area = response.rect;
        let seconds = ui.input(|input| input.unstable_dt);
        for shape in self.stage.frame(scene, &vivarium_draw::Art::default(), area.size().into(), seconds.into()) {
            self.paint(&painter, area.min, shape);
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

    fn paint(&mut self, painter: &egui::Painter, origin: Pos2, shape: Shape) {
        let at = |point: Point| origin + point.into();
        match shape {
            Shape::Disc { centre, radius, colour: fill } => {
                painter.circle_filled(at(centre), radius, colour(fill));
            }
            Shape::Box { min, max, rounding, colour: fill } => {
                painter.rect_filled(Rect::from_min_max(at(min), at(max)), rounding, colour(fill));
            }
            Shape::Triangle { corners, colour: fill } => {
                painter.add(egui::Shape::convex_polygon(corners.map(at).into(), colour(fill), egui::Stroke::NONE));
            }
            Shape::Label { centre, height, text } => {
                let edge = [[-1.0, 0.0], [1.0, 0.0], [0.0, -1.0], [0.0, 1.0]].map(|offset| (offset, palette::VOID));
                for (offset, fill) in edge.into_iter().chain([([0.0; 2], palette::TEXT)]) {
                    let font = egui::FontId::proportional(height + 1.0);
                    painter.text(at(centre) + offset.into(), egui::Align2::CENTER_CENTER, &text, font, colour(fill));
                }
            }
            Shape::Ring { .. } | Shape::Sprite(_) => {}
            Shape::Image { min, max, columns, pixels } => {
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
