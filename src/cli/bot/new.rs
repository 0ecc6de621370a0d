//! `vivarium bot new`.

use crate::cli::contest::{Chosen, Known};
use std::path::PathBuf;
use std::process::ExitCode;
use vivarium_matches::Format;
use vivarium_sim::Game;
use vivarium_snake::Snake;
use vivarium_sync::message::Printable;
use vivarium_workshop::{Language, Starter, Subject, read_starters};

pub const HELP: &str = "\
Examples:
  vivarium bot new my-bot --lang python
  vivarium bot new my-ball --lang rust --game balls
  vivarium bot new my-hero --lang javascript --game my-game";

#[derive(clap::Args)]
pub struct Arguments {
    /// A folder that is new or empty
    dir: PathBuf,
    /// rust, c, javascript, python, or for the duel java
    #[arg(long, alias = "language")]
    lang: Language,
    /// One of the program's games, the folder of a game in Luau, or `any`
    #[arg(long, value_name = "NAME|DIR", default_value = "duel")]
    game: String,
}

pub fn run(arguments: Arguments, known: &Known) -> anyhow::Result<ExitCode> {
    let Arguments { dir, lang, game } = arguments;
    let bot = vivarium_workshop::argument_for(&dir);

    let (starter, next) = if game.trim().eq_ignore_ascii_case("any") {
        (Starter::new(lang, "any")?, format!("  vivarium bot build {bot}\n{}", on_a_server(&bot, "ROOM")))
    } else {
        let chosen = Chosen::find(Some(&game), known)?;
        (starter_for(&chosen, lang)?, next_steps(&chosen, lang, &bot, &game)?)
    };
    let main = starter.write(&dir)?;
    crate::cli::print(&format!("Your bot is {}. Next:\n{next}\n", Printable(&main.to_string_lossy())))?;
    Ok(ExitCode::SUCCESS)
}

fn starter_for(chosen: &Chosen, language: Language) -> anyhow::Result<Starter> {
    let format = Format::new(&chosen.games, &chosen.name, "")?;
    let in_folder = chosen.folder.as_deref().map(read_starters).transpose()?.unwrap_or_default();
    let starters = chosen.files.starters().chain(in_folder.iter().map(|(path, bytes)| (path.as_str(), &bytes[..])));
    let manifest = &chosen.games.manifest(&format.spec)?;
    let subject =
        Subject { manifest, contest: &format.contest, rules: chosen.files.rules(), starters: starters.collect() };
    Starter::for_game(language, &subject)
}

/// `game` is as the user has typed it.
fn next_steps(chosen: &Chosen, language: Language, bot: &str, game: &str) -> anyhow::Result<String> {
    Ok(match (chosen.name == Snake::NAME, language) {
        (true, Language::Java) => format!("  vivarium match {bot} flood"),
        (true, _) => format!(
            "  vivarium match {bot} flood\n  \
               vivarium bot build {bot} --out old.wasm\n\
             Then change it, and see whether it is stronger:\n  \
               vivarium match {bot} old.wasm --sprt"
        ),
        (false, _) => format!(
            "  vivarium match {bot} wanderer --game {} --games 4\n{}",
            Printable(&shlex::try_quote(game)?),
            on_a_server(bot, &chosen.name)
        ),
    })
}

fn on_a_server(bot: &str, room: &str) -> String {
    format!("Then, with the server running:\n  vivarium bot run {bot} --room {room}")
}
