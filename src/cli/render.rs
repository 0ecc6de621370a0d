//! Bodies and events as JSON and as text, the same in every command. Lengths are in units, and velocities in units
//! a second. Text is safe to print, whoever wrote it.

use serde_json::{Value, json};
use vivarium_sync::message::Printable;
use vivarium_sync::{Body, Event, Finish, Manifest, PlayerId, Role, to_units};

/// Finds a player's name.
pub type NameOf<'a> = &'a dyn Fn(PlayerId) -> Option<String>;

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

/// `link` and `data` (in hex) are there only if the body has them.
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
    if let Some(data) = &body.data {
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
    if let Some(data) = &body.data {
        text += &format!(", {} bytes of data", data.len());
    }
    Printable(&text).to_string()
}

/// The widest and tallest board that is drawn, in cells.
const MAX_BOARD_SIDE: i32 = 128;

/// A line for each row, with each body's glyph in its cell. `None` unless the world is a board that fits a terminal.
pub fn board(manifest: &Manifest, bodies: &[Body]) -> Option<Vec<String>> {
    let cell = manifest.cell.filter(|&side| side > 0)?;
    let count = |length: i32| usize::try_from(length / cell).ok().filter(|&count| count <= MAX_BOARD_SIDE as usize);
    let mut rows = vec![vec!['.'; count(manifest.world.x)?]; count(manifest.world.y)?];
    for body in bodies {
        let [column, row] = [body.position.x, body.position.y].map(|at| at.div_euclid(cell) as usize);
        if let Some(place) = rows.get_mut(row).and_then(|row| row.get_mut(column)) {
            *place = glyph(body, manifest);
        }
    }
    // A character is about half as wide as it is tall.
    Some(rows.iter().map(|row| row.iter().flat_map(|&glyph| [' ', glyph]).skip(1).collect()).collect())
}

pub fn glyph(body: &Body, manifest: &Manifest) -> char {
    manifest.kinds.get(usize::from(body.kind)).map(|kind| kind.glyph).filter(|it| !it.is_control()).unwrap_or('?')
}

/// A player's name, or number if the name is not known.
pub fn player_text(player: PlayerId, name_of: NameOf) -> String {
    name_of(player).map_or_else(|| format!("player {player}"), |name| Printable(&name).to_string())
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
        other => json!({"type": "other", "text": format!("{other:?}")}),
    }
}

/// Such as `ada was killed by bob (eaten)`.
pub fn event_text(event: &Event, name_of: NameOf) -> String {
    let who = |player: &PlayerId| player_text(*player, name_of);
    let text = match event {
        Event::Joined { name, role: Role::Spectator, .. } => format!("{name} joined as a spectator"),
        Event::Joined { name, role: Role::Bot, .. } => format!("{name} joined as a bot"),
        Event::Joined { name, .. } => format!("{name} joined"),
        Event::Left { player } => format!("{} left", who(player)),
        Event::Death { victim, killer: Some(killer), cause } if killer != victim => {
            format!("{} was killed by {} ({cause})", who(victim), who(killer))
        }
        Event::Death { victim, cause, .. } => format!("{} died ({cause})", who(victim)),
        Event::Refused { reason } => format!("refused: {reason}"),
        Event::Game { name, player, text } => {
            let about = player.as_ref().map(|player| format!(" ({})", who(player))).unwrap_or_default();
            format!("{name}{about}{}{text}", if text.is_empty() { "" } else { ": " })
        }
        Event::Result(Finish { winners, reason }) if winners.is_empty() => format!("a draw: {reason}"),
        Event::Result(Finish { winners, reason }) => {
            format!("{} won: {reason}", winners.iter().map(who).collect::<Vec<_>>().join(" and "))
        }
        Event::BotFailed { player, cause } => format!("the bot {} failed ({cause})", who(player)),
        other => format!("{other:?}"),
    };
    Printable(&text).to_string()
}
