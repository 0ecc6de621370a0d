//! The world `scene`.

use super::scene_player as wit;
use crate::{Cause, Failure, MAX_INPUTS};
use vivarium_sync::{Body, Input, MAX_INPUT_BYTES, Notice, Perception, Vec2, codec, to_units};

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
        area: wit::Area {
            left: to_units(area.min.x),
            top: to_units(area.min.y),
            // A `Rect` ends at its last point, a fraction short of its edge.
            right: to_units(area.max.x.saturating_add(1)),
            bottom: to_units(area.max.y.saturating_add(1)),
        },
        bodies: perception.bodies.iter().map(|seen| body(seen, manifest.tick_rate.into())).collect(),
        scores,
        notices,
    }
}

fn body(body: &Body, tick_rate: f64) -> wit::Body {
    let [x, y] = body.position.to_units();
    let [vx, vy] = body.velocity.to_units();
    wit::Body {
        id: body.id.0,
        kind: body.kind.into(),
        owner: body.owner.map_or(0, |owner| owner.0),
        x,
        y,
        vx: vx * tick_rate,
        vy: vy * tick_rate,
        size: to_units(body.size),
        link: body.link.map(|link| link.0),
        data: body.data.as_deref().map(<[u8]>::to_vec),
    }
}

pub(super) fn inputs(answer: Vec<wit::Input>, actions: usize, step: Option<u64>) -> Result<Vec<Input>, Failure> {
    let inputs = match answer.len() {
        0..=MAX_INPUTS => answer.into_iter().map(|given| input(given, actions, step)).collect(),
        count => Err(format!("it gave {count} inputs, and an answer holds at most {MAX_INPUTS}")),
    };
    inputs.map_err(|detail| Failure::bot(Cause::BadMove, detail))
}

fn input(given: wit::Input, actions: usize, step: Option<u64>) -> Result<Input, String> {
    let input = match given {
        wit::Input::Steer(vector) => Input::Steer(Vec2::from_units(vector.x, vector.y)),
        wit::Input::Look(vector) => Input::Look(Vec2::from_units(vector.x, vector.y)),
        wit::Input::Act(number) => match u16::try_from(number) {
            Ok(action) if usize::from(action) < actions => Input::Act { action, step },
            _ => return Err(format!("it asked for action {number}, and this game has {actions}, counted from 0")),
        },
        wit::Input::Paint(wit::Painting { cells, alive }) => {
            Input::Paint { cells: cells.iter().map(|cell| (cell.column, cell.row)).collect(), alive }
        }
        wit::Input::Custom(bytes) => Input::Game(bytes),
    };
    match codec::encode(&input).len() {
        0..=MAX_INPUT_BYTES => Ok(input),
        bytes => Err(format!("it gave an input of {bytes} bytes, and the limit is {MAX_INPUT_BYTES}")),
    }
}
