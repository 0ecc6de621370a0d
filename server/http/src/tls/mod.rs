//! HTTPS. The certificate comes from files, or from an ACME authority, or the server makes it itself.
//!
//! The last two are kept in the store, so that a backup has them and all the nodes of a cluster show the same.

mod acme;
mod acme_http;
mod files;

use acme::Acme;
use anyhow::{Context, ensure};
use files::Files;
use rustls::ServerConfig;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::Acceptor;
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use std::sync::Arc;
use tokio::net::TcpStream;
use tokio_rustls::LazyConfigAcceptor;
use tokio_rustls::server::TlsStream;
use vivarium_api::tls::{fingerprint, provider};
use vivarium_config::Config;
use vivarium_store::Store;

const SELF_SIGNED_SETTING: &str = "own certificate";

pub enum Tls {
    Files(Box<Files>),
    /// The server's own certificate serves whatever `acme` has none for.
    SelfSigned {
        config: Arc<ServerConfig>,
        fingerprint: String,
        acme: Option<Arc<Acme>>,
    },
}

/// Reads a chain of certificates and its key from PEM text, which may hold other things too.
fn certified_key(chain: &str, key: &str) -> anyhow::Result<CertifiedKey> {
    let chain = CertificateDer::pem_slice_iter(chain.as_bytes()).collect::<Result<Vec<_>, _>>().unwrap_or_default();
    ensure!(!chain.is_empty(), "there is no certificate in PEM");
    let key =
        PrivateKeyDer::from_pem_slice(key.as_bytes()).context("there is no private key in PEM, without a password")?;
    Ok(CertifiedKey::from_der(chain, key, &provider())?)
}

fn server_config(certified_key: CertifiedKey) -> anyhow::Result<ServerConfig> {
    let builder = ServerConfig::builder_with_provider(provider()).with_safe_default_protocol_versions()?;
    Ok(builder.with_no_client_auth().with_cert_resolver(Arc::new(SingleCertAndKey::from(certified_key))))
}

/// Returns a certificate and its key, in PEM. It lasts for centuries, because clients trust it by its fingerprint.
fn make_self_signed() -> anyhow::Result<String> {
    let key = rcgen::KeyPair::generate()?;
    let mut params = rcgen::CertificateParams::new(["localhost".into()])?;
    params.distinguished_name.push(rcgen::DnType::CommonName, "Vivarium");
    Ok(params.self_signed(&key)?.pem() + &key.serialize_pem())
}

impl Tls {
    /// Returns `None` if the server speaks only plain HTTP. With a domain, it starts a task that renews the
    /// certificate.
    pub async fn open(config: &Config, store: &Store) -> anyhow::Result<Option<Self>> {
        ensure!(config.tls.is_none() || config.domain.is_none(), "give either `tls` or a domain, but not both");
        if let Some(files) = &config.tls {
            return Ok(Some(Self::Files(Files::open(files)?.into())));
        }
        if !config.has_https() {
            return Ok(None);
        }
        let pem = match store.setting(SELF_SIGNED_SETTING).await? {
            Some(pem) => pem,
            // Another node may be storing one too, and the first of them counts.
            None => store.setting_or(SELF_SIGNED_SETTING, &make_self_signed()?).await?,
        };
        let own = certified_key(&pem, &pem).context("the server's own certificate in the database is damaged")?;
        let acme = match &config.domain {
            Some(domain) if config.roles().login => Some(Acme::start(domain, &config.acme, store).await?),
            _ => None,
        };
        let fingerprint = hex::encode(fingerprint(own.end_entity_cert()?));
        Ok(Some(Self::SelfSigned { config: server_config(own)?.into(), fingerprint, acme }))
    }

    /// The SHA-256 of the certificate that the server made itself, in hexadecimal.
    pub fn own_fingerprint(&self) -> Option<String> {
        match self {
            Self::Files(_) => None,
            Self::SelfSigned { fingerprint, .. } => Some(fingerprint.clone()),
        }
    }

    /// Returns `None` if the handshake fails, or was only an authority's challenge.
    pub(super) async fn accept(&self, stream: TcpStream) -> Option<TlsStream<TcpStream>> {
        let handshake = LazyConfigAcceptor::new(Acceptor::default(), stream).await.ok()?;
        let hello = handshake.client_hello();
        let is_challenge = hello.alpn().into_iter().flatten().eq([acme::CHALLENGE_PROTOCOL]);
        let name = hello.server_name().map(str::to_owned);
        let config = match self {
            Self::Files(files) => files.current(),
            Self::SelfSigned { config, acme, .. } => match acme.as_ref().filter(|acme| acme.is_for(name.as_deref())) {
                Some(acme) if is_challenge => acme.challenge().await?,
                Some(acme) => acme.current().unwrap_or_else(|| config.clone()),
                None => config.clone(),
            },
        };
        handshake.into_stream(config).await.ok().filter(|_| !is_challenge)
    }
}
