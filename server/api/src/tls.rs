//! Certificates that are known by their fingerprints, as a server's self-made ones are.

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{CryptoProvider, WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{ClientConfig, DigitallySignedStruct, SignatureScheme, SupportedProtocolVersion};
use std::fmt;
use std::sync::Arc;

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
    pub fn of(certificate: &[u8]) -> Self {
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

/// With no fingerprint it accepts any certificate whose key the server has, and the caller must judge that certificate.
pub fn config(versions: &[&'static SupportedProtocolVersion], fingerprint: Option<Vec<u8>>) -> ClientConfig {
    let provider = provider();
    let verifier = FingerprintVerifier { fingerprint, algorithms: provider.signature_verification_algorithms };
    ClientConfig::builder_with_provider(provider)
        .with_protocol_versions(versions)
        .expect("ring has cipher suites for each version")
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(verifier))
        .with_no_client_auth()
}

/// Checks that the server has the key of the certificate that it shows.
#[derive(Debug)]
struct FingerprintVerifier {
    /// With none, any certificate passes here, and the caller judges it.
    fingerprint: Option<Vec<u8>>,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for FingerprintVerifier {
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
