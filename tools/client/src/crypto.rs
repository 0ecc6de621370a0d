//! The cryptography that both ends of TLS use.

use rustls::crypto::CryptoProvider;
use std::sync::Arc;

// rustls deprecates ring for having no post-quantum key exchange. It is kept because it is small and builds with a
// C compiler alone; the wire protocol does not depend on the choice.
#[allow(deprecated)]
pub fn provider() -> Arc<CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}

/// The SHA-256 of a certificate in DER.
pub fn fingerprint(certificate: &[u8]) -> Vec<u8> {
    ring::digest::digest(&ring::digest::SHA256, certificate).as_ref().to_vec()
}
