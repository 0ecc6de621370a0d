//! Bodies and events as JSON and as text, the same in every command. Lengths are in units, and velocities in units
//! a second. Text is safe to print, whoever wrote it.

use serde_json::{Value, json};
use std::ops::Range;
use vivarium_sync::message::Printable;
use vivarium_sync::{Bitmap, Body, Event, Finish, Manifest, Rect, Vec2, to_units};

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

/// The most cells drawn across and down. Of a larger area, the middle is drawn.
const MAX_BOARD_SIDE: i32 = 128;

/// The columns and rows that are drawn of `area`, if the world is a board.
fn cells_of(manifest: &Manifest, area: Rect) -> Option<[Range<i32>; 2]> {
    let cell = manifest.cell.filter(|&side| side > 0)?;
    let along = |low: i32, high: i32| {
        let first = low.max(0) / cell;
        let end = (high.max(0) / cell).saturating_add(1);
        let first = first + (end - first - MAX_BOARD_SIDE).max(0) / 2;
        first..end.min(first.saturating_add(MAX_BOARD_SIDE))
    };
    Some([along(area.min.x, area.max.x), along(area.min.y, area.max.y)])
}

fn whole_world(manifest: &Manifest) -> Rect {
    Rect { min: Vec2::ZERO, max: manifest.world - Vec2::splat(1) }
}

/// Says which part of the board is drawn of `area`, unless that is all of it.
pub fn place_of_board(manifest: &Manifest, area: Rect) -> Option<String> {
    let [columns, rows] = cells_of(manifest, area)?;
    let cell = manifest.cell?;
    let is_all = (columns.len() as i32, rows.len() as i32) == (manifest.world.x / cell, manifest.world.y / cell);
    (!is_all)
        .then(|| format!("columns {} to {}, rows {} to {}", columns.start, columns.end - 1, rows.start, rows.end - 1))
}

/// A line for each row, with each body's glyph in its cells. `None` unless the world is a board that is drawn whole.
pub fn board(manifest: &Manifest, bodies: &[Body]) -> Option<Vec<String>> {
    let area = whole_world(manifest);
    place_of_board(manifest, area).is_none().then(|| board_within(manifest, bodies, area))?
}

pub fn board_within(manifest: &Manifest, bodies: &[Body], area: Rect) -> Option<Vec<String>> {
    let [columns, lines] = cells_of(manifest, area)?;
    let cell = manifest.cell?;
    let mut rows = vec![vec!['.'; columns.len()]; lines.len()];
    for body in bodies {
        let mut mark = |column: i32, row: i32| {
            if columns.contains(&column) && lines.contains(&row) {
                rows[(row - lines.start) as usize][(column - columns.start) as usize] = glyph(body, manifest);
            }
        };
        match Bitmap::of(body, manifest) {
            Some(bitmap @ Bitmap { corner: (left, top), .. }) => {
                bitmap.lit().for_each(|(x, y, _)| mark(left.saturating_add(x as i32), top.saturating_add(y as i32)));
            }
            None => mark(body.position.x.div_euclid(cell), body.position.y.div_euclid(cell)),
        }
    }
    // A character is about half as wide as it is tall.
    Some(rows.iter().map(|row| row.iter().flat_map(|&glyph| [' ', glyph]).skip(1).collect()).collect())
}

pub fn glyph(body: &Body, manifest: &Manifest) -> char {
    manifest.kinds.get(usize::from(body.kind)).map(|kind| kind.glyph).filter(|glyph| !glyph.is_control()).unwrap_or('?')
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
