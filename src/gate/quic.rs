//! Packets as QUIC datagrams. quinn runs on tokio, and hands what arrives to the gate's thread.

use super::arrivals::{self, Arrival, Arrivals};
use super::{Gate, PeerId, bind_udp};
use crate::crowd::Crowd;
use anyhow::Context;
use bytes::Bytes;
use quinn::congestion::NewRenoConfig;
use quinn::crypto::rustls::QuicServerConfig;
use quinn::{Connection, Endpoint, EndpointConfig, Incoming, ServerConfig, TokioRuntime, TransportConfig};
use rustls::pki_types::PrivatePkcs8KeyDer;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::Semaphore;
use vivarium_client::internal::{fingerprint, provider};
use vivarium_sync::login::QUIC_NAME;

/// The `socket` of every QUIC peer. netcode's count from 0.
pub const SOCKET: u16 = u16::MAX;
/// Past this many handshakes at once, a newcomer must first show that it can be reached at its address.
const MAX_UNPROVEN_HANDSHAKES: usize = 256;
/// Of those who have shown it: in all, and from one address.
const MAX_PROVEN_HANDSHAKES: (usize, usize) = (2048, 256);
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);
/// What one connection may have waiting in each direction. The oldest datagram is dropped first.
const BUFFER_BYTES: usize = 128 * 1024;

pub struct QuicPort {
    endpoint: Endpoint,
    fingerprint: String,
    arrivals: Arrivals<Connection>,
}

impl QuicPort {
    /// Makes a certificate, and starts to accept. Call it inside the tokio runtime.
    pub fn bind(address: SocketAddr, max_connections: usize, timeout: Duration) -> anyhow::Result<Self> {
        let socket =
            bind_udp(address).with_context(|| format!("cannot listen on UDP {address}; choose another with --quic"))?;
        let identity = rcgen::generate_simple_self_signed([QUIC_NAME.into()])?;
        let fingerprint = hex::encode(fingerprint(identity.cert.der()));
        let key = PrivatePkcs8KeyDer::from(identity.signing_key.serialize_der());
        let mut tls = rustls::ServerConfig::builder_with_provider(provider())
            .with_protocol_versions(&[&rustls::version::TLS13])?
            .with_no_client_auth()
            .with_single_cert(vec![identity.cert.der().clone()], key.into())?;
        tls.alpn_protocols = vec![QUIC_NAME.into()];
        tls.send_tls13_tickets = 0;

        let mut config = ServerConfig::with_crypto(Arc::new(QuicServerConfig::try_from(tls)?));
        config.transport_config(Arc::new(transport(timeout)?)).max_incoming(4 * MAX_UNPROVEN_HANDSHAKES);
        let endpoint = Endpoint::new(EndpointConfig::default(), Some(config), socket, Arc::new(TokioRuntime))?;
        let (sender, arrivals) = Arrivals::channel(SOCKET);
        tokio::spawn(accept(endpoint.clone(), max_connections, sender));
        Ok(Self { endpoint, fingerprint, arrivals })
    }

    pub fn address(&self) -> std::io::Result<SocketAddr> {
        self.endpoint.local_addr()
    }

    pub fn fingerprint(&self) -> &str {
        &self.fingerprint
    }

    /// Hands the gate what has arrived. True if more is waiting.
    pub fn receive(&mut self, now: Duration, gate: &mut Gate) -> bool {
        self.arrivals.hand_over(now, gate)
    }

    pub fn send(&mut self, peer: PeerId, packet: &[u8]) {
        if let Some(connection) = self.arrivals.connections.get(&peer.number) {
            drop(connection.send_datagram(Bytes::copy_from_slice(packet)));
        }
    }

    pub fn hang_up(&mut self, peer: PeerId) {
        if let Some(connection) = self.arrivals.connections.remove(&peer.number) {
            connection.close(0u8.into(), b"the server hung up");
        }
    }
}

fn transport(timeout: Duration) -> anyhow::Result<TransportConfig> {
    // Each client's stream already keeps to a budget and slows down on a full link. If QUIC also halved its window
    // at every loss, a lossy radio link would queue state until it was stale.
    let mut congestion = NewRenoConfig::default();
    congestion.initial_window(32 * 1024).loss_reduction_factor(1.0);
    let mut transport = TransportConfig::default();
    transport
        .max_concurrent_bidi_streams(0u8.into())
        .max_concurrent_uni_streams(0u8.into())
        .max_idle_timeout(Some((timeout + Duration::from_secs(2)).try_into()?))
        .initial_rtt(Duration::from_millis(100))
        .mtu_discovery_config(None)
        .datagram_receive_buffer_size(Some(BUFFER_BYTES))
        .datagram_send_buffer_size(BUFFER_BYTES)
        .congestion_controller_factory(Arc::new(congestion));
    Ok(transport)
}

async fn accept(endpoint: Endpoint, max_connections: usize, arrivals: arrivals::Sender<Connection>) {
    let handshakes = Arc::new(Semaphore::new(MAX_UNPROVEN_HANDSHAKES));
    let proven = Crowd::new(MAX_PROVEN_HANDSHAKES.0, MAX_PROVEN_HANDSHAKES.1);
    for number in 0.. {
        let Some(incoming) = endpoint.accept().await else { return };
        let is_proven = incoming.remote_address_validated();
        let permit = match is_proven {
            true => (None, proven.admit(incoming.remote_address().ip(), false)),
            false => (handshakes.clone().try_acquire_owned().ok(), None),
        };
        if endpoint.open_connections() >= max_connections || is_proven && permit.1.is_none() {
            incoming.refuse();
        } else if !is_proven && permit.0.is_none() {
            drop(incoming.retry());
        } else if let Ok(connecting) = Incoming::accept(incoming) {
            let arrivals = arrivals.clone();
            tokio::spawn(async move {
                let connection = tokio::time::timeout(HANDSHAKE_TIMEOUT, connecting).await.ok()?.ok()?;
                drop(permit);
                arrivals.send((number, Arrival::Connected(connection.clone()))).await.ok()?;
                while let Ok(packet) = connection.read_datagram().await {
                    arrivals.send((number, Arrival::Packet(packet))).await.ok()?;
                }
                arrivals.send((number, Arrival::Gone)).await.ok()
            });
        }
    }
}
