//! How a request came: over TLS or not, through a proxy or not, under which name, and from which site.
//!
//! A server on loopback can be reached by any website that its user visits, either directly or through a name that the
//! site points at 127.0.0.1. The checks here refuse both. They rest on headers that a page cannot set, and let through a
//! reverse proxy however little it has been told to forward.

use axum::http::uri::Authority;
use axum::http::{HeaderMap, Method, Uri, Version, header, request};
use std::net::{IpAddr, SocketAddr};
use std::time::Duration;
use tower_http::cors::CorsLayer;
use vivarium_base::error::{ErrorKind, ServerResult, require};
use vivarium_config::Config;
use vivarium_sync::login::SOCKET_PATH;

/// The page sends it with each call. A browser sends it to another site only after a preflight, which never allows it.
const PAGE_HEADER: &str = "vivarium-page";
const FORWARDING_HEADERS: [&str; 6] =
    ["forwarded", "via", "x-forwarded-for", "x-forwarded-host", "x-forwarded-proto", "x-real-ip"];

/// The other end of a connection.
#[derive(Clone, Copy)]
pub struct Peer {
    pub address: IpAddr,
    pub is_tls: bool,
}

pub struct RequestOrigin<'a> {
    pub config: &'a Config,
    pub peer: Peer,
    pub request: &'a request::Parts,
}

/// Answers browsers' preflights for the sites in `origins`. Their pages can send a login token, but no cookie and no admin secret.
pub fn cors(config: &Config) -> Option<CorsLayer> {
    let origins = Vec::from_iter(config.origins.iter().filter_map(|origin| origin.as_str().parse().ok()));
    let methods = [Method::GET, Method::POST, Method::PUT, Method::PATCH, Method::DELETE];
    let layer = CorsLayer::new().allow_methods(methods).allow_headers([header::AUTHORIZATION, header::CONTENT_TYPE]);
    (!origins.is_empty()).then(|| layer.allow_origin(origins).max_age(Duration::from_secs(600)))
}

fn text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

/// Each proxy may append to a list, so its first item is what the client asked for.
fn first_item<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    text(headers, name)?.split(',').next().map(str::trim)
}

pub fn host_of(headers: &HeaderMap) -> Option<Authority> {
    text(headers, "host")?.parse().ok()
}

fn address_in(authority: &Authority) -> Option<IpAddr> {
    authority.host().trim_matches(['[', ']']).parse().ok()
}

fn is_localhost(authority: &Authority) -> bool {
    let host = authority.host().to_ascii_lowercase();
    host == "localhost" || host.ends_with(".localhost")
}

fn is_loopback(authority: &Authority) -> bool {
    is_localhost(authority) || address_in(authority).is_some_and(|address| address.is_loopback())
}

/// No website can point such a host at this machine, as it can a DNS name of its own.
pub fn is_address_or_localhost(authority: &Authority) -> bool {
    is_localhost(authority) || address_in(authority).is_some()
}

impl RequestOrigin<'_> {
    fn header(&self, name: &str) -> Option<&str> {
        text(&self.request.headers, name)
    }

    /// The host that the client asked for, as far as a proxy has passed it on.
    fn asked_host(&self) -> Option<Authority> {
        let forwarded = first_item(&self.request.headers, "x-forwarded-host").and_then(|host| host.parse().ok());
        forwarded.or_else(|| host_of(&self.request.headers))
    }

    /// Whether it was made by a page of another site that the configuration names.
    fn is_from_named_origin(&self) -> bool {
        self.config.origins.iter().any(|origin| Some(origin.as_str()) == self.header("origin"))
    }

    /// The site of the page that made the request, unless that is known to be another than the server's.
    fn site(&self) -> Option<Authority> {
        let origin: Uri = self.header("origin").filter(|_| !self.is_from_named_origin())?.parse().ok()?;
        origin.authority().filter(|_| matches!(origin.scheme_str(), Some("http" | "https"))).cloned()
    }

    pub fn has_forwarding_header(&self) -> bool {
        FORWARDING_HEADERS.iter().any(|name| self.request.headers.contains_key(*name))
    }

    /// nginx adds no forwarding header unless it is told to, but then it speaks HTTP/1.0, or asks to upgrade every
    /// request.
    fn shows_a_proxy(&self) -> bool {
        let is_upgrade = self.header("connection").is_some_and(|value| value.eq_ignore_ascii_case("upgrade"));
        self.has_forwarding_header()
            || self.request.version == Version::HTTP_10
            || is_upgrade && self.header("upgrade").is_none()
    }

    /// Whether it could come straight from a page that was loaded by plain HTTP, under a name other than localhost. Such a
    /// page can set forwarding headers, but can neither set nor remove any of these three.
    fn may_be_a_browser(&self) -> bool {
        self.header("connection") == Some("keep-alive")
            && self.header("accept-encoding").is_some()
            && self.header("sec-fetch-site").is_none()
    }

    fn is_forwarded_https(&self) -> bool {
        first_item(&self.request.headers, "x-forwarded-proto")
            .is_some_and(|scheme| scheme.eq_ignore_ascii_case("https"))
    }

    /// Whether a program on this machine asks for itself.
    pub fn is_local(&self) -> bool {
        let host = host_of(&self.request.headers);
        self.peer.address.is_loopback() && !self.shows_a_proxy() && host.as_ref().is_some_and(is_address_or_localhost)
    }

    /// Whether it was made by a page whose address is not the one that this request names.
    pub fn is_from_another_address(&self) -> bool {
        self.header("origin").is_some() && self.site() != self.asked_host()
    }

    /// Whether the client reaches the server by HTTPS or through a proxy, and so must not be sent round either.
    pub fn uses_https_or_proxy(&self) -> bool {
        self.origin().starts_with("https:") || self.shows_a_proxy() || self.is_from_another_address()
    }

    /// The server's address as the client knows it, such as `https://play.example.org`. It is empty if the request does
    /// not say. The client could lie, so it is for the answer to this request alone.
    pub fn origin(&self) -> String {
        if let Some(origin) = self.header("origin")
            && self.site().is_some()
        {
            return origin.trim_end_matches('/').into();
        }
        let scheme = if self.peer.is_tls || self.is_forwarded_https() { "https" } else { "http" };
        self.asked_host().map(|host| format!("{scheme}://{host}")).unwrap_or_default()
    }

    /// Each proxy appends whom it heard from, so the list is believed from its end, as far as it names trusted proxies.
    pub fn client_address(&self) -> IpAddr {
        let lists = self.request.headers.get_all("x-forwarded-for").iter().rev().map(|list| list.as_bytes());
        let real_ip = self.request.headers.get("x-real-ip").filter(|_| self.header("x-forwarded-for").is_none());
        let hops = lists.flat_map(|list| list.rsplit(|byte| *byte == b',')).chain(real_ip.map(|hop| hop.as_bytes()));
        let mut hops = hops.map(|hop| {
            let hop = str::from_utf8(hop).ok()?.trim();
            hop.parse().ok().or_else(|| hop.parse::<SocketAddr>().ok().map(|with_port| with_port.ip()))
        });
        let mut address = self.peer.address;
        while self.config.is_proxy(address)
            && let Some(Some(hop)) = hops.next()
        {
            address = hop;
        }
        address
    }

    /// Refuses a request that another site has made a browser send. If a plain request must be repeated by HTTPS, it
    /// returns the URL to redirect to.
    pub fn check(&self) -> ServerResult<Option<String>> {
        if ["/healthz", "/readyz"].contains(&self.request.uri.path()) {
            return Ok(None);
        }
        if !self.peer.is_tls {
            let is_rebound = self.peer.address.is_loopback() && !self.is_known_host();
            let is_exposed = !self.peer.address.is_loopback() && !self.config.is_proxy(self.peer.address);
            if self.config.has_https() && (is_rebound || is_exposed && !self.config.plain_http) {
                return self.secure_address().map(Some);
            }
            require!(
                !is_rebound,
                Forbidden,
                "this server does not go by that name: open it as localhost, or add the name to `hosts` in its configuration"
            );
        }
        require!(
            self.is_own_site(),
            Forbidden,
            "a page of another site cannot call this server, unless `origins` in its configuration names that site"
        );
        Ok(None)
    }

    fn is_known_host(&self) -> bool {
        let Some(host) = host_of(&self.request.headers) else { return true };
        let is_proxied = self.shows_a_proxy() || self.header("connection") == Some("close");
        // A socket is of no use without a ticket, which no page can get under such a name.
        let is_socket = self.request.uri.path() == SOCKET_PATH;
        let is_trusted = self.config.is_proxy(self.peer.address) && self.has_forwarding_header();
        let is_passed_on = is_trusted || is_proxied && !self.may_be_a_browser();
        is_address_or_localhost(&host) || self.config.has_host_name(host.host()) || is_socket || is_passed_on
    }

    fn secure_address(&self) -> ServerResult<String> {
        // The proxy would follow the redirect with the same plain request, for ever.
        require!(
            !self.is_forwarded_https(),
            Forbidden,
            "a proxy at {} passes requests on in plain HTTP: add it to `trusted_proxies` in the server's configuration",
            self.peer.address
        );
        let host = host_of(&self.request.headers).ok_or(ErrorKind::Invalid.because("this server takes HTTPS alone"))?;
        Ok(format!("https://{host}{}", self.request.uri.path_and_query().map_or("/", |path| path.as_str())))
    }

    fn is_own_site(&self) -> bool {
        let site = self.site();
        if self.header(PAGE_HEADER).is_some()
            || self.is_from_named_origin()
            || site.as_ref().is_some_and(|site| self.config.has_host_name(site.host()))
        {
            return true;
        }
        let path = self.request.uri.path();
        if path == SOCKET_PATH {
            // A page elsewhere may hold a ticket from its own backend, so only a server on loopback minds the site. A
            // page behind a proxy shows a gate's id, which it has from its ticket and which the route checks.
            let is_for_loopback = self.asked_host().as_ref().is_some_and(is_loopback) && !self.has_forwarding_header();
            let names_gate = self.request.uri.query().is_some_and(|query| query.starts_with("gate="));
            let is_foreign = self.header("origin").is_some() && !site.as_ref().is_some_and(is_loopback);
            return !(is_for_loopback && is_foreign) || names_gate;
        }
        match self.header("sec-fetch-site") {
            Some("same-origin" | "none") => true,
            // Links from other sites lead here, but their frames do not.
            Some(_) => self.request.method.is_safe() && self.header("sec-fetch-dest") == Some("document"),
            // Browsers say no more over plain HTTP to other machines. Scripts are loaded with no header of the page's.
            None => !self.is_from_another_address() || self.is_same_but_for_port() || path.starts_with("/page/"),
        }
    }

    /// nginx's usual `Host $host` leaves the port out.
    fn is_same_but_for_port(&self) -> bool {
        let hosts = self.site().zip(self.asked_host());
        hosts.is_some_and(|(site, host)| host.port().is_none() && site.host().eq_ignore_ascii_case(host.host()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use axum::http::Request;

    fn check(
        config: &str,
        peer: [u8; 4],
        is_tls: bool,
        path: &str,
        extra: (&str, &str),
    ) -> ServerResult<Option<String>> {
        let config = Config::parse("", config, &vivarium_sim::Games::new()).unwrap();
        let request = Request::post(path).header("host", "play.example:7700").header(extra.0, extra.1);
        let request = request.body(()).unwrap().into_parts().0;
        RequestOrigin { config: &config, peer: Peer { address: peer.into(), is_tls }, request: &request }.check()
    }

    #[test]
    fn beyond_loopback_plain_requests_are_sent_to_https() {
        const OPEN: &str = "http = '0.0.0.0:7700'\ntrusted_proxies = ['10.0.0.0/8']\n";
        const STRANGER: [u8; 4] = [192, 0, 2, 1];
        let redirect = |config, peer, is_tls, path| check(config, peer, is_tls, path, ("via", "a proxy")).unwrap();
        let secure = Some("https://play.example:7700/api/v1/login?x=1".into());
        assert_eq!(redirect(OPEN, STRANGER, false, "/api/v1/login?x=1"), secure);
        assert_eq!(redirect(OPEN, STRANGER, true, "/"), None);
        assert_eq!(["/healthz", "/readyz"].map(|path| redirect(OPEN, STRANGER, false, path)), [None, None]);
        assert_eq!([[127, 0, 0, 1], [10, 0, 0, 7]].map(|peer| redirect(OPEN, peer, false, "/")), [None, None]);
        assert_eq!(redirect("http = '0.0.0.0:7700'\nplain_http = true", STRANGER, false, "/"), None);

        let unknown_proxy = check(OPEN, STRANGER, false, "/", ("x-forwarded-proto", "https")).unwrap_err();
        assert!(unknown_proxy.why.contains("192.0.2.1") && unknown_proxy.why.contains("trusted_proxies"));
    }
}
