//! TLS for HTTP, WebSocket and QUIC. `trust` says which certificate is a server's, `pins` keeps what was learned of
//! each server, and `connector` gives both to ureq.

mod connector;
mod pins;
mod trust;

pub use connector::TlsConnector;
pub use trust::{FirstUse, next_first_use};

use crate::Error;
use crate::address::{Address, usual_port};
use rustls::pki_types::ServerName;
use rustls::{ClientConnection, StreamOwned};
use std::io;
use ureq::http::Uri;
use vivarium_api::tls::config;
pub use vivarium_api::tls::{Fingerprint, pinned_config, provider};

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
