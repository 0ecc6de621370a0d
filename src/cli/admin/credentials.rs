//! The secret or the login with which `vivarium admin` acts.

use crate::cli::address::Address;
use crate::cli::{admin_token, keyring};
use anyhow::{Context, anyhow};
use std::fs;
use std::path::Path;
use vivarium_client::Error;
use vivarium_client::service::Service;
use vivarium_login::ADMIN_TOKEN_FILE;

pub enum Credentials {
    Secret { secret: String, source: String },
    Login(String),
}

impl Credentials {
    pub fn find(server: &Address, data: &Path) -> anyhow::Result<Self> {
        if let Some(secret) = admin_token() {
            return Ok(Self::Secret { secret, source: "VIVARIUM_ADMIN_TOKEN".into() });
        }
        // The secret of a server on this machine is not for any other to see.
        let file = data.join(ADMIN_TOKEN_FILE);
        let lack = match server.is_loopback().then(|| fs::read_to_string(&file)) {
            Some(Ok(secret)) => {
                return Ok(Self::Secret {
                    secret: secret.trim_start_matches('\u{feff}').trim().into(),
                    source: file.display().to_string(),
                });
            }
            Some(Err(error)) => {
                format!("cannot read {}: {error}. Name the data folder with --data, or", file.display())
            }
            None => format!("it is in {ADMIN_TOKEN_FILE} in the data folder of {server}. Either"),
        };
        let ways = format!("set VIVARIUM_ADMIN_TOKEN, or run `vivarium login {server}` as a game master");
        keyring::token(server)?.map(Self::Login).with_context(|| format!("no admin secret: {lack} {ways}"))
    }

    pub fn service(&self, server: &Address) -> Result<Service, Error> {
        Ok(match self {
            Self::Secret { secret, .. } => server.service()?.with_admin_token(secret),
            Self::Login(token) => server.service()?.with_token(token),
        })
    }

    /// Names the secret or the login, if that is what the server refused.
    pub fn explain(&self, error: anyhow::Error, server: &Address) -> anyhow::Error {
        match (self, error.downcast_ref::<Error>()) {
            (Self::Secret { source, .. }, Some(Error::Denied { status: 401, .. })) => {
                anyhow!("{source} does not hold the admin secret of {server}")
            }
            (Self::Login(_), Some(refusal @ Error::Denied { status: 401, .. })) => {
                keyring::explain(refusal.clone(), server)
            }
            (Self::Login(_), Some(Error::Denied { status: 403, .. })) => {
                error.context("no admin secret was found, so your login was used")
            }
            _ => error,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_secret_in_the_data_folder_is_for_this_machine_alone() {
        let data = tempfile::tempdir().unwrap();
        fs::write(data.path().join(ADMIN_TOKEN_FILE), "on file\n").unwrap();
        let is_used = |url: &str| {
            let found = Credentials::find(&url.parse().unwrap(), data.path());
            matches!(found, Ok(Credentials::Secret { secret, .. }) if secret == "on file")
        };
        assert_eq!(is_used("localhost:7700"), admin_token().is_none());
        assert!(!is_used("https://play.example.org"));
    }
}
