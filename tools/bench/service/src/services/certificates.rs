//! A private authority, and its certificate for a server on loopback. `openssl` makes them.

use crate::process::complete;
use std::path::PathBuf;
use std::process::Command;
use tempfile::TempDir;

/// PEM files, which last until this is dropped.
pub struct Certificates(TempDir);

impl Certificates {
    pub fn new() -> anyhow::Result<Self> {
        let folder = tempfile::Builder::new().prefix("vivarium-certificates-").tempdir()?;
        let make = |name: &str, more: &str| {
            let arguments = format!(
                "req -x509 -days 2 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes \
                 -subj /CN={name} -keyout {name}.key -out {name}.pem {more}"
            );
            complete(Command::new("openssl").current_dir(&folder).args(arguments.split_whitespace()))
        };
        make("authority", "")?;
        make(
            "server",
            "-CA authority.pem -CAkey authority.key -addext basicConstraints=critical,CA:FALSE \
             -addext subjectAltName=IP:127.0.0.1,DNS:localhost",
        )?;
        Ok(Self(folder))
    }

    /// What a client must trust.
    pub fn authority(&self) -> PathBuf {
        self.0.path().join("authority.pem")
    }

    pub fn certificate(&self) -> PathBuf {
        self.0.path().join("server.pem")
    }

    pub fn key(&self) -> PathBuf {
        self.0.path().join("server.key")
    }
}
