//! Passes a client's WebSocket on to a gate that has no TLS of its own.

use crate::refused::{Answer, Ground};
use axum::extract::ws::{Message, WebSocket};
use axum::http::HeaderValue;
use futures_util::{SinkExt, StreamExt};
use std::net::IpAddr;
use std::time::Duration;
use tokio::net::TcpStream;
use tokio::time::timeout;
use tokio_tungstenite::tungstenite::client::IntoClientRequest;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use tokio_tungstenite::{MaybeTlsStream, WebSocketStream, connect_async_with_config, tungstenite};
use vivarium_sync::link::MAX_PACKET_BYTES;

/// For the gate to answer, and for a client to take a packet.
const PATIENCE: Duration = Duration::from_secs(5);

pub struct Relay(WebSocketStream<MaybeTlsStream<TcpStream>>);

impl Relay {
    pub async fn connect(url: &str, client: Option<IpAddr>) -> Answer<Self> {
        let connect = async {
            let mut request = url.into_client_request()?;
            if let Some(client) = client {
                request.headers_mut().insert("x-forwarded-for", HeaderValue::try_from(client.to_string())?);
            }
            let config = WebSocketConfig::default().read_buffer_size(2048).max_message_size(Some(MAX_PACKET_BYTES));
            anyhow::Ok(timeout(PATIENCE, connect_async_with_config(request, Some(config), true)).await??.0)
        };
        connect.await.map(Self).map_err(|why| Ground::Unavailable.because(format!("the gate cannot be reached: {why}")))
    }

    /// It holds one packet each way, so it is the gate that drops what a slow reader has no room for.
    pub async fn serve(self, client: WebSocket) {
        let ((mut to_gate, mut from_gate), (mut to_client, mut from_client)) = (self.0.split(), client.split());
        let up = async {
            while let Some(Ok(message)) = from_client.next().await
                && to_gate.send(tungstenite::Message::Binary(message.into_data())).await.is_ok()
            {}
        };
        let down = async {
            while let Some(Ok(tungstenite::Message::Binary(packet))) = from_gate.next().await
                && let Ok(Ok(())) = timeout(PATIENCE, to_client.send(Message::Binary(packet))).await
            {}
        };
        tokio::select! {
            () = up => {}
            () = down => {}
        }
    }
}
