//! `vivarium replay diff`

use super::{hash_text, span_text};
use crate::cli::render::{body_json, body_text, command_text, event_json, event_text, field_json, units};
use serde_json::{Value, json};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use vivarium_replay::{Comparison, FieldDifference, Log, Playback, StateDifference, Unshared, compare};
use vivarium_sim::{Entry, Games, RoomSpec, rules_without_script, script_version};
use vivarium_sync::fields::type_at;
use vivarium_sync::message::Printable;
use vivarium_sync::{Input, Manifest, Role, Tick, Type};

const SIDES: [&str; 2] = ["A", "B"];
/// The most fields that the text lists, and the most inputs or events for each side.
const MAX_LISTED: usize = 10;

#[derive(clap::Args)]
pub struct Arguments {
    /// A .replay file
    a: PathBuf,
    /// The one to compare it with
    b: PathBuf,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: Arguments, games: &Games, out: &mut impl Write) -> anyhow::Result<bool> {
    let comparison = compare(games, Log::open(&arguments.a)?, Log::open(&arguments.b)?)?;
    let manifests_at = |tick| {
        [(&arguments.a, &comparison.specs[0]), (&arguments.b, &comparison.specs[1])]
            .map(|(file, spec)| manifest_at(games, file, spec, tick))
    };
    let manifests = Manifests {
        of_state: comparison.state.as_ref().map(|state| manifests_at(state.tick)).unwrap_or_default(),
        of_inputs: comparison.entries.as_ref().map(|entries| manifests_at(entries.tick)).unwrap_or_default(),
    };
    if arguments.json {
        writeln!(out, "{}", as_json(&comparison, &manifests))?;
    } else {
        write_text(&comparison, &manifests, out)?;
    }
    Ok(comparison.is_same())
}

/// Each side's manifest where the state first differs, and where the inputs do. A reload can come between the two.
struct Manifests {
    of_state: [Option<Manifest>; 2],
    of_inputs: [Option<Manifest>; 2],
}

fn manifest_at(games: &Games, file: &Path, spec: &RoomSpec, tick: Tick) -> Option<Manifest> {
    if script_version(&spec.rules).is_none() {
        return games.manifest(spec).ok();
    }
    let mut playback = Playback::new(games, Log::open(file).ok()?).ok()?;
    playback.seek(tick).ok()?;
    Some(playback.room().manifest().clone())
}

/// The settings that differ, by name. Of the rules, only the lines that differ.
fn settings([a, b]: &[RoomSpec; 2]) -> Vec<(&'static str, [String; 2])> {
    let of = |spec: &RoomSpec, other: &RoomSpec| {
        let rules = rules_without_script(&spec.rules);
        let own_rules = rules.lines().filter(|line| !other.rules.lines().any(|theirs| theirs == *line));
        [
            ("game", spec.game.clone()),
            ("rules_version", spec.rules_version.to_string()),
            ("rules", own_rules.collect::<Vec<_>>().join(", ")),
            ("script", script_version(&spec.rules).unwrap_or("none").into()),
            ("max_players", spec.max_players.to_string()),
            ("max_spectators", spec.max_spectators.to_string()),
            ("seed", spec.seed.to_string()),
        ]
    };
    of(a, b).into_iter().zip(of(b, a)).filter(|(a, b)| a != b).map(|((name, a), (_, b))| (name, [a, b])).collect()
}

/// Shows each side's value of a field, where it has one.
fn each_value<T>(
    field: &FieldDifference,
    manifests: &[Option<Manifest>; 2],
    show: impl Fn(&Type, &Value) -> T,
) -> [Option<T>; 2] {
    [0, 1].map(|side| {
        let type_ = type_at(manifests[side].as_ref()?.fields_of(field.player), &field.name)?;
        Some(show(type_, field.values[side].as_ref()?))
    })
}

/// The entry as it is stored. A command has its words beside that, and a reload has its version in place of its script.
fn entry_json(entry: &Entry, manifest: Option<&Manifest>) -> Value {
    if let Entry::Reload { rules, may_drop } = entry {
        return json!({"reload": {"version": script_version(rules), "rules": rules_without_script(rules), "may_drop": may_drop}});
    }
    let mut json = json!(entry);
    if let Entry::Input { input, .. } = entry
        && let Some(command) = manifest.and_then(|manifest| command_text(input, manifest))
    {
        json["input"]["command"] = command.into();
    }
    json
}

fn as_json(comparison: &Comparison, Manifests { of_state, of_inputs }: &Manifests) -> Value {
    let state = comparison.state.as_ref();
    let body = state.and_then(|state| state.body.as_ref());
    let bodies =
        body.map(|body| [0, 1].map(|side| Some(body_json(body.bodies[side].as_ref()?, of_state[side].as_ref()?))));
    let events = comparison.events.as_ref().map(|Unshared { tick, items }| {
        let [a, b] =
            items.each_ref().map(|side| side.iter().map(|event| event_json(event, &|_| None)).collect::<Value>());
        json!({"tick": tick, "a": a, "b": b})
    });
    let inputs = comparison.entries.as_ref().map(|Unshared { tick, items }| {
        let [a, b] = [0, 1]
            .map(|side| Value::from_iter(items[side].iter().map(|entry| entry_json(entry, of_inputs[side].as_ref()))));
        json!({"tick": tick, "a": a, "b": b})
    });
    let fields = state.iter().flat_map(|state| &state.fields).map(
        |field| json!({"player": field.player, "name": field.name, "values": each_value(field, of_state, field_json)}),
    );
    json!({
        "same": comparison.is_same(),
        "tick": state.map(|state| state.tick).or(comparison.first_tick()),
        "body": body.map(|body| body.id),
        "field": body.map(|body| &body.field),
        "bodies": bodies,
        "fields": Value::from_iter(fields),
        "parts": state.map_or(&[][..], |state| &state.parts),
        "hashes": state.map(|state| state.hashes.map(hash_text)),
        "inputs": inputs,
        "events": events,
        "settings": Value::from_iter(settings(&comparison.specs).into_iter().map(|(name, pair)| (name, json!(pair)))),
        "spans": comparison.spans,
        "unplayable": state.iter().flat_map(|state| &state.unplayable).map(ToString::to_string).collect::<Value>(),
    })
}

fn write_text(comparison: &Comparison, manifests: &Manifests, out: &mut impl Write) -> io::Result<()> {
    let [a, b] = comparison.spans;
    let shared = (a.0.max(b.0), a.1.min(b.1));
    match &comparison.state {
        Some(state) => write_state(state, &manifests.of_state, out)?,
        None if comparison.is_same() => writeln!(out, "the replays are the same: {}", span_text(shared))?,
        None if shared.0 > shared.1 => writeln!(out, "the replays have no tick in common")?,
        None => writeln!(out, "the state is the same in {}", span_text(shared))?,
    }
    if let Some(entries) = &comparison.entries {
        write_unshared("inputs", entries, |side, entry| entry_text(entry, manifests.of_inputs[side].as_ref()), out)?;
    }
    if let Some(events) = &comparison.events {
        write_unshared("events", events, |_, event| event_text(event, &|_| None), out)?;
    }
    for (name, values) in settings(&comparison.specs) {
        write_pair(&format!("the setting `{name}` differs"), values, out)?;
    }
    if a != b {
        write_pair("they hold different ticks", [a, b].map(span_text), out)?;
    }
    Ok(())
}

fn write_state(state: &StateDifference, manifests: &[Option<Manifest>; 2], out: &mut impl Write) -> io::Result<()> {
    let title = format!("the state first differs at tick {}", state.tick);
    if let Some(body) = &state.body {
        let sides = [0, 1].map(|side| match (&body.bodies[side], &manifests[side]) {
            (Some(body), Some(manifest)) => body_text(body, manifest, &|_| None),
            _ => "no such body".into(),
        });
        let others = if body.others == 0 { String::new() } else { format!(" (and {} more)", body.others) };
        write_pair(&format!("{title}: body {}{others}, field `{}`", body.id, body.field), sides, out)?;
    } else {
        let bodies = if state.unplayable.is_empty() { ", though every body is the same" } else { "" };
        write_pair(&format!("{title}{bodies}"), state.hashes.map(|hash| format!("hash {hash:016x}")), out)?;
    }
    for field in state.fields.iter().take(MAX_LISTED) {
        let holder = field.player.map_or("the room".into(), |player| format!("player {player}"));
        let values = each_value(field, manifests, |type_, value| type_.text(value, &|_| None));
        let values = values.map(|value| value.unwrap_or("no such field".into()));
        write_pair(&format!("the field `{}` of {holder} differs", field.name), values, out)?;
    }
    if state.fields.len() > MAX_LISTED {
        writeln!(out, "and {} more fields, which --json lists", state.fields.len() - MAX_LISTED)?;
    }
    if !state.parts.is_empty() {
        writeln!(out, "parts of the state that differ: {}", state.parts.join(", "))?;
    }
    state.unplayable.iter().try_for_each(|error| writeln!(out, "the bodies cannot be compared: {error}"))
}

fn write_pair(title: &str, values: [String; 2], out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "{title}")?;
    SIDES.iter().zip(values).try_for_each(|(side, value)| writeln!(out, "  {side}  {}", Printable(&value)))
}

fn write_unshared<T>(
    what: &str,
    unshared: &Unshared<T>,
    text: impl Fn(usize, &T) -> String,
    out: &mut impl Write,
) -> io::Result<()> {
    writeln!(out, "the {what} first differ at tick {}", unshared.tick)?;
    for (index, (side, items)) in SIDES.iter().zip(&unshared.items).enumerate() {
        for item in items.iter().take(MAX_LISTED) {
            writeln!(out, "  {side}  {}", Printable(&text(index, item)))?;
        }
        match items.len() {
            0 => writeln!(out, "  {side}  nothing in their place")?,
            count if count > MAX_LISTED => writeln!(out, "  {side}  and {} more", count - MAX_LISTED)?,
            _ => {}
        }
    }
    Ok(())
}

fn entry_text(entry: &Entry, manifest: Option<&Manifest>) -> String {
    match entry {
        Entry::Join { user, name, role: Role::Spectator } => format!("{name} (user {}) asks to watch", user.0),
        Entry::Join { user, name, .. } => format!("{name} (user {}) asks to join", user.0),
        Entry::Leave { player } => format!("player {player} leaves"),
        Entry::Fault { player, cause } => format!("the bot of player {player} fails ({cause})"),
        Entry::Progress { user, progress } => format!("user {} brings the progress {:?}", user.0, progress.values),
        Entry::Luggage { user, luggage } => {
            format!("user {} brings {} bytes from {:?}", user.0, luggage.bytes.len(), luggage.from)
        }
        Entry::Returned { user, luggage } => {
            format!("user {} is back from a failed transfer with {} bytes", user.0, luggage.bytes.len())
        }
        Entry::Character { user, character: None, .. } => format!("user {} plays as no character", user.0),
        Entry::Character { user, character: Some(id), progress: None } => {
            format!("user {} plays as character {id}", user.0)
        }
        Entry::Character { user, character: Some(id), progress: Some(values) } => {
            format!("user {} plays as character {id}, with the progress {values:?}", user.0)
        }
        Entry::Saved { tick } => format!("the store has saved the room as of tick {tick}"),
        Entry::Place(place) => format!("the room learns that it is {:?}", place.room),
        Entry::Belongings { user, belongings, .. } => format!("user {} brings {belongings:?}", user.0),
        Entry::Answer { request, answer } => format!("the store answers request {request} with {answer:?}"),
        Entry::Mailbox { character, mailbox } => format!("character {character} has {mailbox:?}"),
        Entry::Party { user, membership } => format!("user {} has {membership:?}", user.0),
        Entry::Connection { player, is_connected: true } => format!("player {player} is connected again"),
        Entry::Connection { player, is_connected: false } => format!("player {player} loses the connection"),
        Entry::Reconfigured => "the room goes on under the configuration's changed rules".into(),
        Entry::End { cutoff, .. } => format!("the contest ends, as {}", cutoff.reason()),
        Entry::Reload { rules, .. } => {
            format!("the room is given version {}", script_version(rules).unwrap_or_default())
        }
        Entry::Overrun { call, message, .. } => format!("call {call} of the script hits a limit: {message}"),
        Entry::Rules { changes } => format!("the changed rules are now {changes:?}"),
        Entry::Skip { player, number } => format!("player {player} skips to input {number}"),
        Entry::Input { player, number, input } => {
            let input = match input {
                Input::Steer(to) => format!("steer ({}, {})", units(to.x), units(to.y)),
                Input::Look(at) => format!("look at ({}, {})", units(at.x), units(at.y)),
                other => {
                    manifest.and_then(|manifest| command_text(other, manifest)).unwrap_or_else(|| format!("{other:?}"))
                }
            };
            format!("player {player}, input {number}: {input}")
        }
        other => format!("{other:?}"),
    }
}
