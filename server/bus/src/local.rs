//! The bus within one process.

use crate::{Mailbox, MessageBus, Subscription, Topic};
use bytes::Bytes;
use prometheus_client::metrics::counter::Counter;
use std::collections::HashMap;
use std::sync::{Arc, PoisonError, RwLock};

type Key = (Topic, Arc<str>);
type Table = Arc<RwLock<HashMap<Key, Vec<Arc<Mailbox>>>>>;

pub struct Channels {
    table: Table,
    dropped: Counter,
}

struct Entry(Table, Key, Arc<Mailbox>);

impl Channels {
    pub fn new(dropped: Counter) -> Self {
        Self { table: Table::default(), dropped }
    }
}

impl MessageBus for Channels {
    fn subscribe(&self, topic: Topic, room: &Arc<str>, mailbox: &Mailbox) -> Subscription {
        let key = (topic, room.clone());
        let mailbox = Arc::new(mailbox.clone());
        self.table
            .write()
            .unwrap_or_else(PoisonError::into_inner)
            .entry(key.clone())
            .or_default()
            .push(mailbox.clone());
        Box::new(Entry(self.table.clone(), key, mailbox))
    }

    fn publish(&self, topic: Topic, room: &Arc<str>, bytes: Bytes) {
        let table = self.table.read().unwrap_or_else(PoisonError::into_inner);
        for mailbox in table.get(&(topic, room.clone())).into_iter().flatten() {
            mailbox.deliver(room, bytes.clone(), &self.dropped);
        }
    }
}

impl Drop for Entry {
    fn drop(&mut self) {
        let mut table = self.0.write().unwrap_or_else(PoisonError::into_inner);
        let Some(mailboxes) = table.get_mut(&self.1) else { return };
        mailboxes.retain(|other| !Arc::ptr_eq(other, &self.2));
        if mailboxes.is_empty() {
            table.remove(&self.1);
        }
    }
}
