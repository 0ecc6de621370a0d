//! A session, with its packets and news queued for JavaScript.

use serde_json::json;
use std::collections::VecDeque;
use std::time::Duration;
use vivarium_client::internal::Session;
use vivarium_client::{Input, News};
use vivarium_draw::news_text;

#[derive(Default)]
pub struct Live {
    pub session: Session,
    packets: VecDeque<Vec<u8>>,
    /// Why the last input could not be queued.
    unsent: Option<String>,
}

impl Live {
    pub fn send(&mut self, now: Duration, input: Input) {
        if self.session.mirror().is_some() {
            self.unsent = self.session.send(now, input).err().map(|error| error.to_string());
        }
    }

    pub fn next_packet(&mut self, now: Duration) -> Option<Vec<u8>> {
        if self.packets.is_empty() {
            self.session.flush(now, |packet| self.packets.push_back(packet.into()));
        }
        self.packets.pop_front()
    }

    /// Its type and its text.
    pub fn next_news(&mut self) -> Option<(&'static str, String)> {
        if let Some(reason) = self.unsent.take() {
            return Some(("event", reason));
        }
        loop {
            return Some(match self.session.next_news()? {
                News::Joined { room, .. } => ("joined", room),
                News::Resumed => ("resumed", String::new()),
                News::Refused { reason } => ("refused", reason.text),
                News::SeatLost { reason } => ("seat_lost", reason.text),
                News::Note(note) => ("note", json!(note).to_string()),
                News::Event { event, .. } => match self.session.mirror().and_then(|mirror| news_text(&event, mirror)) {
                    Some(text) => ("event", text),
                    None => continue,
                },
                _ => continue,
            });
        }
    }
}
