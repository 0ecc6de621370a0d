//! What a game brings for those who write its bots: a page of rules, starters and house bots.

use crate::folder::Folder;
use anyhow::ensure;
use bytes::Bytes;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use vivarium_sim::Games;

const RULES_FILE: &str = "rules.md";
const MAX_TEXT_BYTES: usize = 256 << 10;
const MAX_BOTS: usize = 20;
const MAX_BOT_NAME_CHARS: usize = 32;
/// A house bot that a server is to play is one file of these kinds.
const BOT_EXTENSIONS: [&str; 3] = ["js", "py", "wasm"];

/// Each file's bytes, by its path in the game's folder. The path of the rules is in lower case.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct ContestFiles(BTreeMap<String, Bytes>);

/// The name and the extension of the house bot that has this path, if one has.
fn bot_in(path: &str) -> Option<(&str, &str)> {
    let file = path.strip_prefix("bots/").filter(|file| !file.contains('/'))?;
    file.rsplit_once('.').filter(|(_, extension)| BOT_EXTENSIONS.contains(extension))
}

/// The path under which a file is kept, if it is one of these.
fn kept_as(path: &str) -> Option<String> {
    match path.eq_ignore_ascii_case(RULES_FILE) {
        true => Some(RULES_FILE.into()),
        false => (path.starts_with("starters/") || bot_in(path).is_some()).then(|| path.into()),
    }
}

impl ContestFiles {
    pub(crate) fn read(folder: &Folder, names: &[String]) -> anyhow::Result<Self> {
        let mut files = BTreeMap::new();
        for (name, kept) in names.iter().filter_map(|name| Some((name, kept_as(name)?))) {
            let bytes = match name.ends_with(".wasm") {
                true => folder.read(name)?,
                false => folder.text(name).map_err(anyhow::Error::msg)?.map(Bytes::from),
            };
            let is_small = name.ends_with(".wasm") || bytes.as_ref().is_none_or(|text| text.len() <= MAX_TEXT_BYTES);
            ensure!(is_small, "{name}: it is over the limit of {} KiB", MAX_TEXT_BYTES >> 10);
            files.extend(bytes.map(|bytes| (kept, bytes)));
        }
        let files = Self(files);
        ensure!(files.bots().count() <= MAX_BOTS, "bots: a game can bring at most {MAX_BOTS} house bots");
        for (name, ..) in files.bots() {
            ensure!(
                name.chars().count() <= MAX_BOT_NAME_CHARS,
                "bots/{name}: a name has at most {MAX_BOT_NAME_CHARS} characters"
            );
        }
        Ok(files)
    }

    /// Those among the files that are compiled into a game in Rust.
    pub fn of_game(games: &Games, game: &str) -> Self {
        let files = games.files().filter(|(name, _)| *name == game).flat_map(|(_, files)| files);
        Self(files.filter_map(|(path, bytes)| Some((kept_as(path)?, Bytes::from_static(bytes)))).collect())
    }

    /// Adds files, in place of those of the same paths.
    pub fn extend(&mut self, others: &Self) {
        self.0.extend(others.0.clone());
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The page of rules, in Markdown.
    pub fn rules(&self) -> Option<String> {
        self.0.get(RULES_FILE).map(|bytes| String::from_utf8_lossy(bytes).into())
    }

    /// The files in `starters/`, each with its path from there.
    pub fn starters(&self) -> impl Iterator<Item = (&str, &[u8])> {
        self.0.iter().filter_map(|(path, bytes)| Some((path.strip_prefix("starters/")?, &bytes[..])))
    }

    /// The name, the extension and the bytes of each house bot, in order of name.
    pub fn bots(&self) -> impl Iterator<Item = (&str, &str, &Bytes)> {
        self.0.iter().filter_map(|(path, bytes)| bot_in(path).map(|(name, extension)| (name, extension, bytes)))
    }
}

#[cfg(test)]
mod tests {
    use crate::Package;

    fn package(files: &[(&str, &[u8])]) -> anyhow::Result<Package> {
        let script = ("game.luau", &b"require('./vivarium').game {}"[..]);
        Package::from_files("game", &[&[script], files].concat())
    }

    #[test]
    fn what_a_game_brings_for_its_contest_is_bounded_and_is_part_of_its_version() {
        let rules = |text: &[u8]| package(&[("Rules.md", text), ("notes.md", b"secret"), ("bots/deep/bot.js", b"")]);
        let [first, second] = [b"Run.", b"Hide"].map(|text| rules(text).unwrap());
        assert_ne!(first.version(), second.version());
        let sent = Package::from_bytes(&first.to_bytes()).unwrap();
        assert_eq!((sent.contest_files().rules().as_deref(), sent.contest_files().0.len()), (Some("Run."), 1));
        assert!(rules(&[b'a'; (256 << 10) + 1]).unwrap_err().to_string().contains("Rules.md: it is over the limit"));
        let names = Vec::from_iter((0..21).map(|number| format!("bots/{number}.js")));
        let bots = Vec::from_iter(names.iter().map(|name| (name.as_str(), &b""[..])));
        assert!(package(&bots[..20]).is_ok() && package(&bots).unwrap_err().to_string().contains("at most 20"));
    }
}
