//! HTTPS, from certificate files that may be renewed while the server runs.

use crate::config::TlsConfig;
use anyhow::{Context, ensure};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;
use tokio_rustls::TlsAcceptor;
use vivarium_client::internal::provider;

pub struct Tls {
    files: TlsConfig,
    changed_at: [Option<SystemTime>; 2],
    acceptor: TlsAcceptor,
}

fn changed_at(files: &TlsConfig) -> [Option<SystemTime>; 2] {
    [&files.certificate, &files.key].map(|path| path.metadata().and_then(|facts| facts.modified()).ok())
}

fn pem(path: &Path) -> anyhow::Result<Vec<u8>> {
    let text = std::fs::read_to_string(path).with_context(|| format!("cannot read {} as PEM text", path.display()))?;
    Ok(text.trim_start_matches('\u{feff}').into())
}

fn read(TlsConfig { certificate, key }: &TlsConfig) -> anyhow::Result<TlsAcceptor> {
    let chain = CertificateDer::pem_slice_iter(&pem(certificate)?).collect::<Result<Vec<_>, _>>().unwrap_or_default();
    ensure!(!chain.is_empty(), "{} holds no certificate in PEM", certificate.display());
    let secret = PrivateKeyDer::from_pem_slice(&pem(key)?)
        .with_context(|| format!("{} holds no private key in PEM, without a password", key.display()))?;
    let config = rustls::ServerConfig::builder_with_provider(provider())
        .with_safe_default_protocol_versions()?
        .with_no_client_auth()
        .with_single_cert(chain, secret)
        .with_context(|| format!("{} cannot be used with the key {}", certificate.display(), key.display()))?;
    Ok(Arc::new(config).into())
}

impl Tls {
    pub fn open(files: &TlsConfig) -> anyhow::Result<Self> {
        Ok(Self { changed_at: changed_at(files), acceptor: read(files)?, files: files.clone() })
    }

    /// For the next connection. While the files cannot be used, as between the writing of the two, the old ones serve.
    pub(super) fn acceptor(&mut self) -> TlsAcceptor {
        let now = changed_at(&self.files);
        if std::mem::replace(&mut self.changed_at, now) != now {
            match read(&self.files) {
                Ok(acceptor) => self.acceptor = acceptor,
                Err(error) => tracing::warn!("the certificate from before stays in use: {error:#}"),
            }
        }
        self.acceptor.clone()
    }
}
