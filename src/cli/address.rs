//! A server's URL, as a user types it.

use axum::http::Uri;
use std::fmt;
use std::net::IpAddr;
use std::str::FromStr;
use vivarium_client::Error;
use vivarium_client::service::Service;

pub const DEFAULT: &str = "http://127.0.0.1:7700";

/// Two spellings of one server's URL are equal, so a login that was saved under one is found under the other.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Address {
    url: String,
    is_loopback: bool,
}

impl FromStr for Address {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let unfit = || Error::Address { url: text.into() };
        let whole = if text.contains("://") { text.trim().into() } else { format!("http://{}", text.trim()) };
        let uri: Uri = whole.parse().map_err(|_| unfit())?;
        let (scheme, usual_port) = match uri.scheme_str() {
            Some("http") => ("http", 80),
            Some("https") => ("https", 443),
            _ => return Err(unfit()),
        };
        let host = uri.host().filter(|host| !host.is_empty()).ok_or_else(unfit)?;
        // Past the host there is a port or nothing, and before it no user.
        let port = match uri.authority().and_then(|it| it.as_str().strip_prefix(host)).ok_or_else(unfit)? {
            "" => usual_port,
            _ => uri.port_u16().ok_or_else(unfit)?,
        };
        let port = if port == usual_port { String::new() } else { format!(":{port}") };
        let host = host.to_ascii_lowercase();
        let is_loopback =
            host == "localhost" || host.trim_matches(['[', ']']).parse().is_ok_and(|ip: IpAddr| ip.is_loopback());
        Ok(Self { url: format!("{scheme}://{host}{port}{}", uri.path().trim_end_matches('/')), is_loopback })
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.url.fmt(f)
    }
}

impl Address {
    pub fn as_str(&self) -> &str {
        &self.url
    }

    pub fn is_loopback(&self) -> bool {
        self.is_loopback
    }

    /// Whether others on the way can read what is sent.
    pub fn is_exposed(&self) -> bool {
        !self.is_loopback && self.url.starts_with("http:")
    }

    /// Such as `http_127.0.0.1_7700-1f0c…`. The digest tells apart URLs that differ only in what a name cannot hold.
    pub fn file_name(&self) -> String {
        let url = if self.is_loopback { self.url.replacen("//localhost", "//127.0.0.1", 1) } else { self.url.clone() };
        let words =
            Vec::from_iter(url.split(|c: char| !c.is_ascii_alphanumeric() && c != '.').filter(|it| !it.is_empty()));
        let digest = ring::digest::digest(&ring::digest::SHA256, url.as_bytes());
        format!("{:.100}-{}", words.join("_"), hex::encode(&digest.as_ref()[..16]))
    }

    /// As a stranger.
    pub fn service(&self) -> Result<Service, Error> {
        Service::new(&self.url)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn address(text: &str) -> Address {
        text.parse().unwrap()
    }

    #[test]
    fn spellings_of_one_server_share_a_file_and_other_servers_do_not() {
        let groups = [
            &["http://127.0.0.1:7700", " 127.0.0.1:7700/", "HTTP://LocalHost:7700/?room=balls"][..],
            &["https://play.example.org", "https://Play.Example.org:443/"],
            &["http://play.example.org"],
            &["https://play.example.org:7700"],
            &["https://play.example.org/7700"],
        ];
        let names = groups.map(|group| address(group[0]).file_name());
        for (at, group) in groups.iter().enumerate() {
            assert!(group.iter().all(|text| address(text).file_name() == names[at]), "{group:?}");
            assert!(!names[..at].contains(&names[at]));
        }
    }

    #[test]
    fn only_this_machine_is_loopback() {
        assert!(["localhost", "127.0.0.2:80", "https://[::1]:7700"].iter().all(|it| address(it).is_loopback()));
        assert!(!["localhost.example.org", "127.0.0.1.example.org"].iter().any(|it| address(it).is_loopback()));
        for bad in ["", "ftp://localhost", "localhost@example.org", "localhost:80@localhost", "localhost:99999"] {
            assert!(bad.parse::<Address>().is_err(), "{bad}");
        }
    }
}
