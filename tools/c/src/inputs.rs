//! Sends the inputs that are not commands.

use crate::{VivariumClient, read, send};
use std::ffi::c_char;
use vivarium_client::{Input, Vec2, by_name};

/// A cell of a board.
#[repr(C)]
pub struct VivariumCell {
    pub column: i32,
    pub row: i32,
}

/// Asks for this velocity, in units a second.
#[unsafe(no_mangle)]
pub extern "C" fn vivarium_steer(client: Option<&mut VivariumClient>, x: f64, y: f64) -> bool {
    send(client, |_| Ok(Input::Steer(Vec2::from_units(x, y))))
}

/// Moves a free camera.
#[unsafe(no_mangle)]
pub extern "C" fn vivarium_look(client: Option<&mut VivariumClient>, x: f64, y: f64) -> bool {
    send(client, |_| Ok(Input::Look(Vec2::from_units(x, y))))
}

/// Takes an action by its name, such as "split" or "up". In a game of turns, it is for the turn that is open.
///
/// # Safety
/// `action` is a string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vivarium_act(client: Option<&mut VivariumClient>, action: *const c_char) -> bool {
    // SAFETY: the caller promises that it is a string.
    let name = unsafe { read(action, "action") };
    send(client, |client| Ok(by_name::action(client.mirror(), name?)?))
}

/// Sets or clears cells of a board. Up to 80 fit one call on any board.
///
/// # Safety
/// `cells` points to `count` cells.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vivarium_paint(
    client: Option<&mut VivariumClient>,
    cells: *const VivariumCell,
    count: usize,
    alive: bool,
) -> bool {
    send(client, |_| {
        if cells.is_null() {
            return Err("the cells are NULL".into());
        }
        // SAFETY: it is not NULL, and the caller promises the rest.
        let cells = unsafe { std::slice::from_raw_parts(cells, count) };
        Ok(Input::Paint { cells: cells.iter().map(|cell| (cell.column, cell.row)).collect(), alive })
    })
}

/// For a host: gives one of the game's settings this value.
///
/// # Safety
/// `setting` is a string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vivarium_set(client: Option<&mut VivariumClient>, setting: *const c_char, value: i64) -> bool {
    // SAFETY: the caller promises that it is a string.
    let name = unsafe { read(setting, "setting") };
    send(client, |client| Ok(by_name::input(client.mirror(), "set", name?, &value.into())?))
}

/// Sends bytes whose meaning is the game's, in a game that declares no commands.
///
/// # Safety
/// `bytes` points to `length` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vivarium_send(client: Option<&mut VivariumClient>, bytes: *const u8, length: usize) -> bool {
    send(client, |_| match (length, bytes.is_null()) {
        (0, _) => Ok(Input::Game(Vec::new())),
        (_, true) => Err("the bytes are NULL".into()),
        // SAFETY: it is not NULL, and the caller promises the rest.
        (_, false) => Ok(Input::Game(unsafe { std::slice::from_raw_parts(bytes, length) }.into())),
    })
}
