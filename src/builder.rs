//! Puts a program together from games, and from routes and commands of its own.

use crate::cli::games::GameFolders;
use crate::cli::{self, AddedCommand};
use crate::{RunningServer, bots};
use axum::Router;
use axum::routing::MethodRouter;
use clap::ArgMatches;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use vivarium_sim::{Files, Games};

/// Runs the command that the process was started with, for these games. With no command, it serves them.
pub fn run(games: Games) -> ExitCode {
    Builder::new(games).run()
}

/// Call this first in the `main` of a program that uses [`Builder::start`], so that its server can take users' bots.
///
/// The server compiles each such bot in a child process, which it makes by starting the same program again with the
/// arguments `bot compile`. In that child, this function compiles the bot and exits. Otherwise it returns at once.
///
/// ```standalone_crate
/// use vivarium::{Balls, Builder, Games};
///
/// fn main() -> anyhow::Result<()> {
///     vivarium::compile_bot_if_asked();
/// #   let data = tempfile::tempdir()?;
/// #   let bot = std::path::absolute("systems/bots/built/wanderer.wasm")?;
/// #   let room = format!("rooms.balls = {{ game = 'balls', bots = {{ {bot:?} = 1 }} }}");
/// #   let config = format!("data = {:?}\nhttp = '127.0.0.1:0'\n{room}", data.path());
///     let server = Builder::new(Games::new().with::<Balls>()).start(&config)?;
///     assert!(server.is_healthy());
///     Ok(())
/// }
/// ```
pub fn compile_bot_if_asked() {
    bots::compiler::allow_child();
    if std::env::args_os().skip(1).take(2).eq(bots::compiler::COMMAND) {
        let code = run(Games::new());
        // An `ExitCode` does not give its number, and a command ends with 0, 1 or 2.
        let status = (0..2).find(|&status| code == ExitCode::from(status)).unwrap_or(2);
        std::process::exit(status.into());
    }
}

/// A program that serves games, with routes and commands of its own.
///
#[doc = include_str!("../docs/embedding.md")]
#[must_use]
pub struct Builder {
    games: Games,
    folders: GameFolders,
    routes: Router,
    commands: Vec<AddedCommand>,
}

impl Builder {
    /// A program that serves these games, and has every command that `vivarium` has.
    pub fn new(games: Games) -> Self {
        let builder = Self { games, folders: GameFolders::default(), routes: Router::new(), commands: Vec::new() };
        builder.command(vivarium_life_tools::command(), vivarium_life_tools::run)
    }

    /// Adds the folder of a Luau game, or of a Rust game's script, as the flag `--game` does. It is read at each start.
    pub fn game_folder(mut self, folder: impl Into<PathBuf>) -> Self {
        self.folders.folders.push(folder.into());
        self
    }

    /// Adds a Luau game whose folder is compiled in, with [`files!`](crate::prelude::files). `name` is the game's.
    ///
    /// Its rooms are default rooms. A configuration that has rooms of its own gets all of them if one is of this game, and
    /// otherwise none. A folder of `--game` that holds a game of this name is served in its place.
    pub fn game_files(mut self, name: &'static str, files: Files) -> Self {
        self.folders.built_in.push((name, files));
        self
    }

    /// Adds an HTTP route. Like [`Router::route`], it panics if the path is not valid or was added before.
    pub fn route(mut self, path: &str, handlers: MethodRouter) -> Self {
        self.routes = self.routes.route(path, handlers);
        self
    }

    /// Adds all the routes of a router, which may have state and layers. Like [`Router::merge`], it panics if one of
    /// them was added before.
    pub fn routes(mut self, routes: Router) -> Self {
        self.routes = self.routes.merge(routes);
        self
    }

    /// Adds a command. If `handler` fails, its error is printed and the program exits with 2.
    pub fn command(
        mut self,
        definition: clap::Command,
        handler: impl FnOnce(&ArgMatches) -> anyhow::Result<ExitCode> + 'static,
    ) -> Self {
        self.commands.push(AddedCommand { definition, handler: Box::new(handler) });
        self
    }

    /// Runs the command that the process was started with. With no command, it serves.
    pub fn run(self) -> ExitCode {
        bots::compiler::allow_child();
        self.run_words(std::env::args_os().collect())
    }

    /// Runs the command line that these `words` make. Vivarium's own tests use it, for games that are not built in.
    #[doc(hidden)]
    pub fn run_words(self, words: Vec<std::ffi::OsString>) -> ExitCode {
        cli::run(self.games, self.folders, self.routes, self.commands, words)
    }

    /// Starts a server on threads of its own, and returns once it takes clients. `config` is TOML, like that which
    /// `vivarium config` prints.
    pub fn start(self, config: &str) -> anyhow::Result<RunningServer> {
        let (games, config) = self.folders.configure("the configuration", config, &self.games)?;
        RunningServer::start(&games, config, self.routes)
    }

    /// Like [`start`](Self::start), with the configuration in a file.
    pub fn start_from_file(self, config: impl AsRef<Path>) -> anyhow::Result<RunningServer> {
        let (games, config) = self.folders.configure_from(Some(config.as_ref()), &self.games)?;
        RunningServer::start(&games, config, self.routes)
    }
}
