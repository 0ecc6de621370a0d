//! Who asks. A route says whom it is for by taking one of these.

use super::limits::Limiter;
use super::{Api, Shared, page};
use crate::config::Config;
use crate::crowd::subscriber;
use crate::login::User;
use crate::refused::{Answer, Ground, Refused, require};
use crate::store::Deed;
use axum::extract::{ConnectInfo, FromRequestParts, Request};
use axum::http::request::Parts;
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue, Method, header};
use axum::middleware::Next;
use axum::response::Response;
use ring::digest::{SHA256, digest};
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use vivarium_client::internal::ADMIN_HEADER;
use vivarium_sync::login::SOCKET_PATH;

/// Anyone.
#[derive(Clone)]
pub struct Caller {
    /// What its requests count against: nothing, with the admin secret.
    pub address: Option<IpAddr>,
    pub token: Option<String>,
    /// What its program calls itself.
    pub agent: String,
    pub is_proxied: bool,
}

/// A guest or an account, that is not banned.
pub struct Visitor(pub User);

/// An account.
pub struct Member(pub User);

/// A game master, or with no name the holder of the admin secret.
pub struct Master(pub Option<String>);

/// The holder of the admin secret.
pub struct Admin;

fn bearer(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then_some(token.trim())
}

fn has_secret(config: &Config, headers: &HeaderMap) -> bool {
    // Comparing digests takes the same time wherever a guess goes wrong.
    let is_it = |secret: &str, guess| digest(&SHA256, guess).as_ref() == digest(&SHA256, secret.as_bytes()).as_ref();
    let mut offered =
        headers.get(ADMIN_HEADER).map(HeaderValue::as_bytes).into_iter().chain(bearer(headers).map(str::as_bytes));
    config.admin_token.as_ref().is_some_and(|secret| offered.any(|guess| is_it(secret, guess)))
}

/// Each proxy appends whom it heard from, so the list is believed from its end, as far as it names trusted proxies.
fn client_address(config: &Config, peer: IpAddr, headers: &HeaderMap) -> IpAddr {
    let lists = headers.get_all("x-forwarded-for").iter().rev().map(|list| list.as_bytes());
    let mut hops = lists.flat_map(|list| list.rsplit(|byte| *byte == b',')).map(|hop| {
        let hop = str::from_utf8(hop).ok()?.trim();
        hop.parse().ok().or_else(|| hop.parse::<SocketAddr>().ok().map(|with_port| with_port.ip()))
    });
    let mut address = peer;
    while config.is_proxy(address)
        && let Some(Some(hop)) = hops.next()
    {
        address = hop;
    }
    address
}

fn is_on_every_node(method: &Method, path: &str) -> bool {
    let is_replay = ["/api/v1/rooms", "/page/games/"].iter().any(|start| path.starts_with(start));
    method.is_safe() && (is_replay || ["/healthz", "/readyz", "/metrics", SOCKET_PATH].contains(&path))
}

/// Comes before every route.
pub async fn guard(api: Shared, peer: ConnectInfo<SocketAddr>, mut request: Request, next: Next) -> Answer<Response> {
    let (config, headers) = (&api.config, request.headers());
    let caller = Caller {
        address: (!has_secret(config, headers)).then(|| subscriber(client_address(config, peer.ip(), headers))),
        token: bearer(headers).map(Into::into),
        agent: headers.get(header::USER_AGENT).and_then(|it| it.to_str().ok()).unwrap_or_default().into(),
        is_proxied: config.is_proxy(peer.ip()),
    };
    caller.count_against(&api.limits.requests)?;
    require!(
        config.roles().login || is_on_every_node(request.method(), request.uri().path()),
        Missing,
        "this node has no login role: ask one that has"
    );
    request.extensions_mut().insert(caller);
    let mut response = match *request.method() {
        Method::GET | Method::HEAD => next.run(request).await,
        // Its answer alone has the passwords, so it must make no account for someone who has gone.
        _ if request.uri().path() == "/api/v1/admin/accounts" => next.run(request).await,
        // On a task of its own, a change is carried through even if whoever asked for it goes away.
        _ => tokio::spawn(next.run(request)).await.map_err(|_| Ground::Failed.because("the server failed at this"))?,
    };
    response.headers_mut().entry(header::CACHE_CONTROL).or_insert(HeaderValue::from_static("no-store"));
    response.headers_mut().insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    if config.bus.is_some() || config.public_socket.is_some() {
        page::allow_gates(response.headers_mut());
    }
    Ok(response)
}

impl Caller {
    pub fn is_admin(&self) -> bool {
        self.address.is_none()
    }

    /// The page's address, as the caller reached it. Nothing, if the request does not say.
    pub fn origin(&self, api: &Api, headers: &HeaderMap) -> String {
        let is_secure = self.is_proxied && headers.get("x-forwarded-proto").is_some_and(|scheme| scheme == "https");
        let host = headers.get(header::HOST).and_then(|host| Authority::try_from(host.as_bytes()).ok());
        host.map(|host| format!("{}://{host}", if is_secure { "https" } else { api.config.scheme() }))
            .unwrap_or_default()
    }

    pub fn count_against(&self, limiter: &Limiter<IpAddr>) -> Answer<()> {
        self.address.map_or(Ok(()), |address| limiter.check(address))
    }

    pub fn require_welcome_as_guest(&self, api: &Api) -> Answer<()> {
        require!(
            api.config.login.guests || self.is_admin(),
            Forbidden,
            "this server takes no guests: log in to an account"
        );
        Ok(())
    }

    pub async fn visitor(&self, api: &Api) -> Answer<User> {
        let user = api.accounts.user(self.token.as_deref()).await?;
        if user.is_guest() {
            self.require_welcome_as_guest(api)?;
        }
        self.address.map_or(Ok(()), |_| api.limits.users.check(user.id))?;
        Ok(User { is_admin: self.is_admin(), ..user })
    }

    async fn member(&self, api: &Api) -> Answer<Member> {
        let user = self.visitor(api).await?;
        require!(!user.is_guest(), Forbidden, "a guest cannot do this: make an account");
        Ok(Member(user))
    }

    /// `who` may do this, and the caller is not known to be one of them.
    async fn staff(&self, api: &Api, who: &str) -> Answer<User> {
        self.visitor(api).await.map_err(|refused| match refused.ground {
            Ground::Stranger => Ground::Stranger.because(format!("this needs {who}")),
            _ => refused,
        })
    }

    async fn master(&self, api: &Api) -> Answer<Master> {
        const WHO: &str = "a game master's login, or the server's admin secret (VIVARIUM_ADMIN_TOKEN)";
        if self.is_admin() {
            return Ok(Master(None));
        }
        let user = self.staff(api, WHO).await?;
        require!(user.is_master, Forbidden, "this needs {WHO}");
        Ok(Master(Some(user.name)))
    }

    async fn admin(&self, api: &Api) -> Answer<Admin> {
        const WHO: &str = "the server's admin secret (VIVARIUM_ADMIN_TOKEN)";
        require!(self.is_admin() || self.staff(api, WHO).await.map(|_| false)?, Forbidden, "this needs {WHO}");
        Ok(Admin)
    }
}

impl Master {
    pub fn deed(&self, action: &'static str, detail: impl Into<String>) -> Deed<'_> {
        Deed { by: self.0.as_deref(), action, detail: detail.into() }
    }
}

impl Admin {
    pub fn deed(&self, action: &'static str, detail: impl Into<String>) -> Deed<'static> {
        Deed { by: None, action, detail: detail.into() }
    }
}

macro_rules! extractors {
    ($($type:ty, |$caller:ident, $api:pat_param| $value:expr;)*) => {$(
        impl FromRequestParts<Arc<Api>> for $type {
            type Rejection = Refused;

            async fn from_request_parts(parts: &mut Parts, $api: &Arc<Api>) -> Answer<Self> {
                let $caller = parts.extensions.get::<Caller>().expect("the guard comes first");
                $value
            }
        }
    )*};
}

extractors! {
    Caller, |caller, _| Ok(caller.clone());
    Visitor, |caller, api| caller.visitor(api).await.map(Visitor);
    Member, |caller, api| caller.member(api).await;
    Master, |caller, api| caller.master(api).await;
    Admin, |caller, api| caller.admin(api).await;
}
