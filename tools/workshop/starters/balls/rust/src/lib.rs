//! A ball that eats the nearest pellet and runs from larger balls. `wit/v2/bot.wit` describes all that it is told.
//!
//! It never hunts, splits or steers round a rock. Try one of those.

wit_bindgen::generate!({ path: "wit/v2", world: "room" });

use exports::vivarium::bot::room_player::{Body, Guest, Input, Vector, View};
use std::sync::LazyLock;
use vivarium::bot::host::{Game, get_game, log};

/// A larger ball is a threat once its edge is this near.
const WARY: f64 = 15.0;

static GAME: LazyLock<Game> = LazyLock::new(get_game);

struct Bot;

impl Guest for Bot {
    fn decide(view: View) -> Vec<Input> {
        std::panic::set_hook(Box::new(|panic| log(&panic.to_string())));
        let is = |body: &Body, kind: &str| GAME.kinds[body.kind as usize] == kind;
        let mine = view.bodies.iter().filter(|body| body.owner == view.me);
        let Some(me) = mine.max_by(|a, b| a.size.total_cmp(&b.size)) else {
            return Vec::new(); // Eaten. A new ball comes soon.
        };
        let gap = |body: &Body| (body.x - me.x).hypot(body.y - me.y) - body.size;
        let nearest = |wanted: &dyn Fn(&Body) -> bool| {
            view.bodies.iter().filter(|body| wanted(body)).min_by(|a, b| gap(a).total_cmp(&gap(b)))
        };

        let threat = nearest(&|body| is(body, "ball") && body.size > me.size && gap(body) < WARY);
        let (x, y) = if let Some(threat) = threat {
            log(&format!("tick {}: running from player {}", view.tick, threat.owner));
            (me.x - threat.x, me.y - threat.y)
        } else if let Some(pellet) = nearest(&|body| is(body, "pellet")) {
            log(&format!("tick {}: after pellet {}", view.tick, pellet.id));
            (pellet.x - me.x, pellet.y - me.y)
        } else {
            (GAME.width / 2.0 - me.x, GAME.height / 2.0 - me.y)
        };
        let scale = view.top_speed / x.hypot(y).max(0.01);
        vec![Input::Steer(Vector { x: x * scale, y: y * scale })]
    }
}

export!(Bot);
