//! Holds rooms' logs against each other, and against the ticks that clients saw.

use crate::Findings;
use crate::server::command;
use anyhow::Context;
use serde_json::Value;
use std::collections::BTreeMap;
use std::path::Path;
use vivarium_client::Tick;
use vivarium_replay::{Error, Log, Record};

/// The last tick that any client saw, by instance and epoch.
pub type SeenTicks = BTreeMap<(u64, u32), Tick>;

/// The two ends of a segment, each as a tick and its hash.
#[derive(Debug)]
struct Segment {
    epoch: u32,
    first: (Tick, u64),
    last: (Tick, u64),
}

/// Gives its instance and its number too. `None` if it ends before its opening snapshot.
fn read(file: &Path) -> Result<Option<(u64, u32, Segment)>, Error> {
    let (mut log, mut ends) = (Log::open(file)?, None);
    while let Some(record) = log.next_record()? {
        if let Record::Snapshot { tick, hash, .. } | Record::Tick { tick, hash, .. } = record {
            ends = Some((ends.map_or((tick, hash), |(first, _)| first), (tick, hash)));
        }
    }
    let (run, number) = (log.header().run, log.header().segment);
    Ok(ends.map(|(first, last)| (run.instance, number, Segment { epoch: run.epoch, first, last })))
}

/// Each segment opens on the very state that the one before it ends in, so no tick is missing or has two histories.
fn is_one_history<'a>(mut segments: impl Iterator<Item = &'a Segment>) -> bool {
    let opening = segments.next().filter(|segment| segment.first.0 == 0);
    let follow = |before: &'a Segment, next: &'a Segment| {
        (next.first == before.last && next.epoch >= before.epoch).then_some(next)
    };
    opening.and_then(|opening| segments.try_fold(opening, follow)).is_some()
}

/// Verifies every log under `folder`, which nothing may be writing to.
pub fn audit(program: &Path, folder: &Path, seen: &SeenTicks, findings: &mut Findings) -> anyhow::Result<()> {
    let output = command(program).args(["replay", "verify", "--json"]).arg(folder).output()?;
    findings.require(
        output.status.success(),
        format!("`replay verify` failed: {}", String::from_utf8_lossy(&output.stderr)),
    );
    let (mut rooms, mut files, mut ticks) = (BTreeMap::<u64, BTreeMap<u32, Segment>>::new(), 0, 0);
    for verdict in serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>() {
        let verdict = verdict?;
        findings.require(verdict["ok"] == true, format!("a log does not verify: {verdict}"));
        (files, ticks) = (files + 1, ticks + verdict["ticks"].as_u64().unwrap_or_default());
        match read(verdict["file"].as_str().context("a verdict names no file")?.as_ref()) {
            Ok(Some((instance, number, segment))) => drop(rooms.entry(instance).or_default().insert(number, segment)),
            Ok(None) => {}
            Err(error) => findings.require(error.fault.is_unwritten(), error),
        }
    }
    findings.figure("logs verified", format!("{files}, with {ticks} ticks"));

    for (instance, segments) in &rooms {
        let miss = format!("the log of {instance:016x} has a gap, an overlap or two histories: {segments:?}");
        findings.require(is_one_history(segments.values()), miss);
    }
    for (&(instance, epoch), &seen) in seen {
        let segments = rooms.get(&instance).into_iter().flat_map(BTreeMap::values);
        let logged = segments.filter(|segment| segment.epoch == epoch).map(|segment| segment.last.0).max();
        let miss =
            format!("a client saw tick {seen} of {instance:016x}, epoch {epoch}, and the log ends at {logged:?}");
        findings.require(logged >= Some(seen), miss);
    }
    if !seen.is_empty() {
        findings.figure("last ticks seen", format!("{}, one for each run of a room", seen.len()));
    }
    Ok(())
}
