//! Plays any game, badly: heads for the nearest thing that is unlike itself, or roams, and presses an action now and then.

wit_bindgen::generate!({ path: "../wit", world: "scene" });

use exports::vivarium::bot::scene_player::{Body, Guest, Input, Vector, View};
use std::sync::Mutex;
use vivarium::bot::host::random;

/// It is asked about ten times a second. It acts, and starts or stops roaming, once in this many times.
const TIMES_AN_ACTION: u32 = 10;
const TIMES_A_WHIM: u32 = 20;

/// Where it is roaming to, if it is.
static GOAL: Mutex<Option<(f64, f64)>> = Mutex::new(None);

struct Wanderer;
export!(Wanderer);

impl Guest for Wanderer {
    fn decide(view: View) -> Vec<Input> {
        let mut inputs = Vec::from_iter(course(&view).map(Input::Steer));
        if !view.game.actions.is_empty() && (view.turn.is_some() || random(TIMES_AN_ACTION) == 0) {
            inputs.push(Input::Act(random(view.game.actions.len() as u32)));
        }
        inputs
    }
}

fn course(view: &View) -> Option<Vector> {
    let me = view.bodies.iter().filter(|body| body.owner == view.me).min_by_key(|body| body.id)?;
    let away = |(x, y): (f64, f64)| (x - me.x).hypot(y - me.y);
    let unlike = view.bodies.iter().filter(|body| body.kind != me.kind && body.owner != view.me);
    let nearest = unlike.map(|body: &Body| (body.x, body.y)).min_by(|a, b| away(*a).total_cmp(&away(*b)));
    let mut goal = GOAL.lock().ok()?;
    if random(TIMES_A_WHIM) == 0 || goal.or(nearest).is_none_or(|to| away(to) < me.size) {
        let anywhere = |side: f64| f64::from(random(1000)) / 1000.0 * side;
        *goal = (goal.is_none() || nearest.is_none()).then(|| (anywhere(view.game.width), anywhere(view.game.height)));
    }
    let to = goal.or(nearest).filter(|_| view.top_speed > 0.0)?;
    let scale = view.top_speed / away(to).max(0.01);
    Some(Vector { x: (to.0 - me.x) * scale, y: (to.1 - me.y) * scale })
}
