//! A game's panel: a dialogue, a bag or a shop.

use crate::canvas::was_pressed;
use crate::textures::{Textures, share_of};
use eframe::egui::{self, Align, Align2, Key, Layout, Rect, RichText};
use vivarium_draw::{Art, Gesture};
use vivarium_sync::{Button, Manifest, Panel, Row};

const WIDTH: f32 = 340.0;
const ICON_SIDE: f32 = 32.0;
/// The first buttons have the keys 1 to 9.
const KEYED_BUTTONS: usize = 9;

pub struct PanelView<'a> {
    pub manifest: &'a Manifest,
    pub art: &'a Art,
    pub textures: &'a mut Textures,
}

impl PanelView<'_> {
    /// Shows it at the left of `area`, and returns the command of the button that was pressed.
    pub fn show(&mut self, ui: &egui::Ui, area: Rect, panel: &Panel) -> Option<Gesture> {
        let mut buttons = panel.all_buttons().take(KEYED_BUTTONS).zip(1..);
        let keyed =
            buttons.find(|(_, number)| Key::from_name(&number.to_string()).is_some_and(|key| was_pressed(ui, key)));
        let mut pressed = keyed.and_then(|(button, _)| button.command.clone());
        let height = (area.height() - 56.0).max(ICON_SIDE);
        let pages = i8::from(was_pressed(ui, Key::PageUp)) - i8::from(was_pressed(ui, Key::PageDown));
        let place = egui::Area::new(egui::Id::unique("panel")).pivot(Align2::LEFT_CENTER);
        place.fixed_pos(area.shrink(12.0).left_center()).show(ui.ctx(), |ui| {
            egui::Frame::popup(ui.style()).inner_margin(14).show(ui, |ui| {
                ui.set_width(WIDTH);
                ui.set_max_height(height);
                ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Wrap);
                // A bar that is always there says that there is more to read.
                ui.spacing_mut().scroll = egui::style::ScrollStyle::solid();
                egui::ScrollArea::vertical().id_salt(&panel.title).max_height(height).show(ui, |ui| {
                    if pages != 0 {
                        ui.scroll_with_delta(egui::vec2(0.0, f32::from(pages) * height * 0.8));
                    }
                    pressed = self.contents(ui, panel).or(pressed.take());
                });
            });
        });
        pressed.map(Gesture::Command)
    }

    fn contents(&mut self, ui: &mut egui::Ui, panel: &Panel) -> Option<String> {
        if !panel.title.is_empty() {
            ui.label(RichText::new(&panel.title).size(21.0));
        }
        if !panel.text.is_empty() {
            ui.label(&panel.text);
        }
        let mut pressed = None;
        let mut count = 0;
        for row in &panel.rows {
            ui.separator();
            pressed = self.row(ui, row, count).or(pressed);
            count += row.buttons.len();
        }
        if !panel.buttons.is_empty() {
            ui.separator();
            pressed = ui.horizontal_wrapped(|ui| buttons(ui, &panel.buttons, count)).inner.or(pressed);
        }
        pressed
    }

    /// `earlier` is how many buttons come before this row's. One short button shares its line, and others go under it.
    fn row(&mut self, ui: &mut egui::Ui, row: &Row, earlier: usize) -> Option<String> {
        let is_one_line = matches!(&row.buttons[..], [only] if only.label.chars().count() <= 12);
        let mut pressed = None;
        ui.horizontal(|ui| {
            ui.set_min_height(ICON_SIDE);
            self.icon(ui, row);
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                if is_one_line {
                    pressed = buttons(ui, &row.buttons, earlier);
                }
                if let Some(number) = row.number {
                    ui.add(egui::Label::new(number.to_string()).extend());
                }
                ui.with_layout(Layout::left_to_right(Align::Center), |ui| ui.add(egui::Label::new(&row.label).wrap()));
            });
        });
        if !is_one_line && !row.buttons.is_empty() {
            pressed = ui.horizontal_wrapped(|ui| buttons(ui, &row.buttons, earlier)).inner;
        }
        pressed
    }

    fn icon(&mut self, ui: &mut egui::Ui, row: &Row) -> Option<()> {
        let (picture, source) = self.art.icon(self.manifest, row.icon?)?;
        let texture = self.textures.of(ui.ctx(), &picture)?;
        let (place, _) = ui.allocate_exact_size(egui::Vec2::splat(ICON_SIDE), egui::Sense::hover());
        let size = egui::vec2(source[2] as f32, source[3] as f32);
        let place = Rect::from_center_size(place.center().round(), size * ICON_SIDE / size.max_elem());
        ui.painter().image(texture, place, share_of(&picture, source), egui::Color32::WHITE);
        Some(())
    }
}

fn buttons(ui: &mut egui::Ui, buttons: &[Button], earlier: usize) -> Option<String> {
    let mut pressed = None;
    for (button, number) in buttons.iter().zip(earlier + 1..) {
        let label = if number <= KEYED_BUTTONS { format!("[{number}] {}", button.label) } else { button.label.clone() };
        // A short button moves to the next line whole, and a long one breaks its text.
        let wrap = if label.chars().count() <= 24 { egui::TextWrapMode::Extend } else { egui::TextWrapMode::Wrap };
        if wrap == egui::TextWrapMode::Wrap && ui.available_size_before_wrap().x < ui.max_rect().width() - 1.0 {
            ui.end_row();
        }
        let response = ui.add_enabled(button.command.is_some(), egui::Button::new(label).wrap_mode(wrap));
        if response.gained_focus() {
            response.scroll_to_me(None);
        }
        if response.clicked() {
            pressed.clone_from(&button.command);
        }
    }
    pressed
}
