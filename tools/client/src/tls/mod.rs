//! TLS for HTTP, WebSocket and QUIC. `trust` says which certificate is a server's, `pins` keeps what was learned of
//! each server, and `connector` gives both to ureq.

mod connector;
mod pins;
mod trust;

pub use connector::TlsConnector;
pub use trust::{FirstUse, next_first_use};

use crate::Error;
use crate::address::{Address, usual_port};
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{CryptoProvider, WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{
    ClientConfig, ClientConnection, DigitallySignedStruct, SignatureScheme, StreamOwned, SupportedProtocolVersion,
};
use std::sync::Arc;
use std::{fmt, io};
use ureq::http::Uri;

// rustls deprecates ring for having no post-quantum key exchange. It is kept because it is small and builds with a
// C compiler alone; the wire protocol does not depend on the choice.
#[allow(deprecated)]
pub fn provider() -> Arc<CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}

/// The SHA-256 of a certificate in DER.
pub fn fingerprint(certificate: &[u8]) -> Vec<u8> {
    Fingerprint::of(certificate).0.to_vec()
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Fingerprint([u8; 32]);

impl Fingerprint {
    fn of(certificate: &[u8]) -> Self {
        let digest = ring::digest::digest(&ring::digest::SHA256, certificate);
        Self(digest.as_ref().try_into().expect("SHA-256 gives 32 bytes"))
    }

    /// Reads hexadecimal, with or without the colons that browsers and OpenSSL show.
    pub fn parse(text: &str) -> Option<Self> {
        hex::decode(text.replace(':', "")).ok()?.try_into().ok().map(Self)
    }
}

impl fmt::Display for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&hex::encode(self.0))
    }
}

/// TLS 1.3 with no ALPN, which accepts only the certificate with this SHA-256, whatever its names and dates.
pub fn pinned_config(fingerprint: &[u8]) -> ClientConfig {
    config(&[&rustls::version::TLS13], Some(fingerprint.into()))
}

fn config(versions: &[&'static SupportedProtocolVersion], fingerprint: Option<Vec<u8>>) -> ClientConfig {
    let provider = provider();
    let verifier = KeyHolder { fingerprint, algorithms: provider.signature_verification_algorithms };
    ClientConfig::builder_with_provider(provider)
        .with_protocol_versions(versions)
        .expect("ring has cipher suites for each version")
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(verifier))
        .with_no_client_auth()
}

/// Shakes hands with the host of `uri`, which is `server` or a host that is reached on its behalf. It blocks.
///
/// The certificate is judged after the handshake, and before anything is sent. By then the host has shown that it has
/// the certificate's key, so nobody gets a certificate pinned by merely showing it.
pub fn connect<S: io::Read + io::Write>(
    mut stream: S,
    uri: &Uri,
    server: &Address,
) -> Result<StreamOwned<ClientConnection, S>, Error> {
    let host = uri.host().unwrap_or_default();
    let url =
        format!("{}://{host}:{}", uri.scheme_str().unwrap_or("https"), uri.port_u16().unwrap_or(usual_port(true)));
    let untrusted = |reason| Error::Untrusted { url: url.clone(), reason };
    let name = ServerName::try_from(host.trim_matches(['[', ']']).to_owned())
        .map_err(|_| untrusted("no certificate can have that name".into()))?;
    let mut connection = ClientConnection::new(config(rustls::DEFAULT_VERSIONS, None).into(), name.clone())
        .map_err(|error| untrusted(error.to_string()))?;
    let is_server = server.is_origin_of(uri);
    while connection.is_handshaking() {
        connection.complete_io(&mut stream).map_err(|error| {
            match error.get_ref().and_then(|cause| cause.downcast_ref::<rustls::Error>()) {
                Some(rustls::Error::InvalidMessage(_)) if is_server => untrusted(without_tls(server)),
                _ => Error::Unreachable { url: url.clone(), cause: error.to_string() },
            }
        })?;
    }
    let chain = connection.peer_certificates().unwrap_or_default();
    let verdict =
        if is_server { trust::check_server(server, &name, chain) } else { trust::check_other(server, &name, chain) };
    verdict.map_err(untrusted)?;
    Ok(StreamOwned::new(connection, stream))
}

fn without_tls(server: &Address) -> String {
    let other_port = match server.port() == usual_port(false) {
        true => format!("If it serves HTTPS on the usual port, write https://{}. ", server.host()),
        false => String::new(),
    };
    format!(
        "it does not speak HTTPS on that port. {other_port}If it serves plain HTTP on purpose, and you trust the \
         network with your password, write {}",
        server.plain_text()
    )
}

/// Checks that the server has the key of the certificate that it shows.
#[derive(Debug)]
struct KeyHolder {
    /// With none, any certificate passes here, and [`connect`] judges it.
    fingerprint: Option<Vec<u8>>,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for KeyHolder {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer,
        _: &[CertificateDer],
        _: &ServerName,
        _: &[u8],
        _: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        if self.fingerprint.as_ref().is_none_or(|expected| *expected == fingerprint(certificate)) {
            Ok(ServerCertVerified::assertion())
        } else {
            Err(rustls::Error::General("the server's certificate does not have the expected fingerprint".into()))
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
