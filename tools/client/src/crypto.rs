//! The cryptography that both ends of TLS use.

use rustls::crypto::CryptoProvider;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use std::sync::Arc;

/// Names a PEM file of the certificates to trust in place of the public authorities.
const CA_VARIABLE: &str = "VIVARIUM_CA_FILE";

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

/// `None` if the public authorities are to be trusted.
pub fn own_roots() -> Result<Option<Vec<CertificateDer<'static>>>, String> {
    let read = |path| CertificateDer::pem_file_iter(path)?.collect::<Result<Vec<_>, _>>();
    let path = std::env::var_os(CA_VARIABLE).filter(|path| !path.is_empty());
    path.map(read).transpose().map_err(|error| format!("the file that {CA_VARIABLE} names cannot be used: {error}"))
}
