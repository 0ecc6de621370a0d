//! What lies over the canvas, in a room and in a replay alike.

use crate::canvas::colour;
use eframe::egui::{self, Align2, Rect, RichText};
use vivarium_draw::{Hud, Stage};
use vivarium_sync::Scene;

/// Shows a card at one edge or corner of `area`.
pub fn card(ui: &egui::Ui, area: Rect, corner: Align2, contents: impl FnOnce(&mut egui::Ui)) {
    let place =
        egui::Area::new(ui.scope_id().with(corner)).pivot(corner).fixed_pos(corner.pos_in_rect(&area.shrink(12.0)));
    place.interactable(false).show(ui.ctx(), |ui| {
        egui::Frame::popup(ui.style()).inner_margin(10).show(ui, |ui| {
            ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
            ui.spacing_mut().interact_size.y = 0.0;
            contents(ui);
        });
    });
}

pub fn table(ui: &mut egui::Ui, rows: &[(&str, String)]) {
    egui::Grid::new(rows.first().map(|row| row.0)).spacing([14.0, 2.0]).show(ui, |ui| {
        for (name, value) in rows {
            ui.weak(*name);
            ui.label(value);
            ui.end_row();
        }
    });
}

/// Shows the HUD's named values, side by side.
pub fn values(ui: &mut egui::Ui, hud: &Hud) {
    for (name, value) in &hud.values {
        ui.weak(name);
        ui.label(value);
    }
}

/// Shows the scores, and the fields of the body that was clicked.
pub fn show(ui: &egui::Ui, area: Rect, hud: &Hud, stage: &Stage, scene: &Scene) {
    if let Some(body) = stage.selected(scene) {
        card(ui, area, Align2::LEFT_BOTTOM, |ui| table(ui, &vivarium_draw::fields(body, scene)));
    }
    if hud.rows.is_empty() {
        return;
    }
    card(ui, area, Align2::RIGHT_TOP, |ui| {
        egui::Grid::new("scores").min_col_width(0.0).spacing([8.0, 2.0]).show(ui, |ui| {
            for row in &hud.rows {
                let (swatch, _) = ui.allocate_exact_size(egui::vec2(12.0, 12.0), egui::Sense::hover());
                ui.painter().circle_filled(swatch.center(), 5.5, colour(row.colour));
                ui.label(if row.is_me { RichText::new(&row.name).underline() } else { RichText::new(&row.name) });
                ui.label(row.points.map(|points| points.to_string()).unwrap_or_default());
                ui.end_row();
            }
        });
    });
}
