//! A bot for any game: it heads for the nearest body of another kind, and now and then acts or aims a command at it.
//!
//! `wit/v2/bot.wit` describes all that it is told. Teach it what the kinds, fields and commands of your game mean.

wit_bindgen::generate!({ path: "wit/v2", world: "room" });

use exports::vivarium::bot::room_player::{Body, Command, Field, Guest, Input, Value, Vector, View};
use std::sync::LazyLock;
use vivarium::bot::host::{Game, ValueType, get_game, log, random};

static GAME: LazyLock<Game> = LazyLock::new(get_game);

struct Bot;

impl Guest for Bot {
    fn decide(view: View) -> Vec<Input> {
        std::panic::set_hook(Box::new(|panic| log(&panic.to_string())));
        let mut inputs = Vec::new();
        let is_time = view.turn.is_some() || random(10) == 0;
        if let Some(me) = view.bodies.iter().find(|body| body.owner == view.me) {
            let gap = |body: &Body| (body.x - me.x).hypot(body.y - me.y);
            let others = view.bodies.iter().filter(|body| body.kind != me.kind);
            let goal = others.min_by(|a, b| gap(a).total_cmp(&gap(b)));
            if let Some(goal) = goal.filter(|_| view.top_speed > 0.0) {
                log(&format!("tick {}: after a {}", view.tick, GAME.kinds[goal.kind as usize]));
                let scale = view.top_speed / gap(goal).max(0.01);
                inputs.push(Input::Steer(Vector { x: (goal.x - me.x) * scale, y: (goal.y - me.y) * scale }));
            }
            // Name a field of your own game here. A part of one has a path, such as "health.now".
            if let Some(Value::Number(health)) = find_field(&me.fields, "health") {
                log(&format!("my health is {health}"));
            }
            inputs.extend(goal.filter(|_| is_time).and_then(aim_at));
        }
        if !GAME.actions.is_empty() && is_time {
            inputs.push(Input::Act(random(GAME.actions.len() as u32)));
        }
        inputs
    }
}

fn find_field<'a>(fields: &'a [Field], name: &str) -> Option<&'a Value> {
    fields.iter().find(|field| field.name == name).map(|field| &field.value)
}

/// Makes the first command that takes only a point, if there is one.
fn aim_at(goal: &Body) -> Option<Input> {
    GAME.commands.iter().find_map(|command| match &command.parameters[..] {
        [only] if matches!(only.holds, ValueType::Point) => {
            let target = Field { name: only.name.clone(), value: Value::Point(Vector { x: goal.x, y: goal.y }) };
            Some(Input::Command(Command { name: command.name.clone(), arguments: vec![target] }))
        }
        _ => None,
    })
}

export!(Bot);
