//! `vivarium replay info`

use super::{counted, hash_text, time_text};
use crate::cli::render::{event_json, event_text};
use serde_json::json;
use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;
use vivarium_replay::{Header, Log, Summary, Timeline};
use vivarium_sim::{Games, rules_without_script};
use vivarium_sync::Event;
use vivarium_sync::message::Printable;

/// The most names that the text lists.
const MAX_NAMES: usize = 12;
/// The text lists this many of the last versions of a script.
const MAX_VERSIONS: usize = 12;

#[derive(clap::Args)]
pub struct Arguments {
    /// A .replay file
    file: PathBuf,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: Arguments, games: &Games, out: &mut impl Write) -> anyhow::Result<()> {
    let log = Log::open(&arguments.file)?;
    let header = log.header().clone();
    let bytes = log.length_bytes();
    let mut timeline = Timeline::new(games, log)?;
    let mut result = None;
    while let Some(events) = timeline.next_events()? {
        result = result.or(events.into_iter().find(|event| matches!(event, Event::Result(_))));
    }
    let summary = timeline.finish()?;
    if arguments.json {
        writeln!(out, "{}", as_json(&header, &summary, result.as_ref(), bytes))?;
    } else {
        for (label, value) in as_rows(&header, &summary, result.as_ref(), bytes) {
            writeln!(out, "{label:9}{}", Printable(&value))?;
        }
    }
    Ok(())
}

fn as_json(header: &Header, summary: &Summary, result: Option<&Event>, bytes: u64) -> serde_json::Value {
    json!({
        "game": header.spec.game,
        "ticks": summary.last_tick - summary.first_tick,
        "players": summary.names.len(),
        "seed": header.spec.seed,
        "hash": hash_text(summary.hash),
        "names": summary.names.values().collect::<Vec<_>>(),
        "result": result.map(|result| event_json(result, &|player| summary.names.get(&player).cloned())),
        "room": header.room,
        "instance": hash_text(header.run.instance),
        "epoch": header.run.epoch,
        "segment": header.segment,
        "follows": header.follows,
        "first_tick": summary.first_tick,
        "last_tick": summary.last_tick,
        "tick_rate": summary.tick_rate,
        "started": time_text(summary.first_unix_ms),
        "ended": time_text(summary.last_unix_ms),
        "rules_version": header.spec.rules_version,
        "rules": rules_without_script(&summary.rules),
        "versions": Vec::from_iter(summary.versions.iter().map(|(tick, version)| json!({"tick": tick, "version": version}))),
        "inputs": summary.entries,
        "events": summary.events,
        "snapshots": summary.snapshots,
        "bytes": bytes,
        "warnings": summary.warnings,
    })
}

fn as_rows(header: &Header, summary: &Summary, result: Option<&Event>, bytes: u64) -> Vec<(&'static str, String)> {
    let Header { room, run, segment, spec, .. } = header;
    let ticks = summary.last_tick - summary.first_tick;
    let length = summary.tick_rate.map_or(String::new(), |rate| {
        format!(" ({} at {rate} a second)", humantime::format_duration(Duration::from_secs(ticks / u64::from(rate))))
    });
    let names: Vec<_> = summary.names.values().take(MAX_NAMES).map(String::as_str).collect();
    let players = match summary.names.len() {
        0 => "none".into(),
        count if count > MAX_NAMES => format!("{count}: {} and {} more", names.join(", "), count - MAX_NAMES),
        count => format!("{count}: {}", names.join(", ")),
    };
    let held = [(summary.entries, "input"), (summary.events, "event"), (summary.snapshots, "snapshot")];
    let mut rows = vec![
        ("game", format!("{}, rules version {}", spec.game, spec.rules_version)),
        ("room", format!("{room}, instance {:016x}, epoch {}, segment {segment}", run.instance, run.epoch)),
        ("ticks", format!("{ticks}, from {} to {}{length}", summary.first_tick, summary.last_tick)),
        ("time", format!("{} to {}", time_text(summary.first_unix_ms), time_text(summary.last_unix_ms))),
        ("players", players),
    ];
    rows.extend(result.map(|result| ("result", event_text(result, &|player| summary.names.get(&player).cloned()))));
    rows.extend([
        ("seed", spec.seed.to_string()),
        ("hash", hash_text(summary.hash)),
        ("size", format!("{bytes} bytes: {}", held.map(|(count, noun)| counted(count, noun)).join(", "))),
    ]);
    let skipped = summary.versions.len().saturating_sub(MAX_VERSIONS);
    let earlier = (skipped > 0).then(|| format!("{}, which --json lists", counted(skipped as u64, "earlier version")));
    let versions =
        summary.versions[skipped..].iter().map(|(tick, version)| format!("version {version} from tick {tick}"));
    rows.extend(
        earlier
            .into_iter()
            .chain(versions)
            .enumerate()
            .map(|(index, line)| (if index == 0 { "script" } else { "" }, line)),
    );
    let rules = rules_without_script(&summary.rules);
    let rules = rules.lines().filter(|line| !line.is_empty()).enumerate();
    rows.extend(rules.map(|(index, line)| (if index == 0 { "rules" } else { "" }, line.into())));
    rows.extend(summary.warnings.iter().map(|warning| ("warning", warning.clone())));
    rows
}
