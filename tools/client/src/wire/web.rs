//! A WebSocket, whose binary messages are a session's packets as they are.

use super::{Socket, Stage, Wire};
use crate::address::{Address, is_loopback, usual_port};
use crate::{Error, tls};
use std::io;
use std::net::{TcpStream, ToSocketAddrs};
use std::time::Duration;
use tungstenite::http::Uri;
use tungstenite::protocol::WebSocketConfig;
use tungstenite::{ClientRequestBuilder, Message, WebSocket};
use vivarium_api::ADMIN_HEADER;
use vivarium_sync::link::MAX_PACKET_BYTES;

const TIMEOUT: Duration = Duration::from_secs(10);
/// Past this much that the network has not taken, packets are lost.
const MAX_UNSENT_BYTES: usize = 64 * 1024;

trait Stream: io::Read + io::Write + Send {}
impl<T: io::Read + io::Write + Send> Stream for T {}

pub struct WebSocketLink {
    socket: WebSocket<Box<dyn Stream>>,
    pub is_closed: bool,
}

impl WebSocketLink {
    /// Opens the socket that a ticket of `server` names. The admin secret goes with it only if it is on `server` itself.
    /// It blocks until the handshake is done, and afterwards never does.
    pub fn connect(url: &str, server: &Address, admin_token: Option<&str>) -> Result<Self, Error> {
        Self::handshake(url, server, admin_token).map_err(|cause| match cause.downcast::<Error>() {
            Ok(own) => *own,
            Err(cause) => Error::Unreachable { url: url.into(), cause: cause.to_string() },
        })
    }

    fn handshake(url: &str, server: &Address, admin_token: Option<&str>) -> Result<Self, Box<dyn std::error::Error>> {
        let uri: Uri = url.parse()?;
        let host = uri.host().unwrap_or_default().trim_matches(['[', ']']);
        let is_secure = uri.scheme_str() == Some("wss");
        if server.is_secure() && !is_secure && !(server.is_loopback() && is_loopback(host)) {
            let reason =
                "the server's ticket names a WebSocket without TLS. Use UDP or QUIC, and tell its admin".into();
            return Err(Error::Untrusted { url: url.into(), reason }.into());
        }
        let addresses = (host, uri.port_u16().unwrap_or(usual_port(is_secure))).to_socket_addrs()?;
        let tcp = addresses.map(|address| TcpStream::connect_timeout(&address, TIMEOUT)).find_map(Result::ok);
        let tcp = tcp.ok_or("it takes no connection")?;
        tcp.set_nodelay(true)?;
        tcp.set_read_timeout(Some(TIMEOUT))?;
        let stream: Box<dyn Stream> = if is_secure {
            Box::new(tls::connect(tcp.try_clone()?, &uri, server)?)
        } else {
            Box::new(tcp.try_clone()?)
        };
        let config = WebSocketConfig::default()
            .read_buffer_size(8 * 1024)
            .write_buffer_size(0)
            .max_write_buffer_size(MAX_UNSENT_BYTES)
            .max_frame_size(Some(MAX_PACKET_BYTES))
            .max_message_size(Some(MAX_PACKET_BYTES));
        let admin_token = admin_token.filter(|_| server.is_origin_of(&uri));
        let mut request = ClientRequestBuilder::new(uri);
        if let Some(token) = admin_token {
            request = request.with_header(ADMIN_HEADER, token);
        }
        let upgraded = tungstenite::client::client_with_config(request, stream, Some(config));
        let (socket, _) = upgraded.map_err(|error| error.to_string())?;
        tcp.set_nonblocking(true)?;
        Ok(Self { socket, is_closed: false })
    }

    /// Returns the bytes that it takes on the wire.
    pub fn send(&mut self, packet: &[u8]) -> usize {
        const MASK_BYTES: usize = 4;
        drop(self.socket.send(Message::binary(packet.to_vec())));
        framed(packet) + MASK_BYTES
    }

    /// A packet, and the bytes that it took on the wire.
    pub fn receive(&mut self) -> Option<(Vec<u8>, usize)> {
        match self.socket.read() {
            Ok(message) => {
                let packet = if message.is_binary() { message.into_data().to_vec() } else { Vec::new() };
                let bytes = framed(&packet);
                Some((packet, bytes))
            }
            Err(error) => {
                self.is_closed =
                    !matches!(error, tungstenite::Error::Io(cause) if cause.kind() == io::ErrorKind::WouldBlock);
                None
            }
        }
    }
}

fn framed(packet: &[u8]) -> usize {
    packet.len() + if packet.len() < 126 { 2 } else { 4 }
}

/// Adds nothing to a packet.
#[derive(Default)]
pub struct Plain {
    is_closed: bool,
}

impl Wire for Plain {
    fn receive(&mut self, packet: &mut [u8], on_packet: &mut dyn FnMut(&[u8])) {
        on_packet(packet);
    }

    fn send(&mut self, packet: &[u8], socket: &mut Socket) {
        socket.send(packet);
    }

    fn flush(&mut self, _: Duration, socket: &mut Socket) {
        self.is_closed = socket.is_closed();
    }

    fn close(&mut self, _: &mut Socket) {}

    fn stage(&self) -> Stage {
        if self.is_closed { Stage::Closed("the WebSocket has closed".into()) } else { Stage::Open }
    }
}
