//! netcode over UDP. Its cost per packet grows with its clients, so each port has a small server of its own.

use super::shards::SEALED_ADDRESS;
use super::{Gate, PeerId, Shards, bind_udp};
use anyhow::Context;
use prometheus_client::metrics::counter::Counter;
use renetcode::{NETCODE_MAX_PACKET_BYTES, NetcodeServer, ServerAuthentication, ServerConfig, ServerResult};
use rustc_hash::FxHashSet;
use std::io;
use std::net::{SocketAddr, UdpSocket};
use std::sync::Arc;
use std::time::Duration;
use vivarium_sync::link::is_safe_for_netcode;
use vivarium_sync::login::NETCODE_PROTOCOL_ID;

/// The most datagrams read from one port in a turn, so that a flood leaves time for frames and the other ports.
const MAX_READS_A_TURN: usize = 256;
/// How often netcode's own clock and keep-alives are seen to, and ports with no clients are read.
const UPKEEP: Duration = Duration::from_millis(20);
/// netcode's packet types that rightly have no answer: a repeated response, and a keep-alive.
const QUIET_TYPES: [u8; 2] = [3, 4];

struct Port {
    socket: UdpSocket,
    server: NetcodeServer,
    /// The address of each client.
    connected: FxHashSet<SocketAddr>,
    /// The clients that have yet to show their ticket.
    greeting: Vec<u64>,
}

pub struct NetcodePorts {
    ports: Vec<Port>,
    shards: Arc<Shards>,
    junk: Counter,
    upkept_at: Duration,
}

/// Binds `count` ports in a row. Port 0 asks for any such row.
fn bind_row(first: SocketAddr, count: usize) -> anyhow::Result<Vec<UdpSocket>> {
    let bind = |address| {
        bind_udp(address).with_context(|| format!("cannot listen on UDP {address}; choose another with --udp"))
    };
    let attempt = || {
        let mut sockets = vec![bind(first)?];
        let start = sockets[0].local_addr()?;
        for offset in 1..count {
            let port = u16::try_from(usize::from(start.port()) + offset).context("the UDP ports run past 65535")?;
            sockets.push(bind(SocketAddr::new(start.ip(), port))?);
        }
        Ok(sockets)
    };
    let retries = if first.port() == 0 { 200 } else { 0 };
    (0..retries).find_map(|_| attempt().ok()).map_or_else(attempt, Ok)
}

impl NetcodePorts {
    pub fn bind(now: Duration, first: SocketAddr, shards: Arc<Shards>, junk: Counter) -> anyhow::Result<Self> {
        let port = |(socket, &private_key)| {
            let server = NetcodeServer::new(ServerConfig {
                current_time: now,
                max_clients: shards.clients_per_port,
                protocol_id: NETCODE_PROTOCOL_ID,
                public_addresses: vec![SEALED_ADDRESS],
                authentication: ServerAuthentication::Secure { private_key },
            });
            Port { socket, server, connected: FxHashSet::default(), greeting: Vec::new() }
        };
        let ports = bind_row(first, shards.keys.len())?.into_iter().zip(&shards.keys).map(port).collect();
        Ok(Self { ports, shards, junk, upkept_at: now })
    }

    pub fn first_address(&self) -> io::Result<SocketAddr> {
        self.ports[0].socket.local_addr()
    }

    /// Hands the gate what has arrived. True if more is waiting.
    pub fn receive(&mut self, now: Duration, gate: &mut Gate) -> bool {
        let upkeep = now >= self.upkept_at + UPKEEP;
        if upkeep {
            self.upkept_at = now;
        }
        let mut more = false;
        for (index, port) in self.ports.iter_mut().enumerate() {
            let mut turn =
                Turn { now, index, gate, shards: &self.shards, socket: &port.socket, connected: &mut port.connected };
            if upkeep {
                port.server.update(now.saturating_sub(port.server.current_time()));
                // A client whose first keep-alive was lost waits for another. After that the gate's own heartbeat
                // and timeout do, and netcode's would cost a scan of its clients for each of them.
                port.greeting.retain(|&number| turn.gate.awaits_ticket(PeerId { socket: index as u16, number }));
                port.greeting.iter().for_each(|&number| turn.take(port.server.update_client(number)));
            }
            if upkeep || !turn.connected.is_empty() {
                more |= turn.read(&mut port.server, &mut port.greeting, &self.junk);
            }
        }
        more
    }

    /// A datagram that cannot be sent is lost, like any other.
    pub fn send(&mut self, peer: PeerId, packet: &[u8]) {
        let port = &mut self.ports[usize::from(peer.socket)];
        if let Ok((address, datagram)) = port.server.generate_payload_packet(peer.number, packet) {
            drop(port.socket.send_to(datagram, address));
        }
    }

    pub fn hang_up(&mut self, peer: PeerId) {
        let port = &mut self.ports[usize::from(peer.socket)];
        if let ServerResult::ClientDisconnected { addr, payload, .. } = port.server.disconnect(peer.number) {
            drop(payload.map(|datagram| port.socket.send_to(datagram, addr)));
            port.connected.remove(&addr);
            self.shards.count(peer.socket.into(), port.connected.len(), None);
        }
    }
}

/// One port's turn at the gate.
struct Turn<'a> {
    now: Duration,
    index: usize,
    gate: &'a mut Gate,
    shards: &'a Shards,
    socket: &'a UdpSocket,
    connected: &'a mut FxHashSet<SocketAddr>,
}

impl Turn<'_> {
    fn read(&mut self, server: &mut NetcodeServer, greeting: &mut Vec<u64>, junk: &Counter) -> bool {
        // One byte more than any packet, so that an oversized one is seen to be.
        let mut buffer = [0; NETCODE_MAX_PACKET_BYTES + 1];
        for _ in 0..MAX_READS_A_TURN {
            let (datagram, from) = match self.socket.recv_from(&mut buffer) {
                Ok((length, from)) => (&mut buffer[..length], from),
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => return false,
                Err(_) => continue,
            };
            if datagram.len() > NETCODE_MAX_PACKET_BYTES || !is_safe_for_netcode(datagram) {
                junk.inc();
                continue;
            }
            let is_quiet = QUIET_TYPES.contains(&(datagram[0] & 0xf));
            match server.process_packet(from, datagram) {
                ServerResult::None => {
                    junk.inc_by((!(is_quiet && self.connected.contains(&from))).into());
                }
                result => {
                    if let ServerResult::ClientConnected { client_id, .. } = result {
                        greeting.push(client_id);
                    }
                    self.take(result);
                }
            }
        }
        true
    }

    fn take(&mut self, result: ServerResult) {
        let peer = |number| PeerId { socket: self.index as u16, number };
        let answer = match result {
            ServerResult::None => None,
            ServerResult::PacketToSend { addr, payload } => Some((payload, addr)),
            ServerResult::Payload { client_id, payload } => {
                return self.gate.on_packet(self.now, peer(client_id), payload);
            }
            ServerResult::ClientConnected { client_id, addr, user_data, payload } => {
                self.gate.on_connect(self.now, peer(client_id));
                self.connected.insert(addr);
                self.shards.count(self.index, self.connected.len(), Some(&user_data));
                Some((payload, addr))
            }
            ServerResult::ClientDisconnected { client_id, addr, payload } => {
                self.gate.on_disconnect(self.now, peer(client_id));
                self.connected.remove(&addr);
                self.shards.count(self.index, self.connected.len(), None);
                payload.map(|payload| (payload, addr))
            }
        };
        drop(answer.map(|(datagram, to)| self.socket.send_to(datagram, to)));
    }
}
