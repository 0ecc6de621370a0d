//! A game's files, on the disk or in memory.

use anyhow::{Context, ensure};
use bytes::Bytes;
use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use walkdir::{DirEntry, WalkDir};

const MAX_ENTRIES: usize = 20_000;
const MAX_DEPTH: usize = 16;
const MAX_FILE_BYTES: u64 = 32 << 20;
const EXTENSIONS: [&str; 15] =
    ["js", "java", "md", "py", "wasm", "json", "luau", "png", "tj", "tmj", "tmx", "toml", "tsj", "tsx", "tx"];
/// No part of a game is in these, and they can be large or always changing.
const SKIPPED: [&str; 3] = ["node_modules", "target", "vivarium-data"];

pub enum Folder {
    Disk(PathBuf),
    Memory(BTreeMap<String, Bytes>),
}

/// The files that can be a part of a game, in order of name.
fn walk(root: &Path) -> impl Iterator<Item = DirEntry> {
    let is_wanted = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0 || !(name.starts_with('.') || SKIPPED.contains(&&*name))
    };
    let has_extension = |entry: &DirEntry| {
        entry.path().extension().is_some_and(|own| EXTENSIONS.iter().any(|known| own.eq_ignore_ascii_case(known)))
    };
    let all = WalkDir::new(root)
        .follow_links(true)
        .max_depth(MAX_DEPTH)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(is_wanted);
    all.take(MAX_ENTRIES).flatten().filter(move |entry| entry.file_type().is_file() && has_extension(entry))
}

/// A number that changes when any of a game's files does.
pub fn stamp(root: &Path) -> u64 {
    let mut hasher = DefaultHasher::new();
    for entry in walk(root) {
        (entry.path(), entry.metadata().ok().map(|metadata| (metadata.len(), metadata.modified().ok())))
            .hash(&mut hasher);
    }
    hasher.finish()
}

impl Folder {
    /// Each has `/` between its parts.
    pub fn names(&self) -> Vec<String> {
        match self {
            Self::Disk(root) => walk(root)
                .filter_map(|entry| Some(entry.path().strip_prefix(root).ok()?.to_str()?.replace('\\', "/")))
                .collect(),
            Self::Memory(files) => files.keys().cloned().collect(),
        }
    }

    /// It is `None` if there is no such file.
    pub fn read(&self, name: &str) -> anyhow::Result<Option<Bytes>> {
        let path = match self {
            Self::Disk(root) => root.join(name),
            Self::Memory(files) => return Ok(files.get(name).cloned()),
        };
        let Some(metadata) = path.metadata().ok().filter(|metadata| metadata.is_file()) else { return Ok(None) };
        ensure!(metadata.len() <= MAX_FILE_BYTES, "{name}: it is over the limit of 32 MiB");
        Ok(Some(std::fs::read(path).with_context(|| format!("{name}: it cannot be read"))?.into()))
    }

    pub fn text(&self, name: &str) -> Result<Option<String>, String> {
        let bytes = self.read(name).map_err(|error| format!("{error:#}"))?;
        bytes.map(|bytes| crate::source::decode(name, &bytes)).transpose()
    }
}
