//! A game's replay, and beside it what each bot printed.
//!
//! ```text
//! 0007-flood-vs-search.replay   game 7, with flood as A
//! 0007-flood-vs-search.a.log    only if A printed or failed; only its owner can read it
//! ```

use crate::game::Played;
use anyhow::Context;
use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

const MAX_NAME_CHARS: usize = 40;
const MAX_NAMES_CHARS: usize = 160;

pub(crate) fn make_folder(folder: Option<&Path>) -> anyhow::Result<()> {
    let Some(folder) = folder else { return Ok(()) };
    fs::create_dir_all(folder).with_context(|| format!("cannot make the folder {}", folder.display()))
}

/// Gives the replay's path, if there is a folder for it. `number` is one of `total`, counted from 1.
pub(crate) fn keep(folder: Option<&Path>, number: u64, total: u64, game: &Played) -> anyhow::Result<Option<PathBuf>> {
    let (Some(folder), Some(replay)) = (folder, &game.ending.replay) else { return Ok(None) };
    // A bot that has several sides is named once, and many bots share the length of a name.
    let firsts = Vec::from_iter((0..game.bots.len()).filter(|side| !game.bots[..*side].contains(&game.bots[*side])));
    let length = MAX_NAME_CHARS.min(MAX_NAMES_CHARS / firsts.len());
    let names = Vec::from_iter(firsts.iter().map(|side| file_name(&game.names[*side], length))).join("-vs-");
    let width = total.to_string().len().max(4);
    let path = folder.join(format!("{number:0width$}-{names}.replay"));
    fs::write(&path, replay).with_context(|| format!("cannot write {}", path.display()))?;
    for (letter, record) in ('a'..).zip(&game.records) {
        let path = path.with_extension(format!("{letter}.log"));
        write_private(&path, &record.log).with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(Some(path))
}

fn file_name(name: &str, length: usize) -> String {
    name.chars().take(length).map(|c| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' }).collect()
}

/// An older file goes first: it tells of another game, and may be open to others.
fn write_private(path: &Path, text: &str) -> io::Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
        _ if text.is_empty() => return Ok(()),
        _ => {}
    }
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true).create_new(true).open(path)?.write_all(text.as_bytes())
}
