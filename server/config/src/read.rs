//! Parses TOML into a checked [`Config`]. Every error names its line.

use crate::rooms::{house_name, is_component_file};
use crate::{Config, RoomConfig, check_room_name};
use anyhow::{Context, anyhow, ensure};
use humantime::format_duration;
use serde::Deserialize;
use std::fmt::Display;
use std::io::Read;
use std::ops::{Range, RangeInclusive};
use std::path::Path;
use std::time::Duration;
use toml::Spanned;
use toml::de::{DeTable, DeValue, ValueDeserializer};
use vivarium_map::Art;
use vivarium_sim::{GameError, Games, script_version};
use vivarium_sync::message::Printable;
use vivarium_sync::stream::MIN_BYTES_PER_SECOND;

const MAX_FILE_BYTES: u64 = 4 << 20;
const MAX_ROOMS: usize = 100_000;
const MAX_BOTS_PER_ROOM: u64 = 2000;
const MAX_LINES: u64 = 100;
const MAX_SEATS: u32 = 100_000;

/// What `vivarium config` prints.
pub fn default_text(games: &Games) -> String {
    format!("{}\n{}\n", include_str!("default.toml"), games.default_rooms())
}

/// The text of a configuration file.
pub fn read_file(path: &Path) -> anyhow::Result<String> {
    let mut bytes = Vec::new();
    (std::fs::File::open(path).and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)))
        .with_context(|| format!("cannot read {}", path.display()))?;
    ensure!(bytes.len() as u64 <= MAX_FILE_BYTES, "{} is over the limit of 4 MiB for a configuration", path.display());
    String::from_utf8(bytes).map_err(|_| anyhow!("{} is not UTF-8 text: save it as UTF-8", path.display()))
}

impl Config {
    /// Reads a configuration file, or gives the defaults if there is none.
    pub fn from_file(file: Option<&Path>, games: &Games) -> anyhow::Result<Self> {
        match file {
            Some(path) => Self::parse(&path.display().to_string(), &read_file(path)?, games),
            None => Self::parse("", "", games),
        }
    }

    /// `source` names the text in errors. A text with no rooms gets the games' default ones.
    pub fn parse(source: &str, text: &str, games: &Games) -> anyhow::Result<Self> {
        let config = Self::parse_or(source, text, &games.default_rooms(), games)?;
        config.check_entrances().with_context(|| source.to_owned())?;
        Ok(config)
    }

    pub(crate) fn parse_or(source: &str, text: &str, default_rooms: &str, games: &Games) -> anyhow::Result<Self> {
        let mut config = parse(text, games).map_err(|error| explain(source, text, error))?;
        if config.rooms.is_empty() {
            let defaults =
                parse(default_rooms, games).map_err(|error| explain("the default rooms", default_rooms, error))?;
            config.rooms = defaults.rooms;
            config.art = defaults.art;
        }
        config.art.extend(&Art::of_games(games));
        Ok(config)
    }
}

pub(crate) fn explain(source: &str, text: &str, error: GameError) -> anyhow::Error {
    let message = error.message.trim_end().replace("unknown field", "unknown key");
    let Some(before) = error.span.and_then(|span| text.get(..span.start)) else {
        return anyhow!("{source}: {}", Printable(&message));
    };
    let line = before.matches('\n').count();
    let shown: String = text.lines().nth(line).unwrap_or_default().trim().chars().take(120).collect();
    anyhow!("{source}, line {}: {}\n    {}", line + 1, Printable(&message), Printable(&shown))
}

/// The parsed text, for finding where a value stands.
struct Document<'a>(Spanned<DeValue<'a>>);

impl<'a> Document<'a> {
    fn find(&self, path: &[&str]) -> Option<&Spanned<DeValue<'a>>> {
        path.iter().try_fold(&self.0, |value, key| value.get_ref().get(*key))
    }

    fn span(&self, path: &[&str]) -> Option<Range<usize>> {
        self.find(path).map(Spanned::span)
    }

    fn error_at(&self, path: &[&str], message: String) -> GameError {
        GameError { message, span: self.span(path) }
    }

    fn check_range<T: PartialOrd, D: Display>(
        &self,
        path: &[&str],
        value: T,
        range: RangeInclusive<T>,
        show: fn(T) -> D,
    ) -> Result<(), GameError> {
        if range.contains(&value) {
            return Ok(());
        }
        let (low, high) = range.into_inner();
        Err(self.error_at(
            path,
            format!("`{}` must be from {} to {}, not {}", path.join("."), show(low), show(high), show(value)),
        ))
    }

    fn check_number(&self, path: &[&str], value: impl Into<u64>, range: RangeInclusive<u64>) -> Result<(), GameError> {
        self.check_range(path, value.into(), range, |number| number)
    }

    fn check_seconds(&self, path: &[&str], value: Duration, low: u64, high: u64) -> Result<(), GameError> {
        self.check_range(path, value, Duration::from_secs(low)..=Duration::from_secs(high), format_duration)
    }
}

pub(crate) fn parse(text: &str, games: &Games) -> Result<Config, GameError> {
    let table = DeTable::parse(text)?;
    let mut document = Document(Spanned::new(table.span(), DeValue::Table(table.into_inner())));
    let udp_clients = migrate_udp_ports(&mut document)?;

    let mut config = Config::deserialize(ValueDeserializer::from(document.0.clone()))?;
    config.udp_clients = udp_clients.unwrap_or(config.udp_clients);
    check_limits(&document, &config)?;
    for (name, room) in &mut config.rooms {
        let suffix_bytes =
            if room.on_demand || room.copies { crate::SUFFIX_BYTES } else { format!(".{MAX_LINES}").len() };
        check_room_name(name, suffix_bytes).map_err(|rule| document.error_at(&["rooms", name], rule))?;
        document.check_number(&["rooms", name, "lines"], room.lines, 1..=MAX_LINES)?;
        document.check_number(&["rooms", name, "max_players"], room.max_players, 1..=MAX_SEATS.into())?;
        document.check_number(&["rooms", name, "max_spectators"], room.max_spectators, 0..=MAX_SEATS.into())?;
        check_bots(&document, name, room)?;
        check_admission(&document, name, room)?;
        let missing = || document.error_at(&["rooms", name], format!("the room {name} needs a `game`"));
        let game = room.game.as_deref().ok_or_else(missing)?;
        let none =
            || Spanned::new(document.span(&["rooms", name]).unwrap_or_default(), DeValue::Table(DeTable::default()));
        let mut rules = document.find(&["rooms", name, "rules"]).cloned().unwrap_or_else(none);
        super::files::include(&mut rules, game, games, &mut config.art)?;
        let at_game =
            |error: GameError| GameError { span: error.span.or(document.span(&["rooms", name, "game"])), ..error };
        let spec = games.spec_from_table(game, rules.clone()).map_err(at_game)?;
        if script_version(&spec.rules).is_some() {
            room.written_rules = toml::Table::deserialize(ValueDeserializer::from(rules))?.to_string();
        }
        room.spec = Some(spec);
    }
    Ok(config)
}

/// Version 1 of the configuration limited UDP clients by a number of ports and the clients on each. This takes those
/// two keys out of the document, and returns their product unless the document has `udp_clients` too.
fn migrate_udp_ports(document: &mut Document) -> Result<Option<u32>, GameError> {
    let mut clients = 1;
    for (key, default, max) in [("udp_ports", 32, 512), ("clients_per_port", 128, 1024)] {
        let given = document.find(&[key]).map(|value| u32::deserialize(ValueDeserializer::from(value.clone())));
        let value = given.transpose()?.unwrap_or(default);
        document.check_number(&[key], value, 1..=max)?;
        clients *= value;
    }
    let DeValue::Table(table) = document.0.get_mut() else { return Ok(None) };
    let had_old_key = table.remove("udp_ports").is_some() | table.remove("clients_per_port").is_some();
    Ok((had_old_key && !table.contains_key("udp_clients")).then_some(clients))
}

fn check_admission(document: &Document, name: &str, room: &RoomConfig) -> Result<(), GameError> {
    let (key, problem) = match room {
        RoomConfig { transfer_only: false, entrance: Some(_), .. } => {
            ("entrance", "has an `entrance`, so it needs `transfer_only = true`")
        }
        RoomConfig { transfer_only: true, copies: true, .. } => {
            ("copies", "is `transfer_only`, so no client can ask for `copies` of it")
        }
        _ => return Ok(()),
    };
    Err(document.error_at(&["rooms", name, key], format!("the room {name} {problem}")))
}

fn check_bots(document: &Document, name: &str, room: &RoomConfig) -> Result<(), GameError> {
    for bot in room.bots.keys().filter(|bot| !is_component_file(bot)) {
        let to_error =
            |problem| document.error_at(&["rooms", name, "bots", bot], format!("{problem}, or name a .wasm file"));
        house_name(bot).map_err(to_error)?;
    }
    // A room on demand opens for someone, who needs a seat.
    let max = MAX_BOTS_PER_ROOM.min(u64::from(room.max_players) - u64::from(room.on_demand));
    document.check_number(&["rooms", name, "bots"], room.bots.values().copied().map(u64::from).sum::<u64>(), 0..=max)
}

fn check_limits(document: &Document, config: &Config) -> Result<(), GameError> {
    let Config { clients, login, replays, .. } = config;
    document.check_number(&["udp_clients"], config.udp_clients, 0..=1_000_000)?;
    document.check_number(&["quic_clients"], config.quic_clients, 0..=1_000_000)?;
    document.check_number(&["ws_clients"], config.ws_clients, 0..=1_000_000)?;
    document.check_number(&["public_quic_port"], config.public_quic_port.unwrap_or(1), 1..=65_535)?;
    document.check_seconds(&["clients", "timeout"], clients.timeout, 1, 600)?;
    document.check_seconds(&["clients", "grace"], clients.grace, 1, 86_400)?;
    document.check_seconds(&["clients", "idle"], clients.idle, 1, 365 * 86_400)?;
    let down = MIN_BYTES_PER_SECOND as u64..=10_000_000;
    document.check_number(&["clients", "down_bytes_per_second"], clients.down_bytes_per_second, down)?;
    document.check_number(&["clients", "up_packets_per_second"], clients.up_packets_per_second, 50..=10_000)?;
    document.check_number(&["clients", "up_bytes_per_second"], clients.up_bytes_per_second, 4000..=10_000_000)?;
    document.check_seconds(&["login", "ticket_life"], login.ticket_life, 1, 600)?;
    document.check_number(&["login", "burst"], login.burst, 1..=1_000_000)?;
    document.check_number(&["login", "requests_per_second"], login.requests_per_second, 1..=1_000_000)?;
    document.check_number(&["login", "max_online"], login.max_online, 1..=1_000_000)?;
    document.check_seconds(&["login", "save_interval"], login.save_interval, 1, 3600)?;
    document.check_number(
        &["scene", "max_private_rooms"],
        config.scene.max_private_rooms as u64,
        0..=MAX_ROOMS as u64,
    )?;
    document.check_seconds(&["ladder", "rest"], config.ladder.rest, 0, 86_400)?;
    document.check_number(&["ladder", "storage_mb"], config.ladder.storage_mb, 1..=1 << 20)?;
    document.check_number(&["scene", "threads"], config.scene.threads.unwrap_or(1) as u64, 1..=1024)?;
    document.check_number(&["scene", "max_rooms"], config.scene.max_rooms as u64, 1..=MAX_ROOMS as u64)?;
    document.check_number(&["bots", "threads"], config.bots.threads.unwrap_or(1) as u64, 1..=1024)?;
    document.check_number(&["bots", "fuel_per_move"], config.bots.fuel_per_move, 1000..=1_000_000_000_000)?;
    document.check_number(&["bots", "memory_mb"], config.bots.memory_mb, 1..=4000)?;
    document.check_number(&["bots", "total_memory_mb"], config.bots.total_memory_mb, 1..=1 << 24)?;
    document.check_number(&["bots", "max_java"], config.bots.max_java, 2..=10_000)?;
    document.check_number(&["replays", "disk_budget_mb"], replays.disk_budget_mb, 1..=1 << 30)?;
    document.check_number(&["replays", "segment_mb"], replays.segment_mb, 1..=4096)?;
    document.check_seconds(&["replays", "snapshot_interval"], replays.snapshot_interval, 1, 600)?;
    if config.rooms.len() > config.scene.max_rooms {
        let problem = format!("there are more rooms than the {} of `scene.max_rooms`", config.scene.max_rooms);
        return Err(document.error_at(&["rooms"], problem));
    }
    Ok(())
}
