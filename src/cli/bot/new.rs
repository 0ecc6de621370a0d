//! `vivarium bot new`.

use clap::builder::PossibleValuesParser;
use std::path::PathBuf;
use std::process::ExitCode;
use vivarium_sync::message::Printable;
use vivarium_workshop::{Language, Starter, starter_games};

pub const HELP: &str = "\
Examples:
  vivarium bot new my-bot --lang python
  vivarium bot new my-ball --lang rust --game balls";

#[derive(clap::Args)]
pub struct Arguments {
    /// A folder that is new or empty
    dir: PathBuf,
    /// rust, c, javascript or python
    #[arg(long, alias = "language")]
    lang: Language,
    /// The game that it plays: `any` for one of your own
    #[arg(long, default_value = "duel", ignore_case = true, value_parser = PossibleValuesParser::new(starter_games()))]
    game: String,
}

pub fn run(arguments: Arguments) -> anyhow::Result<ExitCode> {
    let Arguments { dir, lang, game } = arguments;
    let game = game.to_lowercase();
    let main = Starter::new(lang, &game)?.write(&dir)?;
    let bot = vivarium_workshop::argument_for(&dir);
    let next = if game == "duel" {
        format!(
            "  vivarium match {bot} flood\n  \
               vivarium bot build {bot} --out old.wasm\n\
             Then change it, and see whether it is stronger:\n  \
               vivarium match {bot} old.wasm --sprt"
        )
    } else {
        let room = if game == "any" { "ROOM" } else { &game };
        format!("  vivarium bot build {bot}\nThen, with the server running:\n  vivarium bot run {bot} --room {room}")
    };
    crate::cli::print(&format!("Your bot is {}. Next:\n{next}\n", Printable(&main.to_string_lossy())))?;
    Ok(ExitCode::SUCCESS)
}
