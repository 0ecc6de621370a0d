//! What simulates a replay: the window itself for a built-in game, or the program of the game's author.

use std::path::{Path, PathBuf};
use std::process::Command;
use vivarium_draw::Art;
use vivarium_replay::{Fault, Outline, RemoteViewer, Viewer};
use vivarium_sim::Games;
use vivarium_sync::{Manifest, PlayerId, Scene, Tick};

/// The program that has a replay's game.
#[derive(Clone, Default, clap::Args)]
pub struct Program {
    /// To open replays of your own game: its program, which simulates them for the window
    #[arg(long, value_name = "FILE")]
    program: Option<PathBuf>,
    /// That program's configuration, if it names a map whose art the replay needs
    #[arg(long, value_name = "FILE", requires = "program")]
    config: Option<PathBuf>,
}

pub enum Source {
    BuiltIn(Viewer),
    Remote(RemoteViewer),
}

impl Source {
    pub fn open(path: &Path, Program { program, config }: &Program) -> Result<Self, String> {
        if let Some(program) = program {
            let mut command = Command::new(program);
            command.args(["replay", "stream"]);
            if let Some(config) = config {
                command.arg("--config").arg(config);
            }
            return RemoteViewer::start(command.arg("--").arg(path)).map(Self::Remote);
        }
        let games = Games::new()
            .with::<vivarium_balls::Balls>()
            .with::<vivarium_snake::Snake>()
            .with::<vivarium_life::game::Life>();
        Viewer::open(&games, path).map(Self::BuiltIn).map_err(|error| match error.fault {
            Fault::Game(_) => format!(
                "{error}\nTo watch a game of your own, name the program that has it: \
                 vivarium-play {} --program target/release/my-game",
                path.display()
            ),
            _ => error.to_string(),
        })
    }

    pub fn outline(&self) -> &Outline {
        match self {
            Self::BuiltIn(viewer) => viewer.outline(),
            Self::Remote(viewer) => viewer.outline(),
        }
    }

    pub fn scene(&mut self, tick: Tick, follow: Option<PlayerId>, as_seen: bool) -> Result<Scene, String> {
        match self {
            Self::BuiltIn(viewer) => viewer.scene(tick, follow, as_seen).map_err(|error| error.to_string()),
            Self::Remote(viewer) => viewer.scene(tick, follow, as_seen),
        }
    }

    /// All the art of a game that can be had, and what to tell the viewer about the rest. The built-in games have none.
    pub fn art(&mut self, manifest: &Manifest) -> (Art, Vec<String>) {
        let mut art = Art::default();
        let Self::Remote(viewer) = self else { return (art, Vec::new()) };

        let mut warnings = art.load(manifest, |id| viewer.art(id));
        if !art.missing(manifest).is_empty() {
            warnings.push(
                "Shapes stand in for art that the program lacks. If its configuration names the map, give --config"
                    .into(),
            );
        }
        (art, warnings)
    }
}
