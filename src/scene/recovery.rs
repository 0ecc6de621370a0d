//! Brings back the rooms that were open when the server last stopped, however it stopped.
//!
//! While a room is open, `DIR/open/INSTANCE.json` says so, and holds the little that its log does not.

use super::{BotPlan, Origin, Purpose, RoomPlan, archive, report};
use crate::config::house_bot;
use crate::refused::Answer;
use crate::store::Report;
use anyhow::{Context, bail, ensure};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use vivarium_bots::Host;
use vivarium_replay::{Log, Playback};
use vivarium_sim::{Games, RoomSpec};
use vivarium_sync::{Role, Run, Tick, UserId};

const VERSION: u32 = 1;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Marker {
    version: u32,
    pub room: String,
    pub family: String,
    origin: Option<Origin>,
}

/// Where a room's log ends.
pub struct Resumed {
    /// With the epoch after the log's.
    pub run: Run,
    pub tick: Tick,
    pub snapshot: Vec<u8>,
    pub next_segment: u32,
    /// Those who have seats.
    pub users: Vec<UserId>,
    /// Whether its game has a result.
    pub is_over: bool,
}

/// What a marker and its log say.
struct Found {
    marker: Marker,
    spec: RoomSpec,
    resumed: Resumed,
    report: Option<Report>,
}

fn marker_path(folder: &Path, instance: u64) -> PathBuf {
    folder.join(format!("{instance:016x}.json"))
}

impl Marker {
    pub fn of(plan: &RoomPlan) -> Self {
        Self {
            version: VERSION,
            room: plan.name.to_string(),
            family: plan.family.to_string(),
            origin: plan.origin.clone(),
        }
    }

    pub fn place(&self, folder: &Path, instance: u64) -> io::Result<()> {
        fs::create_dir_all(folder)?;
        fs::write(marker_path(folder, instance), serde_json::to_vec(self)?)
    }

    fn read(folder: &Path, instance: u64) -> anyhow::Result<Self> {
        let marker: Self = serde_json::from_slice(&fs::read(marker_path(folder, instance))?)?;
        ensure!(marker.version == VERSION, "a newer version of the program opened it");
        Ok(marker)
    }

    pub fn remove(folder: &Path, instance: u64) {
        // One that stays is refused at the next start, or its room opens only to close again.
        drop(fs::remove_file(marker_path(folder, instance)));
    }
}

pub struct Recovery<'a> {
    pub games: &'a Games,
    pub bots: &'a Host,
    /// Those of the configuration.
    pub plans: &'a [RoomPlan],
    pub markers: &'a Path,
    pub replays: &'a Path,
    /// Stores a result.
    pub record: &'a dyn Fn(Report) -> Answer<()>,
}

impl Recovery<'_> {
    /// A plan for each room that can go on. The others are forgotten, and their logs stay. Either way, a result
    /// that a log has is stored.
    pub fn plans(&self, is_wanted: bool) -> anyhow::Result<Vec<RoomPlan>> {
        let files = fs::read_dir(self.markers).into_iter().flatten().flatten().map(|entry| entry.path());
        let instance_of =
            |path: &Path| u64::from_str_radix(path.file_name()?.to_str()?.strip_suffix(".json")?, 16).ok();
        let mut segments: HashMap<u64, BTreeMap<u32, PathBuf>> =
            files.filter_map(|path| Some((instance_of(&path)?, BTreeMap::new()))).collect();
        if segments.is_empty() {
            return Ok(Vec::new());
        }
        for (path, _) in archive::segments_of(self.replays) {
            if let Some((instance, number)) = path.file_name().and_then(|name| archive::numbers_in(name.to_str()?)) {
                segments.entry(instance).and_modify(|known| drop(known.insert(number, path)));
            }
        }
        let mut candidates = Vec::new();
        for (instance, segments) in segments {
            let mut found = self.read(instance, segments);
            if let Some(report) = found.as_mut().ok().and_then(|found| found.report.take()) {
                (self.record)(report).context("cannot store the result of a game from before the restart")?;
            }
            let outcome = is_wanted.then(|| self.plan(found?));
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
        let Marker { room, family, origin, .. } = Marker::read(self.markers, instance).ok()?;
        let origin = origin
            .filter(|it| matches!(it.purpose, Purpose::Lasting) && self.plans.iter().all(|plan| *plan.name != room))?;
        let plan = self.plans.iter().find(|plan| *plan.name == family)?.clone();
        Some(RoomPlan { name: room.into(), ..plan.made_for(origin) })
    }

    fn plan(&self, Found { marker, spec, resumed, .. }: Found) -> anyhow::Result<RoomPlan> {
        let configured = self.plans.iter().find(|plan| *plan.name == marker.family);
        let mut plan = configured.with_context(|| format!("{:?} is no longer configured", marker.family))?.clone();
        let is_allowed = match marker.origin.as_ref().map(|origin| &origin.purpose) {
            None => !plan.on_demand,
            Some(Purpose::Line(line)) => *line <= plan.lines,
            Some(Purpose::Lasting) => self.plans.iter().all(|other| *other.name != marker.room),
            Some(Purpose::Duel(stakes)) if stakes.accounts().any(|(_, by_bot)| by_bot) => match resumed.is_over {
                true => bail!("its game is over"),
                false => bail!("a bot would start afresh in it, so its game is void"),
            },
            Some(_) => plan.on_demand || plan.copies,
        };
        ensure!(is_allowed, "`on_demand`, `copies` or `lines` of {} has changed", plan.name);
        // Resolving them again adds the keys that this version has gained.
        let rules = self.games.spec(&spec.game, &spec.rules)?.rules;
        ensure!((&spec.game, &rules) == (&plan.spec.game, &plan.spec.rules), "the rules of {} have changed", plan.name);
        (plan.spec.seed, plan.spec.rules_version) = (spec.seed, spec.rules_version);
        if let Some(origin) = marker.origin {
            let manifest = self.games.manifest(&plan.spec)?;
            for name in &origin.bots {
                // The second of two is numbered.
                let (_, program) = house_bot(self.bots, name.split(' ').next().unwrap_or_default(), &manifest)?;
                plan.bots.push(BotPlan { name: name.clone(), program, owner: origin.opener.map_or(0, |user| user.0) });
            }
            plan = RoomPlan { name: marker.room.into(), ..plan.made_for(origin) };
        }
        Ok(RoomPlan { resumed: Some(Arc::new(resumed)), ..plan })
    }

    fn read(&self, instance: u64, mut segments: BTreeMap<u32, PathBuf>) -> anyhow::Result<Found> {
        let marker = Marker::read(self.markers, instance)?;
        while let Some((number, path)) = segments.pop_last() {
            let mut playback = match Log::open(&path).and_then(|log| Playback::new(self.games, log)) {
                // The server stopped while it was opening this one, so no client saw anything that is in it.
                Err(error) if error.fault.is_unwritten() => {
                    fs::remove_file(&path).with_context(|| format!("cannot remove {}", path.display()))?;
                    continue;
                }
                other => other?,
            };
            playback.seek_to_end()?;
            let (header, room) = (playback.header(), playback.room());
            let run = Run { epoch: header.run.epoch.wrapping_add(1), ..header.run };
            let resumed = Resumed {
                run,
                tick: room.tick(),
                snapshot: room.snapshot(),
                next_segment: number.saturating_add(1),
                users: room.roster().filter(|it| it.role != Role::Bot).map(|it| it.user).collect(),
                is_over: room.result().is_some(),
            };
            let report = report::of(room, &marker.family, marker.origin.as_ref(), instance);
            return Ok(Found { marker, spec: header.spec.clone(), resumed, report });
        }
        bail!("its log is gone")
    }
}
