//! The HTTP/3 handshake that makes a browser's QUIC connection a WebTransport session. After it, each datagram is the session's
//! number and then a packet. A connection has one session, and no streams of its own.

use bytes::{Bytes, BytesMut};
use quinn::{Connection, RecvStream, SendStream};
use web_transport_proto::{ConnectRequest, ConnectResponse, Settings, VarInt};

pub const ALPN: &[u8] = b"h3";
/// A browser opens the control stream and two for QPACK, and then one for its request.
pub const UNI_STREAMS: u8 = 3;
pub const BIDI_STREAMS: u8 = 1;

pub struct Session {
    /// What each of its datagrams begins with.
    pub prefix: Bytes,
    request: RecvStream,
    /// Closing one of these would end the session.
    _held: (SendStream, SendStream, RecvStream),
}

impl Session {
    /// It asks for no path and no origin, since a connection is of no use without a ticket.
    pub async fn accept(connection: &Connection) -> anyhow::Result<Self> {
        let mut settings = Settings::default();
        settings.enable_webtransport(1);
        let mut own_control = connection.open_uni().await?;
        settings.write(&mut own_control).await?;
        let mut control = connection.accept_uni().await?;
        anyhow::ensure!(Settings::read(&mut control).await?.supports_webtransport() > 0, "it has no WebTransport");

        let (mut response, mut request) = connection.accept_bi().await?;
        ConnectRequest::read(&mut request).await?;
        ConnectResponse::OK.write(&mut response).await?;
        // RFC 9297 numbers a datagram's session by a quarter of the id of its request's stream.
        let mut prefix = BytesMut::new();
        VarInt::from_u64(u64::from(request.id()) / 4)?.encode(&mut prefix);
        Ok(Self { prefix: prefix.freeze(), request, _held: (own_control, response, control) })
    }

    /// Returns when the browser has closed the session.
    pub async fn closed(&mut self) {
        drop(self.request.read_to_end(4096).await);
    }
}
