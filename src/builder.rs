//! Puts a program together from games, and from commands of its own.

use crate::cli::{self, AddedCommand};
use clap::ArgMatches;
use std::process::ExitCode;
use vivarium_sim::Games;

/// Runs the command that the process was started with, for these games. With no command, it serves them.
pub fn run(games: Games) -> ExitCode {
    Builder::new(games).run()
}

#[must_use]
pub struct Builder {
    games: Games,
    commands: Vec<AddedCommand>,
}

impl Builder {
    /// A program that serves these games, and has every command that `vivarium` has.
    pub fn new(games: Games) -> Self {
        let builder = Self { games, commands: Vec::new() };
        builder.command(vivarium_life_tools::command(), vivarium_life_tools::run)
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
        cli::run(self.games, self.commands)
    }
}
