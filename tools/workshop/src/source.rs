//! An author's files, read once into memory, so that what is hashed is what is built.

use crate::language::extension;
use crate::{Language, Trust};
use anyhow::{Context, bail, ensure};
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};
use vivarium_bots::{Wit, World};
use vivarium_sync::message::Printable;
use walkdir::{DirEntry, WalkDir};

/// Folders count too.
const MAX_FILES: usize = 1000;
const MAX_MEGABYTES: usize = 16;

/// Contents by relative path, with `/` between folders.
#[derive(Clone, Default)]
pub struct Files(BTreeMap<String, Vec<u8>>);

impl Files {
    /// One file, or all of a folder that can be source.
    pub fn read(path: &Path, trust: Trust) -> anyhow::Result<Self> {
        let mut files = Self::default();
        let mut bytes_left = MAX_MEGABYTES << 20;
        let root = path.canonicalize()?;
        let walk = WalkDir::new(path).follow_links(trust != Trust::Stranger).into_iter();
        for (count, entry) in walk.filter_entry(|entry| entry.depth() == 0 || can_be_source(entry)).enumerate() {
            ensure!(count <= MAX_FILES, "it has over {MAX_FILES} files: give the bot a folder of its own");
            let entry = match entry {
                Ok(entry) => entry,
                // A link that leads nowhere, such as an editor's lock.
                Err(error) if error.io_error().is_some_and(|error| error.kind() == ErrorKind::NotFound) => continue,
                Err(error) => bail!("{}", Printable(&error.to_string())),
            };
            let name = if entry.depth() == 0 { entry.file_name().as_ref() } else { entry.path().strip_prefix(path)? };
            let name = name.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
            // A link that leads out of the bot would carry the user's own files into the sandbox.
            if entry.path_is_symlink() && entry.depth() > 0 && trust != Trust::Full {
                let is_allowed = |to: PathBuf| to.starts_with(&root) && (to.is_file() || trust == Trust::Own);
                let inside = entry.path().canonicalize().is_ok_and(is_allowed);
                ensure!(inside, "{} is a link, but not to a file of the bot: put a copy there", Printable(&name));
            }
            if entry.path().is_file() {
                let bytes = read_file(entry.path(), bytes_left)?;
                let bytes = bytes.with_context(|| format!("its source is over {MAX_MEGABYTES} MB"))?;
                let is_code = Language::of_file(&name).is_some() || extension(entry.path()) == "java";
                let is_utf16 = bytes.starts_with(b"\xff\xfe") || bytes.starts_with(b"\xfe\xff");
                ensure!(!(is_code && is_utf16), "{} is in UTF-16: save it as UTF-8", Printable(&name));
                bytes_left -= bytes.len();
                files.0.insert(name, bytes);
            }
        }
        Ok(files)
    }

    pub fn add(&mut self, name: &str, bytes: impl Into<Vec<u8>>) {
        self.0.insert(name.into(), bytes.into());
    }

    pub fn extend<'a>(&mut self, files: impl IntoIterator<Item = (&'a str, &'a str)>) {
        files.into_iter().for_each(|(name, text)| self.add(name, text));
    }

    pub fn add_wit(&mut self, wit: Wit) {
        self.add(wit.path, wit.text);
    }

    /// Adds the WIT of a world that is `world` and can also ask for its fuel. Returns its path, and its name.
    pub fn add_wit_with_fuel(&mut self, world: World) -> (&'static str, String) {
        if world.wit() == Wit::V2 {
            self.add_wit(Wit::V2);
            return (Wit::V2.path, world.to_string());
        }
        let fuel = Wit::FUEL;
        let text =
            format!("package vivarium:build; world bot {{ include vivarium:bot/{world}@1.0.0; import {fuel}; }}");
        self.add("vivarium-wit/world.wit", text);
        self.add("vivarium-wit/deps/1/bot.wit", Wit::V1.text);
        self.add("vivarium-wit/deps/2/bot.wit", Wit::V2.text);
        ("vivarium-wit", "bot".into())
    }

    pub fn remove(&mut self, name: &str) -> Option<Vec<u8>> {
        self.0.remove(name)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &[u8])> {
        self.0.iter().map(|(name, bytes)| (name.as_str(), bytes.as_slice()))
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    /// The text has no byte-order mark, and bytes that are not UTF-8 are replaced.
    pub fn text(&self, name: &str) -> Option<Cow<'_, str>> {
        let bytes = self.0.get(name)?;
        Some(String::from_utf8_lossy(bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes)))
    }

    /// Files at the top of the folder decide, so that scripts and libraries further down do not.
    pub fn language(&self) -> anyhow::Result<Option<Language>> {
        if self.0.contains_key("Cargo.toml") {
            return Ok(Some(Language::Rust));
        }
        let all: Vec<_> = self.names().filter(|name| Language::of_file(name).is_some()).collect();
        let in_folder = |folder| all.iter().copied().filter(move |name| Path::new(name).parent() == Some(folder));
        let named_bot = all.iter().copied().filter(|name| name.starts_with("bot.")).collect();
        let guesses: [Vec<_>; 3] = [named_bot, in_folder("".as_ref()).collect(), in_folder("src".as_ref()).collect()];
        let Some(names) = guesses.iter().find(|names| !names.is_empty()) else { return Ok(None) };
        let language = Language::of_file(names[0]);
        if let Some(other) = names.iter().find(|name| Language::of_file(name) != language) {
            bail!("it has both {} and {}: give each bot a folder of its own", Printable(names[0]), Printable(other));
        }
        Ok(language)
    }

    pub fn write(&self, folder: &Path) -> anyhow::Result<()> {
        for (name, bytes) in &self.0 {
            let path = folder.join(name);
            fs::create_dir_all(path.parent().unwrap_or(folder))
                .and_then(|()| fs::write(&path, bytes))
                .with_context(|| format!("cannot write {}", Printable(&path.to_string_lossy())))?;
        }
        Ok(())
    }
}

/// What tools leave in a folder is no part of the bot, and must not make it look changed.
fn can_be_source(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    !(name.starts_with('.')
        || ["target", "node_modules", "__pycache__", "wit_world"].contains(&&*name)
        || ["wasm", "replay", "class"].contains(&extension(entry.path()).as_str())
        || entry.path().join("pyvenv.cfg").exists())
}

/// `None` if it is over the limit.
pub fn read_file(path: &Path, max_bytes: usize) -> anyhow::Result<Option<Vec<u8>>> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(max_bytes as u64 + 1).read_to_end(&mut bytes))
        .with_context(|| format!("cannot read {}", Printable(&path.to_string_lossy())))?;
    Ok((bytes.len() <= max_bytes).then_some(bytes))
}

pub fn starts_with(path: &Path, magic: &[u8; 4]) -> bool {
    let mut start = [0; 4];
    File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok() && start == *magic
}
