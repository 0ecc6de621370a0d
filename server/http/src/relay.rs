//! Passes a client's WebSocket on to a gate that has no certificate which the client could trust.

use anyhow::Context;
use axum::extract::ws::{Message, WebSocket};
use futures_util::{SinkExt, StreamExt};
use std::sync::Arc;
use std::time::Duration;
use tokio::net::TcpStream;
use tokio::time::timeout;
use tokio_rustls::TlsConnector;
use tokio_rustls::client::TlsStream;
use tokio_tungstenite::tungstenite::client::IntoClientRequest;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use tokio_tungstenite::{WebSocketStream, client_async_with_config, tungstenite};
use tokio_util::either::Either;
use vivarium_api::tls::pinned_config;
use vivarium_base::error::{ErrorKind, ServerResult};
use vivarium_cluster::RelayTarget;
use vivarium_sync::link::MAX_PACKET_BYTES;

/// This header carries the key that the gate has announced on the bus.
pub const RELAY_HEADER: &str = "vivarium-relay";
/// The gate has this long to answer, and a client has this long to take a packet.
const TIMEOUT: Duration = Duration::from_secs(5);

pub struct Relay(WebSocketStream<Either<TcpStream, TlsStream<TcpStream>>>);

impl Relay {
    pub async fn connect(gate: RelayTarget) -> ServerResult<Self> {
        let connected = timeout(TIMEOUT, Self::handshake(gate)).await.map_err(Into::into).flatten();
        connected.map_err(|why| ErrorKind::Unavailable.because(format!("the gate cannot be reached: {why:#}")))
    }

    async fn handshake(RelayTarget { url, certificate, key }: RelayTarget) -> anyhow::Result<Self> {
        let mut request = url.into_client_request()?;
        request.headers_mut().insert(RELAY_HEADER, key.into());
        let host = request.uri().host().context("its address has no host")?.trim_matches(['[', ']']);
        let tcp = TcpStream::connect((host, request.uri().port_u16().unwrap_or(80))).await?;
        tcp.set_nodelay(true)?;
        let stream = match certificate {
            Some(fingerprint) => {
                let connector = TlsConnector::from(Arc::new(pinned_config(&hex::decode(fingerprint)?)));
                // With no name in the handshake, the gate shows its own certificate even if it has a domain's too.
                Either::Right(connector.connect(tcp.peer_addr()?.ip().into(), tcp).await?)
            }
            None => Either::Left(tcp),
        };
        let config = WebSocketConfig::default().read_buffer_size(2048).max_message_size(Some(MAX_PACKET_BYTES));
        Ok(Self(client_async_with_config(request, stream, Some(config)).await?.0))
    }

    /// The relay holds one packet each way, so it is the gate that drops what a slow reader has no room for.
    pub async fn serve(self, client: WebSocket) {
        let (mut to_gate, mut from_gate) = self.0.split();
        let (mut to_client, mut from_client) = client.split();
        let up = async {
            while let Some(Ok(message)) = from_client.next().await
                && to_gate.send(tungstenite::Message::Binary(message.into_data())).await.is_ok()
            {}
        };
        let down = async {
            while let Some(Ok(tungstenite::Message::Binary(packet))) = from_gate.next().await
                && let Ok(Ok(())) = timeout(TIMEOUT, to_client.send(Message::Binary(packet))).await
            {}
        };
        tokio::select! {
            () = up => {}
            () = down => {}
        }
    }
}
