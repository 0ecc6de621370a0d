//! What a game provides, and the registry through which everything else reaches it.

use crate::Schema;
use crate::tuning::Retune;
use bevy_app::App;
use bevy_ecs::world::World;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use std::collections::BTreeSet;
use std::fmt::Display;
use std::ops::{Range, RangeInclusive};
use toml::Spanned;
use toml::de::{DeTable, DeValue, ValueDeserializer};
use vivarium_sync::{ArtId, Manifest, PlayerId};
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
    /// they do until it is back is not counted.
    const NEEDS_PROGRESS: bool = true;

    /// The pictures that its sprites name, and its maps. The `files!` macro makes the list.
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
    fn new(message: impl ToString) -> Self {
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

/// A game with its types hidden.
#[derive(Clone, Copy)]
struct Registered {
    name: &'static str,
    rules_version: u32,
    default_rooms: &'static str,
    live_rules: &'static [&'static str],
    needs_progress: bool,
    files: Files,
    can_resume: fn(&str, &str) -> Result<bool, GameError>,
    resolve: fn(Spanned<DeValue>, Option<u32>) -> Result<String, GameError>,
    include: fn(&str, &[u8]) -> Result<String, String>,
    prepare: fn(&RoomSpec) -> Result<Prepared, GameError>,
}

pub(crate) struct Prepared {
    pub manifest: Manifest,
    pub build: Box<dyn FnOnce(&mut App)>,
    pub retune: Retune,
}

/// The games that a program knows.
#[derive(Clone, Default)]
pub struct Games(Vec<Registered>);

impl Games {
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a game, in place of any that has its name.
    #[must_use]
    pub fn with<G: Game>(mut self) -> Self {
        self.0.retain(|game| game.name != G::NAME);
        self.0.push(Registered {
            name: G::NAME,
            rules_version: G::RULES_VERSION,
            default_rooms: G::DEFAULT_ROOMS,
            live_rules: G::LIVE_RULES,
            needs_progress: G::NEEDS_PROGRESS,
            files: G::FILES,
            can_resume: can_resume::<G>,
            resolve: resolve::<G>,
            include: G::include,
            prepare: prepare::<G>,
        });
        self
    }

    /// Adds a game, unless one has its name.
    #[doc(hidden)]
    #[must_use]
    pub fn or<G: Game>(self) -> Self {
        if self.find(G::NAME).is_ok() { self } else { self.with::<G>() }
    }

    fn find(&self, name: &str) -> Result<&Registered, GameError> {
        self.0.iter().find(|game| game.name == name).ok_or_else(|| {
            let known: Vec<_> = self.0.iter().map(|game| game.name).collect();
            GameError::new(format!("there is no game {name:?}; this program has: {}", known.join(", ")))
        })
    }

    /// Every game's default rooms, as commented TOML.
    #[doc(hidden)]
    pub fn default_rooms(&self) -> String {
        self.0.iter().map(|game| game.default_rooms.trim_end()).collect::<Vec<_>>().join("\n\n")
    }

    /// A room of `game` under `rules`, the TOML of a `rules` table. It has seed 0 and no limit on seats.
    #[doc(hidden)]
    pub fn spec(&self, game: &str, rules: &str) -> Result<RoomSpec, GameError> {
        self.spec_from_table(game, parse_table(rules)?)
    }

    /// The same, for a table within a larger file. An error's span is in that file.
    #[doc(hidden)]
    pub fn spec_from_table(&self, game: &str, rules: Spanned<DeValue>) -> Result<RoomSpec, GameError> {
        let game = self.find(game)?;
        Ok(RoomSpec {
            game: game.name.into(),
            rules_version: game.rules_version,
            rules: (game.resolve)(rules, None)?,
            max_players: u32::MAX,
            max_spectators: u32::MAX,
            seed: 0,
        })
    }

    /// See [`Game::include`].
    #[doc(hidden)]
    pub fn include(&self, game: &str, key: &str, file: &[u8]) -> Result<String, String> {
        (self.find(game).map_err(|error| error.message)?.include)(key, file)
    }

    /// See [`Game::sized_for`].
    #[doc(hidden)]
    pub fn rules_sized_for(&self, spec: &RoomSpec, players: u32) -> Result<String, GameError> {
        (self.find(&spec.game)?.resolve)(parse_table(&spec.rules)?, Some(players))
    }

    /// The value now of each rule that can change in a room that began with `spec` and has had `changes`.
    #[doc(hidden)]
    pub fn live_rules(&self, spec: &RoomSpec, changes: &str) -> Result<toml::Table, GameError> {
        let (keys, mut rules) = (self.find(&spec.game)?.live_rules, overlaid(&spec.rules, changes)?);
        rules.retain(|key, _| keys.contains(&key));
        Ok(rules)
    }

    /// The `changes` of such a room once `more` are made too, for an [`Entry::Rules`](crate::Entry::Rules).
    #[doc(hidden)]
    pub fn change_rules(&self, spec: &RoomSpec, changes: &str, more: toml::Table) -> Result<String, GameError> {
        let first = self.live_rules(spec, "")?;
        if let Some(key) = more.keys().find(|key| !first.contains_key(*key)) {
            let keys = Vec::from_iter(first.keys().map(String::as_str)).join(", ");
            return Err(GameError::new(format!("{key:?} cannot change while a room runs; these can: {keys}")));
        }
        let wanted = overlaid(&spec.rules, changes)?.into_iter().chain(more).collect::<toml::Table>().to_string();
        let mut rules: toml::Table = (self.find(&spec.game)?.resolve)(parse_table(&wanted)?, None)?.parse()?;
        rules.retain(|key, value| first.get(key).is_some_and(|was| was != value));
        Ok(rules.to_string())
    }

    /// Each game's name, with its [`Game::FILES`].
    #[doc(hidden)]
    pub fn files(&self) -> impl Iterator<Item = (&'static str, Files)> {
        self.0.iter().map(|game| (game.name, game.files))
    }

    /// See [`Game::NEEDS_PROGRESS`].
    #[doc(hidden)]
    pub fn needs_progress(&self, game: &str) -> bool {
        self.find(game).is_ok_and(|game| game.needs_progress)
    }

    /// The keys whose values differ between the rules of a room's log and those that it is to go on under. It is an
    /// error if the game does not let it go on.
    #[doc(hidden)]
    pub fn changed_keys(&self, old: &RoomSpec, new: &RoomSpec) -> Result<Vec<String>, GameError> {
        if old.game != new.game {
            return Err(GameError::new(format!("it was a room of {}, and is now one of {}", old.game, new.game)));
        }
        let game = self.find(&old.game)?;
        // Resolving them again adds the keys that this version of the game has gained.
        let old_rules = self.spec(&old.game, &old.rules)?.rules;
        let before: toml::Table = old_rules.parse()?;
        let after: toml::Table = new.rules.parse()?;
        let keys = before.keys().chain(after.keys().filter(|key| !before.contains_key(*key)));
        let keys = Vec::from_iter(keys.filter(|key| before.get(*key) != after.get(*key)).cloned());
        match keys.iter().find(|key| !game.live_rules.contains(&key.as_str())) {
            Some(key) if !(game.can_resume)(&old_rules, &new.rules)? => {
                Err(GameError::new(format!("its rules have changed, and it cannot go on with another `{key}`")))
            }
            _ => Ok(keys),
        }
    }

    #[doc(hidden)]
    pub fn manifest(&self, spec: &RoomSpec) -> Result<Manifest, GameError> {
        Ok(self.prepare(spec)?.manifest)
    }

    pub(crate) fn prepare(&self, spec: &RoomSpec) -> Result<Prepared, GameError> {
        let game = self.find(&spec.game)?;
        if spec.rules_version > game.rules_version {
            return Err(GameError::new(format!(
                "version {} of the rules of {} is newer than this program's version {}: upgrade it",
                spec.rules_version, game.name, game.rules_version
            )));
        }
        (game.prepare)(spec)
    }
}

fn parse_table(text: &str) -> Result<Spanned<DeValue<'_>>, GameError> {
    let table = DeTable::parse(text)?;
    Ok(Spanned::new(table.span(), DeValue::Table(table.into_inner())))
}

fn overlaid(rules: &str, changes: &str) -> Result<toml::Table, GameError> {
    Ok(rules.parse::<toml::Table>()?.into_iter().chain(changes.parse::<toml::Table>()?).collect())
}

fn read_rules<G: Game>(table: Spanned<DeValue>, players: Option<u32>) -> Result<(G::Rules, Schema), GameError> {
    let blame = |error: RuleError| GameError {
        span: Some(table.get_ref().get(error.key).map_or(table.span(), Spanned::span)),
        message: error.to_string(),
    };
    let mut rules = G::resolve(G::Rules::deserialize(ValueDeserializer::from(table.clone()))?).map_err(blame)?;
    if let Some(players) = players {
        rules = G::resolve(G::sized_for(rules, players)).map_err(blame)?;
    }
    let mut schema = Schema::new(G::manifest(&rules));
    G::declare(&rules, &mut schema);
    schema.manifest.grid().map_err(|problem| GameError { message: problem.into(), span: Some(table.span()) })?;
    let checked = schema.error.take().map_or(Ok(()), Err).and_then(|()| find_pictures(&mut schema.manifest, G::FILES));
    checked
        .and_then(|()| schema.manifest.check())
        .map_err(|why| GameError::new(format!("the game {} has a mistake: {why}", G::NAME)))?;
    Ok((rules, schema))
}

/// Gives the manifest the hash of each picture that its sheets name.
fn find_pictures(manifest: &mut Manifest, files: Files) -> Result<(), String> {
    for name in BTreeSet::from_iter(manifest.sheets().map(|sheet| sheet.picture.clone())) {
        let file = files.iter().find(|(other, _)| *other == name);
        let (_, bytes) = file.ok_or_else(|| format!("the picture {name:?} is not among its `FILES`"))?;
        if !vivarium_sync::is_picture(bytes) {
            return Err(format!("the picture {name:?} is not a PNG file"));
        }
        manifest.pictures.push((name, ArtId::of(bytes)));
    }
    Ok(())
}

fn resolve<G: Game>(table: Spanned<DeValue>, players: Option<u32>) -> Result<String, GameError> {
    toml::to_string(&read_rules::<G>(table, players)?.0).map_err(GameError::new)
}

fn can_resume<G: Game>(old: &str, new: &str) -> Result<bool, GameError> {
    let read = |rules| Ok::<_, GameError>(read_rules::<G>(parse_table(rules)?, None)?.0);
    Ok(G::can_resume(&read(old)?, &read(new)?))
}

fn prepare<G: Game>(spec: &RoomSpec) -> Result<Prepared, GameError> {
    let (rules, schema) = read_rules::<G>(parse_table(&spec.rules)?, None)?;
    let (manifest, register) = schema.finish();
    let (version, first) = (spec.rules_version, spec.rules.clone());
    let retune = Box::new(move |changes: &str, world: &mut World| {
        if !changes.parse::<toml::Table>()?.keys().all(|key| G::LIVE_RULES.contains(&key.as_str())) {
            return Err(GameError::new("not all of these rules can change while a room runs"));
        }
        G::retune(read_rules::<G>(parse_table(&overlaid(&first, changes)?.to_string())?, None)?.0, world);
        Ok(())
    });
    let build = Box::new(move |app: &mut App| {
        register(app);
        G::build(rules, version, app);
    });
    Ok(Prepared { manifest, build, retune })
}
