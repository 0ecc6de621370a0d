//! Carries the center's calls between nodes.
//!
//! A gate's calls must arrive once and in order, and the center has messages for it too. So a gate opens a session, in
//! which it numbers its calls and polls for those messages. If the center does not know the session, the gate opens
//! another, whose first message tells it to report everything again.

use crate::broker::{Broker, Unanswered};
use crate::{RETRY, Registry, calls};
use futures_util::future::BoxFuture;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;
use tokio::sync::Notify;
use tokio::time::{Instant, sleep, timeout};
use vivarium_base::clock::Clock;
use vivarium_base::error::{ErrorKind, OrNotFound, ServerResult};
use vivarium_base::lock;
use vivarium_base::platform::Platform;
use vivarium_bus::center::{CenterLink, FromGate, ToGate};
use vivarium_center::{Call, Center, CenterService, CenterTransport};

const CENTER: &str = "center";
/// This is long enough for a standby to take over.
const SEARCH: Duration = Duration::from_secs(4);
/// This is more than the longest that the center keeps a call waiting.
const CALL_TIMEOUT: Duration = Duration::from_secs(18);
const SESSION_REQUEST_TIMEOUT: Duration = Duration::from_secs(3);
const LONGEST_POLL: Duration = Duration::from_millis(500);
/// A gate with this many unsent messages drops them all, and opens a new session.
const MAX_UNSENT: usize = 1 << 16;

#[derive(Serialize, Deserialize)]
pub enum Request {
    Call(Box<Call>),
    /// Opens a session in place of any that the node had. The center knows the gate by the session's number.
    Open {
        node: u64,
        gate: u64,
    },
    /// Batches count from 1, and one that is sent again has no effect.
    Batch {
        gate: u64,
        number: u64,
        calls: Vec<Call>,
    },
    /// Asks for the center's messages after the first `received`.
    Poll {
        gate: u64,
        received: u64,
    },
}

/// Sends requests to whichever center leads.
#[derive(Clone)]
pub struct Leader(pub Arc<dyn Broker>, pub Arc<Registry>);

impl Leader {
    async fn ask<T: DeserializeOwned>(&self, request: &Request) -> ServerResult<T> {
        let Self(broker, registry) = self;
        let give_up_at = Instant::now() + SEARCH;
        while Instant::now() < give_up_at {
            if let Some(leader) = registry.leader() {
                let answer = tokio::select! {
                    biased;
                    answer = calls::ask(&**broker, calls::subject(leader.0, CENTER), request) => answer,
                    () = registry.until(|| registry.leader() != Some(leader)) => Err(Unanswered::Unknown),
                    () = sleep(CALL_TIMEOUT) => Err(Unanswered::Unknown),
                };
                match answer {
                    Ok(answer) => return answer,
                    Err(Unanswered::Undelivered) => {}
                    Err(Unanswered::Unknown) => break,
                }
            }
            sleep(RETRY).await;
        }
        Err(ErrorKind::Unavailable.because("the server cannot reach its center just now: try again soon"))
    }

    /// Repeats a request until it is answered. Returns `None` if the center does not know the session.
    async fn ask_until_answered<T: DeserializeOwned + Send>(&self, request: Request) -> Option<T> {
        loop {
            match timeout(SESSION_REQUEST_TIMEOUT, self.ask(&request)).await {
                Ok(Ok(answer)) => return Some(answer),
                Ok(Err(refused)) if refused.kind == ErrorKind::NotFound => return None,
                _ => sleep(RETRY).await,
            }
        }
    }
}

impl CenterTransport for Leader {
    fn call(&self, call: Call) -> BoxFuture<'_, ServerResult<Value>> {
        Box::pin(async move { self.ask(&Request::Call(call.into())).await })
    }
}

/// The gate's end of its sessions.
#[derive(Clone, Default)]
pub struct RemoteCenterLink {
    unsent: Arc<Mutex<Vec<FromGate>>>,
    received: Arc<Mutex<Vec<ToGate>>>,
    has_unsent: Arc<Notify>,
}

impl RemoteCenterLink {
    pub fn start(leader: Leader, node: u64, platform: Platform) -> Self {
        let link = Self::default();
        tokio::spawn(link.clone().run(leader, node, platform));
        link
    }

    async fn run(self, leader: Leader, node: u64, platform: Platform) {
        loop {
            let gate = platform.random_number();
            if leader.ask_until_answered::<()>(Request::Open { node, gate }).await.is_some() {
                tokio::select! {
                    biased;
                    _ = self.send_batches(&leader, gate) => {}
                    _ = self.poll(&leader, gate) => {}
                }
            }
        }
    }

    async fn send_batches(&self, leader: &Leader, gate: u64) -> Option<()> {
        for number in 1.. {
            while lock(&self.unsent).is_empty() {
                self.has_unsent.notified().await;
            }
            let messages = std::mem::take(&mut *lock(&self.unsent));
            if messages.len() == MAX_UNSENT {
                break;
            }
            let calls = messages.into_iter().map(|message| Call::from_gate { gate, message }).collect();
            leader.ask_until_answered::<()>(Request::Batch { gate, number, calls }).await?;
        }
        None
    }

    async fn poll(&self, leader: &Leader, gate: u64) -> Option<()> {
        let mut received = 0;
        loop {
            let messages: Vec<ToGate> = leader.ask_until_answered(Request::Poll { gate, received }).await?;
            received += messages.len() as u64;
            lock(&self.received).extend(messages);
        }
    }
}

impl CenterLink for RemoteCenterLink {
    fn send(&mut self, _: Duration, message: FromGate) {
        let mut unsent = lock(&self.unsent);
        if unsent.len() < MAX_UNSENT {
            unsent.push(message);
        }
        self.has_unsent.notify_one();
    }

    fn receive(&mut self) -> Vec<ToGate> {
        std::mem::take(&mut lock(&self.received))
    }
}

struct Session {
    node: u64,
    /// It is locked while a batch is handled, so that the next one cannot overtake it.
    last_batch: Arc<tokio::sync::Mutex<u64>>,
    /// How many messages the gate has acknowledged, and those that it has been offered since.
    acknowledged: u64,
    offered: Vec<ToGate>,
    has_more: Arc<Notify>,
}

/// The leading center's end. It has one session for each node with a gate.
pub struct CenterServer {
    service: Arc<CenterService>,
    clock: Clock,
    sessions: Mutex<BTreeMap<u64, Session>>,
}

impl CenterServer {
    pub fn new(service: Arc<CenterService>, clock: Clock) -> Arc<Self> {
        Arc::new(Self { service, clock, sessions: Mutex::default() })
    }

    pub async fn serve(self: Arc<Self>, broker: Arc<dyn Broker>, node: u64) {
        calls::serve(broker, calls::subject(node, CENTER), move |request| self.clone().answer(request)).await;
    }

    /// Ends the sessions of the nodes that are gone. The center forgets their gates' connections.
    pub fn close_sessions(&self, is_gone: impl Fn(u64) -> bool) {
        for (gate, _) in lock(&self.sessions).extract_if(.., |_, session| is_gone(session.node)) {
            self.service.presence.detach_gate(self.clock.now(), gate);
        }
    }

    async fn answer(self: Arc<Self>, request: Request) -> ServerResult<Value> {
        let center = Center::Local(self.service.clone());
        match request {
            Request::Call(call) => return center.answer(*call).await,
            Request::Open { node, gate } => self.open(node, gate),
            Request::Batch { gate, number, calls } => {
                let last_batch = lock(&self.sessions).get(&gate).or_not_found("such gate")?.last_batch.clone();
                let mut last_batch = last_batch.lock().await;
                if number > *last_batch {
                    *last_batch = number;
                    for call in calls {
                        center.answer(call).await?;
                    }
                }
            }
            Request::Poll { gate, received } => {
                let (mut messages, has_more) = self.offer(gate, received).or_not_found("such gate")?;
                if messages.is_empty() {
                    drop(timeout(LONGEST_POLL, has_more.notified()).await);
                    messages = self.offer(gate, received).or_not_found("such gate")?.0;
                }
                return Ok(json!(messages));
            }
        }
        Ok(Value::Null)
    }

    fn open(&self, node: u64, gate: u64) {
        // A repeated request may arrive late, and must not reset a session that is in use.
        if !lock(&self.sessions).contains_key(&gate) {
            self.close_sessions(|other| other == node);
            let has_more = self.service.presence.attach_gate(gate);
            let offered = vec![ToGate::Report];
            let session = Session { node, last_batch: Arc::default(), acknowledged: 0, offered, has_more };
            lock(&self.sessions).entry(gate).or_insert(session);
        }
    }

    /// Offers the same messages until the gate has received them, and then the next ones.
    fn offer(&self, gate: u64, received: u64) -> Option<(Vec<ToGate>, Arc<Notify>)> {
        let mut sessions = lock(&self.sessions);
        let session = sessions.get_mut(&gate)?;
        if received == session.acknowledged + session.offered.len() as u64 {
            session.offered = self.service.presence.take_for_gate(gate)?;
            session.acknowledged = received;
        }
        Some((session.offered.clone(), session.has_more.clone()))
    }
}
