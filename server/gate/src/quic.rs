//! Packets as QUIC datagrams. quinn runs on tokio, and hands what arrives to the gate's thread.

use crate::arrivals::{self, Arrival, Arrivals};
use crate::handshakes::{self, Handshakes, Verdict};
use crate::{Gate, PeerId, bind_udp};
use anyhow::Context;
use bytes::Bytes;
use quinn::congestion::NewRenoConfig;
use quinn::crypto::rustls::QuicServerConfig;
use quinn::{Connection, Endpoint, EndpointConfig, ServerConfig, TokioRuntime, TransportConfig};
use rustls::pki_types::PrivatePkcs8KeyDer;
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::{Duration, Instant};
use vivarium_api::tls::{fingerprint, provider};
use vivarium_base::places::Counted;
use vivarium_sync::login::QUIC_NAME;

/// The `socket` of every QUIC peer.
pub const SOCKET: u16 = u16::MAX;
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);
/// What one connection may have waiting in each direction. The oldest datagram is dropped first.
const BUFFER_BYTES: usize = 128 * 1024;

/// Gives an address a place, if it may have one.
pub trait Admit: Fn(IpAddr) -> Option<Counted> + Send + Sync + 'static {}
impl<T: Fn(IpAddr) -> Option<Counted> + Send + Sync + 'static> Admit for T {}

pub struct QuicPort {
    endpoint: Endpoint,
    fingerprint: String,
    arrivals: Arrivals<Connection>,
}

impl QuicPort {
    /// Makes a certificate, and starts to accept. `admit` has `max_clients` places. Call it inside the tokio runtime.
    pub fn bind(address: SocketAddr, max_clients: usize, timeout: Duration, admit: impl Admit) -> anyhow::Result<Self> {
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
        config.transport_config(Arc::new(transport(timeout)?)).max_incoming(4 * handshakes::MAX_UNPROVEN);
        let endpoint = Endpoint::new(EndpointConfig::default(), Some(config), socket, Arc::new(TokioRuntime))?;
        let (sender, arrivals) = Arrivals::channel(SOCKET);
        tokio::spawn(accept(endpoint.clone(), max_clients, Arc::new(admit), sender));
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

async fn accept(
    endpoint: Endpoint,
    max_clients: usize,
    admit: Arc<impl Admit>,
    arrivals: arrivals::Sender<Connection>,
) {
    let mut handshakes = Handshakes::new(max_clients);
    let started = Instant::now();
    for number in 0.. {
        let Some(incoming) = endpoint.accept().await else { return };
        let address = incoming.remote_address().ip();
        // The place itself is taken after the handshake, since until then the address may be forged.
        if admit(address).is_none() {
            incoming.refuse();
            continue;
        }
        let is_proven = incoming.remote_address_validated();
        match handshakes.judge(started.elapsed(), endpoint.open_connections(), address, is_proven) {
            Verdict::Refuse => incoming.refuse(),
            Verdict::Retry => drop(incoming.retry()),
            Verdict::Accept(permit) => {
                let Ok(connecting) = incoming.accept() else { continue };
                let admit = admit.clone();
                let arrivals = arrivals.clone();
                tokio::spawn(async move {
                    let Ok(Ok(connection)) = tokio::time::timeout(HANDSHAKE_TIMEOUT, connecting).await else { return };
                    drop(permit);
                    match admit(address) {
                        Some(_place) => _ = serve(number, connection, arrivals).await,
                        None => connection.close(0u8.into(), b"the server has no place over QUIC for your address"),
                    }
                });
            }
        }
    }
}

/// Passes on what a connection receives, until it ends. `None` if the gate has stopped.
async fn serve(number: u64, connection: Connection, arrivals: arrivals::Sender<Connection>) -> Option<()> {
    arrivals.send((number, Arrival::Connected(connection.clone()))).await.ok()?;
    while let Ok(packet) = connection.read_datagram().await {
        arrivals.send((number, Arrival::Packet(packet))).await.ok()?;
    }
    arrivals.send((number, Arrival::Gone)).await.ok()
}

#[cfg(test)]
mod tests {
    use super::*;
    use quinn::crypto::rustls::QuicClientConfig;
    use std::sync::atomic::{AtomicU8, Ordering};
    use vivarium_api::tls::pinned_config;
    use vivarium_base::places::Places;

    #[tokio::test]
    async fn one_address_leaves_quic_places_for_others() {
        // All of loopback is exempt, so the test says which address each connection stands for.
        let host = Arc::new(AtomicU8::new(1));
        let places = Places::shared(8);
        let played_host = host.clone();
        let admit = move |_| places.admit([192, 0, 2, played_host.load(Ordering::SeqCst)].into(), false);
        let loopback = SocketAddr::from(([127, 0, 0, 1], 0));
        let mut port = QuicPort::bind(loopback, 8, Duration::from_secs(60), admit).unwrap();
        let mut tls = pinned_config(&hex::decode(port.fingerprint()).unwrap());
        tls.alpn_protocols = vec![QUIC_NAME.into()];
        let config = quinn::ClientConfig::new(Arc::new(QuicClientConfig::try_from(tls).unwrap()));
        let client = Endpoint::client(loopback).unwrap();

        let mut held = Vec::new();
        let mut counts = Vec::new();
        for played in 1..=6 {
            host.store(played, Ordering::SeqCst);
            let before = held.len();
            while let Ok(connection) =
                client.connect_with(config.clone(), port.address().unwrap(), QUIC_NAME).unwrap().await
            {
                held.push((connection, port.arrivals.next().await));
            }
            counts.push(held.len() - before);
        }
        assert_eq!(counts, [4, 1, 1, 1, 1, 0]);
    }
}
