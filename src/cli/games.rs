//! The flag `--game`, which adds games' folders to those that the program was built with.

use anyhow::ensure;
use std::path::{Path, PathBuf};
use vivarium_config::{Config, GameFolder, read_file};
use vivarium_script::Package;
use vivarium_sim::Games;
use vivarium_sync::message::Printable;

#[derive(clap::Args, Default)]
pub struct GameFolders {
    /// The folder of a Luau game, or of a Rust game's script; may be given many times
    #[arg(long = "game", env = "VIVARIUM_GAME", value_name = "DIR")]
    pub folders: Vec<PathBuf>,
}

impl GameFolders {
    /// Reads the folders. Returns the games with them added, and a package for each folder.
    pub fn add_to(&self, games: &Games) -> anyhow::Result<(Games, Vec<Package>)> {
        let packages = Vec::from_iter(self.read()?.into_iter().map(|folder| folder.package));
        let games = packages.iter().try_fold(games.clone(), |games, package| package.add_to(games))?;
        Ok((games, packages))
    }

    /// Reads the folders and a configuration, which `source` names in errors. Its rooms are joined by theirs.
    pub fn configure(&self, source: &str, text: &str, games: &Games) -> anyhow::Result<(Games, Config)> {
        Config::parse_with(source, text, games, self.read()?)
    }

    /// Like [`configure`](Self::configure), with the configuration in a file, or else the default one.
    pub fn configure_from(&self, file: Option<&Path>, games: &Games) -> anyhow::Result<(Games, Config)> {
        match file {
            Some(path) => self.configure(&path.display().to_string(), &read_file(path)?, games),
            None => self.configure("", "", games),
        }
    }

    fn read(&self) -> anyhow::Result<Vec<GameFolder>> {
        let mut read = Vec::<GameFolder>::new();
        for path in &self.folders {
            if read.iter().any(|other| other.path == *path) {
                continue;
            }
            let package = read_package(path)?;
            let is_new = read.iter().all(|other| other.package.name() != package.name());
            ensure!(is_new, "two folders hold a game named {}: give --game only one of them", package.name());
            read.push(GameFolder::new(path.clone(), package));
        }
        Ok(read)
    }
}

/// Reads a game's folder, and prints its warnings.
pub fn read_package(folder: &Path) -> anyhow::Result<Package> {
    let package = Package::read(folder)?;
    for warning in package.warnings() {
        eprintln!("warning: {}", Printable(warning));
    }
    Ok(package)
}
