//! QUIC datagrams through quinn's core, which needs no runtime. The server is known by its fingerprint alone.

use super::{Socket, Stage, Wire};
use crate::Error;
use crate::login::DecodedTicket;
use crate::tls::pinned_config;
use bytes::{Bytes, BytesMut};
use quinn_proto::crypto::rustls::QuicClientConfig;
use quinn_proto::{ClientConfig, Connection, ConnectionHandle, DatagramEvent, Endpoint, Event, TransportConfig};
use std::sync::Arc;
use std::time::{Duration, Instant};
use vivarium_sync::login::QUIC_NAME;

/// Packets that congestion holds back are dropped, oldest first, past this much: they would be stale.
const SEND_BUFFER_BYTES: usize = 16 * 1024;

pub struct Quic {
    endpoint: Endpoint,
    handle: ConnectionHandle,
    connection: Connection,
    closed: Option<String>,
    buffer: Vec<u8>,
}

impl Quic {
    pub fn new(ticket: &DecodedTicket) -> Result<Self, Error> {
        let mut tls = pinned_config(&ticket.fingerprint);
        tls.alpn_protocols = vec![QUIC_NAME.into()];
        let mut transport = TransportConfig::default();
        transport
            .max_concurrent_bidi_streams(0u8.into())
            .max_concurrent_uni_streams(0u8.into())
            .initial_rtt(Duration::from_millis(100))
            .datagram_send_buffer_size(SEND_BUFFER_BYTES);
        let mut config = ClientConfig::new(Arc::new(QuicClientConfig::try_from(tls).map_err(Error::closed)?));
        config.transport_config(Arc::new(transport));
        let mut endpoint = Endpoint::new(Arc::default(), None, false, None);
        let (handle, connection) =
            endpoint.connect(Instant::now(), config, ticket.address, QUIC_NAME).map_err(Error::closed)?;
        Ok(Self { endpoint, handle, connection, closed: None, buffer: Vec::new() })
    }

    fn transmit(&mut self, socket: &mut Socket) {
        let now = Instant::now();
        if self.connection.poll_timeout().is_some_and(|due| due <= now) {
            self.connection.handle_timeout(now);
        }
        while let Some(event) = self.connection.poll_endpoint_events() {
            if let Some(answer) = self.endpoint.handle_event(self.handle, event) {
                self.connection.handle_event(answer);
            }
        }
        while let Some(event) = self.connection.poll() {
            if let Event::ConnectionLost { reason } = event {
                self.closed = Some(reason.to_string());
            }
        }
        self.buffer.clear();
        while let Some(transmit) = self.connection.poll_transmit(now, 1, &mut self.buffer) {
            socket.send(&self.buffer[..transmit.size]);
            self.buffer.clear();
        }
    }
}

impl Wire for Quic {
    fn receive(&mut self, datagram: &mut [u8], on_packet: &mut dyn FnMut(&[u8])) {
        let peer = self.connection.remote_address();
        let datagram = BytesMut::from(&*datagram);
        self.buffer.clear();
        if let Some(DatagramEvent::ConnectionEvent(_, event)) =
            self.endpoint.handle(Instant::now(), peer, None, None, datagram, &mut self.buffer)
        {
            self.connection.handle_event(event);
        }
        while let Some(packet) = self.connection.datagrams().recv() {
            on_packet(&packet);
        }
    }

    fn send(&mut self, packet: &[u8], _: &mut Socket) {
        drop(self.connection.datagrams().send(Bytes::copy_from_slice(packet), true));
    }

    fn flush(&mut self, _: Duration, socket: &mut Socket) {
        self.transmit(socket);
    }

    fn close(&mut self, socket: &mut Socket) {
        self.connection.close(Instant::now(), 0u8.into(), Bytes::new());
        self.transmit(socket);
    }

    fn stage(&self) -> Stage {
        match &self.closed {
            Some(reason) => Stage::Closed(reason.clone()),
            None if self.connection.is_handshaking() || self.connection.is_closed() => Stage::Connecting,
            None => Stage::Open,
        }
    }
}
