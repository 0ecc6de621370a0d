//! Requests to a server over HTTP.

use crate::{Error, crypto};
use serde::{Serialize, de::DeserializeOwned};
use std::time::Duration;
use ureq::http::{Request, Uri, request};
use ureq::tls::{Certificate, RootCerts, TlsConfig};
use ureq::{Agent, Body};
use vivarium_sync::login::{Queued, Refusal};

/// The header that carries the admin secret.
pub const ADMIN_HEADER: &str = "vivarium-admin-token";
const TIMEOUT: Duration = Duration::from_secs(20);
const LONG_BODY_BYTES: usize = 16 * 1024;
const SLOW_TIMEOUT: Duration = Duration::from_secs(1800);
/// Long enough to fetch a segment of a log.
const BODY_TIMEOUT: Duration = Duration::from_secs(120);

/// One server's HTTP routes. Each call blocks, and keeps no connection open afterwards.
#[derive(Debug, Clone)]
pub struct Api {
    pub(crate) url: String,
    pub(crate) admin_token: Option<String>,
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

    pub(crate) fn with_admin_token(self, token: String) -> Self {
        Self { admin_token: Some(token), ..self }
    }

    fn unreachable(&self, cause: impl ToString) -> Error {
        Error::Unreachable { url: self.url.clone(), cause: cause.to_string() }
    }

    pub fn call(&self, method: &str, path: &str, token: Option<&str>) -> Call<'_> {
        let secret = self.admin_token.clone().map(|secret| (ADMIN_HEADER, secret));
        let headers = secret.into_iter().chain(token.map(|token| ("authorization", format!("Bearer {token}"))));
        let request = Request::builder().method(method).uri(format!("{}{path}", self.url));
        let request = headers.fold(request, |request, (name, value)| request.header(name, value));
        Call { api: self, request, body: Vec::new(), patience: TIMEOUT }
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
    request: request::Builder,
    body: Vec<u8>,
    patience: Duration,
}

impl Call<'_> {
    pub fn bytes(self, media_type: &str, body: Vec<u8>) -> Self {
        // A refusal that came while a long body was being sent would be lost with the connection.
        let expects = (body.len() > LONG_BODY_BYTES).then_some(("expect", "100-continue"));
        let headers = expects.into_iter().chain([("content-type", media_type)]);
        Self { request: headers.fold(self.request, |request, (name, value)| request.header(name, value)), body, ..self }
    }

    pub fn json(self, body: &impl Serialize) -> Self {
        self.bytes("application/json", serde_json::to_vec(body).expect("a request is plain data"))
    }

    /// For work that may wait its turn on the server, such as a build or the check of a password.
    pub fn slow(self) -> Self {
        Self { patience: SLOW_TIMEOUT, ..self }
    }

    pub fn send(self) -> Result<Body, Error> {
        let Self { api, request, body, patience } = self;
        let own = crypto::own_roots().map_err(Error::refused)?;
        let roots =
            own.map_or(RootCerts::WebPki, |own| own.iter().map(|it| Certificate::from_der(it).to_owned()).into());
        let tls = TlsConfig::builder().unversioned_rustls_crypto_provider(crypto::provider()).root_certs(roots);
        let config = Agent::config_builder()
            .tls_config(tls.build())
            .user_agent(concat!("vivarium-client/", env!("CARGO_PKG_VERSION")))
            .http_status_as_error(false)
            // A redirect would carry the admin secret to another host.
            .max_redirects(0)
            .timeout_connect(Some(TIMEOUT))
            .timeout_await_100(Some(patience))
            .timeout_recv_response(Some(patience))
            .timeout_recv_body(Some(patience.max(BODY_TIMEOUT)));
        let agent = Agent::from(config.build());
        let unfit = |error| Error::refused(format!("a name or a token has characters that it cannot have ({error})"));
        let response = match body.is_empty() && request.method_ref().is_some_and(|it| it == "GET" || it == "DELETE") {
            true => agent.run(request.body(()).map_err(unfit)?),
            false => agent.run(request.body(body).map_err(unfit)?),
        };
        let (head, mut body) = response.map_err(|error| api.unreachable(error))?.into_parts();
        if head.status.is_success() {
            return Ok(body);
        }
        let status = head.status.as_u16();
        Err(match body.read_json() {
            Ok(Refusal { queue: Some(Queued { place, retry_ms }), .. }) => {
                Error::Queued { place, retry: Duration::from_millis(retry_ms) }
            }
            Ok(Refusal { error, .. }) => Error::Denied { status, message: error },
            Err(_) => {
                let message = format!("{} answered {}; is it a Vivarium server?", api.url, head.status);
                Error::Denied { status, message }
            }
        })
    }

    pub fn answer<T: DeserializeOwned>(self) -> Result<T, Error> {
        let api = self.api;
        self.send()?.read_json().map_err(|error| api.unreachable(error))
    }
}
