//! Carries a session's packets: netcode or QUIC over one UDP socket, or a WebSocket.

mod netcode;
mod quic;
mod socket;
mod web;

pub use socket::Socket;
pub use web::WebSocketLink;

use crate::login::DecodedTicket;
use crate::{Error, Transport};
use std::time::Duration;

/// How far a transport has come.
#[derive(PartialEq)]
pub enum Stage {
    Connecting,
    Open,
    Closed(String),
}

pub trait Wire: Send {
    /// Takes a datagram from the socket, and hands over the packets in it.
    fn receive(&mut self, datagram: &mut [u8], on_packet: &mut dyn FnMut(&[u8]));
    fn send(&mut self, packet: &[u8], socket: &mut Socket);
    /// Sends what the transport itself has to say.
    fn flush(&mut self, now: Duration, socket: &mut Socket);
    fn close(&mut self, socket: &mut Socket);
    fn stage(&self) -> Stage;
}

pub fn open(now: Duration, transport: Transport, ticket: &DecodedTicket) -> Result<Box<dyn Wire>, Error> {
    Ok(match transport {
        Transport::Quic => Box::new(quic::Quic::new(ticket)?),
        Transport::Ws => Box::new(web::Plain::default()),
        _ => Box::new(netcode::Netcode::new(now, ticket)?),
    })
}
