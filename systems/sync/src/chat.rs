//! Chat, and the other notes that reach a user outside any room's stream.

use crate::message::Printable;
use crate::refusal::{NoteKind, Reason, RefusalCode};
use serde::{Deserialize, Serialize};
use std::fmt;

/// The longest line of chat, in characters and in bytes.
pub const MAX_CHAT_CHARS: usize = 200;
pub const MAX_CHAT_BYTES: usize = 600;

/// Whom a line of chat is for.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Channel {
    /// Everyone in the speaker's room.
    Room,
    /// Everyone who is online.
    World,
    Guild,
    /// The account of this name.
    Private(String),
    /// Everyone in the speaker's party, in whichever room.
    Party,
}

/// A line of chat, or word from the server. It reaches a user in any room, or in none.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Note {
    /// A line of chat, which its speaker gets too.
    Chat { channel: Channel, from: String, is_guest: bool, text: String },
    /// An admin says this to everyone.
    Announcement { text: String },
    /// This is for one user alone, such as a friend's request, a challenge, or why a line was not passed on.
    Personal {
        text: String,
        #[serde(default)]
        #[cfg_attr(feature = "openapi", schema(required))]
        kind: NoteKind,
        /// Only notes of the kinds `refusal` and `party_refusal` have a code.
        code: Option<RefusalCode>,
    },
    /// This user's game is ready. Join the room; with `by_bot`, as a spectator.
    Matched { room: String, by_bot: bool },
}

impl Note {
    pub fn personal(kind: NoteKind, text: impl Into<String>) -> Self {
        Self::Personal { text: text.into(), kind, code: None }
    }

    /// Tells a speaker why their line was not passed on.
    pub fn refusal(reason: Reason) -> Self {
        Self::Personal { text: reason.text, kind: NoteKind::Refusal, code: Some(reason.code) }
    }
}

/// A note displays like `[world] ada: hello`. It is safe to print.
impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = match self {
            Self::Chat { channel, from, is_guest, text } => {
                let channel = match channel {
                    Channel::Room => "room".into(),
                    Channel::World => "world".into(),
                    Channel::Guild => "guild".into(),
                    Channel::Party => "party".into(),
                    Channel::Private(to) => format!("to {to}"),
                };
                format!("[{channel}] {from}{}: {text}", if *is_guest { " (guest)" } else { "" })
            }
            Self::Announcement { text } => format!("announcement: {text}"),
            Self::Personal { text, .. } => text.clone(),
            Self::Matched { room, .. } => format!("your game is ready, in {room}"),
        };
        Printable(&text).fmt(f)
    }
}

/// Says why `text` cannot be a line of chat, if so.
pub fn check_chat(text: &str) -> Result<(), String> {
    if text.trim().is_empty() || text.chars().count() > MAX_CHAT_CHARS || text.len() > MAX_CHAT_BYTES {
        Err(format!("a line has from 1 to {MAX_CHAT_CHARS} characters, in at most {MAX_CHAT_BYTES} bytes"))
    } else if text.chars().any(rearranges_text) {
        Err("a line cannot hold control characters".into())
    } else {
        Ok(())
    }
}

/// Controls, line separators and the marks that turn the direction of text would rearrange whatever is shown next.
pub fn rearranges_text(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}
