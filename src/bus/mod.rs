//! Carries bytes between roles in one process. Like a network, it drops what a slow receiver has no room for.

pub mod message;

use bytes::Bytes;
use prometheus_client::metrics::counter::Counter;
use std::collections::HashMap;
use std::sync::mpsc::{Receiver, SyncSender, TrySendError, sync_channel};
use std::sync::{Arc, PoisonError, RwLock};

/// Messages that one receiver may have waiting.
const INBOX_MESSAGES: usize = 4096;

/// A message to or from a room.
pub struct Letter {
    pub room: Arc<str>,
    pub bytes: Bytes,
}

#[derive(Clone)]
pub struct Address(SyncSender<Letter>);

pub fn inbox() -> (Address, Receiver<Letter>) {
    let (sender, receiver) = sync_channel(INBOX_MESSAGES);
    (Address(sender), receiver)
}

#[derive(Default)]
struct Subscribers {
    gates: Vec<Address>,
    rooms: HashMap<Arc<str>, Address>,
}

#[derive(Clone)]
pub struct Bus {
    subscribers: Arc<RwLock<Subscribers>>,
    dropped: Counter,
}

impl Bus {
    pub fn new(dropped: Counter) -> Self {
        Self { subscribers: Arc::default(), dropped }
    }

    /// Sends every room's frames to `address`.
    pub fn subscribe_gate(&self, address: Address) {
        self.subscribers.write().unwrap_or_else(PoisonError::into_inner).gates.push(address);
    }

    /// Sends the posts for `room` to `address`.
    pub fn subscribe_room(&self, room: Arc<str>, address: Address) {
        self.subscribers.write().unwrap_or_else(PoisonError::into_inner).rooms.insert(room, address);
    }

    pub fn unsubscribe_room(&self, room: &str) {
        self.subscribers.write().unwrap_or_else(PoisonError::into_inner).rooms.remove(room);
    }

    pub fn to_gates(&self, room: &Arc<str>, bytes: &Bytes) {
        let subscribers = self.subscribers.read().unwrap_or_else(PoisonError::into_inner);
        subscribers.gates.iter().for_each(|gate| self.deliver(gate, room, bytes.clone()));
    }

    pub fn to_room(&self, room: &Arc<str>, bytes: Bytes) {
        if let Some(address) = self.subscribers.read().unwrap_or_else(PoisonError::into_inner).rooms.get(room) {
            self.deliver(address, room, bytes);
        }
    }

    fn deliver(&self, address: &Address, room: &Arc<str>, bytes: Bytes) {
        if let Err(TrySendError::Full(_)) = address.0.try_send(Letter { room: room.clone(), bytes }) {
            self.dropped.inc();
        }
    }
}
