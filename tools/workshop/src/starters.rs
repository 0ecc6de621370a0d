//! `bot new`.

use crate::source::Files;
use crate::{Language, Trust, embedded, label};
use anyhow::{Context, ensure};
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use vivarium_bots::{HOUSE, World};
use vivarium_sync::message::Printable;

/// The games that have starters.
pub fn starter_games() -> BTreeSet<&'static str> {
    embedded::under("starters").filter_map(|(path, _)| path.split('/').next()).collect()
}

/// A small bot that plays, for an author to improve.
pub struct Starter {
    files: Files,
    main: String,
}

impl Starter {
    pub fn new(language: Language, game: &str) -> anyhow::Result<Self> {
        let own: Vec<_> = embedded::under(&format!("starters/{game}/{}", language.folder())).collect();
        let &(main, _) = own.first().with_context(|| {
            format!("there is no starter for the game {game:?}: try {}", Vec::from_iter(starter_games()).join(" or "))
        })?;
        let mut files = Files::default();
        files.extend(own);
        let world = if game == "duel" { World::Duel } else { World::Room };
        files.add_wit(world.wit());
        // What an editor needs to make sense of the source.
        match language {
            Language::Rust => {
                files.extend([("Cargo.toml", embedded::support("rust/Cargo.toml")), (".gitignore", "/target\n")]);
            }
            Language::C => files.extend(embedded::under("support/c").filter(|file| file.0.starts_with("vivarium/"))),
            Language::JavaScript => files.extend([
                ("vivarium.d.ts", embedded::support("javascript/vivarium.d.ts")),
                ("jsconfig.json", embedded::support("javascript/jsconfig.json")),
            ]),
            Language::Python => {}
        }
        Ok(Self { files, main: main.into() })
    }

    /// Says in `bot.toml` what game it plays.
    #[must_use]
    pub fn for_game(mut self, game: &str) -> Self {
        self.files.add(label::FILE, label::text_for(game));
        self
    }

    /// Takes the files of a game's `starters/LANGUAGE`, if it has that folder, in place of those of the same names.
    pub fn with_files_of(mut self, game_folder: &Path, language: Language) -> anyhow::Result<Self> {
        let folder = game_folder.join("starters").join(language.folder());
        if folder.is_dir() {
            let own = Files::read(&folder, Trust::Own).with_context(|| format!("cannot read {}", folder.display()))?;
            ensure!(own.names().any(|name| name == self.main), "{} has no {}", folder.display(), self.main);
            own.iter().for_each(|(name, bytes)| self.files.add(name, bytes));
        }
        Ok(self)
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
        Ok(folder.join(&self.main))
    }
}

/// A path as it must be typed to name a BOT in a shell.
pub fn argument_for(path: &Path) -> String {
    let text = Printable(&path.to_string_lossy()).to_string();
    let is_taken = HOUSE.iter().any(|bot| bot.0 == text) || text.starts_with("exec:") || text.starts_with('-');
    let text = if is_taken { format!("./{text}") } else { text };
    shlex::try_quote(&text).map_or(text.clone(), Into::into)
}
