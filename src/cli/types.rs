//! `vivarium types`: a game's kinds, fields and commands as types for a client.

use super::contest::{Chosen, Known};
use anyhow::Context;
use std::path::PathBuf;
use std::process::ExitCode;
use vivarium_workshop::{ClientLanguage, client_types};

pub const HELP: &str = "\
Examples:
  vivarium types --game my-game --lang typescript --out src/game.ts
  vivarium types --game vale --lang gdscript > vale_game.gd";

#[derive(Clone, Copy, clap::ValueEnum)]
enum Language {
    #[value(alias = "ts")]
    Typescript,
    #[value(alias = "c#", alias = "cs")]
    Csharp,
    #[value(alias = "gd", alias = "godot")]
    Gdscript,
    #[value(alias = "py")]
    Python,
}

#[derive(clap::Args)]
pub struct Arguments {
    /// One of the program's games, or the folder of a game in Luau
    #[arg(long, value_name = "NAME|DIR")]
    game: String,
    /// The language of the client
    #[arg(long, ignore_case = true)]
    lang: Language,
    /// Write this file, in place of standard output
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

pub fn run(arguments: Arguments, known: &Known) -> anyhow::Result<ExitCode> {
    let Chosen { games, name, .. } = Chosen::find(Some(&arguments.game), known)?;
    let language = match arguments.lang {
        Language::Typescript => ClientLanguage::TypeScript,
        Language::Csharp => ClientLanguage::CSharp,
        Language::Gdscript => ClientLanguage::GdScript,
        Language::Python => ClientLanguage::Python,
    };
    let text = client_types(language, &games.manifest(&games.spec(&name, "")?)?);
    match arguments.out {
        Some(path) => std::fs::write(&path, text).with_context(|| format!("cannot write {}", path.display()))?,
        None => super::print(&text)?,
    }
    Ok(ExitCode::SUCCESS)
}
