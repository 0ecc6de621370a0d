//! What gates and the center say to each other. A gate never waits: it sends words, and obeys orders as they come.

use super::hub::{Connection, Hub};
use super::{Directory, Door};
use crate::lock;
use crate::login::Pass;
use crate::refused::{Answer, OrMissing};
use serde::{Deserialize, Serialize};
use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::Notify;
use vivarium_sim::Progress;
use vivarium_sync::chat::{Channel, Note};
use vivarium_sync::{Role, UserId};

/// A gate that has left this many unread is forgotten, and must enlist again.
const MAX_WAITING_ORDERS: usize = 1 << 17;
const MAX_ORDERS_AT_ONCE: usize = 4096;

/// A `connection` is the gate's own number for one.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Word {
    Hello {
        connection: u64,
        pass: Pass,
    },
    /// For one that was greeted before this center knew the gate.
    Here {
        connection: u64,
        pass: Pass,
        room: Option<Arc<str>>,
    },
    /// The user's place on the server is kept for `grace`.
    Gone {
        connection: u64,
        user: UserId,
        grace: Duration,
    },
    Moved {
        connection: u64,
        user: UserId,
        room: Option<Arc<str>>,
    },
    Say {
        user: UserId,
        channel: Channel,
        text: String,
    },
    Find {
        connection: u64,
        user: UserId,
        /// `None` if the room `from` is sending the user on.
        request: Option<u32>,
        room: String,
        role: Role,
        from: Option<Arc<str>>,
    },
    Progress {
        connection: u64,
        character: u64,
        door: u64,
        game: Arc<str>,
    },
    /// Asks whether a room that is silent has closed.
    Knock {
        room: Arc<str>,
        door: u64,
    },
    /// Asks whether anyone waits for a place.
    Queue,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Order {
    /// Say who is connected, and repeat each word that has had no answer.
    Report,
    Greet {
        connection: u64,
    },
    Revoke {
        connection: u64,
    },
    /// Its user has connected again.
    Replace {
        connection: u64,
    },
    Tell(Vec<UserId>, Arc<Note>),
    /// Ends the user's connection: if it is of one of these sessions, or of none.
    Expel {
        user: UserId,
        sessions: Option<Vec<u64>>,
        why: String,
    },
    Found {
        connection: u64,
        request: Option<u32>,
        door: Result<Door, String>,
    },
    Progress {
        connection: u64,
        door: u64,
        progress: Option<Progress>,
    },
    Closed {
        room: Arc<str>,
        door: u64,
    },
    Queue(bool),
}

/// A gate's way to the center. Words and orders arrive once and in order, or else [`Order::Report`] comes.
pub trait Liaison: Send {
    fn send(&mut self, now: Duration, word: Word);
    fn take_orders(&mut self) -> Vec<Order>;
}

/// For a gate in the center's own process.
pub struct InProcess(Arc<Directory>, Arc<Hub>);

impl InProcess {
    const GATE: u64 = 0;

    pub fn new(directory: Arc<Directory>, hub: Arc<Hub>) -> Self {
        lock(&hub.state).gates.0.insert(Self::GATE, Mailbox::default());
        Self(directory, hub)
    }
}

impl Liaison for InProcess {
    fn send(&mut self, now: Duration, word: Word) {
        self.1.hear(now, &self.0, Self::GATE, word);
    }

    fn take_orders(&mut self) -> Vec<Order> {
        let mut state = lock(&self.1.state);
        std::mem::take(&mut state.gates.0.entry(Self::GATE).or_default().orders).into()
    }
}

#[derive(Default)]
struct Mailbox {
    /// The same each time that the gate enlists, unlike the number of its mailbox.
    node: u64,
    orders: VecDeque<Order>,
    /// How many orders the gate has said that it has, and how many of its batches have been heard.
    fetched: u64,
    heard: u64,
    bell: Arc<Notify>,
}

#[derive(Default)]
pub(super) struct Gates(HashMap<u64, Mailbox>);

impl Gates {
    pub fn order(&mut self, gate: u64, order: Order) {
        if let Some(mailbox) = self.0.get_mut(&gate).filter(|it| it.orders.len() < MAX_WAITING_ORDERS) {
            mailbox.orders.push_back(order);
            mailbox.bell.notify_one();
        }
    }
}

impl Hub {
    fn hear(&self, now: Duration, directory: &Directory, gate: u64, word: Word) {
        let at = |number| Connection { gate, number };
        let answer = match word {
            Word::Hello { connection, pass } => Some(match self.connect(now, at(connection), &pass) {
                true => Order::Greet { connection },
                false => Order::Revoke { connection },
            }),
            Word::Here { connection, pass, room } => self.reconnect(now, at(connection), &pass, room),
            Word::Gone { connection, user, grace } => return self.disconnect(now, at(connection), user, grace),
            Word::Moved { connection, user, room } => return self.note_room(at(connection), user, room),
            Word::Say { user, channel, text } => (self.say(now, user, channel, &text).err())
                .map(|refused| Order::Tell(vec![user], Note::Personal { text: refused.why }.into())),
            Word::Find { connection, user, request, room, role, from } => {
                let door = self.find_seat(now, directory, &room, (user, role), from.as_ref(), request.is_none());
                Some(Order::Found { connection, request, door: door.map_err(|refused| refused.why) })
            }
            Word::Progress { connection, character, door, game } => {
                Some(Order::Progress { connection, door, progress: self.characters.progress(character, &game) })
            }
            Word::Knock { room, door } => (!directory.is_open(&room, door)).then_some(Order::Closed { room, door }),
            Word::Queue => Some(Order::Queue(self.counts(now).1 > 0)),
        };
        answer.into_iter().for_each(|order| lock(&self.state).gates.order(gate, order));
    }

    /// Gives a gate on another node a mailbox, in place of any that it had.
    pub(super) fn enlist(&self, now: Duration, node: u64, gate: u64) {
        self.drop_gates(now, |other| other == node);
        lock(&self.state).gates.0.insert(gate, Mailbox { node, orders: [Order::Report].into(), ..Mailbox::default() });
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
        words: Vec<Word>,
    ) -> Answer<()> {
        let is_new = {
            let mut state = lock(&self.state);
            let heard = &mut state.gates.0.get_mut(&gate).or_missing("such gate")?.heard;
            std::mem::replace(heard, number.max(*heard)) < number
        };
        words.into_iter().filter(|_| is_new).for_each(|word| self.hear(now, directory, gate, word));
        Ok(())
    }

    /// The orders after the first `fetched`, which are forgotten, and what is rung at the next.
    pub(super) fn orders(&self, gate: u64, fetched: u64) -> Answer<(Vec<Order>, Arc<Notify>)> {
        let mut state = lock(&self.state);
        let mailbox = state.gates.0.get_mut(&gate).or_missing("such gate")?;
        mailbox.orders.drain(..(fetched.saturating_sub(mailbox.fetched) as usize).min(mailbox.orders.len()));
        mailbox.fetched = mailbox.fetched.max(fetched);
        Ok((mailbox.orders.iter().take(MAX_ORDERS_AT_ONCE).cloned().collect(), mailbox.bell.clone()))
    }
}
