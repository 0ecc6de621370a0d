//! A room's table in the configuration, and the checks of the names in it.

use crate::Config;
use anyhow::{Context, ensure};
use serde::Deserialize;
use serde::de::IgnoredAny;
use std::collections::BTreeMap;
use std::path::Path;
use vivarium_bots::{HOUSE, Host, Program};
use vivarium_sim::RoomSpec;
use vivarium_sync::Manifest;
use vivarium_sync::message::MAX_ROOM_NAME_BYTES;

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RoomConfig {
    pub game: Option<String>,
    pub max_players: u32,
    pub max_spectators: u32,
    pub lines: u32,
    pub sleeps: bool,
    pub on_demand: bool,
    pub copies: bool,
    pub transfer_only: bool,
    pub ladder: Option<bool>,
    pub entrance: Option<String>,
    pub seed: Option<u64>,
    /// How many seats each house bot or component file fills.
    pub bots: BTreeMap<String, u32>,
    /// Only the game can read these; what it makes of them is in `spec`.
    pub(crate) rules: Option<IgnoredAny>,
    #[serde(skip)]
    pub spec: Option<RoomSpec>,
    /// In a scripted game, the rules as they were written, which each version resolves anew.
    #[serde(skip)]
    pub(crate) written_rules: String,
    /// True if the room comes from a game's folder, and not from the server's configuration.
    #[serde(skip)]
    pub(crate) is_from_folder: bool,
}

impl Default for RoomConfig {
    fn default() -> Self {
        Self {
            game: None,
            max_players: 200,
            max_spectators: 100,
            lines: 8,
            sleeps: true,
            on_demand: false,
            copies: false,
            transfer_only: false,
            ladder: None,
            entrance: None,
            seed: None,
            bots: BTreeMap::new(),
            rules: None,
            spec: None,
            written_rules: String::new(),
            is_from_folder: false,
        }
    }
}

/// Checks that a room's name is valid and leaves space for a suffix. The error states the rule.
pub fn check_room_name(name: &str, suffix_bytes: usize) -> Result<(), String> {
    let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-' || c == '_';
    let longest = MAX_ROOM_NAME_BYTES - suffix_bytes;
    if (1..=longest).contains(&name.len()) && name.chars().all(is_plain) {
        return Ok(());
    }
    Err(format!("a room's name has up to {longest} of a to z, 0 to 9, - and _, unlike {name:?}"))
}

/// Whether a key of `bots` names a file, and not a house bot.
pub fn is_component_file(bot: &str) -> bool {
    Path::new(bot).extension().is_some_and(|extension| extension.eq_ignore_ascii_case("wasm"))
}

/// The house bot of this name, in any case. The error lists them all.
pub fn house_name(bot: &str) -> Result<&'static str, String> {
    let names = || HOUSE.iter().map(|(name, _)| *name);
    names().find(|name| name.eq_ignore_ascii_case(bot.trim())).ok_or_else(|| {
        let bot: String = bot.chars().take(64).collect();
        format!("there is no house bot {bot:?}; there are: {}", names().collect::<Vec<_>>().join(", "))
    })
}

/// Returns the house bot of this name, which is compiled on first use, if it can play the manifest's game.
pub fn house_bot(host: &Host, bot: &str, manifest: &Manifest) -> anyhow::Result<(&'static str, Program)> {
    let name = house_name(bot).map_err(anyhow::Error::msg)?;
    Ok((name, fit_for(host.house(name).context("it is not a house bot")??, name, manifest)?))
}

pub fn fit_for(program: Program, name: &str, manifest: &Manifest) -> anyhow::Result<Program> {
    ensure!(program.plays(manifest), "{name} is a `{}` bot, which cannot play {}", program.world(), manifest.game);
    Ok(program)
}

impl Config {
    /// An entrance may be a room of a game's folder, so this can be checked only once all rooms are known.
    pub fn check_entrances(&self) -> anyhow::Result<()> {
        for (name, entrance) in self.rooms.iter().filter_map(|(name, room)| Some((name, room.entrance.as_ref()?))) {
            let (other, _) = self.room(entrance).with_context(|| format!("the `entrance` of the room {name}"))?;
            ensure!(
                !other.transfer_only,
                "the `entrance` of the room {name} is {entrance}, which is `transfer_only`: name a room that clients can join"
            );
        }
        Ok(())
    }

    /// The room that a user has named. The error lists them all.
    pub fn room(&self, name: &str) -> anyhow::Result<(&RoomConfig, &RoomSpec)> {
        self.rooms.get(name).and_then(|room| Some((room, room.spec.as_ref()?))).with_context(|| {
            let names = Vec::from_iter(self.rooms.keys().map(String::as_str));
            format!("there is no room {name:?}; there are: {}", names.join(", "))
        })
    }
}

/// The length of what a room on demand adds to its template's name: a hyphen and hexadecimal digits.
pub const SUFFIX_BYTES: usize = 11;

impl RoomConfig {
    pub fn is_of(&self, game: &str) -> bool {
        self.spec.as_ref().is_some_and(|spec| spec.game == game)
    }

    /// The first key, apart from the rules, that has another value in `other`.
    pub fn changed_key(&self, other: &Self) -> Option<&'static str> {
        let keys = [
            ("on_demand", self.on_demand != other.on_demand),
            ("max_players", self.max_players != other.max_players),
            ("max_spectators", self.max_spectators != other.max_spectators),
            ("lines", self.lines != other.lines),
            ("sleeps", self.sleeps != other.sleeps),
            ("copies", self.copies != other.copies),
            ("seed", self.seed != other.seed),
            ("bots", self.bots != other.bots),
        ];
        keys.into_iter().find_map(|(key, differs)| differs.then_some(key))
    }
}
