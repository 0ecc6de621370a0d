//! A server's address, as a user types it.

use crate::Error;
use crate::tls::Fingerprint;
use std::fmt;
use std::net::IpAddr;
use std::str::FromStr;
use ureq::http::Uri;
use vivarium_sync::refusal::RefusalCode;

/// The scheme with which a user asks for plain HTTP to another machine.
const PLAIN_SCHEME: &str = "http+plain";
const FINGERPRINT_KEY: &str = "sha256=";

/// Where a server is, and how to reach it. Another machine is reached over HTTPS, unless the scheme is `http+plain`.
/// Spellings of one address are equal, and it displays as text that parses to the same address.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Address {
    is_secure: bool,
    /// The host is in lower case. An IPv6 address has its brackets.
    host: String,
    port: u16,
    /// What a proxy puts before every route, with no slash at the end.
    path: String,
    /// The only certificate to accept, if the user has named one.
    fingerprint: Option<Fingerprint>,
}

/// Whether a URL's host is this machine.
pub fn is_loopback(host: &str) -> bool {
    let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
    host.eq_ignore_ascii_case("localhost") || address.is_ok_and(|address| address.is_loopback())
}

pub fn usual_port(is_secure: bool) -> u16 {
    if is_secure { 443 } else { 80 }
}

impl FromStr for Address {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let invalid = || Error::Address { url: text.into() };
        let (url, fragment) = text.trim().split_once('#').unwrap_or((text.trim(), ""));
        let (scheme, rest) = url.split_once("://").unwrap_or(("", url));
        let uri: Uri = format!("http://{rest}").parse().map_err(|_| invalid())?;
        let host = uri.host().filter(|host| !host.is_empty()).ok_or_else(invalid)?;
        let fingerprint = (!fragment.is_empty()).then(|| read_fragment(fragment)).transpose()?;
        let needs_tls = fingerprint.is_some() || !is_loopback(host);
        let (is_secure, default_port) = match scheme.to_ascii_lowercase().as_str() {
            "" => (needs_tls, usual_port(needs_tls)),
            // A server takes HTTPS on the port that once took plain HTTP.
            "http" => (needs_tls, usual_port(false)),
            "https" => (true, usual_port(true)),
            PLAIN_SCHEME if fingerprint.is_none() => (false, usual_port(false)),
            _ => return Err(invalid()),
        };
        // Past the host there is a port or nothing, and before it no user.
        let port = match uri.authority().and_then(|authority| authority.as_str().strip_prefix(host)) {
            Some("") => default_port,
            Some(_) => uri.port_u16().ok_or_else(invalid)?,
            None => return Err(invalid()),
        };
        let path = uri.path().trim_end_matches('/').into();
        Ok(Self { is_secure, host: host.to_ascii_lowercase(), port, path, fingerprint })
    }
}

/// A mistake here is an error, or the user would believe in a check that is not made.
fn read_fragment(fragment: &str) -> Result<Fingerprint, Error> {
    fragment.strip_prefix(FINGERPRINT_KEY).and_then(Fingerprint::parse).ok_or_else(|| {
        Error::refused(
            RefusalCode::Invalid,
            format!(
                "after the # of a server's address, write {FINGERPRINT_KEY} and the 64 hexadecimal digits of its \
             certificate's fingerprint"
            ),
        )
    })
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&if self.is_exposed() { self.plain_text() } else { self.url() })?;
        if let Some(fingerprint) = self.fingerprint {
            write!(f, "#{FINGERPRINT_KEY}{fingerprint}")?;
        }
        Ok(())
    }
}

impl Address {
    /// The URL that routes are added to.
    pub fn url(&self) -> String {
        self.with_scheme(if self.is_secure { "https" } else { "http" }, self.is_secure)
    }

    /// The same host, port and path with `http`, whether or not that is how it is reached.
    pub fn http_url(&self) -> String {
        self.with_scheme("http", false)
    }

    /// What a user would type to reach it without TLS.
    pub(crate) fn plain_text(&self) -> String {
        self.with_scheme(if self.is_loopback() { "http" } else { PLAIN_SCHEME }, false)
    }

    fn with_scheme(&self, scheme: &str, is_secure: bool) -> String {
        let Self { host, port, path, .. } = self;
        match *port == usual_port(is_secure) {
            true => format!("{scheme}://{host}{path}"),
            false => format!("{scheme}://{host}:{port}{path}"),
        }
    }

    pub fn is_loopback(&self) -> bool {
        is_loopback(&self.host)
    }

    pub fn is_secure(&self) -> bool {
        self.is_secure
    }

    /// Whether others on the way can read what is sent.
    pub fn is_exposed(&self) -> bool {
        !self.is_secure && !self.is_loopback()
    }

    /// The same host and port, over HTTPS.
    pub(crate) fn secured(&self) -> Self {
        Self { is_secure: true, ..self.clone() }
    }

    /// Whether an HTTP or WebSocket URL has this host and port, and uses TLS if and only if this does.
    pub(crate) fn is_origin_of(&self, uri: &Uri) -> bool {
        let is_secure = matches!(uri.scheme_str(), Some("https" | "wss"));
        is_secure == self.is_secure
            && uri.host().is_some_and(|host| host.eq_ignore_ascii_case(&self.host))
            && uri.port_u16().unwrap_or(usual_port(is_secure)) == self.port
    }

    pub(crate) fn host(&self) -> &str {
        &self.host
    }

    pub(crate) fn port(&self) -> u16 {
        self.port
    }

    pub(crate) fn fingerprint(&self) -> Option<Fingerprint> {
        self.fingerprint
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn address(text: &str) -> Address {
        text.parse().unwrap()
    }

    #[test]
    fn another_machine_is_reached_in_the_clear_only_when_the_scheme_says_plain() {
        for (typed, url) in [
            ("play.example.org", "https://play.example.org"),
            (" Play.Example.org:7700/ ", "https://play.example.org:7700"),
            ("http://192.0.2.1:7700/game/?room=balls", "https://192.0.2.1:7700/game"),
            ("HTTP://play.example.org", "https://play.example.org:80"),
            ("https://play.example.org:443", "https://play.example.org"),
            ("127.0.0.1.example.org:7700", "https://127.0.0.1.example.org:7700"),
            ("http+plain://[2001:db8::1]:7700", "http://[2001:db8::1]:7700"),
            ("LocalHost:7700", "http://localhost:7700"),
            ("http://[::1]", "http://[::1]"),
            ("https://127.0.0.2:7700", "https://127.0.0.2:7700"),
        ] {
            assert_eq!(address(typed).url(), url);
            assert_eq!(address(&address(typed).to_string()), address(typed));
        }
    }

    #[test]
    fn a_fingerprint_is_read_as_browsers_show_it_and_means_https() {
        let given = address(&format!("localhost:7700#sha256={}", ["AB"; 32].join(":")));
        assert_eq!(given.to_string(), format!("https://localhost:7700#sha256={}", "ab".repeat(32)));
    }

    #[test]
    fn what_is_not_an_address_is_refused() {
        let plain = format!("http+plain://example.org#sha256={}", "ab".repeat(32));
        let hosts = ["", "ftp://localhost", "localhost@example.org", "localhost:80@localhost", "localhost:99999"];
        for bad in hosts.into_iter().chain(["example.org#sha256=abcd", "example.org#sha1", &plain]) {
            assert!(bad.parse::<Address>().is_err(), "{bad}");
        }
    }
}
