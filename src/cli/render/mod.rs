//! Bodies and events as JSON and as text, the same in every command. Lengths are in units, and velocities in units
//! a second. Text is safe to print, whoever wrote it.

mod board;
mod fields;

use serde_json::{Value, json};
use vivarium_sync::message::Printable;
use vivarium_sync::{Body, Event, Finish, Manifest, to_units};

pub use board::{board, board_within, glyph, is_wall, map_within, place_of_board};
pub use fields::{
    command_text, field_json, field_text, fields_json, fields_text, panel_json, panel_lines, round_points,
};
pub use vivarium_sync::words::{NameOf, event_text, player_text};

fn rounded(value: f64) -> f64 {
    (value * 1e4).round() / 1e4
}

/// A fixed-point length in units, to 4 decimals.
pub fn units(length: i32) -> f64 {
    rounded(to_units(length))
}

fn velocity(body: &Body, manifest: &Manifest) -> [f64; 2] {
    body.velocity.to_units().map(|step| rounded(step * f64::from(manifest.tick_rate)))
}

/// `link`, `fields` and `data` (in hex) are there only if the body has them.
pub fn body_json(body: &Body, manifest: &Manifest) -> Value {
    let [vx, vy] = velocity(body, manifest);
    let mut json = json!({
        "id": body.id,
        "kind": manifest.kind_name(body.kind),
        "owner": body.owner,
        "x": units(body.position.x),
        "y": units(body.position.y),
        "vx": vx,
        "vy": vy,
        "size": units(body.size),
    });
    if let Some(link) = body.link {
        json["link"] = json!(link);
    }
    let fields = body.fields(manifest);
    if !fields.is_empty() {
        json["fields"] = fields_json(&manifest.body_fields, &fields);
    }
    if let data @ [_, ..] = body.own_bytes(manifest) {
        json["data"] = hex::encode(data).into();
    }
    json
}

/// Such as `ball 12 of ada at (40.5, 17), size 1.25, moving (10, 0)`.
pub fn body_text(body: &Body, manifest: &Manifest, name_of: NameOf) -> String {
    let mut text = format!("{} {}", manifest.kind_name(body.kind), body.id);
    if let Some(owner) = body.owner {
        text += &format!(" of {}", player_text(owner, name_of));
    }
    text += &format!(" at ({}, {}), size {}", units(body.position.x), units(body.position.y), units(body.size));
    let [vx, vy] = velocity(body, manifest);
    if [vx, vy] != [0.0; 2] {
        text += &format!(", moving ({vx}, {vy})");
    }
    if let Some(link) = body.link {
        text += &format!(", linked to {link}");
    }
    let fields = body.fields(manifest);
    if !fields.is_empty() {
        text += &format!(", {}", fields_text(&manifest.body_fields, &fields, name_of));
    }
    if let data @ [_, ..] = body.own_bytes(manifest) {
        text += &format!(", {} bytes of data", data.len());
    }
    Printable(&text).to_string()
}

/// An object whose `type` says which event it is. Each player's number has a name beside it.
pub fn event_json(event: &Event, name_of: NameOf) -> Value {
    match event {
        Event::Joined { player, name, role } => json!({"type": "joined", "player": player, "name": name, "role": role}),
        Event::Left { player } => json!({"type": "left", "player": player, "name": name_of(*player)}),
        Event::Death { victim, killer, cause } => json!({
            "type": "death",
            "victim": victim,
            "victim_name": name_of(*victim),
            "killer": killer,
            "killer_name": killer.and_then(name_of),
            "cause": cause,
        }),
        Event::Refused { reason } => json!({"type": "refused", "reason": reason}),
        Event::NotAdmitted { reason } => json!({"type": "not_admitted", "reason": reason}),
        Event::Game { name, player, text } => {
            json!({"type": "game", "event": name, "player": player, "name": player.and_then(name_of), "text": text})
        }
        Event::Result(Finish { winners, reason }) => {
            let names: Vec<_> = winners.iter().map(|&player| name_of(player)).collect();
            json!({"type": "result", "winners": winners, "winner_names": names, "reason": reason})
        }
        Event::BotFailed { player, cause } => {
            json!({"type": "bot_failed", "player": player, "name": name_of(*player), "cause": cause})
        }
        Event::Reload { version } => json!({"type": "reload", "version": version}),
        Event::ReloadRefused { version, reason } => {
            json!({"type": "reload_refused", "version": version, "reason": reason})
        }
        Event::ScriptError { handler, message, stack } => error_json(handler, message, stack),
        other => json!({"type": "other", "text": format!("{other:?}")}),
    }
}

/// A script's error. `script` and `line` are null if the message names no place.
pub fn error_json(handler: &str, message: &str, stack: &str) -> Value {
    let (script, line) = vivarium_replay::place_of_error(message).map(|(file, line, _)| (file, line)).unzip();
    json!({"type": "script_error", "handler": handler, "message": message, "script": script, "line": line, "stack": stack})
}

/// A script's stack, to follow a line of text. Each of its lines is indented, so that none can pass for one of ours.
pub fn stack_text(stack: &str) -> String {
    stack.lines().map(|line| format!("\n      {}", Printable(line.trim()))).collect()
}
