//! The world `room`, of `wit/v2/bot.wit`.

mod arguments;
mod fields;
mod game;
mod view;

pub(super) use bindings::exports::vivarium::bot::room_player as wit;
pub(crate) use game::describe;
pub(super) use view::view;

use super::scene;
use crate::Failure;
use crate::limits::MAX_LINE_BYTES;
use vivarium_sync::{Input, Manifest, Vec2};

/// Only the types are used.
mod bindings {
    wasmtime::component::bindgen!({
        path: "wit/v2",
        inline: "
            package vivarium:types;
            world types {
                export vivarium:bot/host@2.0.0;
                export vivarium:bot/room-player@2.0.0;
            }
        ",
        world: "vivarium:types/types",
    });
}

/// The command of each button of a view's panel, by the button's number.
pub(super) type Buttons = Vec<Option<String>>;

pub(super) fn inputs(
    answer: Vec<wit::Input>,
    manifest: &Manifest,
    buttons: &Buttons,
    step: Option<u64>,
) -> Result<Vec<Input>, Failure> {
    scene::read_answer(answer, |given| match given {
        wit::Input::Steer(vector) => Ok(Input::Steer(Vec2::from_units(vector.x, vector.y))),
        wit::Input::Look(vector) => Ok(Input::Look(Vec2::from_units(vector.x, vector.y))),
        wit::Input::Act(number) => scene::act(number, manifest, step),
        wit::Input::Paint(wit::Painting { cells, alive }) => {
            Ok(Input::Paint { cells: cells.iter().map(|cell| (cell.column, cell.row)).collect(), alive })
        }
        wit::Input::Custom(bytes) => Ok(Input::Game(bytes)),
        wit::Input::Command(command) => arguments::read(manifest, command).map_err(wrong_command),
        wit::Input::Line(line) if line.len() > MAX_LINE_BYTES => {
            Err(format!("it gave a line of {} bytes, and the limit is {MAX_LINE_BYTES}", line.len()))
        }
        wit::Input::Line(line) => manifest.command_from_text(&line).map_err(wrong_command),
        wit::Input::Press(number) => match buttons.get(number as usize) {
            Some(Some(line)) => manifest.command_from_text(line).map_err(wrong_command),
            Some(None) => Err(format!("it pressed button {number}, which is greyed out")),
            None => Err(format!("it pressed button {number}, and it is shown {}, counted from 0", buttons.len())),
        },
    })
}

fn wrong_command(why: String) -> String {
    format!("it sent a wrong command: {why}")
}

#[cfg(test)]
mod tests;
