//! Plays Balls: eats what is near, hunts smaller balls, flees larger ones, and steers round viruses and rocks.

wit_bindgen::generate!({ path: "../wit", world: "scene" });

use exports::vivarium::bot::scene_player::{Body, Guest, Input, Vector, View};
use std::ops::{Add, Mul};

/// A ball eats another if its radius is this many times as large.
const EATS: f64 = 1.15;
/// The gaps at which it starts to heed a larger ball, an obstacle, and the edge when it flees.
const FEAR: f64 = 25.0;
const CAUTION: f64 = 4.0;
const EDGE: f64 = 15.0;
/// It splits at prey that is nearer than this, once it has the radius to split at all.
const POUNCE: f64 = 20.0;
const SPLITS_FROM: f64 = 4.0;

struct Grazer;
export!(Grazer);

impl Guest for Grazer {
    fn decide(view: View) -> Vec<Input> {
        let kinds = Kinds::of(&view);
        let pieces = || view.bodies.iter().filter(|body| body.owner == view.me && Some(body.kind) == kinds.ball);
        let Some(me) = pieces().max_by(|a, b| a.size.total_cmp(&b.size).then(a.id.cmp(&b.id))) else {
            return Vec::new();
        };
        let scene = Surroundings::of(&view, &kinds, me);
        let middle = Vector { x: view.game.width / 2.0 - me.x, y: view.game.height / 2.0 - me.y };
        let goal = scene.meal.map_or(middle, |meal| between(me, meal));

        let afraid = scene.fear.length() > 0.0;
        let mut heading = goal.unit();
        if afraid {
            let inwards = |at: f64, side: f64| ((EDGE - at).max(0.0) - (at + EDGE - side).max(0.0)) / EDGE;
            let edges = Vector { x: inwards(me.x, view.game.width), y: inwards(me.y, view.game.height) };
            heading = (heading + scene.fear * 4.0 + edges * 2.0).unit();
        }
        heading = scene.obstacles.iter().fold(heading, |heading, obstacle| round(heading, me, obstacle));

        // A classic ball crosses several times its own width in a tick, and would overshoot.
        let speed = if kinds.arena { view.top_speed } else { view.top_speed.min(goal.length() * 2.0) };
        let velocity = heading * speed;
        let mut inputs = Vec::new();
        // Each steer costs bytes in the log and for every watcher, so small corrections are left out.
        if (velocity + Vector { x: -me.vx, y: -me.vy }).length() > speed / 10.0 {
            inputs.push(Input::Steer(velocity));
        }
        let catchable = |prey: &Body| {
            Some(prey.kind) == kinds.ball
                && me.size >= SPLITS_FROM.max(prey.size * EATS * 1.5)
                && goal.length() < me.size + POUNCE
        };
        if !afraid && scene.obstacles.is_empty() && scene.meal.is_some_and(catchable) && pieces().count() == 1 {
            let split = view.game.actions.iter().position(|name| name == "split");
            inputs.extend(split.map(|action| Input::Act(action as u32)));
        }
        inputs
    }
}

struct Kinds {
    ball: Option<u32>,
    pellet: Option<u32>,
    ejected: Option<u32>,
    virus: Option<u32>,
    rock: Option<u32>,
    hunter: Option<u32>,
    /// In the classic preset, balls do not eat each other.
    arena: bool,
}

impl Kinds {
    fn of(view: &View) -> Self {
        let kind = |name| view.game.kinds.iter().position(|kind| kind == name).map(|index| index as u32);
        Self {
            ball: kind("ball"),
            pellet: kind("pellet"),
            ejected: kind("ejected"),
            virus: kind("virus"),
            rock: kind("rock"),
            hunter: kind("hunter"),
            arena: kind("virus").is_some(),
        }
    }
}

struct Surroundings<'a> {
    /// The best thing to eat.
    meal: Option<&'a Body>,
    /// Points away from what could eat it, and is longer the nearer that is.
    fear: Vector,
    /// Those that are close enough to steer round.
    obstacles: Vec<&'a Body>,
}

impl<'a> Surroundings<'a> {
    fn of(view: &'a View, kinds: &Kinds, me: &Body) -> Self {
        let in_the_way = |body: &&Body| {
            Some(body.kind) == kinds.rock || (Some(body.kind) == kinds.virus && me.size > body.size * 1.05)
        };
        let mut obstacles: Vec<&Body> = view.bodies.iter().filter(in_the_way).collect();
        let (mut meal, mut best, mut fear) = (None, 0.0, Vector { x: 0.0, y: 0.0 });
        for body in &view.bodies {
            let (kind, offset) = (Some(body.kind), between(me, body));
            let rival = kinds.arena && body.owner != view.me && (kind == kinds.ball || kind == kinds.hunter);
            let worth = if kind == kinds.pellet {
                1.0
            } else if kind == kinds.ejected {
                10.0
            } else if rival && kind == kinds.ball && me.size > body.size * EATS * 1.05 {
                // Smaller balls are faster, so only near ones are worth the chase.
                body.size * body.size
            } else {
                if rival && (kind == kinds.hunter || body.size * 1.05 > me.size * EATS) {
                    fear = fear + offset.unit() * -(1.0 - (offset.length() - body.size) / FEAR).max(0.0);
                }
                continue;
            };
            let appeal = worth / (offset.dot(offset) + 1.0);
            if appeal > best && obstacles.iter().all(|obstacle| gap(body, obstacle) > me.size / 2.0) {
                (meal, best) = (Some(body), appeal);
            }
        }
        obstacles.retain(|obstacle| gap(me, obstacle) < CAUTION);
        Self { meal, fear, obstacles }
    }
}

/// `heading`, turned along the obstacle's rim if it points inside.
fn round(heading: Vector, me: &Body, obstacle: &Body) -> Vector {
    let towards = between(me, obstacle).unit();
    if heading.dot(towards) <= 0.0 {
        return heading;
    }
    let along = Vector { x: -towards.y, y: towards.x };
    let along = if heading.dot(along) < 0.0 { along * -1.0 } else { along };
    // It turns by degrees, so that it can still reach a pellet beside the obstacle.
    let turn = (1.0 - gap(me, obstacle) / CAUTION).min(1.0);
    (heading * (1.0 - turn) + along * turn).unit()
}

fn between(from: &Body, to: &Body) -> Vector {
    Vector { x: to.x - from.x, y: to.y - from.y }
}

fn gap(a: &Body, b: &Body) -> f64 {
    between(a, b).length() - a.size - b.size
}

impl Vector {
    fn dot(self, other: Self) -> f64 {
        self.x * other.x + self.y * other.y
    }

    fn length(self) -> f64 {
        self.dot(self).sqrt()
    }

    /// Zero stays zero.
    fn unit(self) -> Self {
        self * (1.0 / self.length().max(1e-9))
    }
}

impl Add for Vector {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self { x: self.x + other.x, y: self.y + other.y }
    }
}

impl Mul<f64> for Vector {
    type Output = Self;
    fn mul(self, factor: f64) -> Self {
        Self { x: self.x * factor, y: self.y * factor }
    }
}
