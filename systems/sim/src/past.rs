//! Lag compensation: where bodies were at the tick that a player saw.

use crate::schedule::Publish;
use crate::seating::Setting;
use crate::{AppState, Grid, Id, Kind, Near, Now, Position, Size, hashes};
use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_ecs::system::SystemParam;
use serde::{Deserialize, Serialize};
use std::collections::VecDeque;
use vivarium_sync::{Manifest, Rect, Tick, Vec2};

/// Has the room remember where this body was, for as many ticks as the manifest's `rewind`. Put a fresh one in its
/// place when the body jumps, as at a respawn, so that it is no longer found where it was.
#[derive(Component, Debug, Clone, Default, Serialize, Deserialize)]
pub struct Trail(VecDeque<Mark>);

impl Trail {
    /// The position and the size at the end of a tick.
    pub(crate) fn at(&self, tick: Tick) -> Option<(Vec2, i32)> {
        self.0.iter().rfind(|mark| mark.tick <= tick).map(|mark| (mark.position, mark.size))
    }
}

/// It holds from this tick until the next mark.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
struct Mark {
    tick: Tick,
    position: Vec2,
    size: i32,
}

/// On a seat: the tick that its player saw, until the input that it is for has come.
#[derive(Component, Serialize, Deserialize)]
pub(crate) struct Saw(pub Option<Tick>);

/// Each body that has a trail, listed by the box round all of that.
#[derive(Resource)]
pub(crate) struct Trails(Grid);

/// A body as it was.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Was {
    pub id: Id,
    pub entity: Entity,
    pub kind: Kind,
    pub position: Vec2,
    pub size: i32,
}

/// Finds the bodies that have a [`Trail`], as they were at the end of an earlier tick. One that has been despawned
/// since is not found. A tick that is further back than `rewind` counts as the oldest one kept.
#[derive(SystemParam)]
pub struct Past<'w, 's> {
    now: Res<'w, Now>,
    setting: Res<'w, Setting>,
    trails: Option<Res<'w, Trails>>,
    bodies: Query<'w, 's, (&'static Id, &'static Kind, &'static Trail)>,
}

impl Past<'_, '_> {
    /// `None` if it has no trail, or that does not go back so far.
    pub fn body(&self, entity: Entity, tick: Tick) -> Option<Was> {
        let (&id, &kind, trail) = self.bodies.get(entity).ok()?;
        let tick = tick.max(oldest(self.now.0.saturating_sub(1), &self.setting.manifest));
        let (position, size) = trail.at(tick)?;
        Some(Was { id, entity, kind, position, size })
    }

    /// The bodies of these `kinds` whose boxes overlapped `area` then, in order of id.
    pub fn near(&self, area: Rect, kinds: &[Kind], tick: Tick) -> Vec<Was> {
        let mut found = Vec::new();
        self.trails.iter().for_each(|trails| trails.0.near(area, kinds, &mut found));
        let bodies = found.into_iter().filter_map(|near| self.body(near.entity, tick));
        bodies.filter(|was| Rect::around(was.position, was.size).overlaps(area)).collect()
    }
}

/// The oldest tick that can be looked at once `last` has been made.
pub(crate) fn oldest(last: Tick, manifest: &Manifest) -> Tick {
    last.saturating_sub(manifest.rewind.into())
}

/// It runs again after a restore, and then changes no trail.
fn extend_trails(
    now: Res<Now>,
    setting: Res<Setting>,
    mut trails: ResMut<Trails>,
    mut bodies: Query<(Entity, &Id, &Kind, &Position, &Size, &mut Trail)>,
    (mut untrailed, mut unbodied): (RemovedComponents<Trail>, RemovedComponents<Kind>),
) {
    untrailed.read().chain(unbodied.read()).for_each(|entity| _ = trails.0.remove(entity));
    for (entity, &id, &kind, &Position(position), &Size(size), mut trail) in &mut bodies {
        if trail.0.back().is_none_or(|last| (last.position, last.size) != (position, size)) {
            trail.0.push_back(Mark { tick: now.0, position, size });
        }
        while trail.0.get(1).is_some_and(|next| next.tick <= oldest(now.0, &setting.manifest)) {
            trail.0.pop_front();
        }
        let boxes = trail.0.iter().map(|mark| Rect::around(mark.position, mark.size));
        trails.0.set(Near { id, entity, kind }, boxes.fold(Rect::around(position, size), Rect::union), true);
    }
}

pub(crate) fn register(app: &mut App, manifest: &Manifest) {
    if manifest.rewind > 0 {
        app.insert_resource(Trails(Grid::new(manifest)))
            .state::<Trail>("trail")
            .state::<Saw>("saw")
            .add_systems(Publish, extend_trails.before(hashes::rehash));
    }
}
