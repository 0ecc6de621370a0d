//! What gates and the center say to each other. A gate never waits: it sends words, and obeys orders as they come.

use crate::Directory;
use crate::presence::{Connection, Presence};
use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::Notify;
use vivarium_base::error::{OrNotFound, ServerResult};
use vivarium_base::lock;
use vivarium_bus::center::{CenterLink, FromGate, ToGate};
use vivarium_sync::chat::Note;

/// A gate that has left this many unread is forgotten, and must enlist again.
const MAX_WAITING_ORDERS: usize = 1 << 17;
const MAX_ORDERS_AT_ONCE: usize = 4096;

/// For a gate in the center's own process.
pub struct LocalCenterLink(Arc<Directory>, Arc<Presence>);

impl LocalCenterLink {
    const GATE: u64 = 0;

    pub fn new(directory: Arc<Directory>, hub: Arc<Presence>) -> Self {
        lock(&hub.state).gates.0.insert(Self::GATE, Mailbox::default());
        Self(directory, hub)
    }
}

impl CenterLink for LocalCenterLink {
    fn send(&mut self, now: Duration, word: FromGate) {
        self.1.hear(now, &self.0, Self::GATE, word);
    }

    fn take_orders(&mut self) -> Vec<ToGate> {
        let mut state = lock(&self.1.state);
        std::mem::take(&mut state.gates.0.entry(Self::GATE).or_default().orders).into()
    }
}

#[derive(Default)]
struct Mailbox {
    /// The same each time that the gate enlists, unlike the number of its mailbox.
    node: u64,
    orders: VecDeque<ToGate>,
    /// How many orders the gate has said that it has, and how many of its batches have been heard.
    fetched: u64,
    heard: u64,
    bell: Arc<Notify>,
}

#[derive(Default)]
pub(super) struct Gates(HashMap<u64, Mailbox>);

impl Gates {
    pub fn order(&mut self, gate: u64, order: ToGate) {
        if let Some(mailbox) = self.0.get_mut(&gate).filter(|it| it.orders.len() < MAX_WAITING_ORDERS) {
            mailbox.orders.push_back(order);
            mailbox.bell.notify_one();
        }
    }
}

impl Presence {
    fn hear(&self, now: Duration, directory: &Directory, gate: u64, word: FromGate) {
        let at = |number| Connection { gate, number };
        let answer = match word {
            FromGate::Hello { connection, pass } => Some(match self.connect(now, at(connection), &pass) {
                true => ToGate::Greet { connection },
                false => ToGate::Revoke { connection },
            }),
            FromGate::Here { connection, pass, room } => self.reconnect(now, at(connection), &pass, room),
            FromGate::Gone { connection, user, grace } => return self.disconnect(now, at(connection), user, grace),
            FromGate::Moved { connection, user, room } => return self.note_room(at(connection), user, room),
            FromGate::Say { user, channel, text } => (self.say(now, user, channel, &text).err())
                .map(|refused| ToGate::Tell(vec![user], Note::refusal(refused.into()).into())),
            FromGate::Find { connection, user, request, room, role, from } => {
                let door = match &from {
                    // Only the room that sends a user on may have another give up a seat for them.
                    Some(from) if request.is_none() => directory.send_on(now, &room, self.joiner(user, role), from),
                    _ => self.find_seat(now, directory, &room, (user, role), from.as_ref(), false),
                };
                Some(ToGate::Found { connection, request, door: door.map_err(Into::into) })
            }
            FromGate::Knock { room, door } => {
                (!directory.is_open(&room, door)).then_some(ToGate::Closed { room, door })
            }
            FromGate::Queue => Some(ToGate::Queue(self.counts(now).1 > 0)),
        };
        answer.into_iter().for_each(|order| lock(&self.state).gates.order(gate, order));
    }

    /// Gives a gate on another node a mailbox, in place of any that it had.
    pub(super) fn enlist(&self, now: Duration, node: u64, gate: u64) {
        self.drop_gates(now, |other| other == node);
        lock(&self.state).gates.0.insert(gate, Mailbox { node, orders: [ToGate::Report].into(), ..Mailbox::default() });
    }

    /// Forgets the gates of the nodes that are gone, with their connections.
    pub fn drop_gates(&self, now: Duration, is_gone: impl Fn(u64) -> bool) {
        let state = &mut *lock(&self.state);
        let gone = state.gates.0.extract_if(|_, it| is_gone(it.node) || it.orders.len() == MAX_WAITING_ORDERS);
        Vec::from_iter(gone).into_iter().for_each(|(gate, _)| state.disconnect_all(now, gate));
    }

    /// Batches count from 1, and one that is sent again is heard once.
    pub(super) fn hear_batch(
        &self,
        now: Duration,
        directory: &Directory,
        (gate, number): (u64, u64),
        words: Vec<FromGate>,
    ) -> ServerResult<()> {
        let is_new = {
            let mut state = lock(&self.state);
            let heard = &mut state.gates.0.get_mut(&gate).or_not_found("such gate")?.heard;
            std::mem::replace(heard, number.max(*heard)) < number
        };
        words.into_iter().filter(|_| is_new).for_each(|word| self.hear(now, directory, gate, word));
        Ok(())
    }

    /// The orders after the first `fetched`, which are forgotten, and what is rung at the next.
    pub(super) fn orders(&self, gate: u64, fetched: u64) -> ServerResult<(Vec<ToGate>, Arc<Notify>)> {
        let mut state = lock(&self.state);
        let mailbox = state.gates.0.get_mut(&gate).or_not_found("such gate")?;
        mailbox.orders.drain(..(fetched.saturating_sub(mailbox.fetched) as usize).min(mailbox.orders.len()));
        mailbox.fetched = mailbox.fetched.max(fetched);
        Ok((mailbox.orders.iter().take(MAX_ORDERS_AT_ONCE).cloned().collect(), mailbox.bell.clone()))
    }
}
