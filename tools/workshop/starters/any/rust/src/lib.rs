//! A bot for any game: it heads for the nearest body of another kind, and presses an action now and then.
//!
//! `wit/bot.wit` describes all that it is told. Teach it what the kinds and actions of your game mean.

wit_bindgen::generate!({ world: "scene" });

use exports::vivarium::bot::scene_player::{Body, Guest, Input, Vector, View};
use vivarium::bot::host::{log, random};

struct Bot;

impl Guest for Bot {
    fn decide(view: View) -> Vec<Input> {
        std::panic::set_hook(Box::new(|panic| log(&panic.to_string())));
        let mut inputs = Vec::from_iter(course(&view).map(Input::Steer));
        if !view.game.actions.is_empty() && (view.turn.is_some() || random(10) == 0) {
            inputs.push(Input::Act(random(view.game.actions.len() as u32)));
        }
        inputs
    }
}

fn course(view: &View) -> Option<Vector> {
    let me = view.bodies.iter().find(|body| body.owner == view.me && view.top_speed > 0.0)?;
    let gap = |body: &Body| (body.x - me.x).hypot(body.y - me.y);
    let goal = view.bodies.iter().filter(|body| body.kind != me.kind).min_by(|a, b| gap(a).total_cmp(&gap(b)))?;
    log(&format!("tick {}: after a {}", view.tick, view.game.kinds[goal.kind as usize]));
    let scale = view.top_speed / gap(goal).max(0.01);
    Some(Vector { x: (goal.x - me.x) * scale, y: (goal.y - me.y) * scale })
}

export!(Bot);
