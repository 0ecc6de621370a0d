//! A Vivarium client for any engine that can call C. `include/vivarium.h` is generated from this crate.
//!
//! Lengths are in units, and y grows downwards. Text is UTF-8 and ends with a zero byte. A function that fails returns
//! NULL or false, and `vivarium_error` says why. A client may be used by one thread at a time.

// C passes pointers, which only `unsafe` can read, and finds functions by names that must not be mangled.
#![allow(unsafe_code)]

mod commands;
mod fields;
mod inputs;
mod news;
mod panel;
mod scene;
mod service;

use scene::{Frame, VivariumScene};
use std::cell::RefCell;
use std::ffi::{CStr, CString, c_char};
use std::ptr;
use vivarium_client::internal::{Driver, Settings};
use vivarium_client::{Client, Error, Input, Role, by_name};

/// netcode over UDP.
pub const VIVARIUM_UDP: u32 = 0;
pub const VIVARIUM_QUIC: u32 = 1;
pub const VIVARIUM_WEBSOCKET: u32 = 2;

/// One user's connection to a server.
pub struct VivariumClient {
    driver: Driver,
    frame: Frame,
    news: news::Kept,
    /// What `vivarium_name`, `vivarium_token` and `vivarium_game_json` last gave.
    name: CString,
    token: CString,
    game: CString,
}

/// How to connect. All zeros is a guest with no name, over UDP.
#[repr(C)]
pub struct VivariumOptions {
    /// A guest's name, or with a `password` an account's. Each text can be NULL.
    pub name: *const c_char,
    pub password: *const c_char,
    /// A login token, in place of a name.
    pub token: *const c_char,
    /// Your program's version, for a server with a `min_client_version`.
    pub version: *const c_char,
    pub transport: u32,
    /// How long to keep trying after a connection is lost. 0 is a minute, and a negative number is not at all.
    pub reconnect_seconds: f64,
}

/// How the connection has done over the last five seconds. Times are in seconds.
#[repr(C)]
#[derive(Default)]
pub struct VivariumHealth {
    pub round_trip: f64,
    /// From 0 to 1.
    pub loss: f64,
    /// How far in the past others are shown.
    pub delay: f64,
}

type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

thread_local! {
    static ERROR: RefCell<CString> = RefCell::default();
    static ERROR_CODE: RefCell<CString> = RefCell::default();
}

fn c_text(text: &str) -> CString {
    CString::new(text.replace('\0', "")).unwrap_or_default()
}

fn attempt<T>(work: impl FnOnce() -> Outcome<T>) -> Option<T> {
    let error = match work() {
        Ok(value) => return Some(value),
        Err(error) => error,
    };
    let code = error.downcast_ref::<Error>().and_then(Error::code);
    ERROR.set(c_text(&error.to_string()));
    ERROR_CODE.set(c_text(code.map_or("", |code| code.as_str())));
    None
}

fn with<T>(client: Option<&mut VivariumClient>, work: impl FnOnce(&mut VivariumClient) -> Outcome<T>) -> Option<T> {
    attempt(|| work(client.ok_or("the client is NULL")?))
}

fn send(client: Option<&mut VivariumClient>, input: impl FnOnce(&Client) -> Outcome<Input>) -> bool {
    let queue = |handle: &mut VivariumClient| {
        let client = handle.driver.client()?;
        Ok(client.send(input(client)?)?)
    };
    with(client, queue).is_some()
}

fn settings_for<'a>(transport: u32) -> Outcome<Settings<'a>> {
    let name = ["udp", "quic", "ws"].get(transport as usize).ok_or(format!("there is no transport {transport}"))?;
    Ok(Settings { transport: name, ..Settings::default() })
}

fn make(url: &str) -> Outcome<Box<VivariumClient>> {
    let (frame, news, name, token, game) = Default::default();
    Ok(Box::new(VivariumClient { driver: Driver::new(url)?, frame, news, name, token, game }))
}

fn connect(url: &str, settings: &Settings) -> Outcome<Box<VivariumClient>> {
    let mut handle = make(url)?;
    handle.driver.connect(settings)?;
    Ok(handle)
}

/// NULL is read as an empty text.
///
/// # Safety
/// `text` is NULL or a string.
unsafe fn read_optional<'a>(text: *const c_char, what: &str) -> Outcome<&'a str> {
    // SAFETY: the caller promises the same.
    if text.is_null() { Ok("") } else { unsafe { read(text, what) } }
}

/// # Safety
/// `text` is NULL or a string.
unsafe fn read<'a>(text: *const c_char, what: &str) -> Outcome<&'a str> {
    if text.is_null() {
        return Err(format!("the {what} is NULL").into());
    }
    // SAFETY: it is not NULL, and the caller promises the rest.
    Ok(unsafe { CStr::from_ptr(text) }.to_str().map_err(|_| format!("the {what} is not UTF-8"))?)
}

/// Why the last call that failed on this thread did. It is valid until the next one fails.
#[unsafe(no_mangle)]
pub extern "C" fn vivarium_error() -> *const c_char {
    ERROR.with_borrow(|error| error.as_ptr())
}

/// The code of that failure, such as "room_full", or "" if it was not a refusal. docs/protocol.md lists the codes. It is
/// valid until the next call fails.
#[unsafe(no_mangle)]
pub extern "C" fn vivarium_error_code() -> *const c_char {
    ERROR_CODE.with_borrow(|code| code.as_ptr())
}

/// Logs in as a guest and connects, and blocks until that has worked or failed. On a full server it waits its turn.
///
/// Another machine is reached over HTTPS, unless `url` begins with `http+plain:`. A certificate that the server made
/// itself is pinned on first use, and the news then gives its fingerprint. To expect one from the start, end `url` with
/// `#sha256=` and the fingerprint.
///
/// # Safety
/// `url` is a string, and `name` is a string or NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vivarium_connect(
    url: *const c_char,
    name: *const c_char,
    transport: u32,
) -> Option<Box<VivariumClient>> {
    attempt(|| {
        let settings = settings_for(transport)?;
        // SAFETY: the caller promises that both are strings.
        let (url, name) = unsafe { (read(url, "URL")?, read_optional(name, "name")?) };
        connect(url, &Settings { name, ..settings })
    })
}

/// The same as an account, with the token that `POST /api/v1/login` gave.
///
/// # Safety
/// `url` and `token` are strings.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vivarium_connect_as(
    url: *const c_char,
    token: *const c_char,
    transport: u32,
) -> Option<Box<VivariumClient>> {
    // SAFETY: the caller promises that both are strings.
    let (url, token) = unsafe { (read(url, "URL"), read(token, "token")) };
    attempt(|| match token? {
        "" => Err("the token is empty".into()),
        token => connect(url?, &Settings { token, ..settings_for(transport)? }),
    })
}

/// Makes a client that is not connected. It can call the service already, and `vivarium_start` connects it.
///
/// # Safety
/// `url` is a string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vivarium_new(url: *const c_char) -> Option<Box<VivariumClient>> {
    // SAFETY: the caller promises that it is a string.
    attempt(|| make(unsafe { read(url, "URL") }?))
}

/// Begins to log in and connect, in the course of `vivarium_update`. The news then has any place in the queue, and "connected" or
/// "closed". With no name and no token, it connects as the user that the client has, or else as a new guest.
///
/// # Safety
/// Each text of the `options` is a string or NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vivarium_start(
    client: Option<&mut VivariumClient>,
    options: Option<&VivariumOptions>,
) -> bool {
    let start = |handle: &mut VivariumClient| {
        let options = options.ok_or("the options are NULL")?;
        // SAFETY: the caller promises that each is a string or NULL.
        let text = |text, what| unsafe { read_optional(text, what) };
        Ok(handle.driver.start(&Settings {
            name: text(options.name, "name")?,
            password: text(options.password, "password")?,
            token: text(options.token, "token")?,
            version: text(options.version, "version")?,
            reconnect_seconds: (options.reconnect_seconds != 0.0).then(|| options.reconnect_seconds.max(0.0)),
            ..settings_for(options.transport)?
        })?)
    };
    with(client, start).is_some()
}

/// Asks for a seat without blocking, even before the client has connected. The news then has "joined" or "refused".
///
/// # Safety
/// `room` is a string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vivarium_request_join(
    client: Option<&mut VivariumClient>,
    room: *const c_char,
    watch: bool,
) -> bool {
    // SAFETY: the caller promises that it is a string.
    let room = unsafe { read(room, "room") };
    with(client, |handle| Ok(handle.driver.join(room?, watch)?)).is_some()
}

/// Gives up the seat, and stays connected.
#[unsafe(no_mangle)]
pub extern "C" fn vivarium_leave(client: Option<&mut VivariumClient>) -> bool {
    with(client, |handle| Ok(handle.driver.client().map(Client::leave)?)).is_some()
}

/// Takes a seat, as a spectator if `watch`, and blocks until it has it or is refused.
///
/// # Safety
/// `room` is a string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vivarium_join(client: Option<&mut VivariumClient>, room: *const c_char, watch: bool) -> bool {
    // SAFETY: the caller promises that it is a string.
    let room = unsafe { read(room, "room") };
    with(client, |handle| {
        Ok(handle.driver.client()?.join_as(room?, if watch { Role::Spectator } else { Role::Player })?)
    })
    .is_some()
}

/// Opens a copy of a room that allows it, such as "duel" or "life", and joins it as its host. `bot` is a house bot to
/// seat first. It blocks, and the news then gives the room's name.
///
/// # Safety
/// `from` is a string, and `bot` is a string or NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vivarium_open_room(
    client: Option<&mut VivariumClient>,
    from: *const c_char,
    bot: *const c_char,
) -> bool {
    // SAFETY: the caller promises that both are strings.
    let (from, bot) = unsafe { (read(from, "room"), (!bot.is_null()).then(|| read(bot, "bot")).transpose()) };
    let open = |handle: &mut VivariumClient| {
        let client = handle.driver.client()?;
        let room = client.open_room(from?, bot?.as_slice())?;
        Ok(client.join(&room)?)
    };
    with(client, open).is_some()
}

/// Receives and sends, and never blocks. Call it every frame. It reconnects by itself, so false is final.
#[unsafe(no_mangle)]
pub extern "C" fn vivarium_update(client: Option<&mut VivariumClient>) -> bool {
    with(client, |handle| Ok(handle.driver.update()?)).is_some()
}

/// What to draw now, smoothed and predicted. All of it is valid until the next call of this, or the close.
#[unsafe(no_mangle)]
pub extern "C" fn vivarium_scene(client: Option<&mut VivariumClient>) -> *const VivariumScene {
    let show = |handle: &mut VivariumClient| {
        let client = handle.driver.client()?;
        let (scene, mirror) = client.scene().zip(client.mirror()).ok_or("you are not in a room")?;
        Ok(handle.frame.show(scene, mirror))
    };
    with(client, show).unwrap_or(ptr::null())
}

/// The game of the client's room as JSON, with its kinds, sprites and the ids of its art: see docs/clients.md. It is valid until the
/// next call of this, or the close.
#[unsafe(no_mangle)]
pub extern "C" fn vivarium_game_json(client: Option<&mut VivariumClient>) -> *const c_char {
    let keep = |handle: &mut VivariumClient| {
        let mirror = handle.driver.client()?.mirror().ok_or("you are not in a room")?;
        handle.game = c_text(&by_name::game(mirror.manifest()).to_string());
        Ok(handle.game.as_ptr())
    };
    with(client, keep).unwrap_or(ptr::null())
}

/// The name that the server knows this user by, or "". It is valid until the next call of this, or the close.
#[unsafe(no_mangle)]
pub extern "C" fn vivarium_name(client: Option<&mut VivariumClient>) -> *const c_char {
    let Some(handle) = client else { return c"".as_ptr() };
    handle.name = c_text(handle.driver.client().map_or("", |client| client.name()));
    handle.name.as_ptr()
}

/// It is all zeros until the client has shown scenes for a while.
#[unsafe(no_mangle)]
pub extern "C" fn vivarium_health(client: Option<&mut VivariumClient>) -> VivariumHealth {
    let health = client.and_then(|handle| Some(handle.driver.client().ok()?.health())).unwrap_or_default();
    VivariumHealth { round_trip: health.round_trip.as_secs_f64(), loss: health.loss, delay: health.delay.as_secs_f64() }
}

/// Sends a line of chat on the channel "room", "world", "party" or "guild", or on "private" `to` an account. The news then has the
/// line, or why it was not passed on.
///
/// # Safety
/// `channel` and `text` are strings, and `to` is a string or NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vivarium_say_on(
    client: Option<&mut VivariumClient>,
    channel: *const c_char,
    to: *const c_char,
    text: *const c_char,
) -> bool {
    // SAFETY: the caller promises that they are strings.
    let (channel, to, text) = unsafe { (read(channel, "channel"), read_optional(to, "name"), read(text, "text")) };
    with(client, |handle| Ok(handle.driver.say(text?, channel?, to?)?)).is_some()
}

/// The same, to the room.
///
/// # Safety
/// `text` is a string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vivarium_say(client: Option<&mut VivariumClient>, text: *const c_char) -> bool {
    // SAFETY: the caller promises that it is a string.
    unsafe { vivarium_say_on(client, c"room".as_ptr(), ptr::null(), text) }
}

/// The same, to the user's party.
///
/// # Safety
/// `text` is a string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vivarium_say_to_party(client: Option<&mut VivariumClient>, text: *const c_char) -> bool {
    // SAFETY: the caller promises that it is a string.
    unsafe { vivarium_say_on(client, c"party".as_ptr(), ptr::null(), text) }
}

/// Gives up the seat, blocks for up to a second until the server has heard, and frees the client. NULL is allowed.
#[unsafe(no_mangle)]
pub extern "C" fn vivarium_close(client: Option<Box<VivariumClient>>) {
    if let Some(mut handle) = client {
        handle.driver.close();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PREFACE: &str = "\
/* A Vivarium client. Generated from tools/c/src; its tests rewrite it when VIVARIUM_BLESS is set.
 *
 * Lengths are in units, and y grows downwards. Text is UTF-8 and ends with a zero byte. A function that fails returns
 * NULL or false, and vivarium_error says why. A client may be used by one thread at a time. */";

    #[test]
    fn the_header_is_of_the_present_source() {
        let folder = env!("CARGO_MANIFEST_DIR");
        let config = cbindgen::Config { usize_is_size_t: true, cpp_compat: true, ..cbindgen::Config::default() };
        let builder = cbindgen::Builder::new().with_config(config).with_language(cbindgen::Language::C);
        let builder =
            builder.with_header(PREFACE).with_include_guard("VIVARIUM_H").with_src(format!("{folder}/src/lib.rs"));
        let mut header = Vec::new();
        let path = format!("{folder}/include/vivarium.h");
        builder.generate().unwrap().write(&mut header);
        if std::env::var_os("VIVARIUM_BLESS").is_some() {
            std::fs::write(&path, &header).unwrap();
        }
        let stored = std::fs::read_to_string(path).unwrap().replace("\r\n", "\n");
        assert!(stored.as_bytes() == header, "run this test again with VIVARIUM_BLESS=1, and commit the header");
    }

    #[test]
    fn null_and_nonsense_are_errors() {
        let error = || ERROR.with_borrow(|error| error.to_str().unwrap().to_owned());
        assert!(!vivarium_update(None) && vivarium_scene(None).is_null() && error() == "the client is NULL");
        for (url, transport, message) in [
            (ptr::null(), 0, "the URL is NULL"),
            (c"\xff".as_ptr(), 0, "not UTF-8"),
            (ptr::null(), 9, "no transport 9"),
        ] {
            // SAFETY: each pointer is NULL or a string.
            assert!(unsafe { vivarium_connect(url, ptr::null(), transport) }.is_none() && error().contains(message));
        }
        vivarium_close(None);
    }
}
