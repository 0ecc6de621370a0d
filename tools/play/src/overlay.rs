//! What lies over the canvas, in a room and in a replay alike.

use crate::canvas::{Canvas, colour};
use crate::panel::PanelView;
use eframe::egui::{self, Align2, Rect, RichText};
use vivarium_draw::{Art, Hud};
use vivarium_sync::Scene;

/// Values that need more than this many points of the top bar are scrolled.
const VALUES_HEIGHT: f32 = 76.0;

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

/// Shows lines of news or warnings at the foot of `area`. A long one is wrapped.
pub fn lines(ui: &egui::Ui, area: Rect, lines: &[impl AsRef<str>]) {
    if lines.is_empty() {
        return;
    }
    card(ui, area, Align2::CENTER_BOTTOM, |ui| {
        for line in lines {
            wrapped(ui, line.as_ref(), area.width() - 48.0);
        }
    });
}

/// A label that is as wide as its text, up to `width`.
fn wrapped(ui: &mut egui::Ui, text: &str, width: f32) {
    let font = egui::TextStyle::Body.resolve(ui.style());
    ui.label(ui.painter().layout(text.into(), font, ui.visuals().text_color(), width));
}

pub fn table(ui: &mut egui::Ui, rows: &[(&str, String)]) {
    egui::Grid::new(rows.first().map(|row| row.0)).spacing([14.0, 2.0]).show(ui, |ui| {
        for (name, value) in rows {
            ui.weak(*name);
            wrapped(ui, value, 320.0);
            ui.end_row();
        }
    });
}

/// Shows the HUD's named values side by side, on as many lines as they need.
pub fn values(ui: &mut egui::Ui, hud: &Hud) {
    let mut job = egui::text::LayoutJob::default();
    let font = egui::TextStyle::Body.resolve(ui.style());
    for (index, (name, value)) in hud.values.iter().enumerate() {
        let gap = if index == 0 { 0.0 } else { 12.0 };
        job.append(name, gap, egui::TextFormat::simple(font.clone(), ui.visuals().weak_text_color()));
        job.append(
            &format!("\u{a0}\u{a0}{value} "),
            0.0,
            egui::TextFormat::simple(font.clone(), ui.visuals().text_color()),
        );
    }
    job.wrap.max_width = ui.available_width() - 12.0;
    let text = ui.painter().layout_job(job);
    if text.size().y <= VALUES_HEIGHT {
        ui.label(text);
    } else {
        egui::ScrollArea::vertical()
            .min_scrolled_height(VALUES_HEIGHT)
            .max_height(VALUES_HEIGHT)
            .show(ui, |ui| ui.label(text));
    }
}

/// Shows the game's panel, the scores, and the fields of the body that was clicked.
pub fn show(ui: &egui::Ui, area: Rect, hud: &Hud, canvas: &mut Canvas, scene: &Scene, art: &Art) {
    let mut view = PanelView { manifest: &scene.manifest, art, textures: &mut canvas.textures };
    if let Some(gesture) = hud.panel.as_ref().and_then(|panel| view.show(ui, area, panel)) {
        canvas.stage.take(scene, gesture);
    }
    if let Some(body) = canvas.stage.selected(scene) {
        let corner = if hud.panel.is_some() { Align2::RIGHT_BOTTOM } else { Align2::LEFT_BOTTOM };
        let place = egui::Area::new(egui::Id::unique("inspector"))
            .pivot(corner)
            .fixed_pos(corner.pos_in_rect(&area.shrink(12.0)));
        place.show(ui.ctx(), |ui| {
            egui::Frame::popup(ui.style()).inner_margin(10).show(ui, |ui| {
                ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
                ui.spacing_mut().interact_size.y = 0.0;
                ui.set_max_height(area.height() - 48.0);
                egui::ScrollArea::vertical().show(ui, |ui| table(ui, &vivarium_draw::fields(body, scene)));
            });
        });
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
