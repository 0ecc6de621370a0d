//! Makes this gate's tickets. Their key never leaves the process, so a ticket is good once, and here alone.

use crate::Certificates;
use crate::ConnectTokens;
use crate::TicketSigner;
use base64::prelude::*;
use serde::{Deserialize, Serialize};
use std::net::{IpAddr, Ipv6Addr, SocketAddr};
use std::sync::{Arc, Mutex};
use std::time::Duration;
use vivarium_base::clock::Clock;
use vivarium_base::error::{ErrorKind, ServerResult, require};
use vivarium_base::lock;
use vivarium_base::user::TicketClaims;
use vivarium_sync::login::WebTransportOffer;
use vivarium_sync::login::{SOCKET_PATH, Ticket, Transport};

#[derive(Clone, Serialize, Deserialize)]
pub struct TicketOrder {
    pub pass: TicketClaims,
    pub transport: Transport,
    /// The one that the client logged in through.
    pub host: Option<String>,
}

/// The gate as clients see it.
#[derive(Clone, Default)]
pub struct PublicAddress {
    /// True while Agones has yet to say which address and ports lead here. The gate then gives no tickets.
    pub is_pending: bool,
    pub host: Option<String>,
    pub udp_port: u16,
    pub quic_port: u16,
    /// True if only this machine can reach that port, as behind a proxy that passes on nothing but HTTP.
    pub is_quic_local: bool,
    /// The scheme and the port for WebSocket, unless clients find it where they logged in.
    pub http: Option<(&'static str, u16)>,
    /// A WebSocket URL that is used in place of the one that `http` gives.
    pub socket: Option<String>,
}

pub struct TicketIssuer {
    pub clock: Clock,
    pub signer: TicketSigner,
    pub connect_tokens: Arc<ConnectTokens>,
    pub outside: Mutex<PublicAddress>,
    /// Those of the QUIC port, unless it takes no clients.
    pub certificates: Option<Arc<Certificates>>,
    pub ticket_life: Duration,
    /// How long the gate bears a client's silence, and how long a client is to bear the gate's.
    pub timeout: Duration,
    pub patience: Duration,
}

fn url(scheme: &str, host: &str, port: u16) -> String {
    match host.parse::<Ipv6Addr>() {
        Ok(_) => format!("{scheme}://[{host}]:{port}{SOCKET_PATH}"),
        Err(_) => format!("{scheme}://{host}:{port}{SOCKET_PATH}"),
    }
}

impl PublicAddress {
    fn socket_at(&self, host: &str) -> Option<String> {
        let own = self.http.map(|(scheme, port)| url(scheme, host, port));
        self.socket.clone().or(own)
    }
}

impl TicketIssuer {
    fn known_outside(&self) -> ServerResult<PublicAddress> {
        let outside = lock(&self.outside).clone();
        require!(!outside.is_pending, Unavailable, "the server is waiting for Agones to give it an address");
        Ok(outside)
    }

    /// Returns the WebSocket URL for a relay, which must not go to a host that a client has named.
    pub fn socket(&self) -> ServerResult<String> {
        let outside = self.known_outside()?;
        let socket = outside.host.as_ref().and_then(|host| outside.socket_at(host));
        socket.ok_or_else(|| ErrorKind::Unavailable.because("the gate does not know its own address: give it --public"))
    }

    pub fn ticket(&self, TicketOrder { pass, transport, host }: TicketOrder) -> ServerResult<Ticket> {
        let outside = self.known_outside()?;
        let host =
            outside.host.clone().or(host).ok_or_else(|| ErrorKind::Invalid.because("the request names no host"))?;
        let (port, connect_token) = match transport {
            Transport::Quic => (outside.quic_port, None),
            Transport::Ws => (0, None),
            _ => (outside.udp_port, Some(self.connect_token(&pass, &host, outside.udp_port)?)),
        };
        Ok(Ticket {
            ticket: BASE64_STANDARD.encode(self.signer.sign(self.clock.now() + self.ticket_life, &pass)),
            expires_in_seconds: self.ticket_life.as_secs(),
            socket: outside.socket_at(&host).filter(|_| transport == Transport::Ws),
            web_transport: (transport == Transport::Ws).then(|| self.web_transport(&host, &outside)).flatten(),
            host,
            port,
            connect_token,
            fingerprint: self.certificates.as_ref().map(|certificates| certificates.fingerprint()).unwrap_or_default(),
            timeout_ms: self.patience.as_millis() as u64,
        })
    }

    /// The outer port that browsers are offered WebTransport on.
    pub fn web_transport_port(&self) -> Option<u16> {
        self.certificates.as_ref().map(|_| lock(&self.outside).quic_port)
    }

    /// A browser would wait for a port that it cannot reach, so it is offered none.
    fn web_transport(&self, host: &str, outside: &PublicAddress) -> Option<WebTransportOffer> {
        let is_local = host == "localhost" || host.parse().is_ok_and(|address: IpAddr| address.is_loopback());
        let certificates = self.certificates.as_ref().filter(|_| is_local || !outside.is_quic_local)?;
        let fingerprints = certificates.web_fingerprints().ok()?;
        Some(WebTransportOffer { url: url("https", host, outside.quic_port), fingerprints })
    }

    /// Reserves a UDP place, and returns its netcode token in base64.
    fn connect_token(&self, pass: &TicketClaims, host: &str, port: u16) -> ServerResult<String> {
        let now = self.clock.now();
        let mut token =
            self.connect_tokens.issue(now, self.ticket_life, self.timeout, pass.user.id, pass.user.address)?;
        // A host that is a name is for the client to look up.
        if let Ok(host) = host.parse() {
            token.server_addresses[0] = Some(SocketAddr::new(host, port));
        }
        let mut bytes = Vec::new();
        token.write(&mut bytes).expect("a vector takes any bytes");
        Ok(BASE64_STANDARD.encode(bytes))
    }
}
