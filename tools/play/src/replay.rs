//! Watching a replay file.

use crate::canvas::{Canvas, was_pressed};
use crate::source::{Program, Source};
use crate::{Navigation, overlay};
use eframe::egui::{self, Align2, Key, RichText};
use std::collections::BTreeSet;
use std::path::Path;
use vivarium_draw::{Art, Hud};
use vivarium_replay::Notes;
use vivarium_sync::{ArtId, Manifest, PlayerId};

const MISSING_ART: &str =
    "Shapes stand in for missing art. Give --game a Luau game's folder, or --config a file that names the map";
const SPEEDS: [f64; 6] = [0.25, 0.5, 1.0, 2.0, 4.0, 8.0];

pub struct Replay {
    viewer: Source,
    art: Art,
    /// The files of art that have been asked for, whether or not they came.
    asked: BTreeSet<ArtId>,
    /// Those of the replay, and of its art.
    warnings: Vec<String>,
    notes: Notes,
    canvas: Canvas,
    /// The position is in ticks, with a fraction while it plays.
    position: f64,
    is_playing: bool,
    speed: f64,
    follow: Option<PlayerId>,
    as_seen: bool,
}

impl Replay {
    pub fn open(path: &Path, program: &Program) -> Result<Self, String> {
        let viewer = Source::open(path, program)?;
        let warnings = viewer.outline().warnings.clone();
        let notes = Notes::beside(path).map_err(|error| error.to_string())?;
        let position = viewer.outline().first as f64;
        Ok(Self {
            viewer,
            art: Art::default(),
            asked: BTreeSet::new(),
            warnings,
            notes,
            canvas: Canvas::default(),
            position,
            is_playing: true,
            speed: 1.0,
            follow: None,
            as_seen: false,
        })
    }

    pub fn show(&mut self, ui: &mut egui::Ui) -> Option<Navigation> {
        let outline = self.viewer.outline();
        let first = outline.first as f64;
        let last = outline.last as f64;
        if self.is_playing {
            self.position +=
                f64::from(ui.input(|input| input.stable_dt).min(0.1)) * self.speed * f64::from(outline.tick_rate);
            self.is_playing = self.position < last;
        }
        ui.ctx().request_repaint_after_secs(if self.is_playing { 0.0 } else { 0.25 });
        egui::Panel::bottom("bottom").show(ui, |ui| {
            self.timeline(ui);
            ui.horizontal(|ui| self.controls(ui));
            ui.add_space(2.0);
        });
        self.position = self.position.clamp(first, last);
        let scene = self.viewer.scene(self.position as u64, self.follow, self.as_seen);
        let hud = scene.as_ref().map(Hud::of).unwrap_or_default();
        let mut navigation = None;
        egui::Panel::top("top").show(ui, |ui| {
            ui.horizontal(|ui| {
                navigation = ui.button("Lobby").clicked().then_some(Navigation::Lobby);
                ui.label(RichText::new(format!("Replay of {}", self.viewer.outline().room)).size(18.0));
                overlay::values(ui, &hud);
            });
        });
        egui::CentralPanel::no_frame().show(ui, |ui| {
            let area = ui.max_rect();
            let mut lines = self.warnings.clone();
            match &scene {
                Ok(scene) => {
                    if !self.load_art(&scene.manifest) {
                        lines.push(MISSING_ART.into());
                    }
                    self.canvas.ignores_keys = true;
                    self.canvas.show(ui, scene, &self.art);
                    overlay::show(ui, area, &hud, &mut self.canvas, scene, &self.art);
                    lines.extend(self.notes.at(scene.tick).into_iter().map(|(bot, text)| format!("{bot}, {text}")));
                }
                Err(error) => lines.push(error.clone()),
            }
            lines.extend(hud.verdict.map(|verdict| format!("{}: {}", verdict.headline, verdict.reason)));
            overlay::lines(ui, area, &lines);
        });
        navigation
    }

    /// Loads the art of the tick on show, which a reload can change. Returns whether all of it is there.
    fn load_art(&mut self, manifest: &Manifest) -> bool {
        let refusals = self.art.load(manifest, |id| if self.asked.insert(id) { self.viewer.art(id) } else { None });
        self.warnings.extend(refusals);
        self.art.missing(manifest).is_empty()
    }

    fn timeline(&mut self, ui: &mut egui::Ui) {
        let outline = self.viewer.outline();
        let (strip, _) = ui.allocate_exact_size(egui::vec2(ui.available_width(), 14.0), egui::Sense::hover());
        let rail = strip.shrink2(egui::vec2(11.0, 0.0));
        for (number, mark) in outline.marks.iter().enumerate() {
            let share = (mark.tick - outline.first) as f32 / (outline.last - outline.first).max(1) as f32;
            let at = egui::pos2(rail.left() + share * rail.width(), rail.center().y + 4.0);
            let (sign, colour) =
                if mark.is_result { ("•", ui.visuals().text_color()) } else { ("×", ui.visuals().warn_fg_color) };
            let place = ui.painter().text(at, Align2::CENTER_CENTER, sign, egui::FontId::proportional(16.0), colour);
            if ui.interact(place, ui.scope_id().with(number), egui::Sense::CLICK).on_hover_text(&mark.text).clicked() {
                self.position = mark.tick as f64;
                self.is_playing = false;
            }
        }
        ui.spacing_mut().slider_width = ui.available_width();
        let mut tick = self.position as u64;
        if ui
            .add(egui::Slider::new(&mut tick, outline.first..=outline.last).show_value(false).trailing_fill(true))
            .changed()
        {
            self.position = tick as f64;
            self.is_playing = false;
        }
    }

    fn controls(&mut self, ui: &mut egui::Ui) {
        let outline = self.viewer.outline();
        let is_free = ui.ctx().memory(|memory| memory.focused().is_none());
        // A step repeats while its key is held.
        let is_pressed = |ui: &egui::Ui, key| {
            if key == Key::Space { was_pressed(ui, key) } else { is_free && ui.input(|input| input.key_pressed(key)) }
        };
        let mut used = |label: &str, key| ui.button(label).clicked() || is_pressed(ui, key);
        let back = used("-1", Key::ArrowLeft);
        if used(if self.is_playing { "Pause" } else { "Play" }, Key::Space) {
            self.is_playing ^= true;
            self.position = if self.position < outline.last as f64 { self.position } else { outline.first as f64 };
        }
        let step = i8::from(used("+1", Key::ArrowRight)) - i8::from(back);
        if step != 0 {
            self.position = self.position.floor() + f64::from(step);
            self.is_playing = false;
        }
        egui::ComboBox::from_id_salt("speed").width(70.0).selected_text(format!("{}×", self.speed)).show_ui(ui, |ui| {
            for speed in SPEEDS {
                ui.selectable_value(&mut self.speed, speed, format!("{speed}×"));
            }
        });
        let followed = outline
            .players
            .iter()
            .find(|(player, ..)| Some(*player) == self.follow)
            .map_or("nobody", |(_, name, _)| name);
        egui::ComboBox::from_id_salt("follow").selected_text(format!("Follow {followed}")).show_ui(ui, |ui| {
            let players = outline.players.iter().map(|(player, name, came_at)| (Some(*player), &**name, *came_at));
            for (player, name, came_at) in [(None, "nobody", 0)].into_iter().chain(players) {
                if ui.selectable_value(&mut self.follow, player, name).clicked() {
                    self.canvas = Canvas::default();
                    self.position = self.position.max(came_at as f64);
                }
            }
        });
        ui.add_enabled(self.follow.is_some(), egui::Checkbox::new(&mut self.as_seen, "Only what they saw"));
        ui.weak(format!("Tick {} of {}", (self.position as u64).min(outline.last), outline.last));
    }
}
