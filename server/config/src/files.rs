//! A rule written `{ file = "PATH" }` stands for what is in that file. It is read here, once, so that the room's log
//! holds the contents and replays without it.

use std::borrow::Cow;
use std::io::Read;
use std::ops::Range;
use std::path::Path;
use toml::Spanned;
use toml::de::{DeTable, DeValue};
use vivarium_map::{Art, Map, TiledMap, is_map_file};
use vivarium_sim::{GameError, Games, RoomSpec};

const MAX_FILE_BYTES: u64 = 64 << 20;

/// Puts each file in the place of its name. The art of maps is added to `art`.
pub fn include(rules: &mut Spanned<DeValue>, game: &str, games: &Games, art: &mut Art) -> Result<(), GameError> {
    let DeValue::Table(table) = rules.get_mut() else { return Ok(()) };
    for (key, value) in table.iter_mut() {
        let lone = value.get_ref().as_table().filter(|table| table.len() == 1);
        let Some(path) = lone.and_then(|table| table.get("file")?.get_ref().as_str()) else { continue };
        let included = if takes_map(games, game, key.get_ref(), path) {
            read_map(path, value.span(), art).map_err(|error| format!("{error:#}"))
        } else {
            let text = read(path).and_then(|bytes| games.include(game, key.get_ref(), &bytes));
            text.map(|text| DeValue::String(text.into())).map_err(|problem| format!("{path}: {problem}"))
        };
        *value.get_mut() = included.map_err(|message| GameError { message, span: Some(value.span()) })?;
    }
    Ok(())
}

/// A rule's default shows its type, so a game that reads Tiled's text by itself is still given the text. The file's name
/// decides for a rule that has no default.
fn takes_map(games: &Games, game: &str, key: &str, path: &str) -> bool {
    let defaults = games.spec(game, "").ok().and_then(|spec| spec.rules.parse::<toml::Table>().ok());
    match defaults.as_ref().and_then(|defaults| defaults.get(key)) {
        Some(default) => default.get("layout").is_some(),
        None => is_map_file(path),
    }
}

/// The map as rules hold it. Its parts are given the `span` of the file's name, where an error in them is shown.
fn read_map(path: &str, span: Range<usize>, art: &mut Art) -> anyhow::Result<DeValue<'static>> {
    let read = TiledMap::open(Path::new(path))?;
    art.extend(&read.art);
    let mut table = DeTable::new();
    for (key, value) in toml::Table::try_from(&read.map)? {
        let text = DeValue::String(value.try_into::<String>()?.into());
        table.insert(Spanned::new(span.clone(), Cow::Owned(key)), Spanned::new(span.clone(), text));
    }
    Ok(DeValue::Table(table))
}

/// The `old` rules of a room, with the art that each of its maps has in the `new` ones. Art is not state, so this is what
/// to compare with those, to see whether the room can go on.
pub fn with_art_of(old: &RoomSpec, new: &RoomSpec) -> anyhow::Result<RoomSpec> {
    let mut rules: toml::Table = old.rules.parse()?;
    for (key, value) in new.rules.parse::<toml::Table>()? {
        let as_map = |rule: &toml::Value| rule.clone().try_into::<Map>().ok();
        if as_map(&value).is_some_and(|map| rules.get(&key).and_then(as_map) == Some(map)) {
            rules.insert(key, value);
        }
    }
    Ok(RoomSpec { rules: rules.to_string(), ..old.clone() })
}

fn read(path: &str) -> Result<Vec<u8>, String> {
    let mut bytes = Vec::new();
    match std::fs::File::open(path).and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)) {
        Ok(length) if length as u64 > MAX_FILE_BYTES => Err("it is over the limit of 64 MiB".into()),
        Ok(_) => Ok(bytes),
        Err(error) => Err(format!("it cannot be read: {error}")),
    }
}
