//! Whether a certificate is the server's. The first of these rules that applies decides:
//!
//! 1. If the address names a fingerprint, only that certificate is, and it becomes the pin.
//! 2. One that an authority vouches for is, and from then on the server needs such a one.
//! 3. If the server has a pin, only that certificate is.
//! 4. One that the server has signed itself is pinned, unless the user has named the authorities to trust.

use super::pins::{FOLDER_VARIABLE, Pin, PinFile};
use super::{Fingerprint, provider};
use crate::address::Address;
use rustls::RootCertStore;
use rustls::client::WebPkiServerVerifier;
use rustls::client::danger::ServerCertVerifier;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use std::collections::VecDeque;
use std::ffi::OsString;
use std::fmt;
use std::io::Write;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// Names a PEM file of the certificates to trust in place of the public authorities.
const CA_VARIABLE: &str = "VIVARIUM_CA_FILE";
/// First uses that nobody asks for are dropped, oldest first, past this many.
const MAX_FIRST_USES: usize = 16;

/// Its lock is also held while a pin is read and written, so that threads which meet a server at once pin it once.
static FIRST_USES: Mutex<VecDeque<FirstUse>> = Mutex::new(VecDeque::new());

fn first_uses() -> MutexGuard<'static, VecDeque<FirstUse>> {
    FIRST_USES.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A server's self-made certificate was seen for the first time, and is now pinned. It displays as a note for the user.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct FirstUse {
    pub url: String,
    /// The certificate's SHA-256, in hexadecimal.
    pub fingerprint: String,
}

impl fmt::Display for FirstUse {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { url, fingerprint } = self;
        write!(
            f,
            "{url} made its own certificate, which is trusted from now on. Check that its fingerprint is the one that \
             the server prints when it starts: {fingerprint}"
        )
    }
}

/// The next certificate that this process has pinned on first use. Each is also written to standard error, so only a
/// program whose users do not see that needs to ask.
pub fn next_first_use() -> Option<FirstUse> {
    first_uses().pop_front()
}

/// An error says why not, and what to do.
pub fn check_server(server: &Address, name: &ServerName, chain: &[CertificateDer]) -> Result<(), String> {
    let certificate = chain.first().ok_or("it shows no certificate")?;
    let shown = Fingerprint::of(certificate);
    if let Some(given) = server.fingerprint().filter(|given| *given != shown) {
        return Err(format!("its certificate has the fingerprint {shown}, and not {given}, which its address names"));
    }
    let vouched = check_with_authorities(name, chain);
    let mut first_uses = first_uses();
    let file = PinFile::of(server);
    let pinned = file.read();
    let doubt = match vouched {
        Err(doubt) if server.fingerprint().is_none() => doubt,
        _ => {
            let pin = if vouched.is_ok() { Pin::Authority } else { Pin::Certificate(shown) };
            // This connection is safe without the pin, so a folder that cannot be written does not stop it.
            if pinned != Ok(Some(pin)) {
                drop(file.write(pin));
            }
            return Ok(());
        }
    };
    let advice = format!(
        "Ask the server's admin for the fingerprint that it prints when it starts. If that is {shown}, connect once to \
         {}#sha256={shown}",
        server.url()
    );
    match pinned.map_err(|why| format!("{why}. {advice}"))? {
        Some(Pin::Certificate(pinned)) if pinned == shown => Ok(()),
        Some(Pin::Certificate(pinned)) => Err(format!(
            "its certificate has changed, from the one with the fingerprint {pinned}. Someone may be posing as the \
             server. {advice}"
        )),
        Some(Pin::Authority) => Err(format!(
            "an authority vouched for its certificate before, and none does now ({doubt}). Someone may be posing as \
             the server. {advice}"
        )),
        None if ca_file().is_some() => Err(format!("{CA_VARIABLE} does not vouch for its certificate ({doubt})")),
        // A certificate from an issuer will be renewed, which would look like an attack if it were pinned.
        None if !is_self_signed(certificate) => Err(format!(
            "no public authority vouches for its certificate ({doubt}). If a private one does, name its PEM file in \
             {CA_VARIABLE}"
        )),
        None => {
            file.write(Pin::Certificate(shown)).map_err(|why| {
                format!(
                    "its self-made certificate cannot be pinned, as {why}. Set {FOLDER_VARIABLE} to a folder for pins, \
                     or add #sha256= and the server's fingerprint to its address"
                )
            })?;
            let first_use = FirstUse { url: server.url(), fingerprint: shown.to_string() };
            drop(writeln!(std::io::stderr(), "note: {first_use}"));
            if first_uses.len() == MAX_FIRST_USES {
                first_uses.pop_front();
            }
            first_uses.push_back(first_use);
            Ok(())
        }
    }
}

/// Checks a host that the user did not name: a gate that a ticket leads to, or a proxy. Nothing is pinned for it. It needs
/// an authority, or the very certificate that `server` is known by.
pub fn check_other(server: &Address, name: &ServerName, chain: &[CertificateDer]) -> Result<(), String> {
    let shown = chain.first().map(|certificate| Pin::Certificate(Fingerprint::of(certificate)));
    let known = server.fingerprint().map(Pin::Certificate).or_else(|| PinFile::of(server).read().ok()?);
    if shown.is_some() && shown == known {
        return Ok(());
    }
    check_with_authorities(name, chain).map_err(|doubt| format!("no authority vouches for its certificate ({doubt})"))
}

fn ca_file() -> Option<OsString> {
    std::env::var_os(CA_VARIABLE).filter(|path| !path.is_empty())
}

fn authorities() -> Result<RootCertStore, Box<dyn std::error::Error>> {
    let Some(path) = ca_file() else { return Ok(RootCertStore { roots: webpki_roots::TLS_SERVER_ROOTS.into() }) };
    let mut roots = RootCertStore::empty();
    for certificate in CertificateDer::pem_file_iter(path)? {
        roots.add(certificate?)?;
    }
    Ok(roots)
}

fn check_with_authorities(name: &ServerName, chain: &[CertificateDer]) -> Result<(), String> {
    let unusable = |error: &dyn fmt::Display| format!("the file that {CA_VARIABLE} names cannot be used: {error}");
    let roots = authorities().map_err(|error| unusable(&error))?;
    let verifier = WebPkiServerVerifier::builder_with_provider(roots.into(), provider()).build();
    let verifier = verifier.map_err(|error| unusable(&error))?;
    let (certificate, intermediates) = chain.split_first().ok_or("there is no certificate")?;
    let verdict = verifier.verify_server_cert(certificate, intermediates, name, &[], UnixTime::now());
    verdict.map(drop).map_err(|error| error.to_string())
}

fn is_self_signed(certificate: &CertificateDer) -> bool {
    webpki::EndEntityCert::try_from(certificate).is_ok_and(|parsed| parsed.issuer() == parsed.subject())
}
