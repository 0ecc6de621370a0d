//! Carries the ACME library's requests through the HTTP client that the program has anyway.

use super::files::pem;
use anyhow::ensure;
use axum::http::{Request, Response};
use bytes::Bytes;
use futures_util::future::BoxFuture;
use http_body_util::BodyExt;
use instant_acme::{BodyWrapper, BytesResponse, Error, HttpClient};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use std::time::Duration;
use ureq::Agent;
use ureq::tls::{Certificate, RootCerts, TlsConfig};
use vivarium_api::tls::provider;
use vivarium_config::AcmeConfig;

const TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Clone)]
pub struct AcmeHttp(Agent);

impl AcmeHttp {
    pub fn new(config: &AcmeConfig) -> anyhow::Result<Self> {
        let mut roots = RootCerts::WebPki;
        if let Some(path) = &config.ca_file {
            let own = Vec::from_iter(CertificateDer::pem_slice_iter(pem(path)?.as_bytes()).flatten());
            ensure!(!own.is_empty(), "{} holds no certificate in PEM", path.display());
            roots = own.iter().map(|root| Certificate::from_der(root).to_owned()).into();
        }
        let tls = TlsConfig::builder().unversioned_rustls_crypto_provider(provider()).root_certs(roots).build();
        let config = Agent::config_builder().tls_config(tls).https_only(true).http_status_as_error(false);
        Ok(Self(config.timeout_global(Some(TIMEOUT)).build().into()))
    }

    fn send(&self, request: Request<Bytes>) -> Result<BytesResponse, ureq::Error> {
        let answer: Response<ureq::Body> = match request.into_parts() {
            (head, body) if body.is_empty() => self.0.run(Request::from_parts(head, ()))?,
            (head, body) => self.0.run(Request::from_parts(head, body.to_vec()))?,
        };
        let (parts, mut body) = answer.into_parts();
        Ok(BytesResponse { parts, body: Box::new(Bytes::from(body.read_to_vec()?)) })
    }
}

impl HttpClient for AcmeHttp {
    fn request(&self, request: Request<BodyWrapper<Bytes>>) -> BoxFuture<'static, Result<BytesResponse, Error>> {
        let client = self.clone();
        Box::pin(async move {
            let (head, body) = request.into_parts();
            let Ok(body) = body.collect().await;
            let sent = tokio::task::spawn_blocking(move || client.send(Request::from_parts(head, body.to_bytes())));
            sent.await.map_err(|error| Error::Other(error.into()))?.map_err(|error| Error::Other(error.into()))
        })
    }
}
