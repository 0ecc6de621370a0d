//! What a room gives to the commit path.

use crate::bots::{Printed, Question};
use crate::effects::{ReplyTo, StoreRequest};
use crate::{Marker, RoomPlan, ScriptStatus};
use bytes::Bytes;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use vivarium_api::{GameKind, ScriptError};
use vivarium_base::lock;
use vivarium_base::metrics::RoomMetrics;
use vivarium_replay::Record;
use vivarium_sim::{Progress, RoomSpec};
use vivarium_store::GameResult;
use vivarium_sync::{Run, Tick, UserId};
use vivarium_world::PartyRequest;

/// What one piece of a room's work gave. The frames must wait until the records are written.
#[derive(Default)]
pub struct Batch {
    pub run: Run,
    /// Their times of day are left for the worker to fill in.
    pub records: Vec<Record>,
    pub frames: Vec<Bytes>,
    /// The last tick made.
    pub tick: Tick,
    /// How many people and bots play. It is unknown while the room is restarting.
    pub players: Option<(usize, usize)>,
    /// The people who play, if they have changed.
    pub seated: Option<Vec<UserId>>,
    /// True once its game has a result.
    pub is_over: bool,
    pub finished: Option<GameResult>,
    /// The progress of the seated characters, if it has changed.
    pub progress: Option<Vec<Progress>>,
    pub request: Option<StoreRequest>,
    pub party_requests: Vec<(UserId, PartyRequest)>,
    /// The rules that differ from the first ones, if they may have changed.
    pub rules: Option<String>,
    /// Each is to be put to its bot, and the reply given to [`LiveRoom::take_reply`].
    pub questions: Vec<Question>,
    pub printed: Vec<Printed>,
    /// How the room has fared with a release of its game, if it has just tried one.
    pub script: Option<ScriptStatus>,
    pub script_errors: Vec<ScriptError>,
    /// True if this instance makes no more ticks. Another may take its place.
    pub ends_instance: bool,
    /// True if the room is over, and must be dropped.
    pub is_last: bool,
    /// Whether the tick began late, if this work made one.
    pub late: Option<bool>,
    /// Whoever writes the log sets this to have a snapshot in the room's next batch, as only that can begin a segment.
    pub(crate) snapshot_wanted: Arc<AtomicBool>,
    pub(crate) panics: u64,
}

impl Batch {
    /// True if there is nothing in it to commit.
    pub fn is_empty(&self) -> bool {
        self.records.is_empty()
            && self.frames.is_empty()
            && self.printed.is_empty()
            && self.script.is_none()
            && self.request.is_none()
            && self.progress.is_none()
            && !self.ends_instance
    }

    /// Call it once the records are written.
    pub fn show_in(&self, metrics: &RoomMetrics) {
        metrics.panics.inc_by(self.panics);
        metrics.tick.set(self.tick);
        if let Some((people, bots)) = self.players {
            metrics.players.set(people as i64);
            metrics.bots.set(bots as i64);
        }
        if let Some(rules) = &self.rules {
            lock(&metrics.recent).changed_rules.clone_from(rules);
        }
    }
}

/// What the commit path needs to know of a room.
pub struct RoomInfo {
    pub name: Arc<str>,
    /// Its `family` is the folder of its logs, within that of all replays.
    pub marker: Marker,
    /// If its log goes on from before a restart: the instance, the next segment, and the last tick.
    pub resumed: Option<(u64, u32, Tick)>,
    /// If this is later than that tick, the restart has taken the room back from here.
    pub unrecorded_to: Tick,
    pub spec: RoomSpec,
    pub metrics: RoomMetrics,
    /// Only a game between two known sides has it.
    pub pairing: Option<GameKind>,
    pub reply_to: ReplyTo,
    paused: AtomicBool,
}

impl RoomInfo {
    pub fn of(plan: &RoomPlan, metrics: RoomMetrics, reply_to: ReplyTo) -> Self {
        Self {
            name: plan.name.clone(),
            reply_to,
            marker: Marker::of(plan),
            resumed: plan.resumed.as_ref().map(|end| (end.run.instance, end.next_segment, end.tick)),
            unrecorded_to: plan.resumed.as_ref().map_or(0, |resumed| resumed.unrecorded_to),
            spec: plan.spec.clone(),
            metrics,
            pairing: plan.pairing().map(|pairing| pairing.kind),
            paused: false.into(),
        }
    }

    /// No tick of such a room may be missing from its log.
    pub fn is_rated(&self) -> bool {
        self.pairing == Some(GameKind::Match)
    }

    /// While this is true, the room's frames are held back, and it must make no more.
    pub fn is_paused(&self) -> bool {
        self.paused.load(Ordering::Relaxed)
    }

    pub fn set_paused(&self, is_paused: bool) {
        self.paused.store(is_paused, Ordering::Relaxed);
    }
}
