//! The route that becomes a WebSocket.

use super::{Refused, Shared};
use axum::extract::ws::rejection::WebSocketUpgradeRejection;
use axum::extract::{ConnectInfo, WebSocketUpgrade};
use axum::http::{HeaderMap, StatusCode};
use axum::response::Response;
use std::net::SocketAddr;
use vivarium_sync::link::MAX_PACKET_BYTES;
use vivarium_sync::login::Refusal;

/// Upgrades to a WebSocket, each of whose binary messages is one packet of the wire protocol.
#[utoipa::path(
    get, path = "/api/v1/socket",
    responses((status = 101), (status = 400, body = Refusal), (status = 429, body = Refusal), (status = 503, body = Refusal)),
)]
pub async fn socket(
    api: Shared,
    from: ConnectInfo<SocketAddr>,
    headers: HeaderMap,
    upgrade: Result<WebSocketUpgrade, WebSocketUpgradeRejection>,
) -> Result<Response, Refused> {
    api.limit(*from, &headers)?;
    let upgrade = upgrade.map_err(|why| Refused::bad_request(format!("this route takes a WebSocket: {why}")))?;
    let full = || format!("the server is full: it takes {} clients over WebSocket", api.config.ws_clients);
    let place = api.web.reserve().ok_or_else(|| Refused::new(StatusCode::SERVICE_UNAVAILABLE, full()))?;
    let upgrade = upgrade.read_buffer_size(2048).write_buffer_size(0).max_write_buffer_size(16 * 1024);
    let upgrade = upgrade.max_frame_size(MAX_PACKET_BYTES).max_message_size(MAX_PACKET_BYTES);
    Ok(upgrade.on_upgrade(async move |socket| api.web.serve(socket, place).await))
}
