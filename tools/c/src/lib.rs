//! A Vivarium client for any engine that can call C. `include/vivarium.h` is generated from this crate.
//!
//! Lengths are in units, and y grows downwards. Text is UTF-8 and ends with a zero byte. A function that fails returns
//! NULL or false, and `vivarium_error` says why. A client may be used by one thread at a time.

// C passes pointers, which only `unsafe` can read, and finds functions by names that must not be mangled.
#![allow(unsafe_code)]

mod commands;
mod fields;
mod panel;
mod scene;

use scene::{Frame, VivariumScene};
use std::cell::RefCell;
use std::ffi::{CStr, CString, c_char};
use std::ptr;
use vivarium_client::{Channel, Client, Error, Input, News, Note, Options, RefusalCode, Role, Transport, Vec2};

/// netcode over UDP.
pub const VIVARIUM_UDP: u32 = 0;
pub const VIVARIUM_QUIC: u32 = 1;
pub const VIVARIUM_WEBSOCKET: u32 = 2;

/// One user's connection to a server.
pub struct VivariumClient {
    client: Client,
    frame: Frame,
    news: CString,
    news_code: CString,
}

/// A cell of a board.
#[repr(C)]
pub struct VivariumCell {
    pub column: i32,
    pub row: i32,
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
    with(client, |handle| Ok(handle.client.send(input(&handle.client)?)?)).is_some()
}

fn options_for(transport: u32) -> Outcome<Options> {
    Ok(Options::default().transport(match transport {
        VIVARIUM_UDP => Transport::Udp,
        VIVARIUM_QUIC => Transport::Quic,
        VIVARIUM_WEBSOCKET => Transport::Ws,
        other => return Err(format!("there is no transport {other}").into()),
    }))
}

fn connect(url: &str, options: Options) -> Outcome<Box<VivariumClient>> {
    let client = Client::connect(url, options)?;
    Ok(Box::new(VivariumClient {
        client,
        frame: Frame::default(),
        news: CString::default(),
        news_code: CString::default(),
    }))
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
        let options = options_for(transport)?;
        // SAFETY: the caller promises that both are strings.
        let (url, name) = unsafe { (read(url, "URL")?, (!name.is_null()).then(|| read(name, "name")).transpose()?) };
        connect(url, if let Some(name) = name { options.name(name) } else { options })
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
    attempt(|| connect(url?, options_for(transport)?.token(token?)))
}

/// Takes a seat, as a spectator if `watch`, and blocks until it has it or is refused.
///
/// # Safety
/// `room` is a string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vivarium_join(client: Option<&mut VivariumClient>, room: *const c_char, watch: bool) -> bool {
    // SAFETY: the caller promises that it is a string.
    let room = unsafe { read(room, "room") };
    with(client, |handle| Ok(handle.client.join_as(room?, if watch { Role::Spectator } else { Role::Player })?))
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
        let room = handle.client.open_room(from?, bot?.as_slice())?;
        Ok(handle.client.join(&room)?)
    };
    with(client, open).is_some()
}

/// Receives and sends, and never blocks. Call it every frame. It reconnects by itself, so false is final.
#[unsafe(no_mangle)]
pub extern "C" fn vivarium_update(client: Option<&mut VivariumClient>) -> bool {
    with(client, |handle| Ok(handle.client.update()?)).is_some()
}

/// What to draw now, smoothed and predicted. All of it is valid until the next call of this, or the close.
#[unsafe(no_mangle)]
pub extern "C" fn vivarium_scene(client: Option<&mut VivariumClient>) -> *const VivariumScene {
    with(client, |handle| Ok(handle.frame.show(handle.client.scene().ok_or("you are not in a room")?)))
        .unwrap_or(ptr::null())
}

/// The next event, line of chat or word from the server, as a sentence, or NULL. It is valid until the next call of
/// this, or the close.
#[unsafe(no_mangle)]
pub extern "C" fn vivarium_next_news(client: Option<&mut VivariumClient>) -> *const c_char {
    let Some(handle) = client else { return ptr::null() };
    handle.news_code = CString::default();
    if let Some(first_use) = vivarium_client::next_first_use() {
        handle.news = c_text(&first_use.to_string());
        return handle.news.as_ptr();
    }
    let Some(news) = handle.client.next_news() else { return ptr::null() };
    handle.news_code = c_text(match &news {
        News::Refused { reason } | News::SeatLost { reason } => reason.code.as_str(),
        News::Note(Note::Personal { code: Some(code), .. }) => code.as_str(),
        News::Note(Note::Personal { kind, .. }) => kind.as_str(),
        News::Queued { .. } => RefusalCode::Queued.as_str(),
        _ => "",
    });
    let name_of = |player| handle.client.mirror()?.name_of(player).map(String::from);
    handle.news = c_text(&match news {
        News::Joined { room, .. } => format!("joined {room}"),
        News::Event { event, .. } => vivarium_client::internal::event_text(&event, &name_of),
        News::Refused { reason } => format!("refused: {reason}"),
        News::SeatLost { reason } => format!("lost the seat: {reason}"),
        News::Reconnecting { reason } => format!("reconnecting: {reason}"),
        News::Note(note) => note.to_string(),
        News::Queued { place } => format!("the server is full: you are number {place} in the queue"),
        other => format!("{other:?}").to_lowercase(),
    });
    handle.news.as_ptr()
}

/// The code of the news that `vivarium_next_news` last gave: a refusal's code, such as "too_fast", or else the kind of a
/// personal note, such as "challenge", or else "". It is valid as long as that news.
#[unsafe(no_mangle)]
pub extern "C" fn vivarium_news_code(client: Option<&mut VivariumClient>) -> *const c_char {
    client.map_or(c"".as_ptr(), |handle| handle.news_code.as_ptr())
}

/// Sends a line of chat to the room. The news then has the line, or why it was not passed on.
///
/// # Safety
/// `text` is a string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vivarium_say(client: Option<&mut VivariumClient>, text: *const c_char) -> bool {
    // SAFETY: the caller promises that it is a string.
    let text = unsafe { read(text, "text") };
    with(client, |handle| Ok(handle.client.say(Channel::Room, text?)?)).is_some()
}

/// The same, to the user's party.
///
/// # Safety
/// `text` is a string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vivarium_say_to_party(client: Option<&mut VivariumClient>, text: *const c_char) -> bool {
    // SAFETY: the caller promises that it is a string.
    let text = unsafe { read(text, "text") };
    with(client, |handle| Ok(handle.client.say(Channel::Party, text?)?)).is_some()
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
    send(client, |client| {
        let name = name?;
        let mirror = client.mirror().ok_or("you are not in a room")?;
        let action = mirror.manifest().controls.all_actions().position(|action| action == name);
        Ok(Input::Act {
            action: action.ok_or(format!("this game has no action {name:?}"))? as u16,
            step: mirror.seat().turn,
        })
    })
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

/// Gives up the seat, blocks for up to a second until the server has heard, and frees the client. NULL is allowed.
#[unsafe(no_mangle)]
pub extern "C" fn vivarium_close(client: Option<Box<VivariumClient>>) {
    if let Some(handle) = client {
        handle.client.close();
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
