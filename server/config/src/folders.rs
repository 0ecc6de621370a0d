//! The rooms of scripted games: those that a game's folder brings, and the rules of all of them under a new version.

use crate::read::{explain, parse};
use crate::{Config, RoomConfig, is_component_file};
use anyhow::{Context, bail, ensure};
use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use vivarium_script::Package;
use vivarium_sim::Games;

const ROOMS_FILE: &str = "rooms.toml";

/// A folder that a server is started with.
#[derive(Clone)]
pub struct GameFolder {
    /// A game that is compiled into the program has none.
    pub path: Option<PathBuf>,
    pub package: Package,
    /// True if it comes into play even though the last start had it too, and an admin has released another since.
    pub is_forced: bool,
    /// Whether rooms that are resumed may drop state to take it.
    pub may_drop: bool,
}

impl GameFolder {
    pub fn new(path: Option<PathBuf>, package: Package) -> Self {
        Self { path, package, is_forced: false, may_drop: false }
    }
}

impl fmt::Debug for GameFolder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "version {} in {:?}", self.package.version(), self.path)
    }
}

impl PartialEq for GameFolder {
    fn eq(&self, other: &Self) -> bool {
        self.path == other.path && self.package.version() == other.package.version()
    }
}

impl Config {
    /// Like [`parse`](Self::parse), with the rooms and the art of these folders too. It returns `games` with theirs.
    pub fn parse_with(
        source: &str,
        text: &str,
        games: &Games,
        folders: Vec<GameFolder>,
    ) -> anyhow::Result<(Games, Self)> {
        let all = folders.iter().try_fold(games.clone(), |games, folder| folder.package.add_to(games))?;
        let mut config = Self::parse_or(source, text, &games.default_rooms(), &all)?;
        for GameFolder { package, path, .. } in &folders {
            let taken = config.take_version(&all, package.name(), Some(package));
            let shown = path.as_ref().map_or_else(|| package.name().into(), |path| path.display().to_string());
            taken.with_context(|| format!("cannot serve {shown}"))?;
            config.art.extend(package.art());
        }
        config.check_entrances()?;
        config.folders = folders;
        Ok((all, config))
    }

    /// Gives the rooms of `game` the version that `games` has, which came in `package` unless it is built in. A room
    /// of the configuration counts for more than one of the same name in the package.
    pub fn take_version(&mut self, games: &Games, game: &str, package: Option<&Package>) -> anyhow::Result<()> {
        self.rooms.retain(|_, room| !(room.is_from_folder && room.is_of(game)));
        for (name, room) in self.rooms.iter_mut().filter(|(_, room)| room.is_of(game)) {
            let spec = games.spec(game, &room.written_rules);
            room.spec =
                Some(spec.with_context(|| format!("the rules of the room {name} in the server's configuration"))?);
        }
        let Some(package) = package.filter(|package| package.is_whole_game()) else { return Ok(()) };
        for (name, room) in rooms_of(package, games)? {
            let room = self.rooms.entry(name.clone()).or_insert(RoomConfig { is_from_folder: true, ..room });
            ensure!(room.is_of(game), "another game has a room {name}: give this game's another name in {ROOMS_FILE}");
        }
        let most = self.scene.max_rooms;
        ensure!(self.rooms.len() <= most, "there are more rooms than the {most} of `scene.max_rooms`");
        Ok(())
    }
}

fn rooms_of(package: &Package, games: &Games) -> anyhow::Result<BTreeMap<String, RoomConfig>> {
    let text = package.rooms();
    // A text that is no TOML is left for `parse`, which names the line.
    if let Ok(table) = text.parse() {
        require_no_files(&table).context(ROOMS_FILE)?;
    }
    let rooms = parse(text, games).map_err(|error| explain(ROOMS_FILE, text, error))?.rooms;
    if let Some((name, _)) = rooms.iter().find(|(_, room)| !room.is_of(package.name())) {
        bail!("{ROOMS_FILE}: the room {name} must have `game = \"{}\"`", package.name());
    }
    Ok(rooms)
}

/// A folder travels to servers that have other files, and its author need not be their operator.
fn require_no_files(table: &toml::Table) -> anyhow::Result<()> {
    let entries = |value: Option<&toml::Value>| value.and_then(toml::Value::as_table).cloned().unwrap_or_default();
    for (name, room) in entries(table.get("rooms")) {
        let has_file = entries(room.get("rules")).values().any(|rule| rule.get("file").is_some())
            || entries(room.get("bots")).keys().any(|bot| is_component_file(bot));
        ensure!(!has_file, "the room {name:?} names a file, which only the server's configuration can do");
    }
    Ok(())
}
