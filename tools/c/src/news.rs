//! What has happened, as a struct or as a sentence.

use crate::{VivariumClient, c_text};
use std::ffi::{CString, c_char};
use std::ptr;
use vivarium_client::internal::Report;

/// Something that has happened. docs/clients.md lists the types, and the members that each has. The others are "", 0 or false.
#[repr(C)]
pub struct VivariumNews {
    /// Such as "joined", "chat", "event" or "answer".
    pub what: *const c_char,
    /// All of it as one line, which is safe to print.
    pub sentence: *const c_char,
    pub name: *const c_char,
    pub text: *const c_char,
    pub code: *const c_char,
    pub room: *const c_char,
    pub channel: *const c_char,
    pub to: *const c_char,
    pub tick: u64,
    /// For an answer: what the call returned.
    pub id: u64,
    /// For an answer that is `ok`: JSON, or a file. A zero byte follows it.
    pub body: *const u8,
    pub body_length: usize,
    pub player: u32,
    pub killer: u32,
    pub place: u32,
    pub status: u32,
    pub ok: bool,
    pub is_guest: bool,
    pub by_bot: bool,
}

/// Owns all that the last `VivariumNews` points to.
#[derive(Default)]
pub(crate) struct Kept {
    shown: Option<Box<VivariumNews>>,
    texts: Vec<CString>,
    body: Vec<u8>,
    /// What `vivarium_news_code` gives.
    code: CString,
}

impl Kept {
    fn show(&mut self, Report { news, body }: Report) -> &VivariumNews {
        let is_plain_note = news["type"] == "note" && news["code"] == "";
        self.code = c_text(news[if is_plain_note { "name" } else { "code" }].as_str().unwrap_or_default());
        self.texts.clear();
        self.body = body;
        self.body.push(0);
        let mut text = |key| self.texts.push_mut(c_text(news[key].as_str().unwrap_or_default())).as_ptr();
        let number = |key| news[key].as_u64().unwrap_or(0);
        self.shown.insert(Box::new(VivariumNews {
            what: text("type"),
            sentence: text("sentence"),
            name: text("name"),
            text: text("text"),
            code: text("code"),
            room: text("room"),
            channel: text("channel"),
            to: text("to"),
            tick: number("tick"),
            id: number("id"),
            body: self.body.as_ptr(),
            body_length: self.body.len() - 1,
            player: number("player") as u32,
            killer: number("killer") as u32,
            place: number("place") as u32,
            status: number("status") as u32,
            ok: news["ok"] == true,
            is_guest: news["is_guest"] == true,
            by_bot: news["by_bot"] == true,
        }))
    }
}

fn next(client: Option<&mut VivariumClient>) -> Option<&VivariumNews> {
    let handle = client?;
    handle.news.code = CString::default();
    Some(handle.news.show(handle.driver.next_report()?))
}

/// The next news, or NULL. It is valid until the next call of this or of `vivarium_next_news`, or the close.
#[unsafe(no_mangle)]
pub extern "C" fn vivarium_poll(client: Option<&mut VivariumClient>) -> *const VivariumNews {
    next(client).map_or(ptr::null(), ptr::from_ref)
}

/// Like `vivarium_poll`, but it gives only the sentence.
#[unsafe(no_mangle)]
pub extern "C" fn vivarium_next_news(client: Option<&mut VivariumClient>) -> *const c_char {
    next(client).map_or(ptr::null(), |news| news.sentence)
}

/// The code of the last news: a refusal's code, such as "too_fast", or else the kind of a personal note, such as "challenge", or
/// else "". It is valid as long as that news.
#[unsafe(no_mangle)]
pub extern "C" fn vivarium_news_code(client: Option<&mut VivariumClient>) -> *const c_char {
    client.map_or(c"".as_ptr(), |handle| handle.news.code.as_ptr())
}
