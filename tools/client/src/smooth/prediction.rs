//! Where one's own bodies will be when an input sent now reaches the room. Times are in seconds.
//!
//! The newest tick shows the effect of inputs up to one *lead* before it was due. From there a body goes on at its
//! velocity, which already allows for walls and whatever else the game knows of, until the first steer that the room
//! has not applied; and then as each steer says. When a tick changes that answer, the difference fades away. A body
//! of a solid kind stops at the walls all along.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;
use vivarium_sync::{Body, BodyId, Manifest, Vec2, Walls};

const MAX_STEERS: usize = 256;
/// The lead is the median of this many measurements.
const LEADS: usize = 15;
/// With no news for longer than this, a body waits.
const LONGEST_GUESS: f64 = 0.5;
const LONGEST_LEAD: f64 = 1.0;
/// A correction falls to a third in this time.
const FADE: f64 = 0.12;

type Point = [f64; 2];

#[derive(Clone, Copy)]
struct Steer {
    at: f64,
    number: u64,
    velocity: Vec2,
}

/// What the newest tick says.
pub struct Basis<'a> {
    pub manifest: &'a Manifest,
    pub top_speed: i32,
    /// When it would have arrived, with no jitter.
    pub due: f64,
    pub round_trip: Duration,
}

/// How a body was last shown.
struct Shown {
    position: Point,
    /// The velocity is per second, not per tick.
    velocity: Point,
}

#[derive(Default)]
pub struct Prediction {
    /// The steers that the room has not applied yet, oldest first.
    steers: VecDeque<Steer>,
    leads: VecDeque<f64>,
    shown: BTreeMap<BodyId, Shown>,
    shown_at: f64,
}

fn point(vector: Vec2, factor: f64) -> Point {
    [vector.x, vector.y].map(|length| f64::from(length) * factor)
}

fn moved(from: Point, velocity: Point, seconds: f64) -> Point {
    [from[0] + velocity[0] * seconds, from[1] + velocity[1] * seconds]
}

/// Where a body gets to on its way `from` one point `to` another, by the room's own code. A long way is taken in short steps, as
/// the room's ticks would take it.
fn slid(walls: Option<&Walls>, size: i32, from: Point, to: Point) -> Point {
    const MOST_STEPS: i64 = 64;
    let Some(walls) = walls else { return to };
    let [start, end] = [from, to].map(|[x, y]| Vec2::new(x.round() as i32, y.round() as i32));
    let way = end - start;
    let steps = (4 * way.length() / i64::from(walls.tile().x.min(walls.tile().y)) + 1).min(MOST_STEPS);
    let step = |number: i64| way.scaled(number + 1, steps) - way.scaled(number, steps);
    let reached = (0..steps).fold(start, |at, number| at + walls.slide(at, size, step(number)));
    if reached == end { to } else { point(reached, 1.0) }
}

impl Prediction {
    pub fn steer(&mut self, now: Duration, number: u64, velocity: Vec2) {
        if self.steers.len() == MAX_STEERS {
            self.steers.pop_front();
        }
        self.steers.push_back(Steer { at: now.as_secs_f64(), number, velocity });
    }

    /// A tick that was `due` then has applied inputs up to `applied`.
    pub fn acknowledge(&mut self, applied: u64, due: f64) {
        if let Some(steer) = std::iter::from_fn(|| self.steers.pop_front_if(|steer| steer.number <= applied)).last() {
            if self.leads.len() == LEADS {
                self.leads.pop_front();
            }
            self.leads.push_back(due - steer.at);
        }
    }

    fn lead(&self, basis: &Basis) -> f64 {
        let period = 1.0 / f64::from(basis.manifest.tick_rate);
        let mut leads = Vec::from_iter(self.leads.iter().copied());
        leads.sort_unstable_by(f64::total_cmp);
        let measured = leads.get(leads.len().saturating_sub(1) / 2).copied();
        // The tick that applies a steer has already moved by it for one period.
        (measured.unwrap_or(basis.round_trip.as_secs_f64() + period / 2.0) - period).clamp(-period, LONGEST_LEAD)
    }

    pub fn place<'a>(&mut self, now: Duration, basis: &Basis, own: impl Iterator<Item = &'a Body>) -> Vec<Body> {
        let now = now.as_secs_f64();
        let before = std::mem::take(&mut self.shown);
        let passed = (now - self.shown_at).max(0.0);
        let start = basis.due - self.lead(basis);
        let end = now.min(basis.due + LONGEST_GUESS);
        let keep = (-passed / FADE).exp();
        self.shown_at = now;
        let place = |body: &Body| {
            let walls = basis.manifest.walls_for(body.kind);
            let go = |from, velocity, seconds| slid(walls, body.size, from, moved(from, velocity, seconds));
            let mut position = point(body.position, 1.0);
            let mut velocity = point(body.velocity, basis.manifest.tick_rate.into());
            let mut at = start;
            for steer in self.steers.iter().take_while(|steer| steer.at <= end) {
                position = go(position, velocity, (steer.at - at).max(0.0));
                velocity = point(steer.velocity.capped(basis.top_speed), 1.0);
                at = at.max(steer.at);
            }
            position = go(position, velocity, end - at);
            let velocity = if end < now { [0.0; 2] } else { velocity };
            // Where it would be had it gone on as it was shown. A steer since then counts from when it was made.
            if let Some(old) = before.get(&body.id) {
                let since = self.steers.back().map_or(0.0, |steer| now - steer.at);
                let newly = if since <= passed { since } else { 0.0 };
                let unchanged = go(go(old.position, old.velocity, passed - newly), velocity, newly);
                let eased = [0, 1].map(|axis| position[axis] + (unchanged[axis] - position[axis]) * keep);
                position = slid(walls, body.size, position, eased);
            }
            let mut body = body.clone();
            let [x, y] = position.map(|length| length.round() as i32);
            body.position = Vec2::new(x, y).max(Vec2::ZERO).min(basis.manifest.world);
            self.shown.insert(body.id, Shown { position, velocity });
            body
        };
        own.map(place).collect()
    }
}
