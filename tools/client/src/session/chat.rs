//! Lines of chat that the server has yet to answer. It answers each in order, with the line itself or with a note that
//! says why not. A line with no answer is not sent again, as others may have heard it; its speaker is told instead.

use crate::Error;
use std::collections::VecDeque;
use std::time::Duration;
use vivarium_sync::chat::Note;
use vivarium_sync::refusal::{NoteKind, RefusalCode};

/// The most lines that wait at once.
const MAX_WAITING: usize = 256;
/// How long a line waits for its answer while the connection lasts.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Default)]
pub struct Unanswered {
    /// Each line's text, and when it went out if it has. The oldest comes first.
    lines: VecDeque<(String, Option<Duration>)>,
}

impl Unanswered {
    pub fn check_space(&self) -> Result<(), Error> {
        match self.lines.len() < MAX_WAITING {
            true => Ok(()),
            false => Err(Error::refused(
                RefusalCode::Busy,
                format!("{MAX_WAITING} lines of chat are waiting for the server already"),
            )),
        }
    }

    pub fn push(&mut self, text: &str) {
        self.lines.push_back((text.into(), None));
    }

    pub fn on_note(&mut self, note: &Note) {
        let answered = match note {
            Note::Chat { text, .. } => {
                self.lines.iter().position(|(line, _)| line.split_whitespace().eq(text.split_whitespace()))
            }
            Note::Personal { kind: NoteKind::Refusal, .. } => Some(0),
            _ => None,
        };
        if let Some(index) = answered {
            self.lines.remove(index);
        }
    }

    /// Call it before each flush, until it gives no more. It gives the note for a line that has waited too long.
    pub fn next_overdue(&mut self, now: Duration) -> Option<Note> {
        for (_, sent_at) in self.lines.iter_mut().rev().take_while(|(_, sent_at)| sent_at.is_none()) {
            *sent_at = Some(now);
        }
        let (text, _) = self.lines.pop_front_if(|(_, sent_at)| sent_at.is_some_and(|at| now >= at + ANSWER_TIMEOUT))?;
        Some(note("the server did not answer", &text))
    }

    /// The note for the next line that went down with its connection.
    pub fn next_lost(&mut self) -> Option<Note> {
        let (text, _) = self.lines.pop_front()?;
        Some(note("the connection was lost", &text))
    }
}

fn note(cause: &str, text: &str) -> Note {
    Note::personal(NoteKind::Unanswered, format!("{cause}, so this line may not have reached anyone: {text}"))
}
