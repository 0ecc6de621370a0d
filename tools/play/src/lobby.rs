//! The list of rooms.

use crate::Navigation;
use eframe::egui::{self, RichText};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};
use vivarium_client::{Error, Options, RoomListing, Transport};

const REFRESH: Duration = Duration::from_secs(2);
const WIDTH: f32 = 700.0;

/// How to enter a room. Each variant holds the name of the room.
#[derive(Clone)]
pub enum Visit {
    Play(String),
    Watch(String),
    /// This opens a new copy, perhaps with a house bot.
    Open(String, Option<String>),
}

pub struct Lobby {
    pub url: String,
    /// Why the last room or file could not be opened.
    pub error: Option<String>,
    name: String,
    transport: Transport,
    room: String,
    file: String,
    rooms: Result<Vec<RoomListing>, Error>,
    asking: Option<JoinHandle<Result<Vec<RoomListing>, Error>>>,
    ask_at: Instant,
}

impl Lobby {
    pub fn new(url: String, name: String, transport: Transport) -> Self {
        Self {
            url,
            error: None,
            name,
            transport,
            room: String::new(),
            file: String::new(),
            rooms: Ok(Vec::new()),
            asking: None,
            ask_at: Instant::now(),
        }
    }

    pub fn options(&self) -> Options {
        let options = Options::default().transport(self.transport);
        let token = std::env::var("VIVARIUM_TOKEN").unwrap_or_default();
        if !self.name.trim().is_empty() {
            options.name(self.name.trim())
        } else if !token.trim().is_empty() {
            options.token(token.trim())
        } else {
            options
        }
    }

    /// An address that is still being typed is not tried.
    fn refresh(&mut self, is_typing: bool) {
        if let Some(Ok(rooms)) = self.asking.take_if(|asking| asking.is_finished()).map(JoinHandle::join) {
            self.rooms = rooms;
            self.ask_at = Instant::now() + REFRESH;
        }
        if self.asking.is_none() && !is_typing && Instant::now() >= self.ask_at {
            let url = self.url.clone();
            self.asking = Some(thread::spawn(move || vivarium_client::rooms(&url)));
        }
    }

    pub fn show(&mut self, ui: &mut egui::Ui) -> Option<Navigation> {
        ui.ctx().request_repaint_after(Duration::from_millis(200));
        let mut navigation = None;
        let side = ((ui.available_width() - WIDTH) / 2.0).max(0.0);
        egui::CentralPanel::default().show(ui, |ui| {
            let column = ui.max_rect().shrink2(egui::vec2(side, 24.0));
            ui.scope_builder(egui::UiBuilder::new().max_rect(column), |ui| {
                egui::ScrollArea::vertical().auto_shrink(false).show(ui, |ui| navigation = self.contents(ui));
            });
        });
        navigation
    }

    fn contents(&mut self, ui: &mut egui::Ui) -> Option<Navigation> {
        let mut navigation = None;
        ui.label(RichText::new("Vivarium").size(34.0));
        ui.add_space(10.0);
        ui.horizontal(|ui| {
            ui.weak("Server");
            let address = ui.add(egui::TextEdit::singleline(&mut self.url).desired_width(220.0));
            if address.changed() {
                self.rooms = Ok(Vec::new());
                self.asking = None;
                self.ask_at = Instant::now();
            }
            self.refresh(address.has_focus());
            ui.weak("Name");
            ui.add(egui::TextEdit::singleline(&mut self.name).hint_text("guest").char_limit(32).desired_width(140.0));
            ui.radio_value(&mut self.transport, Transport::Udp, "UDP");
            ui.radio_value(&mut self.transport, Transport::Quic, "QUIC");
        });
        for error in self.error.clone().into_iter().chain(self.rooms.as_ref().err().map(Error::to_string)) {
            // It may hold an address to copy.
            ui.add(egui::Label::new(RichText::new(error).color(ui.visuals().warn_fg_color)).selectable(true));
        }
        ui.add_space(10.0);
        for room in self.rooms.iter().flatten() {
            ui.separator();
            ui.horizontal(|ui| navigation = row(ui, room).map(Navigation::Visit).or(navigation.take()));
        }
        ui.separator();
        ui.add_space(10.0);
        let room = text_entry(ui, &mut self.room, "a room's name, from a friend", "Join")
            .map(|name| Navigation::Visit(Visit::Play(name)));
        let file = text_entry(ui, &mut self.file, "a replay's path, or drop the file here", "Open")
            .map(|path| Navigation::Open(path.into()));
        navigation.or(room).or(file)
    }
}

/// Shows a field and its button. Returns the text once it is entered.
fn text_entry(ui: &mut egui::Ui, text: &mut String, hint: &str, button: &str) -> Option<String> {
    let row = ui.horizontal(|ui| {
        let field = ui.add(egui::TextEdit::singleline(text).hint_text(hint).desired_width(400.0));
        let is_entered = field.lost_focus() && ui.input(|input| input.key_pressed(egui::Key::Enter));
        ui.add_enabled(!text.trim().is_empty(), egui::Button::new(button)).clicked() || is_entered
    });
    Some(text.trim().to_owned()).filter(|text| row.inner && !text.is_empty())
}

fn row(ui: &mut egui::Ui, room: &RoomListing) -> Option<Visit> {
    let name = || room.name.clone();
    let mut visit = None;
    ui.label(RichText::new(&room.name).size(20.0));
    let counted = |count: i64, noun: &str| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
    ui.weak(
        counted(room.players, "player")
            + &if room.bots > 0 { format!(", {}", counted(room.bots, "bot")) } else { String::new() },
    );
    ui.with_layout(egui::Layout::right_to_left(egui::Align::Center), |ui| {
        // A full line leads on to another.
        let is_full = !room.on_demand && room.line.is_none() && room.players + room.bots >= room.max_players.into();
        let own = if room.on_demand { "Invite a friend" } else { "Host one" };
        let buttons = [
            ("Play", !is_full, Visit::Play(name())),
            ("Watch", !room.on_demand, Visit::Watch(name())),
            (own, room.copies, Visit::Open(name(), None)),
        ];
        for (label, _, choice) in buttons.into_iter().filter(|(_, is_offered, _)| *is_offered) {
            visit = ui.button(label).clicked().then_some(choice).or(visit.take());
        }
        if room.on_demand && !room.house_bots.is_empty() {
            ui.menu_button("Play a bot", |ui| {
                for bot in &room.house_bots {
                    visit = ui.button(bot).clicked().then(|| Visit::Open(name(), Some(bot.clone()))).or(visit.take());
                }
            });
        }
    });
    visit
}
