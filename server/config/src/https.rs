//! Where the HTTPS certificate comes from, and the names that the server goes by.

use serde::Deserialize;
use std::path::PathBuf;
use std::str::FromStr;

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TlsConfig {
    pub certificate: PathBuf,
    pub key: PathBuf,
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AcmeConfig {
    pub directory: String,
    pub ca_file: Option<PathBuf>,
}

impl Default for AcmeConfig {
    fn default() -> Self {
        Self { directory: instant_acme::LetsEncrypt::Production.url().into(), ca_file: None }
    }
}

/// A DNS name in the form that TLS and HTTP carry: in lower-case ASCII, with no dot at its end.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct Domain(String);

impl Domain {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for Domain {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match url::Host::parse(text.trim().trim_end_matches('.')) {
            Ok(url::Host::Domain(name)) if rustls::pki_types::DnsName::try_from(name.as_str()).is_ok() => {
                Ok(Self(name))
            }
            _ => Err(format!("{text:?} is not a name such as play.example.org, with no scheme or port")),
        }
    }
}

impl TryFrom<String> for Domain {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

/// A website as a browser names it, such as `https://game.example.org` or `http://localhost:5173`.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct Origin(String);

impl Origin {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for Origin {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let is_site = |url: &url::Url| matches!(url.scheme(), "http" | "https") && url.path() == "/";
        let url = url::Url::parse(text.trim()).ok().filter(is_site).filter(|_| !text.contains('*'));
        let advice = || format!("{text:?} is not an origin such as https://game.example.org, with no path and no star");
        url.map(|url| Self(url.origin().ascii_serialization())).ok_or_else(advice)
    }
}
