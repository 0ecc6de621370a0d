//! Requests to a server over HTTP.

use crate::Error;
use crate::address::Address;
use crate::tls::TlsConnector;
use serde::{Serialize, de::DeserializeOwned};
use std::sync::{Arc, OnceLock};
use std::time::Duration;
use ureq::http::{Request, Response, StatusCode, Uri, header};
use ureq::unversioned::resolver::DefaultResolver;
use ureq::unversioned::transport::{ConnectProxyConnector, Connector, TcpConnector};
use ureq::{Agent, Body};
use vivarium_api::ADMIN_HEADER;

use vivarium_sync::refusal::RefusalCode;

const TIMEOUT: Duration = Duration::from_secs(20);
const LONG_BODY_BYTES: usize = 16 * 1024;
const SLOW_TIMEOUT: Duration = Duration::from_secs(1800);
/// This is long enough to fetch a segment of a log.
const BODY_TIMEOUT: Duration = Duration::from_secs(120);

/// One server's HTTP routes. Each call blocks, and keeps no connection open afterwards.
#[derive(Debug, Clone)]
pub struct Api {
    given: Address,
    /// The same address over HTTPS, once the server has redirected a plain request there. A server in a container does
    /// that to its own machine, which it does not see as loopback.
    secured: Arc<OnceLock<Address>>,
    pub(crate) admin_token: Option<String>,
}

impl Api {
    pub fn new(url: &str, admin_token: Option<String>) -> Result<Self, Error> {
        Ok(Self { given: url.parse()?, secured: Arc::default(), admin_token })
    }

    pub(crate) fn with_admin_token(self, token: String) -> Self {
        Self { admin_token: Some(token), ..self }
    }

    pub(crate) fn address(&self) -> &Address {
        self.secured.get().unwrap_or(&self.given)
    }

    fn failure(&self, error: ureq::Error) -> Error {
        if let ureq::Error::Other(cause) = &error
            && let Some(own) = cause.downcast_ref::<Error>()
        {
            return own.clone();
        }
        Error::Unreachable { url: self.address().url(), cause: error.to_string() }
    }

    pub fn call(&self, method: &str, path: &str, token: Option<&str>) -> Call<'_> {
        let secret = self.admin_token.clone().map(|secret| (ADMIN_HEADER, secret));
        let login = token.map(|token| ("authorization", format!("Bearer {token}")));
        let headers = secret.into_iter().chain(login).collect();
        Call { api: self, method: method.into(), path: path.into(), headers, body: Vec::new(), timeout: TIMEOUT }
    }

    pub fn get(&self, path: &str) -> Result<Body, Error> {
        self.call("GET", path, None).send()
    }

    pub fn post<T: DeserializeOwned>(
        &self,
        path: &str,
        token: Option<&str>,
        body: &impl Serialize,
    ) -> Result<T, Error> {
        self.call("POST", path, token).json(body).answer()
    }
}

/// A request that is being put together.
pub struct Call<'a> {
    api: &'a Api,
    method: String,
    path: String,
    headers: Vec<(&'static str, String)>,
    body: Vec<u8>,
    timeout: Duration,
}

impl Call<'_> {
    pub fn bytes(mut self, media_type: &str, body: Vec<u8>) -> Self {
        // A refusal that came while a long body was being sent would be lost with the connection.
        if body.len() > LONG_BODY_BYTES {
            self.headers.push(("expect", "100-continue".into()));
        }
        self.headers.push(("content-type", media_type.into()));
        Self { body, ..self }
    }

    pub fn json(self, body: &impl Serialize) -> Self {
        self.bytes("application/json", serde_json::to_vec(body).expect("a request is plain data"))
    }

    /// Lengthens the timeout, for work that may wait its turn on the server, such as a build or the check of a password.
    pub fn slow(self) -> Self {
        Self { timeout: SLOW_TIMEOUT, ..self }
    }

    fn agent(&self, server: &Address) -> Agent {
        let mut config = Agent::config_builder()
            .user_agent(concat!("vivarium-client/", env!("CARGO_PKG_VERSION")))
            .http_status_as_error(false)
            // A redirect would carry the admin secret to another host.
            .max_redirects(0)
            .timeout_connect(Some(TIMEOUT))
            .timeout_await_100(Some(self.timeout))
            .timeout_recv_response(Some(self.timeout))
            .timeout_recv_body(Some(self.timeout.max(BODY_TIMEOUT)));
        // A proxy from the environment would take what is meant for this machine across the network, in the clear.
        if server.is_loopback() {
            config = config.proxy(None);
        }
        let tcp = ().chain(ConnectProxyConnector::default()).chain(TcpConnector::default());
        Agent::with_parts(
            config.build(),
            tcp.chain(TlsConnector { server: server.clone() }),
            DefaultResolver::default(),
        )
    }

    fn send_to(&self, server: &Address) -> Result<Response<Body>, Error> {
        let request = Request::builder().method(self.method.as_str()).uri(server.url() + &self.path);
        let request = self.headers.iter().fold(request, |request, (name, value)| request.header(*name, value));
        let invalid = |error| {
            Error::refused(
                RefusalCode::Invalid,
                format!("a name or a token has characters that it cannot have ({error})"),
            )
        };
        let agent = self.agent(server);
        let response = match self.body.is_empty() && matches!(self.method.as_str(), "GET" | "DELETE") {
            true => agent.run(request.body(()).map_err(invalid)?),
            false => agent.run(request.body(&self.body[..]).map_err(invalid)?),
        };
        response.map_err(|error| self.api.failure(error))
    }

    pub fn send(self) -> Result<Body, Error> {
        let server = self.api.address();
        let mut response = self.send_to(server)?;
        if is_sent_to_https(server, &response) {
            response = self.send_to(self.api.secured.get_or_init(|| server.secured()))?;
        }
        let (head, mut body) = response.into_parts();
        if head.status.is_success() {
            return Ok(body);
        }
        let status = head.status.as_u16();
        Err(match body.read_json() {
            Ok(refusal) => Error::from_http(status, refusal),
            Err(_) => {
                let message =
                    format!("{} answered {}; is it a Vivarium server?", self.api.address().url(), head.status);
                Error::Denied { status, message: RefusalCode::Unknown.because(message) }
            }
        })
    }

    pub fn answer<T: DeserializeOwned>(self) -> Result<T, Error> {
        let api = self.api;
        self.send()?.read_json().map_err(|error| api.failure(error))
    }
}

/// Whether a plain request was redirected to HTTPS on the same host and port. No other redirect is followed.
fn is_sent_to_https(server: &Address, response: &Response<Body>) -> bool {
    let target = || Uri::try_from(response.headers().get(header::LOCATION)?.as_bytes()).ok();
    response.status() == StatusCode::PERMANENT_REDIRECT
        && !server.is_secure()
        && target().is_some_and(|target| server.secured().is_origin_of(&target))
}
