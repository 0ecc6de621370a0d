use bevy_ecs::prelude::*;
use vivarium_sync::{Audience, PlayerId};

type RoomEvent = vivarium_sync::Event;

/// This tick's events. All go to the log, in order, and each to its audience. Text is cut at 200 bytes.
#[derive(Resource, Default)]
pub struct Events(pub(crate) Vec<(Audience, RoomEvent)>);

/// An event must fit one reliable message.
const MAX_TEXT_BYTES: usize = 200;

impl Events {
    pub fn send(&mut self, audience: Audience, mut event: RoomEvent) {
        let cut = |text: &mut String| text.truncate(text.floor_char_boundary(MAX_TEXT_BYTES));
        match &mut event {
            RoomEvent::Death { cause: text, .. }
            | RoomEvent::Refused { reason: text }
            | RoomEvent::NotAdmitted { reason: text } => cut(text),
            RoomEvent::Game { name, text, .. } => [name, text].into_iter().for_each(cut),
            _ => {}
        }
        self.0.push((audience, event));
    }

    /// Tells the audience `name: text`. Clients show it as a line of news.
    pub fn tell(&mut self, audience: Audience, name: &str, text: &str) {
        self.send(audience, RoomEvent::Game { name: name.into(), player: None, text: text.into() });
    }

    /// Tells a player why an input had no effect.
    pub fn refuse(&mut self, player: PlayerId, reason: &str) {
        self.send(Audience::Players(vec![player]), RoomEvent::Refused { reason: reason.into() });
    }

    /// Tells the victim and the killer.
    pub fn death(&mut self, victim: PlayerId, killer: Option<PlayerId>, cause: &str) {
        let audience = Audience::Players([victim].into_iter().chain(killer.filter(|&it| it != victim)).collect());
        self.send(audience, RoomEvent::Death { victim, killer, cause: cause.into() });
    }
}
