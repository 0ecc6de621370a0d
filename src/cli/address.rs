//! A server's URL, as an argument.

use std::fmt;
use std::str::FromStr;
use vivarium_client::service::Service;
use vivarium_client::{Error, internal};

pub const DEFAULT: &str = "http://127.0.0.1:7700";

/// The client library says what the text means. It displays as a user would type it.
#[derive(Debug, Clone)]
pub struct Address(internal::Address);

impl FromStr for Address {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        text.parse().map(Self)
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl Address {
    pub fn is_loopback(&self) -> bool {
        self.0.is_loopback()
    }

    /// Whether others on the way can read what is sent.
    pub fn is_exposed(&self) -> bool {
        self.0.is_exposed()
    }

    /// The name of the file for its login, such as `http_127.0.0.1_7700-1f0c…`. Spellings of one server share it.
    pub fn file_name(&self) -> String {
        self.file_name_for(&self.0.url())
    }

    /// The name that its login has if that was made while the server spoke plain HTTP. Such a login goes on over HTTPS,
    /// but one that was made over HTTPS is never sent in the clear.
    pub fn plain_file_name(&self) -> String {
        self.file_name_for(&self.0.http_url())
    }

    /// The digest tells apart URLs that differ only in what a name cannot hold.
    fn file_name_for(&self, url: &str) -> String {
        let url = if self.is_loopback() { url.replacen("//localhost", "//127.0.0.1", 1) } else { url.into() };
        let is_separator = |letter: char| !letter.is_ascii_alphanumeric() && letter != '.';
        let words = Vec::from_iter(url.split(is_separator).filter(|word| !word.is_empty()));
        let digest = ring::digest::digest(&ring::digest::SHA256, url.as_bytes());
        format!("{:.100}-{}", words.join("_"), hex::encode(&digest.as_ref()[..16]))
    }

    /// A client of the server's HTTP API that is not logged in.
    pub fn service(&self) -> Result<Service, Error> {
        Service::new(&self.to_string())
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
        let pinned = format!("play.example.org:7700#sha256={}", "ab".repeat(32));
        let groups = [
            &["http://127.0.0.1:7700", " 127.0.0.1:7700/", "HTTP://LocalHost:7700/?room=balls"][..],
            &["https://play.example.org", "https://Play.Example.org:443/", "play.example.org"],
            &["http+plain://play.example.org:7700"],
            &["https://play.example.org:7700", "http://play.example.org:7700", &pinned],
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
        assert!(["localhost", "127.0.0.2:80", "https://[::1]:7700"].iter().all(|text| address(text).is_loopback()));
        assert!(!["localhost.example.org", "127.0.0.1.example.org"].iter().any(|text| address(text).is_loopback()));
    }
}
