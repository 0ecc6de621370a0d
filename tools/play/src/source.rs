//! What simulates a replay: the window itself for a built-in game or one in Luau, or the program of the game's author.

use std::path::{Path, PathBuf};
use std::process::Command;
use vivarium_replay::{Fault, Outline, RemoteViewer, Viewer};
use vivarium_script::{Package, with_luau};
use vivarium_sim::Games;
use vivarium_sync::{ArtId, PlayerId, Scene, Tick};

/// Where a replay's game and its art are.
#[derive(Clone, Default, clap::Args)]
pub struct Program {
    /// To open replays of your own game: its program, which simulates them for the window
    #[arg(long, value_name = "FILE")]
    program: Option<PathBuf>,
    /// That program's configuration, if it names a map whose art the replay needs
    #[arg(long, value_name = "FILE", requires = "program")]
    config: Option<PathBuf>,
    /// The folder of a replay's Luau game, for its art
    #[arg(long, value_name = "DIR")]
    game: Option<PathBuf>,
}

pub enum Source {
    BuiltIn(Viewer, vivarium_map::Art),
    Remote(RemoteViewer),
}

impl Source {
    pub fn open(path: &Path, Program { program, config, game }: &Program) -> Result<Self, String> {
        if let Some(program) = program {
            let mut command = Command::new(program);
            command.args(["replay", "stream"]);
            if let Some(config) = config {
                command.arg("--config").arg(config);
            }
            if let Some(game) = game {
                command.arg("--game").arg(game);
            }
            return RemoteViewer::start(command.arg("--").arg(path)).map(Self::Remote);
        }
        let games = Games::new()
            .with::<vivarium_balls::Balls>()
            .with::<vivarium_snake::Snake>()
            .with::<vivarium_life::game::Life>();
        let package = game.as_deref().map(Package::read).transpose().map_err(|error| format!("{error:#}"))?;
        let art = package.map(|package| package.art().clone()).unwrap_or_default();
        Viewer::open(&with_luau(games), path).map(|viewer| Self::BuiltIn(viewer, art)).map_err(|error| {
            match error.fault {
                Fault::Game(_) => format!(
                    "{error}\nTo watch a game of your own, name the program that has it: \
                 vivarium-play {} --program target/release/my-game",
                    path.display()
                ),
                _ => error.to_string(),
            }
        })
    }

    pub fn outline(&self) -> &Outline {
        match self {
            Self::BuiltIn(viewer, _) => viewer.outline(),
            Self::Remote(viewer) => viewer.outline(),
        }
    }

    pub fn scene(&mut self, tick: Tick, follow: Option<PlayerId>, as_seen: bool) -> Result<Scene, String> {
        match self {
            Self::BuiltIn(viewer, _) => viewer.scene(tick, follow, as_seen).map_err(|error| error.to_string()),
            Self::Remote(viewer) => viewer.scene(tick, follow, as_seen),
        }
    }

    /// A file of art, if it can be had.
    pub fn art(&mut self, id: ArtId) -> Option<Vec<u8>> {
        match self {
            Self::BuiltIn(_, art) => art.get(id).map(Vec::from),
            Self::Remote(viewer) => viewer.art(id),
        }
    }
}
