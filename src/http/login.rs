//! Routes that lead to a connection: a guest's token, then a ticket.

use super::refusal::{RawBody, read_json};
use super::{Api, Refused, Shared, bearer};
use crate::config::{LoginConfig, Public};
use crate::gate::Shards;
use crate::login::{Pass, TicketPress, User};
use crate::random;
use axum::Json;
use axum::extract::ConnectInfo;
use axum::http::{HeaderMap, StatusCode, header};
use base64::prelude::*;
use governor::{DefaultKeyedRateLimiter, Quota};
use serde::Serialize;
use std::net::{IpAddr, Ipv6Addr, SocketAddr};
use std::num::NonZero;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use utoipa::ToSchema;
use vivarium_sync::login::{GuestRequest, Login, Refusal, Ticket, TicketRequest, Transport, check_protocol};

/// What tickets are made from.
pub struct Entrance {
    pub press: TicketPress,
    pub shards: Arc<Shards>,
    /// The ports as clients see them.
    pub first_udp_port: u16,
    pub quic_port: u16,
    pub fingerprint: String,
}

/// Limits the requests from one address.
pub struct Limiter {
    addresses: DefaultKeyedRateLimiter<IpAddr>,
    checks: AtomicU32,
}

impl Limiter {
    pub fn new(config: &LoginConfig) -> Self {
        let positive = |count| NonZero::new(count).unwrap_or(NonZero::<u32>::MIN);
        let quota = Quota::per_second(positive(config.requests_per_second)).allow_burst(positive(config.burst));
        Self { addresses: DefaultKeyedRateLimiter::keyed(quota), checks: AtomicU32::new(0) }
    }

    fn allows(&self, address: IpAddr) -> bool {
        if self.checks.fetch_add(1, Ordering::Relaxed).is_multiple_of(4096) {
            self.addresses.retain_recent();
        }
        // One IPv6 subscriber has a whole /64.
        let subscriber = match address.to_canonical() {
            IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
            address => address,
        };
        self.addresses.check_key(&subscriber).is_ok()
    }
}

impl Api {
    pub(super) fn limit(&self, from: SocketAddr, headers: &HeaderMap) -> Result<(), Refused> {
        if self.is_admin(headers) || self.limiter.allows(from.ip()) {
            return Ok(());
        }
        Err(Refused::new(StatusCode::TOO_MANY_REQUESTS, "too many requests from your address: try again in a second"))
    }

    pub(super) fn user(&self, headers: &HeaderMap) -> Result<User, Refused> {
        let user = bearer(headers).and_then(|token| self.guests.user(self.clock.now(), token));
        user.ok_or_else(|| {
            Refused::new(StatusCode::UNAUTHORIZED, "the login token is missing, wrong or expired: log in again")
        })
    }
}

/// Logs in as a new guest.
#[utoipa::path(
    post, path = "/api/v1/guests", request_body = GuestRequest,
    responses((status = 200, body = Login), (status = 400, body = Refusal), (status = 429, body = Refusal)),
)]
pub async fn guests(
    api: Shared,
    from: ConnectInfo<SocketAddr>,
    headers: HeaderMap,
    body: RawBody,
) -> Result<Json<Login>, Refused> {
    api.limit(*from, &headers)?;
    let request: GuestRequest = read_json(body)?;
    let token = api.guests.create(api.clock.now(), request.name.as_deref()).map_err(Refused::bad_request)?;
    Ok(Json(Login { token }))
}

#[derive(Serialize, ToSchema)]
pub struct Me {
    name: String,
}

/// Who holds this token.
#[utoipa::path(
    get, path = "/api/v1/me", security(("login" = [])),
    responses((status = 200, body = Me), (status = 401, body = Refusal)),
)]
pub async fn me(api: Shared, headers: HeaderMap) -> Result<Json<Me>, Refused> {
    Ok(Json(Me { name: api.user(&headers)?.name }))
}

/// Gives leave to connect once, soon.
#[utoipa::path(
    post, path = "/api/v1/tickets", request_body = TicketRequest, security(("login" = [])),
    responses(
        (status = 200, body = Ticket),
        (status = 400, body = Refusal, description = "Among other things, a protocol version that is not served"),
        (status = 401, body = Refusal),
        (status = 429, body = Refusal),
        (status = 503, body = Refusal, description = "The server is full or stopping"),
    ),
)]
pub async fn tickets(
    api: Shared,
    from: ConnectInfo<SocketAddr>,
    headers: HeaderMap,
    body: RawBody,
) -> Result<Json<Ticket>, Refused> {
    api.limit(*from, &headers)?;
    let user = User { is_admin: api.is_admin(&headers), ..api.user(&headers)? };
    let request: TicketRequest = read_json(body)?;
    check_protocol(request.protocol).map_err(Refused::bad_request)?;
    if !api.ready.load(Ordering::Relaxed) {
        return Err(Refused::new(StatusCode::SERVICE_UNAVAILABLE, "the server is shutting down"));
    }
    let asked_through = || headers.get(header::HOST)?.to_str().ok()?.parse::<Public>().ok();
    let Public { host, .. } = api
        .config
        .public
        .clone()
        .or_else(asked_through)
        .ok_or_else(|| Refused::bad_request("the request names no host"))?;

    let (now, life, timeout) = (api.clock.now(), api.config.login.ticket_life, api.config.clients.timeout);
    let pass = Pass { id: random::number(), user };
    let (port, connect_token) = match request.transport {
        Transport::Quic => (api.entrance.quic_port, None),
        Transport::Ws => (0, None),
        _ => udp_place(&api, &pass, &host).map(|(port, token)| (port, Some(token)))?,
    };
    Ok(Json(Ticket {
        ticket: BASE64_STANDARD.encode(api.entrance.press.print(now + life, &pass)),
        expires_in_seconds: life.as_secs(),
        host,
        port,
        connect_token,
        fingerprint: api.entrance.fingerprint.clone(),
        timeout_ms: timeout.as_millis() as u64,
    }))
}

/// A netcode port, and a connect token for it.
fn udp_place(api: &Api, pass: &Pass, host: &str) -> Result<(u16, String), Refused> {
    let (shards, config) = (&api.entrance.shards, &api.config);
    let place =
        shards.reserve(api.clock.now(), config.login.ticket_life, config.clients.timeout, pass.id, pass.user.id);
    let (offset, mut token) = place.ok_or_else(|| {
        let places = shards.keys.len() * shards.clients_per_port;
        Refused::new(StatusCode::SERVICE_UNAVAILABLE, format!("the server is full: it takes {places} clients over UDP"))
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
