//! The route that becomes a WebSocket.

use super::access::Caller;
use super::relay::Relay;
use super::request::Asked;
use super::{Shared, Tickets};
use crate::refused::{Answer, Ground, OrMissing};
use axum::extract::WebSocketUpgrade;
use axum::extract::ws::rejection::WebSocketUpgradeRejection;
use axum::response::Response;
use serde::Deserialize;
use utoipa::IntoParams;
use vivarium_sync::link::MAX_PACKET_BYTES;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct SocketQuery {
    /// In a cluster, the gate to relay it to, as a ticket names it.
    gate: Option<u64>,
}

/// Upgrades to a WebSocket, each of whose binary messages is one packet of the wire protocol.
#[utoipa::path(get, path = "/api/v1/socket", params(SocketQuery), responses((status = 101)))]
pub async fn socket(
    api: Shared,
    caller: Caller,
    Asked(query): Asked<SocketQuery>,
    upgrade: Result<WebSocketUpgrade, WebSocketUpgradeRejection>,
) -> Answer<Response> {
    caller.count_against(&api.limits.entries)?;
    let upgrade = upgrade.map_err(|why| Ground::Invalid.because(format!("this route takes a WebSocket: {why}")))?;
    let full = |_| format!("the server is full: it takes {} clients over WebSocket", api.config.ws_clients);
    let place = api.sockets.clone().try_acquire_owned().map_err(|error| Ground::Unavailable.because(full(error)))?;
    let upgrade = upgrade.read_buffer_size(2048).write_buffer_size(0).max_write_buffer_size(16 * 1024);
    let upgrade = upgrade.max_frame_size(MAX_PACKET_BYTES).max_message_size(MAX_PACKET_BYTES);
    if let (Some(gate), Tickets::Far(gates), true) = (query.gate, &api.tickets, api.config.roles().login) {
        let relay = Relay::connect(&gates.socket(gate).await?, caller.address).await?;
        return Ok(upgrade.on_upgrade(async move |socket| drop((relay.serve(socket).await, place))));
    }
    let web = api.web.clone().or_missing("gate on this node: a ticket names one")?;
    Ok(upgrade.on_upgrade(async move |socket| drop((web.serve(socket).await, place))))
}
