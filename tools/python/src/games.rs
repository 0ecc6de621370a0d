//! The games that the package knows, and the bots that can sit in their other seats.

use anyhow::{Context, ensure};
use std::path::Path;
use std::sync::OnceLock;
use vivarium_bots::{Host, Limits, MAX_COMPONENT_BYTES, Program};
use vivarium_map::Art;
use vivarium_script::Package;
use vivarium_sim::{Game, Games};
use vivarium_snake::Snake;
use vivarium_sync::Manifest;

pub fn built_in() -> Games {
    Games::new().with::<vivarium_balls::Balls>().with::<Snake>().with::<vivarium_life::game::Life>()
}

pub struct Found {
    pub games: Games,
    pub name: String,
    pub art: Art,
}

/// A name comes before a folder of that name.
pub fn find(given: &str) -> anyhow::Result<Found> {
    let games = built_in();
    let name = match &*given.to_lowercase() {
        "duel" => Snake::NAME.into(),
        name => name.to_owned(),
    };
    if games.names().any(|known| known == name) {
        return Ok(Found { art: Art::of_games(&games), games, name });
    }
    let package = if name == "vale" {
        Package::from_files("vale", vivarium_vale::FILES)?
    } else {
        let names = Vec::from_iter(games.names().chain(["vale"])).join(", ");
        ensure!(Path::new(given).is_dir(), "there is no game {given:?}: give a game's folder, or one of {names}");
        Package::read(given.as_ref())?
    };
    Ok(Found { games: package.add_to(games)?, name: package.name().into(), art: package.art().clone() })
}

/// A house bot by its name, or the file of a component.
pub fn load_bot(given: &str, manifest: &Manifest) -> anyhow::Result<Program> {
    // One host compiles each bot once, for all environments.
    static HOST: OnceLock<Result<Host, String>> = OnceLock::new();
    let host =
        HOST.get_or_init(|| vivarium_snake_tools::in_process_host(Limits::default()).map_err(|why| why.to_string()));
    let host = host.as_ref().map_err(|why| anyhow::anyhow!("{why}"))?;
    let (program, made_for) = match host.house(given) {
        Some(program) => (program?, vivarium_bots::game_of_house_bot(given).map(String::from)),
        None => {
            let house = Vec::from_iter(vivarium_bots::house_bots_for(&manifest.game)).join(", ");
            let missing = || format!("there is no bot {given:?}: give a .wasm file, or one of {house}");
            let file = std::fs::metadata(given).ok().filter(std::fs::Metadata::is_file).with_context(missing)?;
            ensure!(file.len() <= MAX_COMPONENT_BYTES as u64, "{given} is over {} MB", MAX_COMPONENT_BYTES >> 20);
            let component = std::fs::read(given)?;
            let program = host.load(&component).with_context(|| format!("cannot load {given}"))?;
            (program, vivarium_bots::game_of(&component))
        }
    };
    let is_meant = made_for.is_none_or(|game| game.eq_ignore_ascii_case(&manifest.game));
    ensure!(is_meant && program.plays(manifest), "{given} is a bot for another game than {}", manifest.game);
    Ok(program)
}
