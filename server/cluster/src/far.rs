//! Reaching the center and the gates from other nodes.

use crate::broker::{Broker, Unanswered};
use crate::registry::Node;
use crate::{RETRY, Registry, calls};
use futures_util::future::BoxFuture;
use serde_json::{Value, json};
use std::collections::HashMap;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex};
use std::time::Duration;
use tokio::sync::Notify;
use tokio::time::{Instant, sleep, timeout};
use vivarium_base::error::{ErrorKind, OrNotFound, ServerResult};
use vivarium_base::lock;
use vivarium_base::platform::Platform;
use vivarium_bus::center::CenterLink;
use vivarium_bus::center::FromGate;
use vivarium_bus::center::ToGate;
use vivarium_center::{Call, Center, Far};
use vivarium_gate::{TicketIssuer, TicketOrder};
use vivarium_sync::login::{SOCKET_PATH, Ticket};

pub const CENTER: &str = "center";
const TICKET: &str = "ticket";
const SOCKET: &str = "socket";
/// Enough for a standby to take over, or for a node that has just started to hear of the others.
const SEARCH: Duration = Duration::from_secs(4);
/// Over the longest that the center keeps a call waiting.
const CENTER_PATIENCE: Duration = Duration::from_secs(18);
const GATE_PATIENCE: Duration = Duration::from_secs(1);
const LIAISON_PATIENCE: Duration = Duration::from_secs(3);
/// Past this, a gate drops them all, and begins afresh with the center.
const MAX_WAITING_WORDS: usize = 1 << 16;

/// Whichever center leads.
pub struct Leader(pub Arc<dyn Broker>, pub Arc<Registry>);

impl Leader {
    async fn ask(&self, call: Call) -> ServerResult<Value> {
        let (Self(broker, registry), give_up_at) = (self, Instant::now() + SEARCH);
        while Instant::now() < give_up_at {
            if let Some(leader) = registry.leader() {
                let answer = tokio::select! {
                    biased;
                    answer = calls::ask(&**broker, calls::subject(leader.0, CENTER), &call) => answer,
                    () = registry.until(|| registry.leader() != Some(leader)) => Err(Unanswered::Unknown),
                    () = sleep(CENTER_PATIENCE) => Err(Unanswered::Unknown),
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
}

impl Far for Leader {
    fn call(&self, call: Call) -> BoxFuture<'_, ServerResult<Value>> {
        Box::pin(self.ask(call))
    }
}

pub struct Gates {
    broker: Arc<dyn Broker>,
    registry: Arc<Registry>,
    /// For each gate: the beat that gave its load, and the tickets that it was asked for since.
    sent: Mutex<HashMap<u64, (u64, u64)>>,
}

impl Gates {
    pub fn new(broker: Arc<dyn Broker>, registry: Arc<Registry>) -> Self {
        Self { broker, registry, sent: Mutex::default() }
    }

    fn least_loaded(&self, tried: &[u64]) -> Option<u64> {
        let (gates, mut sent) = (self.registry.live(), lock(&self.sent));
        sent.retain(|id, (beat, _)| gates.iter().any(|(last, gate)| (gate.id, last) == (*id, beat)));
        let open = gates.iter().filter(|(_, it)| it.roles.gate && it.is_open && !tried.contains(&it.id));
        let (beat, gate) = open.min_by_key(|(_, it)| it.clients + sent.get(&it.id).map_or(0, |(_, count)| *count))?;
        sent.entry(gate.id).or_insert((*beat, 0)).1 += 1;
        Some(gate.id)
    }

    /// The gate makes it, so one that is dead gives none, even while its lease lasts. Also returns the gate.
    pub async fn ticket(&self, wish: TicketOrder) -> ServerResult<(Ticket, u64)> {
        drop(timeout(SEARCH, self.registry.settled()).await);
        let mut refusal = ErrorKind::Unavailable.because("the server has no gate just now: try again soon");
        let mut tried = Vec::new();
        while let Some(gate) = self.least_loaded(&tried) {
            match timeout(GATE_PATIENCE, calls::ask(&*self.broker, calls::subject(gate, TICKET), &wish)).await {
                Ok(Ok(Ok(ticket))) => return Ok((ticket, gate)),
                Ok(Ok(Err(refused))) => refusal = refused,
                _ => {}
            }
            tried.push(gate);
        }
        Err(refusal)
    }

    fn node(&self, gate: u64) -> Option<Node> {
        self.registry.live().into_iter().map(|(_, node)| node).find(|node| node.id == gate)
    }

    pub fn is_here(&self, gate: u64) -> bool {
        gate == self.registry.id
    }

    pub fn has_own_certificate(&self, gate: u64) -> bool {
        self.node(gate).is_some_and(|node| node.certificate.is_some())
    }

    pub async fn relay_target(&self, gate: u64) -> ServerResult<RelayTarget> {
        const WHAT: &str = "such gate: ask for a new ticket";
        let node = self.node(gate).or_not_found(WHAT)?;
        let answer = timeout(GATE_PATIENCE, calls::ask(&*self.broker, calls::subject(gate, SOCKET), &())).await;
        let url = answer.ok().and_then(Result::ok).or_not_found(WHAT)??;
        Ok(RelayTarget { url, certificate: node.certificate, key: node.relay_key })
    }
}

/// A gate that listens on every address, and was told no public one, is reached where NATS sees it.
fn socket_for_relay(broker: &dyn Broker, entrance: &TicketIssuer) -> ServerResult<String> {
    entrance.socket().or_else(|refused| {
        let ((scheme, port), address) = lock(&entrance.outside).http.zip(broker.own_address()).ok_or(refused)?;
        Ok(format!("{scheme}://{}{SOCKET_PATH}", SocketAddr::new(address, port)))
    })
}

pub async fn serve_tickets(broker: Arc<dyn Broker>, node: u64, entrance: Arc<TicketIssuer>) {
    let answer = |wish| std::future::ready(entrance.ticket(wish).map(|ticket| json!(ticket)));
    let socket = |()| std::future::ready(socket_for_relay(&*broker, &entrance).map(Value::from));
    tokio::join!(
        calls::serve(broker.clone(), calls::subject(node, TICKET), answer),
        calls::serve(broker.clone(), calls::subject(node, SOCKET), socket),
    );
}

#[derive(Default)]
struct Trays {
    words: Mutex<Vec<FromGate>>,
    orders: Mutex<Vec<ToGate>>,
    bell: Notify,
}

/// Carries a gate's words and orders. Each call is made until it is answered; a center that does not know the gate
/// has it enlist, and say everything again.
pub struct RemoteCenterLink(Arc<Trays>);

impl RemoteCenterLink {
    pub fn start(center: Center, node: u64, platform: Platform) -> Self {
        let trays = Arc::<Trays>::default();
        let it = Self(trays.clone());
        tokio::spawn(async move {
            loop {
                let gate = platform.random_number();
                if repeat(|| center.enlist(node, gate)).await.is_some() {
                    tokio::select! {
                        biased;
                        _ = trays.send_words(&center, gate) => {}
                        _ = trays.fetch_orders(&center, gate) => {}
                    }
                }
            }
        });
        it
    }
}

/// `None` if the center does not know the gate.
async fn repeat<T, F: Future<Output = ServerResult<T>>>(call: impl Fn() -> F) -> Option<T> {
    loop {
        match timeout(LIAISON_PATIENCE, call()).await {
            Ok(Ok(answer)) => return Some(answer),
            Ok(Err(refused)) if refused.kind == ErrorKind::NotFound => return None,
            _ => sleep(RETRY).await,
        }
    }
}

impl Trays {
    async fn send_words(&self, center: &Center, gate: u64) -> Option<()> {
        for batch in 1.. {
            while lock(&self.words).is_empty() {
                self.bell.notified().await;
            }
            let words = Some(std::mem::take(&mut *lock(&self.words))).filter(|it| it.len() < MAX_WAITING_WORDS)?;
            repeat(|| center.hear(gate, batch, words.clone())).await?;
        }
        None
    }

    async fn fetch_orders(&self, center: &Center, gate: u64) -> Option<()> {
        let mut fetched = 0;
        loop {
            let orders = repeat(|| center.orders(gate, fetched)).await?;
            fetched += orders.len() as u64;
            lock(&self.orders).extend(orders);
        }
    }
}

impl CenterLink for RemoteCenterLink {
    fn send(&mut self, _: Duration, word: FromGate) {
        let mut words = lock(&self.0.words);
        if words.len() < MAX_WAITING_WORDS {
            words.push(word);
        }
        self.0.bell.notify_one();
    }

    fn take_orders(&mut self) -> Vec<ToGate> {
        std::mem::take(&mut lock(&self.0.orders))
    }
}

/// Where a login node passes a WebSocket on to, as the gate has announced it on the bus.
pub struct RelayTarget {
    pub url: String,
    /// The fingerprint of the gate's own certificate. With none, the connection is plain.
    pub certificate: Option<String>,
    pub key: u64,
}
