//! Looks for whatever would keep a room from replaying. Beside the room run a twin, and copies that are restored from
//! its snapshots at random ticks. All take the same inputs, and must agree after every tick.

use crate::script::Script;
use crate::{Cause, CommandCount, Crowd, Finding, commands};
use std::collections::BTreeSet;
use vivarium_sim::{Dice, Difference, Entry, Games, Panic, Room, RoomError, RoomSpec, Unsaved};
use vivarium_sync::{Run, Tick};

/// How many ticks each copy lasts, on average. State that is missed may matter at once, or only much later.
const COPY_LIVES: [u64; 3] = [4, 32, 256];
/// A game that has a result is played for this many more ticks.
const TICKS_AFTER_RESULT: u64 = 5;

#[derive(Debug, Default)]
pub struct CheckReport {
    pub ticks: u64,
    pub games: u64,
    pub restores: u64,
    pub finding: Option<Finding>,
    /// Components that snapshots missed, even if nothing came of it.
    pub unsaved_components: BTreeSet<String>,
    /// One for each of the game's commands, in the order in which it declares them.
    pub commands: Vec<CommandCount>,
}

impl CheckReport {
    /// The names of the commands whose effects the check has not seen.
    pub fn never_accepted(&self) -> Vec<String> {
        self.commands.iter().filter(|count| count.accepted == 0).map(|count| count.name.clone()).collect()
    }

    /// What the game's author should know of a check that found no fault.
    pub fn warnings(&self) -> Vec<String> {
        if self.finding.is_some() {
            return Vec::new();
        }
        let missed = |name| format!("snapshots miss the component `{name}`, though nothing came of it here");
        let untried = self.commands.iter().filter_map(CommandCount::warning);
        self.unsaved_components.iter().map(missed).chain(untried).collect()
    }
}

struct Restored {
    room: Room,
    at: Tick,
    unsaved: Unsaved,
}

struct Trial<'a> {
    games: &'a Games,
    spec: &'a RoomSpec,
    room: Room,
    twin: Room,
    copies: [Option<Restored>; COPY_LIVES.len()],
    dice: Dice,
    report: &'a mut CheckReport,
}

/// Plays games of random players, each with the seed after the last, until one shows a fault or the ticks are used up.
pub fn check_at_random(
    games: &Games,
    spec: &RoomSpec,
    crowd: Crowd,
    mut on_tick: impl FnMut(),
) -> Result<CheckReport, RoomError> {
    let mut report = CheckReport::default();
    while report.ticks < crowd.ticks && report.finding.is_none() {
        let spec = RoomSpec { seed: spec.seed.wrapping_add(report.games), ..spec.clone() };
        let mut script = Script::new(spec.seed, crowd.players);
        let mut last_tick = crowd.ticks - report.ticks;
        let entries = |room: &Room| {
            last_tick = room.result().map_or(last_tick, |_| last_tick.min(room.tick() + TICKS_AFTER_RESULT));
            (room.tick() < last_tick).then(|| script.entries(room)).inspect(|_| on_tick())
        };
        check(games, &spec, None, entries, &mut report)?;
    }
    Ok(report)
}

/// Plays one game, from its seed or from a `snapshot`, for as long as `entries` has more. It adds to the `report`.
pub fn check(
    games: &Games,
    spec: &RoomSpec,
    snapshot: Option<&[u8]>,
    mut entries: impl FnMut(&Room) -> Option<Vec<Entry>>,
    report: &mut CheckReport,
) -> Result<(), RoomError> {
    let open =
        |run| snapshot.map_or_else(|| Room::new(games, spec, run), |state| Room::restore(games, spec, run, state));
    report.games += 1;
    // One makes frames, as a live room does, and the others do not, as in a replay.
    let (room, twin) = match (open(Some(Run { instance: 0, epoch: 0 })), open(None)) {
        (Err(RoomError::Panic(Panic(message))), _) | (_, Err(RoomError::Panic(Panic(message)))) => {
            let cause = Cause::Panic(message);
            let differences = Vec::new();
            let unsaved = Unsaved::default();
            report.finding = Some(Finding { cause, seed: spec.seed, tick: 0, differences, unsaved });
            return Ok(());
        }
        (room, twin) => (room?, twin?),
    };
    commands::places(&mut report.commands, room.manifest());
    let mut trial = Trial { games, spec, room, twin, copies: Default::default(), dice: Dice::new(spec.seed), report };
    let mut verdict = trial.look();
    while verdict.is_ok()
        && let Some(entries) = entries(&trial.room)
    {
        verdict = trial.step(&entries).and_then(|()| trial.look());
    }
    trial.report.finding = verdict.err().map(|finding| *finding);
    Ok(())
}

impl Trial<'_> {
    fn found(&self, cause: Cause, differences: Vec<Difference>, unsaved: Unsaved) -> Result<(), Box<Finding>> {
        Err(Finding { cause, seed: self.spec.seed, tick: self.room.tick(), differences, unsaved }.into())
    }

    fn step(&mut self, entries: &[Entry]) -> Result<(), Box<Finding>> {
        let outcome = match self.room.step(entries) {
            Ok(outcome) => outcome,
            Err(Panic(message)) => return self.found(Cause::Panic(message), Vec::new(), Unsaved::default()),
        };
        self.report.ticks += 1;
        if let Some(cause) = Cause::of_script(&outcome.events) {
            return self.found(cause, Vec::new(), Unsaved::default());
        }
        let room = &self.room;
        commands::count(&mut self.report.commands, room, entries, &outcome);
        // The others take the tick as a log would hold it.
        let recorded = [entries, &outcome.overruns].concat();
        // Steps another room, and says how it differs if it does.
        let follow = |other: &mut Room| match other.repeat(&recorded) {
            Ok(theirs) if (theirs.hash, &theirs.events) == (outcome.hash, &outcome.events) => None,
            Ok(_) => Some(room.differences(other)),
            Err(_) => Some(vec![Difference { part: "whether the tick panics", entity: None }]),
        };
        if let Some(differences) = follow(&mut self.twin) {
            return self.found(Cause::Runs, differences, Unsaved::default());
        }
        let astray = self
            .copies
            .iter_mut()
            .flatten()
            .find_map(|copy| Some((follow(&mut copy.room)?, copy.at, copy.unsaved.clone())));
        astray.map_or(Ok(()), |(differences, at, unsaved)| self.found(Cause::Restore(at), differences, unsaved))
    }

    /// Checks the room as it stands between two ticks.
    fn look(&mut self) -> Result<(), Box<Finding>> {
        if self.room.hash() != self.twin.hash() {
            return self.found(Cause::Runs, self.room.differences(&self.twin), Unsaved::default());
        }
        let mut unsaved = self.room.unsaved();
        // These are the script engine's caches, which it makes again after a restore.
        unsaved.resources.retain(|name| !name.starts_with("vivarium_script::"));
        let stale = self.room.stale_parts();
        if !unsaved.strays.is_empty() {
            return self.found(Cause::Stray, Vec::new(), unsaved);
        }
        if !stale.is_empty() {
            let differences = stale.into_iter().map(|part| Difference { part, entity: None }).collect();
            return self.found(Cause::Unnoted, differences, Unsaved::default());
        }
        self.report.unsaved_components.extend(unsaved.components.iter().cloned());
        for (place, life) in COPY_LIVES.into_iter().enumerate() {
            if self.copies[place].is_none() || self.dice.chance(1, life) {
                let room = match Room::restore(self.games, self.spec, None, &self.room.snapshot()) {
                    Ok(room) if room.hash() == self.room.hash() => room,
                    Ok(room) => return self.found(Cause::Snapshot(None), self.room.differences(&room), unsaved),
                    Err(error) => return self.found(Cause::Snapshot(Some(error.to_string())), Vec::new(), unsaved),
                };
                self.copies[place] = Some(Restored { at: room.tick(), room, unsaved: unsaved.clone() });
                self.report.restores += 1;
            }
        }
        Ok(())
    }
}
