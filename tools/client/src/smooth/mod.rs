//! Smooth play: what to show at any moment between the room's ticks. It does no I/O and reads no clock.
//!
//! Others are shown a little in the past, between two ticks that have both arrived (`playhead`). They are never
//! guessed ahead, as a wrong guess has to step back. One's own bodies are shown where they will be when an input sent
//! now reaches the room (`prediction`). A board's cells do not glide, so a board is always shown as it last was.

mod playhead;
mod prediction;

use playhead::Playhead;
use prediction::Prediction;
use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;
use vivarium_sync::{Body, Input, Manifest, Mirror, PlayerId, Run, Scene, Tick, Vec2};

/// The most ticks kept: a second at the fastest rate.
const MAX_SNAPSHOTS: usize = 256;

/// Turns the ticks of one mirror into scenes.
pub struct Smoother {
    seat: (Run, PlayerId),
    manifest: Arc<Manifest>,
    /// The bodies at each tick that was seen, oldest first. Never empty.
    snapshots: VecDeque<(Tick, Vec<Body>)>,
    playhead: Playhead,
    prediction: Prediction,
    /// The names in the last scene. A body can still be shown after the mirror has dropped its owner.
    names: BTreeMap<PlayerId, String>,
}

impl Smoother {
    pub fn new(now: Duration, mirror: &Mirror) -> Self {
        Self {
            seat: (mirror.run(), mirror.player()),
            manifest: mirror.manifest().clone().into(),
            snapshots: [(mirror.tick(), mirror.bodies())].into(),
            playhead: Playhead::new(now, mirror.tick(), mirror.manifest().tick_rate),
            prediction: Prediction::default(),
            names: BTreeMap::new(),
        }
    }

    fn newest(&self) -> &(Tick, Vec<Body>) {
        self.snapshots.back().expect("there is always one")
    }

    /// Call it whenever the mirror may have changed.
    pub fn observe(&mut self, now: Duration, mirror: &Mirror) {
        if self.seat != (mirror.run(), mirror.player()) || mirror.tick() < self.newest().0 {
            *self = Self::new(now, mirror);
        } else if mirror.tick() > self.newest().0 {
            if self.manifest.cell.is_some() || self.snapshots.len() == MAX_SNAPSHOTS {
                self.snapshots.pop_front();
            }
            self.snapshots.push_back((mirror.tick(), mirror.bodies()));
            self.playhead.arrive(now, mirror.tick());
            self.prediction.acknowledge(mirror.applied(), self.playhead.due(mirror.tick()));
        }
    }

    pub fn note_input(&mut self, now: Duration, number: u64, input: &Input) {
        if let Input::Steer(velocity) = input {
            self.prediction.steer(now, number, *velocity);
        }
    }

    /// How far in the past others are shown, beyond the network's own delay.
    pub fn delay(&self) -> Duration {
        self.playhead.delay()
    }

    /// The tick that the last scene showed others at.
    pub fn shown(&self) -> Tick {
        if self.manifest.cell.is_some() { self.newest().0 } else { self.playhead.shown() }
    }

    /// `mirror` is the one last observed.
    pub fn scene(&mut self, now: Duration, mirror: &Mirror, round_trip: Duration) -> Scene {
        let mut bodies = if self.manifest.cell.is_some() { self.newest().1.clone() } else { self.interpolated(now) };
        if self.manifest.controls.steer && self.manifest.cell.is_none() {
            let me = Some(mirror.player());
            let (tick, newest) = self.snapshots.back().expect("there is always one");
            let basis = prediction::Basis {
                manifest: &self.manifest,
                top_speed: mirror.seat().top_speed,
                due: self.playhead.due(*tick),
                round_trip,
            };
            bodies.retain(|body| body.owner != me);
            bodies.extend(self.prediction.place(now, &basis, newest.iter().filter(|body| body.owner == me)));
            bodies.sort_by_key(|body| body.id);
        }
        let mut scene = Scene::new(self.manifest.clone(), mirror.tick(), bodies, mirror.notices());
        scene.me = Some((mirror.player(), mirror.seat().clone()));
        scene.area = mirror.area();
        scene.shown_tick = self.shown();
        scene.recall_names(|player| mirror.name_of(player).or(self.names.get(&player).map(String::as_str)));
        self.names.clone_from(&scene.names);
        scene
    }

    fn interpolated(&mut self, now: Duration) -> Vec<Body> {
        let shown = self.playhead.advance(now);
        while self.snapshots.get(1).is_some_and(|(tick, _)| *tick as f64 <= shown) {
            self.snapshots.pop_front();
        }
        let (from, before) = &self.snapshots[0];
        let Some((to, after)) = self.snapshots.get(1) else { return before.clone() };
        let share = ((shown - *from as f64) / (to - from) as f64).clamp(0.0, 1.0);
        let mix = |old: i32, new: i32| (f64::from(old) + (f64::from(new) - f64::from(old)) * share).round() as i32;
        let between = |old: &Body| {
            let mut body = old.clone();
            // One that is about to go keeps to its course until it does.
            let gone = || (old.position.advanced(old.velocity, to - from), old.size);
            let next = after.binary_search_by_key(&old.id, |body| body.id);
            let (Vec2 { x, y }, size) = next.map_or_else(|_| gone(), |at| (after[at].position, after[at].size));
            body.position = Vec2::new(mix(old.position.x, x), mix(old.position.y, y));
            body.size = mix(old.size, size);
            body
        };
        before.iter().map(between).collect()
    }
}
