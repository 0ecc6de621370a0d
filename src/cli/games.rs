//! The flag `--game`, which adds games' folders to those that the program was built with.

use anyhow::{Context, ensure};
use std::path::{Path, PathBuf};
use vivarium_config::{Config, GameFolder, read_file};
use vivarium_script::Package;
use vivarium_sim::{Files, Games};
use vivarium_sync::message::Printable;

#[derive(clap::Args, Default)]
pub struct GameFolders {
    /// The folder of a Luau game, or of a Rust game's script; may be given many times
    #[arg(long = "game", env = "VIVARIUM_GAME", value_name = "DIR")]
    pub folders: Vec<PathBuf>,
    /// The name and the files of each folder that is compiled into the program.
    #[arg(skip)]
    pub built_in: Vec<(&'static str, Files)>,
}

impl GameFolders {
    /// Reads the folders. Returns the games with them added, and a package for each folder.
    pub fn add_to(&self, games: &Games) -> anyhow::Result<(Games, Vec<Package>)> {
        let packages = Vec::from_iter(self.read("", games)?.into_iter().map(|folder| folder.package));
        let games = packages.iter().try_fold(games.clone(), |games, package| package.add_to(games))?;
        Ok((games, packages))
    }

    /// Reads the folders and a configuration, which `source` names in errors. Its rooms are joined by theirs.
    pub fn configure(&self, source: &str, text: &str, games: &Games) -> anyhow::Result<(Games, Config)> {
        Config::parse_with(source, text, games, self.read(text, games)?)
    }

    /// Like [`configure`](Self::configure), with the configuration in a file, or else the default one.
    pub fn configure_from(&self, file: Option<&Path>, games: &Games) -> anyhow::Result<(Games, Config)> {
        match file {
            Some(path) => self.configure(&path.display().to_string(), &read_file(path)?, games),
            None => self.configure("", "", games),
        }
    }

    fn read(&self, config: &str, games: &Games) -> anyhow::Result<Vec<GameFolder>> {
        let mut read = Vec::<GameFolder>::new();
        for path in &self.folders {
            if read.iter().any(|other| other.path.as_ref() == Some(path)) {
                continue;
            }
            let package = read_package(path)?;
            let is_new = read.iter().all(|other| other.package.name() != package.name());
            ensure!(is_new, "two folders hold a game named {}: give --game only one of them", package.name());
            read.push(GameFolder::new(Some(path.clone()), package));
        }
        for (name, files) in &self.built_in {
            let package = built_in_package(name, files, config, games, &read);
            let package = package.with_context(|| format!("cannot load the built-in game {name}"))?;
            read.extend(package.map(|package| GameFolder::new(None, package)));
        }
        Ok(read)
    }
}

/// Loads a built-in folder if it is to be served. It gives way to any other game that has its name. A configuration that has rooms
/// gets it only by naming it, and one that has none gets it unless another game has a room of the same name.
fn built_in_package(
    name: &str,
    files: Files,
    config: &str,
    games: &Games,
    others: &[GameFolder],
) -> anyhow::Result<Option<Package>> {
    let is_replaced = games.names().chain(others.iter().map(|other| other.package.name())).any(|other| other == name);
    let configured = rooms_in(config);
    let is_named = configured.values().any(|room| room.get("game").and_then(toml::Value::as_str) == Some(name));
    if is_replaced || !(is_named || configured.is_empty()) {
        return Ok(None);
    }
    let package = Package::from_files(name, files)?;
    let mut taken = rooms_in(&games.default_rooms());
    taken.extend(others.iter().flat_map(|other| rooms_in(other.package.rooms())));
    let has_space = rooms_in(package.rooms()).keys().all(|room| !taken.contains_key(room));
    Ok((is_named || has_space).then_some(package))
}

/// A text that is no TOML has none. Reading the configuration reports that, with the line.
fn rooms_in(text: &str) -> toml::Table {
    let rooms = text.parse::<toml::Table>().ok().and_then(|mut table| table.remove("rooms"));
    rooms.and_then(|rooms| rooms.try_into().ok()).unwrap_or_default()
}

/// Reads a game's folder, and prints its warnings.
pub fn read_package(folder: &Path) -> anyhow::Result<Package> {
    let package = Package::read(folder)?;
    for warning in package.warnings() {
        eprintln!("warning: {}", Printable(warning));
    }
    Ok(package)
}
