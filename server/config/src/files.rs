//! A rule written `{ file = "PATH" }` stands for what is in that file. It is read here, once, so that the room's log
//! holds the contents and replays without it.

use std::io::Read;
use toml::Spanned;
use toml::de::DeValue;
use vivarium_sim::{GameError, Games};

const MAX_FILE_BYTES: u64 = 64 << 20;

pub fn include(rules: &mut Spanned<DeValue>, game: &str, games: &Games) -> Result<(), GameError> {
    let DeValue::Table(table) = rules.get_mut() else { return Ok(()) };
    for (key, value) in table.iter_mut() {
        let lone = value.get_ref().as_table().filter(|table| table.len() == 1);
        let Some(path) = lone.and_then(|table| table.get("file")?.get_ref().as_str()) else { continue };
        let text = read(path).and_then(|bytes| games.include(game, key.get_ref(), &bytes));
        let text =
            text.map_err(|problem| GameError { message: format!("{path}: {problem}"), span: Some(value.span()) })?;
        *value.get_mut() = DeValue::String(text.into());
    }
    Ok(())
}

fn read(path: &str) -> Result<Vec<u8>, String> {
    let mut bytes = Vec::new();
    match std::fs::File::open(path).and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)) {
        Ok(length) if length as u64 > MAX_FILE_BYTES => Err("it is over the limit of 64 MiB".into()),
        Ok(_) => Ok(bytes),
        Err(error) => Err(format!("it cannot be read: {error}")),
    }
}
