//! What a game provides.

use crate::Schema;
use bevy_app::App;
use bevy_ecs::world::World;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::fmt::Display;
use std::ops::{Range, RangeInclusive};
use vivarium_sync::{Manifest, PlayerId};
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// The files that are compiled into a game, each with its name: its pictures, and its maps with their tilesets.
pub type Files = &'static [(&'static str, &'static [u8])];

/// The rules of one game. Nothing outside a game's own crate knows them.
pub trait Game: 'static {
    /// What a room's `rules` table holds. Give every key a default, and deny unknown ones.
    type Rules: Serialize + DeserializeOwned;

    /// What a room's `game` key names. Logs hold it, so it must never change.
    const NAME: &'static str;
    /// Raise it whenever the same inputs would give another state, and keep the older ways in [`build`](Self::build).
    const RULES_VERSION: u32 = 1;
    /// This game's part of the default configuration: commented `[rooms.NAME]` tables.
    const DEFAULT_ROOMS: &'static str;
    /// The keys that an admin can change while a room runs. None may have a part in the manifest.
    const LIVE_RULES: &'static [&'static str] = &[];

    /// Whether a character waits for a seat until its [`Progress`](crate::Progress) has been read from the store. A game
    /// that keeps only records there can say no: its players are then seated at once while the store is away, and what
    /// they do until it is back is not counted. The characters of a [persistent](Schema::persistent) game always wait.
    const NEEDS_PROGRESS: bool = true;

    /// The pictures that its sprites name, and its maps. For its [contest](crate::Contest) it can also have `rules.md`, and files
    /// in `starters/LANGUAGE/` and `bots/`. The `files!` macro makes the list.
    const FILES: Files = &[];

    /// Checks each value, and fills in those left out. The result goes in the log, so that a later change to a
    /// default leaves old logs as they were.
    fn resolve(rules: Self::Rules) -> Result<Self::Rules, RuleError> {
        Ok(rules)
    }

    /// What clients need to know, to draw the game and to control it. `rules` are resolved.
    fn manifest(rules: &Self::Rules) -> Manifest;

    /// Declares the fields that clients are sent, and the commands that they can send. The order of the commands is in every log,
    /// so add new ones at the end.
    fn declare(_rules: &Self::Rules, _schema: &mut Schema) {}

    /// Adds the game's state and systems. It must spawn nothing: that is for systems in [`Start`](crate::Start).
    fn build(rules: Self::Rules, rules_version: u32, app: &mut App);

    /// Puts resolved `rules` in place of those that the room has, at the start of a tick and after a restore. It must
    /// change no registered state: a system can do that, when [`Seating::retuned`](crate::Seating::retuned) is set.
    fn retune(_rules: Self::Rules, _world: &mut World) {}

    /// Whether a room that ran under the `old` rules can go on under `new` ones, after the configuration has changed. Its
    /// state is then restored into a room that was built with `new`. It is not asked if only [`LIVE_RULES`](Self::LIVE_RULES)
    /// differ, as a room always goes on then. A room that cannot go on has its characters saved, and begins anew.
    fn can_resume(_old: &Self::Rules, _new: &Self::Rules) -> bool {
        false
    }

    /// The text that a rule takes when the configuration gives it as `{ file = "PATH" }`, or what is wrong with that file.
    fn include(_key: &str, file: &[u8]) -> Result<String, String> {
        String::from_utf8(file.into()).map_err(|_| "it is not UTF-8 text".into())
    }

    /// Resolved `rules`, changed to suit this many players. A soak runs its own room with them.
    fn sized_for(rules: Self::Rules, _players: u32) -> Self::Rules {
        rules
    }

    /// The [`LIVE_RULES`](Self::LIVE_RULES), for a game that knows them only once its script has loaded.
    #[doc(hidden)]
    fn live_keys(_rules: &Self::Rules) -> Vec<String> {
        Self::LIVE_RULES.iter().map(|key| key.to_string()).collect()
    }

    /// In a reload: fits the state of the old version, which has just been restored, to the new one. Nothing has been published yet.
    #[doc(hidden)]
    fn convert(_old_rules: &str, _world: &mut World, _may_drop: bool) -> Result<(), String> {
        Ok(())
    }

    /// In a reload: runs once the converted state has been published, and can still refuse.
    #[doc(hidden)]
    fn migrate(_world: &mut World) -> Result<(), String> {
        Ok(())
    }
}

/// A rule whose value the game cannot use.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("`{key}` {problem}")]
pub struct RuleError {
    pub key: &'static str,
    /// Follows the key in a sentence: "must be from 1 to 16, not 40".
    pub problem: String,
}

impl RuleError {
    /// Refuses a value that is outside the range.
    pub fn unless_within<T: PartialOrd + Display>(
        key: &'static str,
        value: T,
        range: RangeInclusive<T>,
    ) -> Result<(), Self> {
        if range.contains(&value) {
            return Ok(());
        }
        Err(Self { key, problem: format!("must be from {} to {}, not {value}", range.start(), range.end()) })
    }
}

/// Why a game or its rules cannot be used.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct GameError {
    pub message: String,
    /// The bytes of the TOML text that are at fault.
    pub span: Option<Range<usize>>,
}

impl GameError {
    pub(crate) fn new(message: impl ToString) -> Self {
        Self { message: message.to_string(), span: None }
    }
}

impl From<toml::de::Error> for GameError {
    fn from(error: toml::de::Error) -> Self {
        Self { message: error.message().into(), span: error.span() }
    }
}

/// All that decides how a room begins.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct RoomSpec {
    pub game: String,
    pub rules_version: u32,
    /// The resolved rules, as TOML.
    pub rules: String,
    pub max_players: u32,
    pub max_spectators: u32,
    pub seed: u64,
}

impl RoomSpec {
    /// The seed of the random numbers of a bot in that seat. A log holds all that it comes from, so a bot's decision
    /// can be repeated.
    pub fn bot_seed(&self, player: PlayerId) -> u64 {
        xxh3_64_with_seed(&player.0.to_le_bytes(), self.seed)
    }
}
