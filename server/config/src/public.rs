//! The setting `public`.

use axum::http::uri::Authority;
use serde::Deserialize;
use std::net::Ipv6Addr;
use std::str::FromStr;

/// `HOST` or `HOST:PORT`, as clients see the server. An IPv6 host is kept without its brackets.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct Public {
    pub host: String,
    pub port: Option<u16>,
}

impl FromStr for Public {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        if text.parse::<Ipv6Addr>().is_ok() {
            return Ok(Self { host: text.into(), port: None });
        }
        let is_whole = |parsed: &Authority| {
            !parsed.host().is_empty() && (parsed.host() == text || parsed.port_u16().is_some_and(|port| port > 0))
        };
        match text.parse::<Authority>() {
            Ok(authority) if is_whole(&authority) && !text.contains('@') => {
                Ok(Self { host: authority.host().trim_matches(['[', ']']).into(), port: authority.port_u16() })
            }
            _ => Err(format!("{text:?} is not HOST or HOST:PORT, such as play.example.org:7701")),
        }
    }
}

impl TryFrom<String> for Public {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}
