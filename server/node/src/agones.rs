//! Calls to the Agones sidecar, in the pod that Agones has given this server. The sidecar may start after it.

use serde::Deserialize;
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread::{self, JoinHandle};
use std::time::Duration;
use ureq::Agent;
use vivarium_base::lock;
use vivarium_gate::{PublicAddress, TicketIssuer};

const HEALTH_INTERVAL: Duration = Duration::from_secs(2);
const RETRY: Duration = Duration::from_millis(250);

#[derive(Default, Deserialize)]
#[serde(default)]
struct GameServer {
    status: Status,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Status {
    address: String,
    ports: Vec<Port>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Port {
    name: String,
    port: u16,
}

/// Dropping it tells Agones that the server has stopped.
pub struct Sidecar {
    running: Option<mpsc::Sender<()>>,
    thread: Option<JoinHandle<()>>,
}

impl Status {
    /// An address that the server was given wins.
    fn apply(self, outside: &mut PublicAddress, has_public: bool) {
        let port = |name: &str| self.ports.iter().find(|port| port.name == name).map(|port| port.port);
        outside.is_pending = false;
        outside.udp_port = port("udp").unwrap_or(outside.udp_port);
        outside.quic_port = port("quic").unwrap_or(outside.quic_port);
        outside.http = outside.http.map(|(scheme, own)| (scheme, port("http").unwrap_or(own)));
        if !has_public {
            outside.host = Some(self.address);
        }
    }
}

impl Sidecar {
    /// `None` outside Agones. `on_ready` is called once the gate, if there is one, knows its address, and Agones knows
    /// that the server is ready. Until it knows its address, the gate gives no tickets.
    pub fn start(
        issuer: Option<Arc<TicketIssuer>>,
        has_public: bool,
        on_ready: impl FnOnce() + Send + 'static,
    ) -> std::io::Result<Option<Self>> {
        let Some(port) = std::env::var("AGONES_SDK_HTTP_PORT").ok().and_then(|port| port.trim().parse::<u16>().ok())
        else {
            on_ready();
            return Ok(None);
        };
        if let Some(issuer) = &issuer {
            lock(&issuer.outside).is_pending = true;
        }
        let agent: Agent = Agent::config_builder().timeout_global(Some(HEALTH_INTERVAL)).proxy(None).build().into();
        let (running, stopped) = mpsc::channel();
        let thread = thread::Builder::new().name("agones".into()).spawn(move || {
            let url = |path| format!("http://127.0.0.1:{port}/{path}");
            let post = |path| agent.post(url(path)).send_json(serde_json::json!({})).is_ok();
            let rest = |time| stopped.recv_timeout(time) == Err(RecvTimeoutError::Timeout);
            let status =
                || Some(agent.get(url("gameserver")).call().ok()?.body_mut().read_json::<GameServer>().ok()?.status);
            let mut on_ready = Some(on_ready);
            let mut unplaced = issuer;
            loop {
                // Agones gives the address and the ports once it has scheduled the pod, which may be after this starts.
                if let Some(issuer) = &unplaced
                    && let Some(status) = status().filter(|status| !status.address.is_empty())
                {
                    status.apply(&mut lock(&issuer.outside), has_public);
                    unplaced = None;
                }
                match on_ready.take_if(|_| unplaced.is_none() && post("ready")) {
                    Some(on_ready) => on_ready(),
                    None => _ = post("health"),
                }
                if !rest(if on_ready.is_none() { HEALTH_INTERVAL } else { RETRY }) {
                    break;
                }
            }
            post("shutdown");
        })?;
        Ok(Some(Self { running: Some(running), thread: Some(thread) }))
    }
}

impl Drop for Sidecar {
    fn drop(&mut self) {
        self.running = None;
        if let Some(thread) = self.thread.take() {
            drop(thread.join());
        }
    }
}
