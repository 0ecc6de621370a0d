//! Friends and notes, in the text client.

use super::screen::Screen;
use serde_json::{Value, json};
use std::io;
use vivarium_base::names::fold;
use vivarium_client::service::{Bond, Friend};
use vivarium_client::{Channel, Client, Error, Note, RefusalCode, Role};

/// Unlike [`Client::follow`] it does not wait for the seat, so a refusal is printed once, as news.
pub fn follow(client: &mut Client, name: &str) -> Result<(), Error> {
    let friends = client.service().friends()?;
    let reason =
        match friends.into_iter().find(|friend| friend.bond == Bond::Friend && fold(&friend.name) == fold(name)) {
            Some(Friend { room: Some(room), .. }) => return client.request_join(&room, Role::Player),
            Some(friend) => format!("{} is not in a public room", friend.name),
            None => format!("you have no friend {name}; see `friends`"),
        };
    Err(Error::Refused { reason: RefusalCode::NotFound.because(reason) })
}

/// Returns how the two now stand.
pub fn befriend(client: &Client, name: &str) -> Result<Vec<Friend>, Error> {
    let service = client.service();
    service.befriend(name)?;
    Ok(service.friends()?.into_iter().filter(|friend| fold(&friend.name) == fold(name)).collect())
}

pub fn list(screen: &mut Screen, friends: &[Friend]) -> io::Result<()> {
    let describe = |friend: &Friend| {
        let state = match (friend.bond, &friend.room) {
            (Bond::Friend, Some(room)) => format!("is in {room}"),
            (Bond::Friend, None) => if friend.is_online { "is online" } else { "is offline" }.into(),
            (Bond::Asked, _) => "has yet to accept".into(),
            (Bond::Asking, _) => "asks to be your friend".into(),
            _ => "is blocked".into(),
        };
        format!("{} {state}", friend.name)
    };
    let text = if friends.is_empty() { "none".into() } else { Vec::from_iter(friends.iter().map(describe)).join("; ") };
    screen.line("friends", json!({"friends": friends}), &format!("friends: {text}"))
}

/// The `type` of its line, and the other keys.
pub fn note_json(note: &Note) -> (&'static str, Value) {
    match note {
        Note::Chat { channel, from, is_guest, text } => {
            let (channel, to) = match channel {
                Channel::Private(to) => (json!("private"), Some(to)),
                other => (json!(other), None),
            };
            ("chat", json!({"channel": channel, "to": to, "from": from, "is_guest": is_guest, "text": text}))
        }
        Note::Announcement { text } => ("announcement", json!({"text": text})),
        Note::Matched { room, by_bot } => ("matched", json!({"room": room, "by_bot": by_bot})),
        Note::Personal { text, kind, code } => ("note", json!({"text": text, "kind": kind, "code": code})),
        other => ("note", json!({"text": other.to_string()})),
    }
}
