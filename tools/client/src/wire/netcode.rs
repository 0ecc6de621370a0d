use super::{Socket, Stage, Wire};
use crate::Error;
use crate::login::DecodedTicket;
use renetcode2::{ClientAuthentication, ConnectToken, NetcodeClient};
use std::time::Duration;
use vivarium_sync::link::is_safe_for_netcode;
use vivarium_sync::refusal::RefusalCode;

pub struct Netcode(NetcodeClient);

impl Netcode {
    pub fn new(now: Duration, ticket: &DecodedTicket) -> Result<Self, Error> {
        let damaged = |_| Error::refused(RefusalCode::Failed, "the server sent a damaged connect token");
        let mut connect_token = ConnectToken::read(&mut &ticket.connect_token[..]).map_err(damaged)?;
        connect_token.server_addresses = std::array::from_fn(|at| (at == 0).then_some(ticket.address));
        // The session has timeouts of its own, for every transport.
        connect_token.timeout_seconds = -1;
        connect_token.create_timestamp = 0;
        NetcodeClient::new(now, ClientAuthentication::Secure { connect_token }).map(Self).map_err(damaged)
    }
}

impl Wire for Netcode {
    fn receive(&mut self, datagram: &mut [u8], on_packet: &mut dyn FnMut(&[u8])) {
        if is_safe_for_netcode(datagram)
            && let Some(packet) = self.0.process_packet(datagram)
        {
            on_packet(packet);
        }
    }

    fn send(&mut self, packet: &[u8], socket: &mut Socket) {
        if let Ok((_, datagram)) = self.0.generate_payload_packet(packet) {
            socket.send(datagram);
        }
    }

    fn flush(&mut self, now: Duration, socket: &mut Socket) {
        self.0.update(now.saturating_sub(self.0.current_time()));
        if let Some((datagram, _)) = self.0.generate_ping() {
            socket.send(datagram);
        }
    }

    fn close(&mut self, socket: &mut Socket) {
        if let Ok((_, datagram)) = self.0.disconnect() {
            socket.send(datagram);
        }
    }

    fn stage(&self) -> Stage {
        match self.0.disconnect_reason() {
            Some(reason) => Stage::Closed(reason.to_string()),
            None if self.0.is_connected() => Stage::Open,
            None => Stage::Connecting,
        }
    }
}
