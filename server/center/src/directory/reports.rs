//! What a scene host on another node says of its rooms.

use super::Directory;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::sync::Arc;
use vivarium_api::ScriptError;
use vivarium_base::lock;
use vivarium_base::metrics::{Recent, RoomMetrics};
use vivarium_scene::{RoomChange, ScriptStatus};
use vivarium_sim::Progress;
use vivarium_sync::{Tick, UserId};

/// Each says all there is to say, so that one that is lost does no harm.
#[derive(Serialize, Deserialize)]
pub struct RoomReport {
    pub name: Arc<str>,
    /// The id in the room's route.
    pub id: u64,
    /// Rises each time the room is given to a host.
    pub term: u64,
    pub tick: Tick,
    pub players: i64,
    pub bots: i64,
    pub instance: Option<u64>,
    pub seated: Vec<UserId>,
    /// It is left out while it has not changed.
    pub progress: Option<Vec<Progress>>,
    /// Whether the store has its result.
    pub is_settled: bool,
    /// Whether its game has a result, which need not be one that is stored.
    #[serde(default)]
    pub is_over: bool,
    /// It holds only the last two seconds of tick times.
    pub recent: Recent,
    pub script: Option<ScriptStatus>,
    /// Those since the last report. They are lost with it, but the room's log has them.
    #[serde(default)]
    pub script_errors: Vec<ScriptError>,
}

impl RoomReport {
    pub fn of(
        name: Arc<str>,
        (id, term): (u64, u64),
        metrics: &RoomMetrics,
        seated: Vec<UserId>,
        is_settled: bool,
    ) -> Self {
        let mut recent = lock(&metrics.recent).clone();
        recent.slowest.drain(..recent.slowest.len().saturating_sub(2));
        let tick = metrics.tick.get();
        let players = metrics.players.get();
        let bots = metrics.bots.get();
        Self {
            name,
            id,
            term,
            tick,
            players,
            bots,
            instance: None,
            seated,
            progress: None,
            is_settled,
            is_over: false,
            recent,
            script: None,
            script_errors: Vec::new(),
        }
    }
}

impl Directory {
    /// Takes in what a room says of itself.
    pub fn take_change(&self, name: &str, change: RoomChange) {
        let RoomChange { instance, seated, progress, script, script_errors, is_over } = change;
        self.keep_errors(name, script_errors);
        if let Some(room) = lock(&self.0).rooms.get_mut(name) {
            room.instance = Some(instance);
            room.is_over |= is_over;
            room.script = script.or(room.script.take());
            if let Some(progress) = progress {
                room.progress = progress;
            }
        }
        if let Some(seated) = seated {
            self.note(name, seated);
        }
    }

    /// False only if no room of this name is open, or its host has told of another instance.
    pub fn may_be_running(&self, name: &str, instance: u64) -> bool {
        lock(&self.0).rooms.get(name).is_some_and(|room| room.instance.is_none_or(|running| running == instance))
    }

    pub fn progress(&self, name: &str, character: u64) -> Option<BTreeMap<String, i64>> {
        let state = lock(&self.0);
        let progress = state.rooms.get(name)?.progress.iter().find(|progress| progress.character == character)?;
        Some(progress.values.clone())
    }

    pub fn take_report(&self, report: RoomReport) {
        let metrics = match lock(&self.0).rooms.get_mut(&report.name) {
            Some(room) if room.route.id == report.id && room.term <= report.term => {
                room.term = report.term;
                room.metrics.clone()
            }
            _ => return,
        };
        if let Some(instance) = report.instance {
            self.take_change(
                &report.name,
                RoomChange {
                    instance,
                    seated: Some(report.seated),
                    progress: report.progress,
                    script: report.script,
                    script_errors: report.script_errors,
                    is_over: report.is_over,
                },
            );
        }
        if report.is_settled {
            self.settle(&report.name);
        }
        metrics.tick.set(report.tick);
        metrics.players.set(report.players);
        metrics.bots.set(report.bots);
        let mut recent = lock(&metrics.recent);
        recent.late_ticks = report.recent.late_ticks;
        recent.changed_rules = report.recent.changed_rules;
        for (second, took) in report.recent.slowest {
            recent.note(second, took);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use vivarium_config::Config;

    #[test]
    fn a_host_that_has_lost_a_room_is_not_believed() {
        let games = vivarium_sim::Games::new().with::<vivarium_balls::Balls>();
        let config = Config::parse("", "rooms.hall.game = 'balls'", &games).unwrap();
        let plans = vivarium_scene::RoomPlan::all(
            &config,
            &games,
            &vivarium_bots::Host::in_process(config.bots.limits()).unwrap(),
        )
        .unwrap();
        let open = vec![(plans[0].clone(), 7)];
        let directory = Directory::new(plans, open, &config.scene, vivarium_base::platform::Platform::OS, |_, _| {
            Default::default()
        });
        for (term, tick) in [(2, 200), (1, 100)] {
            let report = RoomReport::of("hall".into(), (7, term), &Default::default(), Vec::new(), false);
            directory.take_report(RoomReport { tick, ..report });
        }
        assert_eq!(directory.room("hall").unwrap().1.tick.get(), 200);
    }
}
