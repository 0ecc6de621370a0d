//! Gets a domain's certificate from an ACME authority, by the TLS-ALPN-01 challenge of RFC 8737, and renews it.
//!
//! The account, the certificate and the challenge under way are all in the store. So in a cluster one login node orders
//! for all, and whichever of them the authority reaches can answer it.

use super::acme_http::AcmeHttp;
use super::{certified_key, server_config};
use anyhow::{Context, bail};
use instant_acme::{Account, AuthorizationStatus, ChallengeType, Identifier, NewAccount, NewOrder};
use instant_acme::{Order, OrderStatus, RetryPolicy};
use rustls::ServerConfig;
use rustls::pki_types::PrivateKeyDer;
use rustls::sign::CertifiedKey;
use std::sync::{Arc, Mutex};
use std::time::Duration;
use tokio::time::{sleep, timeout};
use vivarium_api::tls::provider;
use vivarium_base::clock::wall_time;
use vivarium_base::lock;
use vivarium_config::{AcmeConfig, Domain};
use vivarium_store::Store;

pub const CHALLENGE_PROTOCOL: &[u8] = b"acme-tls/1";
/// An order has this long, and its node holds a lease for as long, so that no other node orders meanwhile.
const ORDER_TIMEOUT: Duration = Duration::from_secs(120);
/// The wait after a failure doubles up to this. It keeps within Let's Encrypt's five failures an hour.
const LONGEST_BACKOFF: Duration = Duration::from_secs(3600);
/// How often the store is read: while a certificate is due, as another node may be getting it, and otherwise.
const POLL_WHILE_DUE: Duration = Duration::from_secs(2);
const POLL: Duration = Duration::from_secs(600);

pub struct Acme {
    domain: String,
    directory: String,
    http: AcmeHttp,
    store: Store,
    current: Mutex<Option<Arc<ServerConfig>>>,
}

/// The time since 1970 at which two thirds of the certificate's life are over.
fn renewal_time(certificate: &[u8]) -> anyhow::Result<Duration> {
    let (_, parsed) = x509_parser::parse_x509_certificate(certificate)?;
    let start = parsed.validity().not_before.timestamp();
    let end = parsed.validity().not_after.timestamp();
    Ok(Duration::from_secs((start + (end - start) * 2 / 3).try_into()?))
}

impl Acme {
    pub async fn start(domain: &Domain, config: &AcmeConfig, store: &Store) -> anyhow::Result<Arc<Self>> {
        let acme = Arc::new(Self {
            domain: domain.as_str().into(),
            directory: config.directory.clone(),
            http: AcmeHttp::new(config)?,
            store: store.clone(),
            current: Mutex::default(),
        });
        acme.load().await?;
        tokio::spawn(acme.clone().keep_renewing());
        Ok(acme)
    }

    pub fn is_for(&self, server_name: Option<&str>) -> bool {
        server_name.is_some_and(|name| name.eq_ignore_ascii_case(&self.domain))
    }

    pub fn current(&self) -> Option<Arc<ServerConfig>> {
        lock(&self.current).clone()
    }

    /// The name of a setting. Another authority or domain has settings of its own.
    fn key(&self, what: &str) -> String {
        format!("acme {what} of {} at {}", self.domain, self.directory)
    }

    /// Serves the certificate that the store has. Returns the time left until it is to be renewed.
    async fn load(&self) -> anyhow::Result<Duration> {
        let Some(pem) = self.store.setting(&self.key("certificate")).await? else { return Ok(Duration::ZERO) };
        let certified_key = certified_key(&pem, &pem)?;
        let renew_at = renewal_time(certified_key.end_entity_cert()?)?;
        *lock(&self.current) = Some(server_config(certified_key)?.into());
        Ok(renew_at.saturating_sub(wall_time()))
    }

    async fn keep_renewing(self: Arc<Self>) {
        let mut backoff = ORDER_TIMEOUT;
        while !self.store.is_closed() {
            match self.renew_if_due().await {
                Ok(pause) => {
                    backoff = ORDER_TIMEOUT;
                    sleep(pause).await;
                }
                Err(error) => {
                    let domain = &self.domain;
                    let retry = humantime::format_duration(backoff);
                    tracing::error!(
                        "cannot get a certificate for {domain}: {error:#}. Check that the name leads to this server, \
                         and its port 443 to the HTTP port. The next try is in {retry}"
                    );
                    sleep(backoff).await;
                    backoff = (backoff * 2).min(LONGEST_BACKOFF);
                }
            }
        }
    }

    /// Returns how long to wait before the next call.
    async fn renew_if_due(&self) -> anyhow::Result<Duration> {
        let left = self.load().await?;
        if !left.is_zero() {
            return Ok(left.min(POLL));
        }
        // The lease is kept after a failure, so that a server which keeps restarting does not keep ordering.
        if self.store.take_lease(&self.key("lease"), ORDER_TIMEOUT).await? {
            // Another node may have finished since the store was read.
            if self.load().await?.is_zero() {
                let pem = timeout(ORDER_TIMEOUT, self.order()).await.context("the authority is too slow")??;
                self.store.set_setting(&self.key("certificate"), &pem).await?;
                self.load().await?;
                tracing::info!(domain = self.domain, "got a certificate");
            }
            self.store.set_setting(&self.key("lease"), "0").await?;
        }
        Ok(POLL_WHILE_DUE)
    }

    async fn account(&self) -> anyhow::Result<Account> {
        let builder = Account::builder_with_http(Box::new(self.http.clone()));
        if let Some(credentials) = self.store.setting(&self.key("account")).await? {
            return Ok(builder.from_credentials(serde_json::from_str(&credentials)?).await?);
        }
        let new_account = NewAccount { contact: &[], terms_of_service_agreed: true, only_return_existing: false };
        let (account, credentials) = builder.create(&new_account, self.directory.clone(), None).await?;
        self.store.set_setting(&self.key("account"), &serde_json::to_string(&credentials)?).await?;
        Ok(account)
    }

    /// Returns the chain and its key, in PEM.
    async fn order(&self) -> anyhow::Result<String> {
        let names = [Identifier::Dns(self.domain.clone())];
        let mut order = self.account().await?.new_order(&NewOrder::new(&names)).await?;
        let mut authorizations = order.authorizations();
        while let Some(mut authorization) = authorizations.next().await.transpose()? {
            if authorization.status == AuthorizationStatus::Pending {
                let challenge = authorization.challenge(ChallengeType::TlsAlpn01);
                let mut challenge = challenge.context("the authority does not offer the TLS-ALPN-01 challenge")?;
                let digest = hex::encode(challenge.key_authorization().digest());
                self.store.set_setting(&self.key("challenge"), &digest).await?;
                challenge.set_ready().await?;
            }
        }
        let retries = RetryPolicy::new().timeout(ORDER_TIMEOUT / 2);
        let status = order.poll_ready(&retries).await;
        self.store.set_setting(&self.key("challenge"), "").await?;
        if !matches!(status, Ok(OrderStatus::Ready)) {
            if let Some(problem) = challenge_problem(&mut order).await {
                bail!("{problem}");
            }
            bail!("the order is {:?}", status?);
        }
        let key = order.finalize().await?;
        Ok(order.poll_certificate(&retries).await? + "\n" + &key)
    }

    /// Returns the TLS configuration that answers the authority's challenge, if an order is under way.
    pub async fn challenge(&self) -> Option<Arc<ServerConfig>> {
        let digest = hex::decode(self.store.setting(&self.key("challenge")).await.ok()??).ok()?;
        if digest.len() != ring::digest::SHA256_OUTPUT_LEN {
            return None;
        }
        let key = rcgen::KeyPair::generate().ok()?;
        let mut params = rcgen::CertificateParams::new([self.domain.clone()]).ok()?;
        params.custom_extensions = vec![rcgen::CustomExtension::new_acme_identifier(&digest)];
        let chain = vec![params.self_signed(&key).ok()?.der().clone()];
        // The usual check that key and certificate match would refuse the challenge's critical extension.
        let signer = provider().key_provider.load_private_key(PrivateKeyDer::Pkcs8(key.serialize_der().into())).ok()?;
        let mut config = server_config(CertifiedKey::new(chain, signer)).ok()?;
        config.alpn_protocols = vec![CHALLENGE_PROTOCOL.into()];
        Some(config.into())
    }
}

/// What the authority found when it checked the domain.
async fn challenge_problem(order: &mut Order) -> Option<String> {
    let mut authorizations = order.authorizations();
    let mut authorization = authorizations.next().await?.ok()?;
    let state = authorization.refresh().await.ok()?;
    state.challenges.iter().find_map(|challenge| challenge.error.as_ref()).map(ToString::to_string)
}
