//! The route that becomes a WebSocket.

use super::Shared;
use super::access::Caller;
use crate::refused::{Answer, Ground};
use axum::extract::WebSocketUpgrade;
use axum::extract::ws::rejection::WebSocketUpgradeRejection;
use axum::response::Response;
use vivarium_sync::link::MAX_PACKET_BYTES;

/// Upgrades to a WebSocket, each of whose binary messages is one packet of the wire protocol.
#[utoipa::path(get, path = "/api/v1/socket", responses((status = 101)))]
pub async fn socket(
    api: Shared,
    caller: Caller,
    upgrade: Result<WebSocketUpgrade, WebSocketUpgradeRejection>,
) -> Answer<Response> {
    caller.count_against(&api.limits.entries)?;
    let upgrade = upgrade.map_err(|why| Ground::Invalid.because(format!("this route takes a WebSocket: {why}")))?;
    let full = || format!("the server is full: it takes {} clients over WebSocket", api.config.ws_clients);
    let web = api.web.clone().ok_or_else(|| Ground::Missing.because("this node is no gate: a ticket names one"))?;
    let place = web.reserve().ok_or_else(|| Ground::Unavailable.because(full()))?;
    let upgrade = upgrade.read_buffer_size(2048).write_buffer_size(0).max_write_buffer_size(16 * 1024);
    let upgrade = upgrade.max_frame_size(MAX_PACKET_BYTES).max_message_size(MAX_PACKET_BYTES);
    Ok(upgrade.on_upgrade(async move |socket| web.serve(socket, place).await))
}
