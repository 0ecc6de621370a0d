//! Where a map's files come from: the disk, or a game's `FILES`.

use crate::TiledMap;
use anyhow::{Context, ensure};
use bytes::Bytes;
use std::collections::BTreeMap;
use std::io::Read;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};
use vivarium_sim::Files;

const MAX_FILE_BYTES: u64 = 32 << 20;

/// True if the name ends as that of a Tiled map does.
pub fn is_map_file(name: &str) -> bool {
    let extension = Path::new(name).extension().unwrap_or_default();
    extension.eq_ignore_ascii_case("tmx") || extension.eq_ignore_ascii_case("tmj")
}

/// The path of the file that `referrer` knows as `name`. Tiled resolves `..` in the text of a path, and so does this.
pub(crate) fn beside(referrer: &str, name: &str) -> String {
    let name = name.replace('\\', "/");
    let folder = referrer.rfind(std::path::is_separator).map_or("", |end| &referrer[..=end]);
    let whole = if Path::new(&name).is_absolute() { name } else { format!("{folder}{name}") };
    let mut parts = Vec::new();
    for part in whole.split(std::path::is_separator) {
        match (part, parts.last()) {
            (".", _) | ("", Some(_)) => {}
            ("..", Some(&last)) if !matches!(last, ".." | "") => _ = parts.pop(),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}

pub(crate) fn from_disk(path: &str) -> anyhow::Result<Bytes> {
    // Opening a pipe could wait for ever.
    ensure!(std::fs::metadata(path).context("it cannot be read")?.is_file(), "it is not a file");
    let mut bytes = Vec::new();
    let file = std::fs::File::open(path);
    file.and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)).context("it cannot be read")?;
    ensure!(bytes.len() as u64 <= MAX_FILE_BYTES, "it is over the limit of 32 MiB");
    Ok(bytes.into())
}

/// A map among a game's files. It is read once, as a game asks for it each time that it makes its default rules.
pub(crate) fn compiled_map(files: Files, name: &str) -> anyhow::Result<Arc<TiledMap>> {
    static READ: Mutex<BTreeMap<(usize, usize, String), Arc<TiledMap>>> = Mutex::new(BTreeMap::new());
    let mut read = READ.lock().unwrap_or_else(PoisonError::into_inner);
    // The list is static, so its address and length stand for its contents.
    let key = (files.as_ptr().addr(), files.len(), name.to_owned());
    if let Some(map) = read.get(&key) {
        return Ok(map.clone());
    }
    let find = |path: &str| {
        let file = files.iter().find(|(name, _)| beside("", name) == beside("", path));
        let (_, bytes) = file.with_context(|| format!("it is not among the game's `FILES`: add {path:?} to them"))?;
        Ok(Bytes::from_static(bytes))
    };
    let map = Arc::new(TiledMap::read(name, &find)?);
    read.insert(key, map.clone());
    Ok(map)
}
