//! `vivarium bot new`.

use crate::cli::contest::{Chosen, Known};
use std::path::PathBuf;
use std::process::ExitCode;
use vivarium_sim::Game;
use vivarium_snake::Snake;
use vivarium_sync::message::Printable;
use vivarium_workshop::{Language, Starter, starter_games};

pub const HELP: &str = "\
Examples:
  vivarium bot new my-bot --lang python
  vivarium bot new my-ball --lang rust --game balls
  vivarium bot new my-hero --lang javascript --game my-game";

#[derive(clap::Args)]
pub struct Arguments {
    /// A folder that is new or empty
    dir: PathBuf,
    /// rust, c, javascript or python
    #[arg(long, alias = "language")]
    lang: Language,
    /// One of the program's games, the folder of a game in Luau, or `any`
    #[arg(long, value_name = "NAME|DIR", default_value = "duel")]
    game: String,
}

pub fn run(arguments: Arguments, known: &Known) -> anyhow::Result<ExitCode> {
    let Arguments { dir, lang, game } = arguments;
    let bot = vivarium_workshop::argument_for(&dir);
    let lower = game.trim().to_lowercase();
    let (starter, next) = if ["duel", Snake::NAME].contains(&&*lower) {
        let next = format!(
            "  vivarium match {bot} flood\n  \
               vivarium bot build {bot} --out old.wasm\n\
             Then change it, and see whether it is stronger:\n  \
               vivarium match {bot} old.wasm --sprt"
        );
        (Starter::new(lang, "duel")?, next)
    } else if lower == "any" {
        (Starter::new(lang, "any")?, format!("  vivarium bot build {bot}\n{}", on_a_server(&bot, "ROOM")))
    } else {
        let (starter, name) = if starter_games().contains(&*lower) {
            (Starter::new(lang, &lower)?, lower)
        } else {
            let Chosen { name, folder, .. } = Chosen::find(Some(&game), known)?;
            let starter =
                folder.iter().try_fold(Starter::new(lang, "any")?, |any, folder| any.with_files_of(folder, lang))?;
            (starter, name)
        };
        let game = shlex::try_quote(&game)?;
        let next = format!(
            "  vivarium match {bot} wanderer --game {} --games 4\n{}",
            Printable(&game),
            on_a_server(&bot, &name)
        );
        (starter.for_game(&name), next)
    };
    let main = starter.write(&dir)?;
    crate::cli::print(&format!("Your bot is {}. Next:\n{next}\n", Printable(&main.to_string_lossy())))?;
    Ok(ExitCode::SUCCESS)
}

fn on_a_server(bot: &str, room: &str) -> String {
    format!("Then, with the server running:\n  vivarium bot run {bot} --room {room}")
}
