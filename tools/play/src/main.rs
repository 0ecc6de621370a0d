//! A native window on a Vivarium server, or on a replay file.

mod art;
mod canvas;
mod lobby;
mod overlay;
mod panel;
mod replay;
mod room;
mod source;
mod textures;

use clap::{Parser, ValueEnum};
use eframe::egui;
use lobby::{Lobby, Visit};
use replay::Replay;
use room::Room;
use source::Program;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use vivarium_client::{FirstUse, Transport};
use vivarium_draw::palette;

const EXAMPLES: &str = "\
You play as a guest. With no name, and the token of `vivarium login --json` in VIVARIUM_TOKEN, you play as that \
account.

Another machine is reached over HTTPS, unless its URL begins with http+plain://. A certificate that the server made \
itself is trusted on first use. To check it from the start, end the URL with #sha256= and its fingerprint.

Examples:
  vivarium-play
  vivarium-play play.example.org:7700 --room balls --transport quic --name ada
  vivarium-play game.replay
  vivarium-play game.replay --game my-luau-game
  vivarium-play game.replay --program target/release/my-game";

/// Play and watch Vivarium in a window
#[derive(Parser)]
#[command(name = "vivarium-play", version, after_help = EXAMPLES)]
struct Arguments {
    /// A server, or a .replay file
    #[arg(value_name = "URL|FILE", default_value = "http://127.0.0.1:7700")]
    target: String,
    /// Go straight to this room
    #[arg(long)]
    room: Option<String>,
    /// Join as a spectator
    #[arg(long, requires = "room")]
    watch: bool,
    #[arg(long)]
    name: Option<String>,
    #[arg(long, default_value = "udp", ignore_case = true)]
    transport: TransportName,
    #[command(flatten)]
    program: Program,
}

#[derive(Clone, Copy, ValueEnum)]
enum TransportName {
    Udp,
    Quic,
}

/// The screen that the user has asked to go to.
enum Navigation {
    Lobby,
    Visit(Visit),
    Open(PathBuf),
}

enum Screen {
    Lobby,
    Room(Box<Room>),
    Replay(Box<Replay>),
}

struct App {
    lobby: Lobby,
    screen: Screen,
    program: Program,
    /// A certificate that was just pinned. It is shown until the user has seen it.
    first_use: Option<FirstUse>,
}

impl App {
    fn show_first_use(&mut self, ui: &mut egui::Ui) {
        self.first_use = self.first_use.take().or_else(vivarium_client::next_first_use);
        let Some(note) = self.first_use.as_ref().map(FirstUse::to_string) else { return };
        egui::Panel::top("first use").show(ui, |ui| {
            ui.add_space(6.0);
            ui.add(egui::Label::new(note).selectable(true));
            if ui.button("OK").clicked() {
                self.first_use = None;
            }
            ui.add_space(4.0);
        });
    }

    fn navigate(&mut self, navigation: Navigation) -> Result<(), String> {
        self.screen = match navigation {
            Navigation::Lobby => Screen::Lobby,
            Navigation::Visit(visit) => Screen::Room(Room::enter(&self.lobby.url, self.lobby.options(), visit)?.into()),
            Navigation::Open(path) => Screen::Replay(Replay::open(&path, &self.program)?.into()),
        };
        Ok(())
    }
}

impl eframe::App for App {
    /// This runs even while the window is hidden, and the server must go on hearing from it.
    fn logic(&mut self, context: &egui::Context, _: &mut eframe::Frame) {
        if let Screen::Room(room) = &mut self.screen {
            room.update();
            context.request_repaint();
        }
    }

    fn ui(&mut self, ui: &mut egui::Ui, _: &mut eframe::Frame) {
        self.show_first_use(ui);
        let navigation = match &mut self.screen {
            Screen::Lobby => self.lobby.show(ui),
            Screen::Room(room) => room.show(ui),
            Screen::Replay(replay) => replay.show(ui),
        };
        let dropped =
            ui.input(|input| input.raw.dropped_files.first().map(|file| Navigation::Open(file.path().into())));
        if let Some(navigation) = dropped.or(navigation) {
            self.lobby.error = self.navigate(navigation).err();
            if self.lobby.error.is_some() {
                self.screen = Screen::Lobby;
            }
        }
    }
}

fn set_style(context: &egui::Context) {
    context.set_theme(egui::Theme::Dark);
    context.all_styles_mut(|style| {
        style.text_styles.values_mut().for_each(|font| font.size *= 1.2);
        style.spacing.button_padding = egui::vec2(10.0, 5.0);
        style.spacing.item_spacing = egui::vec2(8.0, 6.0);
        style.spacing.interact_size.y = 28.0;
        style.interaction.selectable_labels = false;
        let visuals = &mut style.visuals;
        visuals.panel_fill = canvas::colour(palette::FLOOR);
        visuals.window_fill = canvas::colour(palette::VOID);
        visuals.override_text_color = Some(canvas::colour(palette::TEXT));
        let raised = canvas::colour(palette::mixed(palette::LINE, palette::TEXT, 0.07));
        visuals.widgets.inactive.weak_bg_fill = raised;
        visuals.widgets.inactive.bg_fill = raised;
    });
}

fn run(arguments: Arguments) -> Result<(), String> {
    let transport = match arguments.transport {
        TransportName::Udp => Transport::Udp,
        TransportName::Quic => Transport::Quic,
    };
    let is_file = arguments.target.ends_with(".replay") || Path::new(&arguments.target).is_file();
    let url = if is_file { "http://127.0.0.1:7700" } else { &arguments.target };
    let lobby = Lobby::new(url.into(), arguments.name.unwrap_or_default(), transport);
    let mut app = App { lobby, screen: Screen::Lobby, program: arguments.program, first_use: None };
    if is_file {
        app.navigate(Navigation::Open(arguments.target.into()))?;
    } else if let Some(room) = arguments.room {
        app.navigate(Navigation::Visit(if arguments.watch { Visit::Watch(room) } else { Visit::Play(room) }))?;
    }
    let viewport =
        egui::ViewportBuilder::default().with_inner_size([1100.0, 720.0]).with_min_inner_size([760.0, 420.0]);
    let options = eframe::NativeOptions { viewport, ..Default::default() };
    let start = Box::new(|creation: &eframe::CreationContext| {
        set_style(&creation.egui_ctx);
        Ok(Box::new(app) as Box<dyn eframe::App>)
    });
    eframe::run_native("Vivarium", options, start).map_err(|error| format!("cannot open a window: {error}"))
}

fn main() -> ExitCode {
    run(Arguments::parse()).map_or_else(
        |error| {
            eprintln!("error: {error}");
            ExitCode::from(2)
        },
        |()| ExitCode::SUCCESS,
    )
}
