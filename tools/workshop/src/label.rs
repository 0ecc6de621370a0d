//! `bot.toml`, which says what game a bot was written for. A build copies that into the component.

use crate::source::Files;
use anyhow::{Context, bail};
use vivarium_bots::GAME_SECTION;
use vivarium_sync::message::Printable;
use wasm_encoder::{ComponentSection, CustomSection};

pub const FILE: &str = "bot.toml";

pub fn text_for(game: &str) -> String {
    format!("# Matches and tournaments of other games refuse this bot.\ngame = {}\n", toml::Value::from(game))
}

/// Takes the file out of the source, so that a change to it needs no new build.
pub fn take_game(files: &mut Files) -> anyhow::Result<Option<String>> {
    let Some(text) = files.text(FILE).map(String::from) else { return Ok(None) };
    files.remove(FILE);
    let table =
        text.parse::<toml::Table>().map_err(|error| anyhow::anyhow!("{FILE}: {}", Printable(error.message())))?;
    if let Some(key) = table.keys().find(|key| *key != "game") {
        bail!("{FILE} has the key `{}`, and takes only `game`", Printable(key));
    }
    let name = |game: &toml::Value| game.as_str().map(str::trim).filter(|name| !name.is_empty()).map(Into::into);
    table
        .get("game")
        .map(|game| name(game).with_context(|| format!("{FILE}: `game` must be a name in quotes")))
        .transpose()
}

pub fn add_to(mut component: Vec<u8>, game: Option<&str>) -> Vec<u8> {
    if let Some(game) = game {
        CustomSection { name: GAME_SECTION.into(), data: game.as_bytes().into() }.append_to_component(&mut component);
    }
    component
}
