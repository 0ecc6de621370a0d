//! Reaches the gates from other nodes, for tickets and for relayed WebSockets.

use crate::broker::Broker;
use crate::registry::Node;
use crate::{Registry, calls};
use serde_json::{Value, json};
use std::collections::HashMap;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex};
use std::time::Duration;
use tokio::time::timeout;
use vivarium_base::error::{ErrorKind, OrNotFound, ServerResult};
use vivarium_base::lock;
use vivarium_gate::{TicketIssuer, TicketOrder};
use vivarium_sync::login::{SOCKET_PATH, Ticket};

const TICKET: &str = "ticket";
const SOCKET: &str = "socket";
/// This is long enough for a node that has just started to hear of the others.
const SEARCH: Duration = Duration::from_secs(4);
const GATE_PATIENCE: Duration = Duration::from_secs(1);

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
        let gates = self.registry.live();
        let mut sent = lock(&self.sent);
        sent.retain(|id, (beat, _)| gates.iter().any(|(last, gate)| (gate.id, last) == (*id, beat)));
        let open = gates.iter().filter(|(_, node)| node.roles.gate && node.is_open && !tried.contains(&node.id));
        let (beat, gate) =
            open.min_by_key(|(_, node)| node.clients + sent.get(&node.id).map_or(0, |(_, count)| *count))?;
        sent.entry(gate.id).or_insert((*beat, 0)).1 += 1;
        Some(gate.id)
    }

    /// Asks the least loaded gate for a ticket. The gate makes it, so one that is dead gives none, even while its lease lasts. Also returns the gate.
    pub async fn ticket(&self, order: TicketOrder) -> ServerResult<(Ticket, u64)> {
        drop(timeout(SEARCH, self.registry.settled()).await);
        let mut refusal = ErrorKind::Unavailable.because("the server has no gate just now: try again soon");
        let mut tried = Vec::new();
        while let Some(gate) = self.least_loaded(&tried) {
            match timeout(GATE_PATIENCE, calls::ask(&*self.broker, calls::subject(gate, TICKET), &order)).await {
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
fn socket_for_relay(broker: &dyn Broker, issuer: &TicketIssuer) -> ServerResult<String> {
    issuer.socket().or_else(|refused| {
        let ((scheme, port), address) = lock(&issuer.outside).http.zip(broker.own_address()).ok_or(refused)?;
        Ok(format!("{scheme}://{}{SOCKET_PATH}", SocketAddr::new(address, port)))
    })
}

pub async fn serve_tickets(broker: Arc<dyn Broker>, node: u64, issuer: Arc<TicketIssuer>) {
    let answer = |order| std::future::ready(issuer.ticket(order).map(|ticket| json!(ticket)));
    let socket = |()| std::future::ready(socket_for_relay(&*broker, &issuer).map(Value::from));
    tokio::join!(
        biased;
        calls::serve(broker.clone(), calls::subject(node, TICKET), answer),
        calls::serve(broker.clone(), calls::subject(node, SOCKET), socket),
    );
}

/// Where a login node passes a WebSocket on to, as the gate has announced it on the bus.
pub struct RelayTarget {
    pub url: String,
    /// The fingerprint of the gate's own certificate. With none, the connection is plain.
    pub certificate: Option<String>,
    pub key: u64,
}
