//! Brings back the rooms that were open when the server last stopped, however it stopped.

use crate::lineup::Lineup;
use crate::naming::{name_of, segment_named, segments_of};
use crate::{Marker, Purpose, RoomCatalog, RoomPlan, report};
use anyhow::{Context, bail};
use std::collections::BTreeMap;
use std::fs;
use std::io::{Read, Seek};
use std::path::{Path, PathBuf};
use vivarium_base::error::ServerResult;
use vivarium_replay::{Log, Playback, Record};
use vivarium_sim::RoomSpec;
use vivarium_store::GameResult;
use vivarium_sync::{Role, Run, Tick, UserId};

/// Where a room's log ends.
pub struct Resumed {
    /// With the epoch after the log's.
    pub run: Run,
    pub tick: Tick,
    /// If this is later than `tick`, the room had played on to it while its log could not be written.
    pub unrecorded_to: Tick,
    pub snapshot: Vec<u8>,
    pub next_segment: u32,
    /// Those who have seats.
    pub users: Vec<UserId>,
    /// Whether its game has a result.
    pub is_over: bool,
}

/// What a marker and its log say.
pub struct RecoveredLog {
    pub(super) marker: Marker,
    pub(super) spec: RoomSpec,
    pub(super) resumed: Resumed,
    pub report: Option<GameResult>,
}

impl RecoveredLog {
    /// `playback` is of the log's last segment.
    pub fn at_end(marker: Marker, mut playback: Playback<impl Read + Seek>) -> anyhow::Result<Self> {
        let mut lineup = Lineup::of(playback.room());
        playback.seek_to_end()?;
        if playback.room().result().is_some() {
            // Only the log knows of those who have left.
            let log = playback.log_from_start();
            while let Ok(Some(record)) = log.next_record() {
                if let Record::Tick { entries, events, .. } = record {
                    lineup.note(&entries, &events);
                }
            }
        }
        let (header, room) = (playback.header(), playback.room());
        let resumed = Resumed {
            run: Run { epoch: header.run.epoch.wrapping_add(1), ..header.run },
            tick: room.tick(),
            unrecorded_to: 0,
            snapshot: room.snapshot(),
            next_segment: header.segment.saturating_add(1),
            users: room.roster().filter(|it| it.role != Role::Bot).map(|it| it.user).collect(),
            is_over: room.result().is_some(),
        };
        let report = report::of(room, &lineup, &marker.family, marker.origin.as_ref(), header.run.instance);
        Ok(Self { marker, spec: header.spec.clone(), resumed, report })
    }
}

pub struct Recovery<'a> {
    pub repertoire: &'a RoomCatalog,
    pub markers: &'a Path,
    pub replays: &'a Path,
    /// Stores a result.
    pub record: &'a dyn Fn(GameResult) -> ServerResult<()>,
}

impl Recovery<'_> {
    /// A plan for each room that can go on. The others are forgotten, and their logs stay. Either way, a result
    /// that a log has is stored.
    pub fn plans(&self, is_wanted: bool) -> anyhow::Result<Vec<RoomPlan>> {
        let files = fs::read_dir(self.markers).into_iter().flatten().flatten().map(|entry| entry.path());
        let instance_of =
            |path: &Path| u64::from_str_radix(path.file_name()?.to_str()?.strip_suffix(".json")?, 16).ok();
        let mut segments: BTreeMap<u64, BTreeMap<u32, PathBuf>> =
            files.filter_map(|path| Some((instance_of(&path)?, BTreeMap::new()))).collect();
        if segments.is_empty() {
            return Ok(Vec::new());
        }
        for (path, _) in segments_of(self.replays) {
            if let Some((instance, number)) = segment_named(name_of(&path)) {
                segments.entry(instance).and_modify(|known| drop(known.insert(number, path)));
            }
        }
        let mut candidates = Vec::new();
        for (instance, segments) in segments {
            let mut found = self.read(instance, segments);
            if let Some(report) = found.as_mut().ok().and_then(|found| found.report.take()) {
                (self.record)(report).context("cannot store the result of a game from before the restart")?;
            }
            let outcome = is_wanted.then(|| self.repertoire.resume(found?));
            if let Some(Err(error)) = &outcome {
                tracing::warn!(instance = format!("{instance:016x}"), "a room is not resumed: {error:#}");
            }
            match outcome.and_then(Result::ok).or_else(|| self.afresh(instance)) {
                Some(plan) => candidates.push((instance, plan)),
                None => Marker::remove(self.markers, instance),
            }
        }
        // A game whose result was late for the store leaves its marker beside that of the room's next game.
        candidates.sort_by_key(|(_, plan)| plan.resumed.as_ref().is_none_or(|resumed| resumed.is_over));
        let mut plans = BTreeMap::new();
        for (instance, plan) in candidates {
            if plan.resumed.is_none() || plans.contains_key(&plan.name) {
                Marker::remove(self.markers, instance);
            }
            plans.entry(plan.name.clone()).or_insert(plan);
        }
        Ok(plans.into_values().collect())
    }

    /// A room that an admin opened begins anew if it cannot go on, as one of the configuration does.
    fn afresh(&self, instance: u64) -> Option<RoomPlan> {
        let (marker, _) = Marker::read(self.markers, instance).ok()?;
        marker.origin.as_ref().filter(|it| matches!(it.purpose, Purpose::Lasting))?;
        self.repertoire.plan(&marker).ok()
    }

    fn read(&self, instance: u64, mut segments: BTreeMap<u32, PathBuf>) -> anyhow::Result<RecoveredLog> {
        let (marker, unrecorded_to) = Marker::read(self.markers, instance)?;
        while let Some((_, path)) = segments.pop_last() {
            let playback = match Log::open(&path).and_then(|log| Playback::new(&self.repertoire.games, log)) {
                // The server stopped while it was opening this one, so no client saw anything that is in it.
                Err(error) if error.fault.is_unwritten() => {
                    fs::remove_file(&path).with_context(|| format!("cannot remove {}", path.display()))?;
                    continue;
                }
                other => other?,
            };
            let mut found = RecoveredLog::at_end(marker, playback)?;
            found.resumed.unrecorded_to = unrecorded_to;
            let tick = found.resumed.tick;
            if unrecorded_to > tick {
                tracing::warn!(
                    room = found.marker.room,
                    "the room goes back from tick {unrecorded_to} to {tick}, as its log could not be written"
                );
            }
            return Ok(found);
        }
        bail!("its log is gone")
    }
}
