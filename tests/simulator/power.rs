//! A loss of power: every process dies, and whatever was not synced is gone. The database loses nothing.

use super::record::Shown;
use super::run::World;
use anyhow::ensure;
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;
use vivarium_base::lock;
use vivarium_sync::Tick;

/// Files are synced each second, and a sync begins in the step after it is asked for.
const FILE_WINDOW: Duration = Duration::from_millis(1060);

/// What the losses of power have taken, and so what the checks must allow.
#[derive(Default)]
pub struct Losses {
    /// For each loss, the tick at which it left the log of each instance that had been shown.
    log_ends: Vec<BTreeMap<u64, Option<Tick>>>,
    /// The instances that have lost ticks which were shown.
    pub shortened: BTreeSet<u64>,
    /// The instances that cannot go on, as their logs are gone or end before their last cuts.
    pub ended: BTreeSet<u64>,
    /// The instances that were settled before a loss. If that brings the log of one back, the store fences it.
    pub settled: BTreeSet<u64>,
    /// The games whose results the store took while JetStream had not synced them. Such a game may be played on.
    pub unlogged_results: BTreeSet<u64>,
}

impl Losses {
    pub fn has_taken(&self, Shown { era, instance, tick }: Shown) -> bool {
        self.log_ends.get(era).is_some_and(|ends| ends.get(&instance).copied().flatten() < Some(tick))
    }
}

impl World {
    /// Fails if a tick is lost that should have been synced.
    pub fn lose_power(&mut self) -> anyhow::Result<()> {
        for supervisor in &mut self.supervisors {
            supervisor.kill();
        }
        let environment = &self.environment;
        lock(&environment.disk).lose_power()?;
        let broker_synced_at = environment.broker.as_ref().map(|server| {
            let jetstream = &mut lock(server).jetstream;
            jetstream.lose_power();
            jetstream.synced_at
        });
        let syncing_time = self.supervisors[0].machine.syncing_time.get();
        let record = &mut *lock(&environment.record);
        let mut ends = BTreeMap::new();
        for frame in record.frames.iter().filter(|frame| frame.shown.era == record.era) {
            let Shown { instance, tick, .. } = frame.shown;
            let log_end = match ends.get(&instance) {
                Some(end) => *end,
                None => *ends.entry(instance).or_insert(environment.durable_end(&frame.room, instance)?),
            };
            let end = log_end.map(|end| end.tick);
            if end < Some(tick) {
                let is_recent = broker_synced_at
                    .map_or(syncing_time <= frame.syncing_time + FILE_WINDOW, |synced_at| frame.at >= synced_at);
                ensure!(
                    is_recent || frame.may_be_unrecorded,
                    "the loss of power at {:?} took tick {tick} of {}, which was shown at {:?}",
                    self.now,
                    frame.room,
                    frame.at
                );
                self.losses.shortened.insert(instance);
                self.observed.forget_inputs(instance);
            }
            // A room goes on in the epoch after its log's, and the store refuses any that is before its last cut's.
            let is_outranked = log_end.map(|end| end.epoch + 1) < record.cut_epochs.get(&instance).copied();
            if end.is_none() || end < record.cut_ticks.get(&instance).copied() || is_outranked {
                self.losses.ended.insert(instance);
            }
        }
        if let Some(synced_at) = broker_synced_at {
            let recent = record.results_stored_at.iter().filter(|(_, stored_at)| **stored_at >= synced_at);
            self.losses.unlogged_results.extend(recent.map(|(instance, _)| *instance));
        }
        self.losses.settled.extend(&record.closed);
        self.losses
            .log_ends
            .push(ends.into_iter().map(|(instance, end)| (instance, end.map(|end| end.tick))).collect());
        record.era += 1;
        self.observed.era += 1;
        Ok(())
    }
}
