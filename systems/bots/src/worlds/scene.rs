//! The world `scene`, and what the world `room` has in common with it.

use super::scene_player as wit;
use crate::{Cause, Failure, MAX_INPUTS};
use vivarium_sync::{Body, Input, MAX_INPUT_BYTES, Manifest, Notice, Perception, Rect, Vec2, codec, to_units};

pub(super) fn view(perception: &Perception) -> wit::View {
    let Perception { manifest, seat, area, .. } = perception;
    let mut scores = Vec::new();
    let mut notices = Vec::new();
    for notice in &perception.notices {
        match notice {
            Notice::Scores(rows) => {
                scores.extend(rows.iter().map(|row| wit::Score { player: row.player.0, points: row.points }));
            }
            Notice::Game { key, data } => notices.push(wit::Notice { key: *key, data: data.clone() }),
            _ => {}
        }
    }
    let values = manifest.seat_values.iter().zip(&seat.values);
    let [left, top, right, bottom] = edges(*area);
    wit::View {
        game: wit::Game {
            name: manifest.game.clone(),
            width: to_units(manifest.world.x),
            height: to_units(manifest.world.y),
            ticks_per_second: manifest.tick_rate,
            cell_size: to_units(manifest.cell.unwrap_or(0)),
            kinds: manifest.kinds.iter().map(|kind| kind.name.clone()).collect(),
            actions: manifest.controls.actions.clone(),
        },
        tick: perception.tick,
        me: perception.player.0,
        top_speed: to_units(seat.top_speed),
        turn: seat.turn,
        values: values.map(|(name, &value)| wit::SeatValue { name: name.clone(), value }).collect(),
        area: wit::Area { left, top, right, bottom },
        bodies: perception.bodies.iter().map(|seen| body(seen, manifest)).collect(),
        scores,
        notices,
    }
}

/// The left, top, right and bottom edges, in units.
pub(super) fn edges(area: Rect) -> [f64; 4] {
    // A `Rect` ends at its last point, a fraction short of its edge.
    [area.min.x, area.min.y, area.max.x.saturating_add(1), area.max.y.saturating_add(1)].map(to_units)
}

/// In units a second.
pub(super) fn velocity(body: &Body, manifest: &Manifest) -> [f64; 2] {
    body.velocity.to_units().map(|step| step * f64::from(manifest.tick_rate))
}

/// A body's data without its fields.
pub(super) fn own_data(body: &Body, manifest: &Manifest) -> Option<Vec<u8>> {
    if manifest.fields_of_kind(body.kind).is_empty() {
        return body.data.as_deref().map(<[u8]>::to_vec);
    }
    Some(body.own_bytes(manifest).to_vec()).filter(|bytes| !bytes.is_empty())
}

fn body(body: &Body, manifest: &Manifest) -> wit::Body {
    let [x, y] = body.position.to_units();
    let [vx, vy] = velocity(body, manifest);
    wit::Body {
        id: body.id.0,
        kind: body.kind.into(),
        owner: body.owner.map_or(0, |owner| owner.0),
        x,
        y,
        vx,
        vy,
        size: to_units(body.size),
        link: body.link.map(|link| link.0),
        data: own_data(body, manifest),
    }
}

pub(super) fn inputs(answer: Vec<wit::Input>, manifest: &Manifest, step: Option<u64>) -> Result<Vec<Input>, Failure> {
    read_answer(answer, |given| match given {
        wit::Input::Steer(vector) => Ok(Input::Steer(Vec2::from_units(vector.x, vector.y))),
        wit::Input::Look(vector) => Ok(Input::Look(Vec2::from_units(vector.x, vector.y))),
        wit::Input::Act(number) => act(number, manifest, step),
        wit::Input::Paint(wit::Painting { cells, alive }) => {
            Ok(Input::Paint { cells: cells.iter().map(|cell| (cell.column, cell.row)).collect(), alive })
        }
        wit::Input::Custom(bytes) => Ok(Input::Game(bytes)),
    })
}

/// Reads each input of an answer. One that `read` refuses is a bad move, as are too many inputs and one that is too large.
pub(super) fn read_answer<T>(answer: Vec<T>, read: impl Fn(T) -> Result<Input, String>) -> Result<Vec<Input>, Failure> {
    let check_size = |input: Input| match codec::encode(&input).len() {
        0..=MAX_INPUT_BYTES => Ok(input),
        bytes => Err(format!("it gave an input of {bytes} bytes, and the limit is {MAX_INPUT_BYTES}")),
    };
    let inputs = match answer.len() {
        0..=MAX_INPUTS => answer.into_iter().map(|given| read(given).and_then(check_size)).collect(),
        count => Err(format!("it gave {count} inputs, and an answer holds at most {MAX_INPUTS}")),
    };
    inputs.map_err(|detail| Failure::bot(Cause::BadMove, detail))
}

pub(super) fn act(number: u32, manifest: &Manifest, step: Option<u64>) -> Result<Input, String> {
    let actions = manifest.controls.actions.len();
    match u16::try_from(number) {
        Ok(action) if usize::from(action) < actions => Ok(Input::Act { action, step }),
        _ => Err(format!("it asked for action {number}, and this game has {actions}, counted from 0")),
    }
}
