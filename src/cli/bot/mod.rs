//! `vivarium bot`: the author's tools.

mod ask;
mod build;
mod compile;
mod new;
mod push;
mod run;

use super::contest::Known;
use std::process::ExitCode;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Start a bot in Rust, C, JavaScript, Python or Java
    #[command(after_help = new::HELP)]
    New(new::Arguments),
    /// Build a bot's source into a WebAssembly component
    #[command(after_help = build::HELP)]
    Build(build::Arguments),
    /// Repeat one decision of a bot, with its logs and fuel
    #[command(after_help = ask::HELP)]
    Ask(ask::Arguments),
    /// Upload a bot to a server, where it plays on its game's ladder
    #[command(after_help = push::HELP)]
    Push(push::Arguments),
    /// Play a bot from this machine in a room of a server
    #[command(after_help = run::HELP)]
    Run(run::Arguments),
    /// Compiling has a process of its own, so that it can be stopped
    #[command(hide = true)]
    Compile(compile::Arguments),
}

pub fn run(command: Command, known: &Known) -> anyhow::Result<ExitCode> {
    match command {
        Command::New(arguments) => new::run(arguments, known),
        Command::Build(arguments) => build::run(arguments),
        Command::Ask(arguments) => ask::run(arguments, known),
        Command::Push(arguments) => push::run(arguments),
        Command::Run(arguments) => run::run(arguments),
        Command::Compile(arguments) => compile::run(arguments),
    }
}
