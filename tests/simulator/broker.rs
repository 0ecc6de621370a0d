//! A stand-in for NATS. Each process has a line to it, which keeps its order, and can stall or be cut.

use super::jetstream::JetStream;
use crate::simulated::random;
use async_trait::async_trait;
use bytes::Bytes;
use futures_util::future::BoxFuture;
use futures_util::stream::{self, BoxStream, StreamExt};
use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;
use tokio::sync::{Notify, mpsc, oneshot};
use tokio::time::timeout;
use vivarium_base::lock;
use vivarium_bus::{Mailbox, MessageBus, Subscription, Topic};
use vivarium_cluster::broker::{Broker, Bucket, Log, Objects, Queue, Reply, Unanswered};

/// The real client waits this long for an answer from JetStream.
const PATIENCE: Duration = Duration::from_secs(3);

type Request = Box<dyn FnOnce(&mut Server) + Send>;

#[derive(Default)]
pub struct Line {
    up: VecDeque<Request>,
    down: VecDeque<Box<dyn FnOnce() + Send>>,
    /// Nothing passes in each direction until these times.
    pub up_stalled: Duration,
    pub down_stalled: Duration,
    cut_until: Option<Duration>,
    reconnected: Arc<Notify>,
}

#[derive(Default)]
pub struct Server {
    pub now: Duration,
    pub jetstream: JetStream,
    pub lines: BTreeMap<u64, Line>,
    listeners: BTreeMap<String, (u64, mpsc::UnboundedSender<(Bytes, Reply)>)>,
    subscribers: Vec<(u64, Topic, Arc<str>, Weak<Mailbox>)>,
}

impl Server {
    /// Delivers most of what is on its way.
    pub fn step(&mut self, now: Duration) {
        self.now = now;
        self.jetstream.sync_if_due(now);
        for id in Vec::from_iter(self.lines.keys().copied()) {
            let line = self.lines.get_mut(&id).unwrap();
            if line.cut_until.take_if(|until| now >= *until).is_some() {
                line.reconnected.notify_waiters();
            }
            if line.cut_until.is_none() && now >= line.up_stalled && !random::one_in(8) {
                for request in std::mem::take(&mut line.up) {
                    request(self);
                }
            }
        }
        for line in self.lines.values_mut().filter(|line| now >= line.down_stalled && !random::one_in(8)) {
            line.down.drain(..).for_each(|arrive| arrive());
        }
    }

    /// Some of what was on its way up arrives first. The rest is lost, with the line's watches.
    pub fn cut(&mut self, id: u64, until: Duration) {
        let Some(line) = self.lines.get_mut(&id).filter(|line| line.cut_until.is_none()) else { return };
        let sent = std::mem::take(&mut line.up);
        line.down.clear();
        line.cut_until = Some(until);
        let arrived = random::below(sent.len() + 1);
        sent.into_iter().take(arrived).for_each(|request| request(self));
        self.jetstream.end_watches(id);
    }

    pub fn hang_up(&mut self, id: u64) {
        self.cut(id, Duration::MAX);
        self.lines.remove(&id);
    }

    fn open_line(&mut self, id: u64) -> Option<&mut Line> {
        self.lines.get_mut(&id).filter(|line| line.cut_until.is_none())
    }

    pub fn deliver(&mut self, id: u64, arrive: impl FnOnce() + Send + 'static) {
        if let Some(line) = self.open_line(id) {
            line.down.push_back(Box::new(arrive));
        }
    }
}

/// A process's end of its line.
#[derive(Clone)]
pub struct Connection {
    pub id: u64,
    server: Arc<Mutex<Server>>,
}

/// The checks read JetStream through this line, which answers at once and never fails.
const DIRECT: u64 = 0;

/// A connection to the bucket, stream or queue of this name.
pub struct Named(pub Connection, pub String);

impl Connection {
    pub fn open(server: &Arc<Mutex<Server>>, id: u64) -> Self {
        lock(server).lines.insert(id, Line::default());
        Self { id, server: server.clone() }
    }

    pub fn direct(server: &Arc<Mutex<Server>>) -> Self {
        Self { id: DIRECT, server: server.clone() }
    }

    /// While the line is cut the request waits, as in the real client.
    pub fn send(&self, request: impl FnOnce(&mut Server) + Send + 'static) {
        if let Some(line) = lock(&self.server).lines.get_mut(&self.id) {
            line.up.push_back(Box::new(request));
        }
    }

    fn send_if_connected(&self, request: impl FnOnce(&mut Server) + Send + 'static) {
        if self.is_connected() {
            self.send(request);
        }
    }

    /// While JetStream is failing, a request is refused: before it is done, or after.
    pub async fn request<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Server) -> T + Send + 'static,
    ) -> anyhow::Result<T> {
        let id = self.id;
        if id == DIRECT {
            return Ok(work(&mut lock(&self.server)));
        }
        let (sender, answer) = oneshot::channel();
        self.send(move |server| {
            let is_refused = server.now < server.jetstream.failing_until && !random::one_in(3);
            let done = (!is_refused || random::one_in(2)).then(|| work(server)).filter(|_| !is_refused);
            server.deliver(id, move || drop(sender.send(done)));
        });
        timeout(PATIENCE, or_never(answer)).await?.ok_or_else(|| anyhow::anyhow!("JetStream has failed"))
    }

    fn named(&self, name: &str) -> Arc<Named> {
        Arc::new(Named(self.clone(), name.into()))
    }
}

/// Nothing tells a process that an answer was lost.
async fn or_never<T>(answer: oneshot::Receiver<T>) -> T {
    match answer.await {
        Ok(answer) => answer,
        Err(_) => std::future::pending().await,
    }
}

pub fn stream_of<T: Send + 'static>(mut from: mpsc::UnboundedReceiver<T>) -> BoxStream<'static, T> {
    stream::poll_fn(move |context| from.poll_recv(context)).chain(stream::pending()).boxed()
}

#[async_trait]
impl Broker for Connection {
    fn is_connected(&self) -> bool {
        lock(&self.server).open_line(self.id).is_some()
    }

    fn own_address(&self) -> Option<std::net::IpAddr> {
        None
    }

    fn reconnected(&self) -> BoxFuture<'static, ()> {
        let notify = lock(&self.server).lines.get(&self.id).map(|line| line.reconnected.clone());
        Box::pin(notify.unwrap_or_default().notified_owned())
    }

    async fn ask(&self, subject: String, call: Bytes) -> Result<Bytes, Unanswered> {
        let asker = self.clone();
        let (sender, answer) = oneshot::channel();
        self.send(move |server| {
            let listener = server.listeners.get(&subject).filter(|(_, calls)| !calls.is_closed()).cloned();
            let Some((id, calls)) = listener.filter(|(id, _)| server.open_line(*id).is_some()) else {
                return server.deliver(asker.id, || drop(sender.send(Err(Unanswered::Undelivered))));
            };
            let reply: Reply = Box::new(move |answer| {
                let answerer = Connection { id, server: asker.server };
                answerer.send_if_connected(move |server| server.deliver(asker.id, || drop(sender.send(Ok(answer)))));
                Box::pin(std::future::ready(()))
            });
            server.deliver(id, move || drop(calls.send((call, reply))));
        });
        or_never(answer).await
    }

    async fn listen(&self, subject: String) -> BoxStream<'static, (Bytes, Reply)> {
        let (sender, calls) = mpsc::unbounded_channel();
        // The real client subscribes again after a cut, so this is never lost.
        lock(&self.server).listeners.insert(subject, (self.id, sender));
        stream_of(calls)
    }

    async fn bucket(&self, name: &str) -> anyhow::Result<Arc<dyn Bucket>> {
        Ok(self.named(name))
    }

    async fn log(&self) -> anyhow::Result<Arc<dyn Log>> {
        Ok(self.named("log"))
    }

    async fn objects(&self, name: &'static str, _: Duration) -> anyhow::Result<Arc<dyn Objects>> {
        Ok(self.named(name))
    }

    async fn queue(&self, name: &'static str) -> anyhow::Result<Arc<dyn Queue>> {
        Ok(self.named(name))
    }
}

impl MessageBus for Connection {
    fn subscribe(&self, topic: Topic, room: &Arc<str>, address: &Mailbox) -> Subscription {
        let address = Arc::new(address.clone());
        lock(&self.server).subscribers.push((self.id, topic, room.clone(), Arc::downgrade(&address)));
        Box::new(address)
    }

    fn publish(&self, topic: Topic, room: &Arc<str>, bytes: Bytes) {
        let room = room.clone();
        self.send_if_connected(move |server| {
            server.subscribers.retain(|(.., address)| address.strong_count() > 0);
            let wanted = server.subscribers.iter().filter(|(_, wanted, name, _)| *wanted == topic && *name == room);
            for (id, _, room, address) in Vec::from_iter(wanted.cloned()) {
                let bytes = bytes.clone();
                server.deliver(id, move || {
                    if let Some(address) = address.upgrade() {
                        address.deliver(&room, bytes, &Default::default());
                    }
                });
            }
        });
    }
}
