//! Calls to the server's HTTP routes, which never block.

use crate::{VivariumClient, c_text, read, read_optional, with};
use std::ffi::c_char;

/// Calls a route under /api/v1/ as the client's user, such as "GET" and "friends". It returns an id, or 0 if it fails at once. News
/// of the type "answer" with that id follows.
///
/// # Safety
/// `method` and `path` are strings, and `json` is a string or NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vivarium_request(
    client: Option<&mut VivariumClient>,
    method: *const c_char,
    path: *const c_char,
    json: *const c_char,
) -> u64 {
    // SAFETY: the caller promises that they are strings.
    let (method, path, json) = unsafe { (read(method, "method"), read(path, "path"), read_optional(json, "JSON")) };
    with(client, |handle| Ok(handle.driver.request(method?, path?, json?)?)).unwrap_or(0)
}

/// The same for a PNG file, whose id is from `vivarium_game_json` or from the scenery.
///
/// # Safety
/// `id` is a string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vivarium_fetch_art(client: Option<&mut VivariumClient>, id: *const c_char) -> u64 {
    // SAFETY: the caller promises that it is a string.
    let id = unsafe { read(id, "id") };
    with(client, |handle| Ok(handle.driver.fetch_art(id?)?)).unwrap_or(0)
}

/// The same for the layers of the room's map, as JSON.
#[unsafe(no_mangle)]
pub extern "C" fn vivarium_fetch_scenery(client: Option<&mut VivariumClient>) -> u64 {
    with(client, |handle| Ok(handle.driver.fetch_scenery()?)).unwrap_or(0)
}

/// The user's login token, or "". It is valid until the next call of this, or the close.
#[unsafe(no_mangle)]
pub extern "C" fn vivarium_token(client: Option<&mut VivariumClient>) -> *const c_char {
    let Some(handle) = client else { return c"".as_ptr() };
    handle.token = c_text(handle.driver.token().unwrap_or_default());
    handle.token.as_ptr()
}

/// Makes later calls, and the next `vivarium_start`, with this login token.
///
/// # Safety
/// `token` is a string or NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vivarium_set_token(client: Option<&mut VivariumClient>, token: *const c_char) -> bool {
    // SAFETY: the caller promises that it is a string or NULL.
    let token = unsafe { read_optional(token, "token") };
    with(client, |handle| token.map(|token| handle.driver.set_token(token))).is_some()
}
