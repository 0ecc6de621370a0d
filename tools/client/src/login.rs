//! The HTTP that comes before a connection: a login token, then a ticket.

use crate::wire::WebLine;
use crate::{Error, Options, Transport, crypto};
use base64::prelude::*;
use serde::{Serialize, de::DeserializeOwned};
use std::net::{SocketAddr, ToSocketAddrs};
use std::time::Duration;
use ureq::http::{Response, Uri};
use ureq::tls::TlsConfig;
use ureq::{Agent, Body, RequestBuilder};
use vivarium_sync::PROTOCOL;
use vivarium_sync::login::{GuestRequest, Login, Refusal, RoomListing, Ticket, TicketRequest};

/// The header that carries the admin secret.
pub const ADMIN_HEADER: &str = "vivarium-admin-token";
const TIMEOUT: Duration = Duration::from_secs(10);
/// Long enough to fetch a segment of a log.
const BODY_TIMEOUT: Duration = Duration::from_secs(120);

/// One server's HTTP routes. Each call blocks, and keeps no connection open afterwards.
#[derive(Debug, Clone)]
pub struct Api {
    url: String,
    admin_token: Option<String>,
}

impl Api {
    /// `url` may lack its `http://`.
    pub fn new(url: &str, admin_token: Option<String>) -> Result<Self, Error> {
        let whole = if url.contains("://") { url.trim().into() } else { format!("http://{}", url.trim()) };
        match whole.parse::<Uri>() {
            Ok(uri)
                if matches!(uri.scheme_str(), Some("http" | "https"))
                    && uri.host().is_some_and(|it| !it.is_empty()) =>
            {
                Ok(Self { url: whole.trim_end_matches('/').into(), admin_token })
            }
            _ => Err(Error::Address { url: url.into() }),
        }
    }

    fn agent() -> Agent {
        let config = Agent::config_builder()
            .tls_config(TlsConfig::builder().unversioned_rustls_crypto_provider(crypto::provider()).build())
            .http_status_as_error(false)
            // A redirect would carry the admin secret to another host.
            .max_redirects(0)
            .timeout_connect(Some(TIMEOUT))
            .timeout_recv_response(Some(TIMEOUT))
            .timeout_recv_body(Some(BODY_TIMEOUT));
        config.build().into()
    }

    fn with_secret<B>(&self, request: RequestBuilder<B>) -> RequestBuilder<B> {
        self.admin_token.iter().fold(request, |request, token| request.header(ADMIN_HEADER, token))
    }

    fn unreachable(&self, cause: impl ToString) -> Error {
        Error::Unreachable { url: self.url.clone(), cause: cause.to_string() }
    }

    fn accepted(&self, response: Result<Response<Body>, ureq::Error>) -> Result<Body, Error> {
        let (head, mut body) = response.map_err(|error| self.unreachable(error))?.into_parts();
        if head.status.is_success() {
            return Ok(body);
        }
        let foreign = |_| format!("{} answered {}; is it a Vivarium server?", self.url, head.status);
        let message = body.read_json::<Refusal>().map_or_else(foreign, |refusal| refusal.error);
        Err(Error::Denied { status: head.status.as_u16(), message })
    }

    pub fn get(&self, path: &str) -> Result<Body, Error> {
        self.accepted(self.with_secret(Self::agent().get(format!("{}{path}", self.url))).call())
    }

    pub fn post<T: DeserializeOwned>(
        &self,
        path: &str,
        token: Option<&str>,
        body: &impl Serialize,
    ) -> Result<T, Error> {
        let request = self.with_secret(Self::agent().post(format!("{}{path}", self.url)));
        let request =
            token.iter().fold(request, |request, token| request.header("authorization", format!("Bearer {token}")));
        self.accepted(request.send_json(body))?.read_json().map_err(|error| self.unreachable(error))
    }

    /// Gets a ticket with `token`. Without one, or if the server has forgotten the guest, it becomes a new guest's.
    pub(crate) fn admission(&self, options: &Options, token: &mut Option<String>) -> Result<Admission, Error> {
        let wish = TicketRequest { protocol: PROTOCOL, transport: options.transport };
        let ask = |token: &str| self.post::<Ticket>("/api/v1/tickets", Some(token), &wish);
        let ticket = match token.as_deref().map(ask) {
            Some(Err(Error::Denied { status: 401, .. })) | None if options.token.is_none() => {
                let guest: Login = self.post("/api/v1/guests", None, &GuestRequest { name: options.name.clone() })?;
                ask(token.insert(guest.token))
            }
            answer => answer.unwrap_or_else(|| Err(Error::refused("there is no login token"))),
        }?;
        let connect = || WebLine::connect(&self.url, self.admin_token.as_deref()).map(Box::new);
        Ok(Admission {
            web: (options.transport == Transport::Ws).then(connect).transpose()?,
            ..Admission::read(ticket)?
        })
    }
}

/// A ticket, decoded, with its host looked up.
pub struct Admission {
    pub ticket: Vec<u8>,
    pub host: String,
    pub address: SocketAddr,
    pub connect_token: Vec<u8>,
    pub fingerprint: Vec<u8>,
    pub timeout: Duration,
    /// Its handshake blocks, so it is made along with the ticket.
    pub web: Option<Box<WebLine>>,
}

impl Admission {
    fn read(ticket: Ticket) -> Result<Self, Error> {
        let damaged = || Error::refused("the server sent a damaged ticket");
        let unknown = |cause: String| Error::Unreachable { url: format!("the ticket's host {:?}", ticket.host), cause };
        let addresses =
            (ticket.host.as_str(), ticket.port).to_socket_addrs().map_err(|error| unknown(error.to_string()))?;
        Ok(Self {
            // `localhost` names ::1 first, but a server listens on 127.0.0.1 unless told otherwise.
            address: addresses.min_by_key(SocketAddr::is_ipv6).ok_or_else(|| unknown("it has no address".into()))?,
            ticket: BASE64_STANDARD.decode(ticket.ticket).map_err(|_| damaged())?,
            connect_token: BASE64_STANDARD.decode(ticket.connect_token.unwrap_or_default()).map_err(|_| damaged())?,
            fingerprint: hex::decode(ticket.fingerprint).map_err(|_| damaged())?,
            timeout: Duration::from_millis(ticket.timeout_ms),
            host: ticket.host,
            web: None,
        })
    }
}

/// The rooms that a server lists. It blocks.
pub fn rooms(url: &str) -> Result<Vec<RoomListing>, Error> {
    let api = Api::new(url, None)?;
    api.get("/api/v1/rooms")?.read_json().map_err(|error| api.unreachable(error))
}
