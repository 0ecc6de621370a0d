//! News as objects with a `type`, and a `sentence` that is safe to show or print.

use crate::{Error, News};
use vivarium_sync::chat::{Channel, Note};
use vivarium_sync::fields::json;
use vivarium_sync::message::Printable;
use vivarium_sync::refusal::RefusalCode;
use vivarium_sync::words::event_text;
use vivarium_sync::{Event, Mirror, Value};

fn of_type(type_: &str, sentence: &str, mut rest: Value) -> Value {
    rest["type"] = type_.into();
    rest["sentence"] = Printable(sentence).to_string().into();
    rest
}

/// The server has welcomed the client under this name, at first or after a lost connection.
pub fn connected(name: &str) -> Value {
    of_type("connected", &format!("connected as {name}"), json!({"name": name}))
}

/// An error as news of this type.
pub fn failure(type_: &str, error: &Error) -> Value {
    let status = if let Error::Denied { status, .. } = error { *status } else { 0 };
    let code = error.code().map_or("", RefusalCode::as_str);
    of_type(type_, &error.to_string(), json!({"text": error.detail(), "code": code, "status": status}))
}

/// `mirror` has the names of the players whom an event is about.
pub fn news(news: &News, mirror: Option<&Mirror>) -> Value {
    match news {
        News::Joined { room, player } => {
            of_type("joined", &format!("joined {room}"), json!({"room": room, "player": player}))
        }
        News::Left => of_type("left", "left", json!({})),
        News::SeatLost { reason } => {
            of_type("seat_lost", &format!("lost the seat: {reason}"), json!({"text": reason.text, "code": reason.code}))
        }
        News::Refused { reason } => {
            of_type("refused", &format!("refused: {reason}"), json!({"text": reason.text, "code": reason.code}))
        }
        News::Reconnecting { reason } => {
            of_type("reconnecting", &format!("reconnecting: {reason}"), json!({"text": reason}))
        }
        News::Resumed => of_type("resumed", "resumed", json!({})),
        News::Reloaded => of_type("reloaded", "reloaded", json!({})),
        News::Queued { place } => {
            let sentence = format!("the server is full: you are number {place} in the queue");
            of_type("queued", &sentence, json!({"place": place, "code": RefusalCode::Queued}))
        }
        News::Note(note) => of_note(note),
        News::Event { tick, event } => {
            let (type_, mut rest) = match event {
                Event::Game { name, player, text } => ("event", json!({"name": name, "player": player, "text": text})),
                Event::Death { victim, killer, cause } => {
                    ("death", json!({"player": victim, "killer": killer, "text": cause}))
                }
                Event::Refused { reason } => ("input_refused", json!({"text": reason})),
                _ => ("other", json!({})),
            };
            rest["tick"] = json!(tick);
            of_type(type_, &event_text(event, &|player| mirror?.name_of(player).map(String::from)), rest)
        }
    }
}

fn of_note(note: &Note) -> Value {
    let (type_, rest) = match note {
        Note::Chat { channel, from, is_guest, text } => {
            let (channel, to) = match channel {
                Channel::Private(to) => (json!("private"), Some(to)),
                other => (json!(other), None),
            };
            ("chat", json!({"channel": channel, "to": to, "name": from, "is_guest": is_guest, "text": text}))
        }
        Note::Announcement { text } => ("announcement", json!({"text": text})),
        Note::Personal { text, kind, code } => {
            ("note", json!({"text": text, "name": kind, "code": code.map_or("", RefusalCode::as_str)}))
        }
        Note::Matched { room, by_bot } => ("matched", json!({"room": room, "by_bot": by_bot})),
        _ => ("other", json!({})),
    };
    let mut news = of_type(type_, "", rest);
    // A note prints safely as it is.
    news["sentence"] = note.to_string().into();
    news
}
