//! How a scripted room takes the version of its game that is in play.

use super::{LiveRoom, State};
use crate::{Batch, RoomCatalog};
use bytes::Bytes;
use serde::{Deserialize, Serialize};
use vivarium_api::GameKind;
use vivarium_bus::message::{self, RoomCopy};
use vivarium_sim::{Entry, Room, script_version};
use vivarium_store::Release;
use vivarium_sync::message::Printable;
use vivarium_sync::{Event, Manifest};

/// How a room has fared with the last release that it knows of.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ScriptStatus {
    pub release: u64,
    /// Why the room does not have that release, if it does not.
    pub refusal: Option<String>,
}

#[derive(Default)]
pub struct Reloads {
    /// The rules that the room is to have.
    wanted: Option<(String, Release)>,
    /// True until the room has tried them. It tries each release once.
    is_due: bool,
    /// The hash of the controls that inputs must have been made for.
    controls: u64,
    /// The request for a copy of the room that is yet to be answered.
    pub copy_request: Option<u64>,
    /// True if the center has told of a new version, and the host has yet to hear of that.
    pub has_news: bool,
}

/// A reload whose tick is being made.
pub struct Attempt {
    manifest: Manifest,
    /// The inputs of that tick. They wait for the next, since the reload may change what they mean.
    held: Vec<Entry>,
}

impl Reloads {
    pub fn is_due(&self) -> bool {
        self.is_due
    }

    pub fn has_controls(&self, controls: u64) -> bool {
        self.controls == controls
    }

    pub fn note_controls(&mut self, room: &Room) {
        self.controls = message::hash_of(&room.manifest().controls);
    }

    /// A new instance has begun under the room's first rules.
    pub fn try_again(&mut self) {
        self.is_due = self.wanted.is_some();
    }
}

impl LiveRoom {
    /// Has the room take its game's version in play at its next tick, unless it has tried that already.
    pub fn follow(&mut self, catalog: &RoomCatalog) {
        let in_play = catalog.scripted_rules(&self.plan.family).filter(|(spec, _)| spec.game == self.plan.spec.game);
        let Some((spec, release)) = in_play else { return };
        if self.reloads.wanted.as_ref().is_none_or(|(_, known)| known.number != release.number) {
            self.games = catalog.games.clone();
            self.reloads.wanted = Some((self.plan.rules_under(&self.games, spec), release.clone()));
            self.reloads.is_due = true;
        }
    }

    /// True if the center has told of a new version since the last call.
    pub fn take_news_of_version(&mut self) -> bool {
        std::mem::take(&mut self.reloads.has_news)
    }

    /// The answer to the center's request for a copy, if there is one, with that request's number.
    pub fn take_copy(&mut self) -> Option<(u64, Bytes)> {
        let request = self.reloads.copy_request.take()?;
        let snapshot = match &self.state {
            State::Running(room, _) => room.snapshot(),
            _ => self.checkpoint.snapshot.to_vec(),
        };
        Some((request, message::seal(&RoomCopy { spec: self.plan.spec.clone(), snapshot })))
    }

    /// Settles a reload that needs no tick.
    pub(super) fn skip_needless_reload(&mut self, batch: &mut Batch) {
        let State::Running(room, _) = &self.state else { return };
        let Some((rules, _)) = self.reloads.wanted.as_ref().filter(|_| self.reloads.is_due) else { return };
        if room.rules() == rules {
            self.report_reload(None, batch);
        } else if self.plan.pairing().is_some_and(|pairing| pairing.kind == GameKind::Match) {
            self.report_reload(Some("a rated game keeps the version that it began with".into()), batch);
        }
    }

    /// Puts the reload that is due, if one is, at the head of a tick's entries.
    pub(super) fn begin_reload(&self, room: &Room, entries: &mut Vec<Entry>) -> Option<Attempt> {
        let (rules, release) = self.reloads.wanted.as_ref().filter(|_| self.reloads.is_due)?;
        let held = entries.extract_if(.., |entry| matches!(entry, Entry::Input { .. })).collect();
        // A room that has never ticked has nothing to lose.
        entries.insert(0, Entry::Reload { rules: rules.clone(), may_drop: release.may_drop || room.tick() == 0 });
        Some(Attempt { manifest: room.manifest().clone(), held })
    }

    pub(super) fn finish_reload(&mut self, attempt: Attempt, room: &Room, events: &[Event], batch: &mut Batch) {
        if attempt.manifest.controls == room.manifest().controls {
            self.held_inputs = attempt.held;
        } else {
            self.queue.forget_inputs(room);
            self.reloads.note_controls(room);
        }
        if attempt.manifest != *room.manifest() {
            self.bots.start_afresh();
        }
        let refusal = events.iter().find_map(|event| match event {
            Event::ReloadRefused { version, reason } => Some((version, reason)),
            _ => None,
        });
        let name = &*self.plan.name;
        let kept = script_version(room.rules()).unwrap_or_default();
        match refusal {
            Some((version, reason)) => tracing::warn!(
                "{name} keeps version {kept}, as it cannot take {version}: {}. To let state be dropped, run `vivarium \
                 admin reload {} --drop`; to begin the room anew, close and open it with `vivarium admin`",
                Printable(reason),
                self.plan.spec.game,
            ),
            None => tracing::debug!(room = name, tick = room.tick(), "the room has taken version {kept}"),
        }
        batch.rules = Some(room.changed_rules().into());
        self.report_reload(refusal.map(|(_, reason)| format!("it keeps version {kept}: {reason}")), batch);
    }

    /// The tick of the reload has panicked, so the room will go back to before it.
    pub(super) fn abandon_reload(&mut self, attempt: Attempt, batch: &mut Batch) {
        self.held_inputs = attempt.held;
        self.report_reload(Some("the game panicked as it took that version".into()), batch);
    }

    fn report_reload(&mut self, refusal: Option<String>, batch: &mut Batch) {
        self.reloads.is_due = false;
        batch.script =
            self.reloads.wanted.as_ref().map(|(_, release)| ScriptStatus { release: release.number, refusal });
    }
}
