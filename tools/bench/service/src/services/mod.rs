//! Real NATS and PostgreSQL servers. Each has a temporary folder and a free loopback port, and stops when it is
//! dropped.

mod certificates;
mod daemon;
mod nats;
mod postgres;
mod relay;

pub use certificates::Certificates;
pub use nats::Nats;
pub use postgres::Postgres;
pub use relay::Relay;

/// Whom both servers know.
const USER: &str = "vivarium";

/// A password as a URL holds it.
pub(crate) fn percent_encoded(text: &str) -> String {
    let encode = |byte: u8| if byte.is_ascii_alphanumeric() { char::from(byte).into() } else { format!("%{byte:02X}") };
    text.bytes().map(encode).collect()
}
