//! The route that gives leave to connect.

use super::access::Caller;
use super::request::Given;
use super::{Api, Shared};
use crate::config::Public;
use crate::gate::Shards;
use crate::login::{Pass, TicketPress};
use crate::random;
use crate::refused::{Answer, Ground, require};
use axum::Json;
use axum::extract::{FromRequest, Request};
use axum::http::header;
use base64::prelude::*;
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use vivarium_sync::login::{Ticket, TicketRequest, Transport, check_protocol};

/// What tickets are made from.
pub struct Entrance {
    pub press: TicketPress,
    pub shards: Arc<Shards>,
    /// The ports as clients see them.
    pub first_udp_port: u16,
    pub quic_port: u16,
    pub fingerprint: String,
}

fn check_version(least: &semver::Version, version: Option<&str>) -> Answer<()> {
    let version = version.and_then(|version| version.trim().parse::<semver::Version>().ok());
    let found = version.as_ref().map_or("names no version like that".into(), |version| format!("is {version}"));
    require!(
        version.as_ref() >= Some(least),
        Invalid,
        "this server needs a client of version {least} or later, and yours {found}: upgrade it"
    );
    Ok(())
}

/// Gives leave to connect once, soon. A full server refuses with the caller's place in its queue.
#[utoipa::path(
    post, path = "/api/v1/tickets", security(("login" = [])), request_body = TicketRequest,
    responses((status = 200, body = Ticket)),
)]
pub async fn ticket(api: Shared, caller: Caller, request: Request) -> Answer<Json<Ticket>> {
    let (issued_at, config) = (api.clock.now(), &api.config);
    let user = caller.visitor(&api).await?;
    // Those who wait, and those who come back after a restart, may be many behind one address.
    if !api.hub.has_standing(user.id) {
        caller.count_against(&api.limits.entries)?;
    }
    let asked_through = request.headers().get(header::HOST).and_then(|it| it.to_str().ok()?.parse::<Public>().ok());
    let Given(request) = Given::<TicketRequest>::from_request(request, &()).await?;
    check_protocol(request.protocol).map_err(|why| Ground::Invalid.because(why))?;
    if let Some(least) = config.login.min_client_version.as_ref().filter(|_| !user.is_admin) {
        check_version(least, request.version.as_deref())?;
    }
    require!(api.ready.load(Ordering::Relaxed), Unavailable, "the server is shutting down");
    let public = config.public.clone().or(asked_through);
    let Public { host, .. } = public.ok_or_else(|| Ground::Invalid.because("the request names no host"))?;

    let is_awaited = api.directory.appointment(user.id).is_some_and(|game| !game.by_bot);
    api.hub.ask_for_place(api.clock.now(), &user, is_awaited)?;
    api.meet(&user).await?;
    if let Some((character, _)) = user.character {
        api.hub.characters.load(&api.store, character).await?;
    }
    let (pass, life) = (Pass { id: random::number(), issued_at, user }, config.login.ticket_life);
    let (port, connect_token) = match request.transport {
        Transport::Quic => (api.entrance.quic_port, None),
        Transport::Ws => (0, None),
        _ => udp_place(&api, &pass, &host).map(|(port, token)| (port, Some(token)))?,
    };
    Ok(Json(Ticket {
        ticket: BASE64_STANDARD.encode(api.entrance.press.print(api.clock.now() + life, &pass)),
        expires_in_seconds: life.as_secs(),
        host,
        port,
        connect_token,
        fingerprint: api.entrance.fingerprint.clone(),
        timeout_ms: config.clients.timeout.as_millis() as u64,
    }))
}

/// A netcode port, and a connect token for it.
fn udp_place(api: &Api, pass: &Pass, host: &str) -> Answer<(u16, String)> {
    let (shards, config) = (&api.entrance.shards, &api.config);
    let place =
        shards.reserve(api.clock.now(), config.login.ticket_life, config.clients.timeout, pass.id, pass.user.id);
    let (offset, mut token) = place.ok_or_else(|| {
        let places = shards.keys.len() * shards.clients_per_port;
        Ground::Unavailable.because(format!("the server is full: it takes {places} clients over UDP"))
    })?;
    let port = api.entrance.first_udp_port + offset as u16;
    // A host that is a name is for the client to look up.
    if let Ok(address) = host.parse() {
        token.server_addresses[0] = Some(SocketAddr::new(address, port));
    }
    let mut bytes = Vec::new();
    token.write(&mut bytes).expect("a vector takes any bytes");
    Ok((port, BASE64_STANDARD.encode(bytes)))
}
