//! The center's side of its gates: what it does with their messages, and what it has waiting for each of them.

use crate::Directory;
use crate::presence::{Connection, Presence};
use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::Notify;
use vivarium_base::lock;
use vivarium_bus::center::{CenterLink, FromGate, ToGate};
use vivarium_sync::chat::Note;

/// A gate that leaves more than this many messages unread loses its outbox, and must report everything again.
const MAX_WAITING_MESSAGES: usize = 1 << 17;
const MAX_MESSAGES_AT_ONCE: usize = 4096;

/// The link of a gate in the center's own process. It handles each message at once, and needs no runtime.
pub struct LocalCenterLink {
    directory: Arc<Directory>,
    presence: Arc<Presence>,
}

impl LocalCenterLink {
    const GATE: u64 = 0;

    pub fn new(directory: Arc<Directory>, presence: Arc<Presence>) -> Self {
        presence.attach_gate(Self::GATE);
        Self { directory, presence }
    }
}

impl CenterLink for LocalCenterLink {
    fn send(&mut self, now: Duration, message: FromGate) {
        self.presence.handle_gate_message(now, &self.directory, Self::GATE, message);
    }

    fn receive(&mut self) -> Vec<ToGate> {
        self.presence.take_for_gate(Self::GATE).unwrap_or_else(|| {
            self.presence.attach_gate(Self::GATE);
            vec![ToGate::Report]
        })
    }
}

#[derive(Default)]
struct Outbox {
    messages: VecDeque<ToGate>,
    notify: Arc<Notify>,
}

#[derive(Default)]
pub(super) struct Gates(BTreeMap<u64, Outbox>);

impl Gates {
    pub fn send(&mut self, gate: u64, message: ToGate) {
        let Some(outbox) = self.0.get_mut(&gate) else { return };
        outbox.messages.push_back(message);
        outbox.notify.notify_one();
        if outbox.messages.len() > MAX_WAITING_MESSAGES {
            self.0.remove(&gate);
        }
    }
}

impl Presence {
    pub(super) fn handle_gate_message(&self, now: Duration, directory: &Directory, gate: u64, message: FromGate) {
        let at = |number| Connection { gate, number };
        let answer = match message {
            FromGate::Hello { connection, claims } => Some(match self.connect(now, at(connection), &claims) {
                true => ToGate::Greet { connection },
                false => ToGate::Revoke { connection },
            }),
            FromGate::Connected { connection, claims, room } => self.reconnect(now, at(connection), &claims, room),
            FromGate::Gone { connection, user, grace } => return self.disconnect(now, at(connection), user, grace),
            FromGate::Moved { connection, user, room } => return self.note_room(at(connection), user, room),
            FromGate::Say { user, channel, text } => (self.say(now, user, channel, &text).err())
                .map(|refused| ToGate::Tell(vec![user], Note::refusal(refused.into()).into())),
            FromGate::Find { connection, user, request, room, role, from, has_no_seat } => {
                let seat = self.seat_request(user, role);
                let route = directory.find(now, &room, seat, from.as_deref(), has_no_seat);
                let route = route.map(|route| self.make_way(now, directory, route, seat));
                Some(ToGate::Found { connection, request, route: route.map_err(Into::into) })
            }
            FromGate::Follow { connection, user, from, to } => {
                directory.destination(now, &from, &to, user).map(|route| ToGate::Sent { connection, from, route })
            }
            FromGate::CheckRoom { room, id } => (!directory.is_open(&room, id)).then_some(ToGate::Closed { room, id }),
            FromGate::Queue => Some(ToGate::Queue(self.counts(now).1 > 0)),
        };
        if let Some(answer) = answer {
            lock(&self.state).gates.send(gate, answer);
        }
    }

    /// Gives a gate an outbox. The result is notified of each message that is put there.
    pub fn attach_gate(&self, gate: u64) -> Arc<Notify> {
        lock(&self.state).gates.0.entry(gate).or_default().notify.clone()
    }

    /// Forgets a gate and its connections.
    pub fn detach_gate(&self, now: Duration, gate: u64) {
        let mut state = lock(&self.state);
        state.gates.0.remove(&gate);
        state.disconnect_all(now, gate);
    }

    /// Takes the oldest messages for a gate. Returns `None` if the gate has no outbox, as after an overflow.
    pub fn take_for_gate(&self, gate: u64) -> Option<Vec<ToGate>> {
        let mut state = lock(&self.state);
        let messages = &mut state.gates.0.get_mut(&gate)?.messages;
        Some(messages.drain(..messages.len().min(MAX_MESSAGES_AT_ONCE)).collect())
    }
}
