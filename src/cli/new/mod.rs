//! `vivarium new`: writes a small game into a new folder.

mod luau;
mod rust;

use anyhow::{Context, anyhow, ensure};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use vivarium_config::check_room_name;
use vivarium_sim::Games;
use vivarium_sync::message::Printable;

pub const HELP: &str = "\
Examples:
  vivarium new my-game --lang luau && vivarium dev my-game
  vivarium new my-game && cd my-game && cargo run --release
  vivarium new my-game --git https://example.org/vivarium.git";

/// The end of each error about a game's name.
const ADVICE: &str = "give another with --name";

#[derive(clap::Args)]
pub struct Arguments {
    /// A folder that is new or empty
    dir: PathBuf,
    /// What the game is written in
    #[arg(long, value_enum, ignore_case = true, default_value = "rust")]
    lang: Language,
    /// The name of the game and its room, and of its crate in Rust [default: the folder's]
    #[arg(long)]
    name: Option<String>,
    /// In Rust, build on the Vivarium in this folder [default: the source that this program was built from]
    #[arg(long, value_name = "DIR", conflicts_with = "git")]
    path: Option<PathBuf>,
    /// In Rust, build on the Vivarium in this git repository
    #[arg(long, value_name = "URL")]
    git: Option<String>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Language {
    /// A crate, which is compiled into a server of its own
    Rust,
    /// A script, which needs no compiler and can be changed while people play
    Luau,
}

struct Starter {
    files: Vec<(&'static str, Vec<u8>)>,
    next_steps: String,
}

pub fn run(arguments: Arguments, games: &Games) -> anyhow::Result<ExitCode> {
    let dir = &arguments.dir;
    let name = name(&arguments)?;
    let shown = Printable(&dir.to_string_lossy()).to_string();
    let starter = match arguments.lang {
        Language::Rust => rust::starter(&arguments, &name, &shown)?,
        Language::Luau => luau::starter(&arguments, &name, &shown, games)?,
    };
    ensure!(!dir.is_file(), "{shown} is a file: name a new folder");
    for entry in fs::read_dir(dir).into_iter().flatten() {
        let is_hidden = entry?.file_name().as_encoded_bytes().starts_with(b".");
        ensure!(is_hidden, "{shown} is not empty, and nothing is overwritten: name a new folder");
    }
    for (file, bytes) in starter.files {
        let path = dir.join(file);
        if !path.exists() {
            (path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(&path, bytes)))
                .with_context(|| format!("cannot write {file} in {shown}"))?;
        }
    }
    super::print(&starter.next_steps)?;
    Ok(ExitCode::SUCCESS)
}

fn folder_name(dir: &Path) -> anyhow::Result<String> {
    Ok(std::path::absolute(dir)?.file_name().unwrap_or_default().to_string_lossy().into_owned())
}

fn name(Arguments { dir, name, .. }: &Arguments) -> anyhow::Result<String> {
    let folder = folder_name(dir)?;
    let name = Vec::from_iter(name.as_ref().unwrap_or(&folder).split_whitespace()).join("-").to_lowercase();
    check_room_name(&name, vivarium_config::SUFFIX_BYTES).map_err(|rule| anyhow!("{rule}: {ADVICE}"))?;
    Ok(name)
}
