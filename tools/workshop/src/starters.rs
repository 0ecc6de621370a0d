//! What a new bot begins as, in `bot new` and in the page's editor.

use crate::bindings::Bindings;
use crate::source::Files;
use crate::{Language, Member, Trust, embedded, label, members, rules_page};
use anyhow::{Context, ensure};
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use vivarium_bots::{HOUSE, Wit, World};
use vivarium_sim::Contest;
use vivarium_sync::Manifest;
use vivarium_sync::message::Printable;

/// Two of the folders in `starters`.
const DUEL: &str = "duel";
const ANY: &str = "any";

/// The games that have starters.
fn starter_games() -> BTreeSet<&'static str> {
    embedded::under("starters").filter_map(|(path, _)| path.split('/').next()).collect()
}

/// The game that a bot is to be written for.
pub struct Subject<'a> {
    pub manifest: &'a Manifest,
    pub contest: &'a Contest,
    /// The game's own page of rules, in Markdown.
    pub rules: Option<String>,
    /// The game's own starters: each file's path, which begins with the folder of its language, and its bytes.
    pub starters: Vec<(&'a str, &'a [u8])>,
}

impl Subject<'_> {
    /// True if its bots have the worlds `duel` and `duel-text`.
    pub(crate) fn is_duel(&self) -> bool {
        self.contest.name == Some(DUEL)
    }
}

/// Reads the folder `starters` of a game's folder, with paths as a [`Subject`] has them.
pub fn read_starters(game_folder: &Path) -> anyhow::Result<Vec<(String, Vec<u8>)>> {
    let folder = game_folder.join("starters");
    if !folder.is_dir() {
        return Ok(Vec::new());
    }
    let files = Files::read(&folder, Trust::Own).with_context(|| format!("cannot read {}", folder.display()))?;
    Ok(files.iter().map(|(name, bytes)| (name.into(), bytes.into())).collect())
}

/// A small bot that plays, for an author to improve.
pub struct Starter {
    files: Files,
    language: Language,
    world: World,
    /// The functions of its game's schema.
    schema_members: Vec<Member>,
}

impl Starter {
    /// One of those that Vivarium carries.
    pub fn new(language: Language, game: &str) -> anyhow::Result<Self> {
        let mut files = Files::default();
        files.extend(embedded::under(&format!("starters/{game}/{}", language.folder())));
        ensure!(
            language != Language::Java || game == DUEL,
            "a bot in Java can play only the duel: choose another language"
        );
        let known = Vec::from_iter(starter_games()).join(" or ");
        ensure!(files.text(language.main_file()).is_some(), "there is no starter for the game {game:?}: try {known}");
        let world = if game == DUEL { World::Duel } else { World::Room };
        // What an editor needs to make sense of the source.
        match language {
            Language::Rust => {
                files.extend([("Cargo.toml", embedded::support("rust/Cargo.toml")), (".gitignore", "/target\n")]);
                files.add_wit(Wit::V2);
            }
            Language::C => files.extend(embedded::under("support/c").filter(|file| file.0.starts_with("vivarium/"))),
            Language::JavaScript => files.extend([
                ("vivarium.d.ts", embedded::support("javascript/vivarium.d.ts")),
                ("jsconfig.json", embedded::support("javascript/jsconfig.json")),
            ]),
            Language::Python => {}
            Language::Java => return Ok(Self { files, language, world: World::DuelText, schema_members: Vec::new() }),
        }
        files.add_wit(world.wit());
        Ok(Self { files, language, world, schema_members: Vec::new() })
    }

    /// The game's own starter, or else the one that Vivarium carries for it, or else one that is made from its schema. It has the
    /// game's rules, and its schema as functions with types.
    pub fn for_game(language: Language, subject: &Subject) -> anyhow::Result<Self> {
        let game = subject.manifest.game.as_str();
        let carried = if subject.is_duel() {
            Some(DUEL)
        } else {
            starter_games().take(game).filter(|name| ![DUEL, ANY].contains(name))
        };
        let mut starter = Self::new(language, carried.unwrap_or(ANY))?;
        if let Some(bindings) = Bindings::new(language, subject.manifest).filter(|_| !subject.is_duel()) {
            starter.files.add(bindings.file_name(), bindings.text());
            starter.files.add(label::FILE, label::text_for(game));
            starter.schema_members = bindings.members();
            if carried.is_none() {
                starter.files.add(language.main_file(), bindings.starter());
            }
        }
        starter.files.add("rules.md", rules_page(subject));
        let folder = format!("{}/", language.folder());
        let own = Vec::from_iter(
            subject.starters.iter().filter_map(|(path, bytes)| Some((path.strip_prefix(&folder)?, *bytes))),
        );
        let main = language.main_file();
        ensure!(
            own.is_empty() || own.iter().any(|(name, _)| *name == main),
            "the game's starters/{folder} has no {main}"
        );
        own.into_iter().for_each(|(name, bytes)| starter.files.add(name, bytes));
        Ok(starter)
    }

    /// The text of the file to edit.
    pub fn main_text(&self) -> String {
        self.files.text(self.language.main_file()).unwrap_or_default().into()
    }

    /// What an editor of JavaScript or Python can offer to complete.
    pub fn members(&self) -> Vec<Member> {
        [members::of_world(self.world, self.language), self.schema_members.clone()].concat()
    }

    /// Writes it into a folder that is new or has only hidden files, and gives the path of the file to edit.
    pub fn write(&self, folder: &Path) -> anyhow::Result<PathBuf> {
        let shown = folder.display();
        ensure!(!folder.is_file(), "{shown} is a file: name a new folder");
        let mut files = self.files.clone();
        for entry in fs::read_dir(folder).into_iter().flatten() {
            let name = entry?.file_name().to_string_lossy().into_owned();
            ensure!(name.starts_with('.'), "{shown} is not empty, and nothing is overwritten: name a new folder");
            files.remove(&name);
        }
        files.write(folder)?;
        Ok(folder.join(self.language.main_file()))
    }
}

/// A path as it must be typed to name a BOT in a shell.
pub fn argument_for(path: &Path) -> String {
    let text = Printable(&path.to_string_lossy()).to_string();
    let is_taken = HOUSE.iter().any(|bot| bot.0 == text) || text.starts_with("exec:") || text.starts_with('-');
    let text = if is_taken { format!("./{text}") } else { text };
    shlex::try_quote(&text).map_or(text.clone(), Into::into)
}
