//! The gate's thread.

use super::web::{self, WebPort};
use super::{Gate, NetcodePorts, Outlet, PeerId, QuicPort, quic};
use crate::bus::{self, Address, Bus, Letter, Subscription, Topic};
use crate::clock::Clock;
use bytes::Bytes;
use rustc_hash::FxHashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::Receiver;
use std::thread::{self, JoinHandle};
use std::time::Duration;

/// A frame wakes the thread at once, but sockets are read only this often: waking for each datagram would cost more
/// than the datagram does, and an input waits for its tick anyway.
const READ_INTERVAL: Duration = Duration::from_millis(3);
const IDLE_READ_INTERVAL: Duration = Duration::from_millis(20);
/// The most frames sent on before the sockets are read again.
const MAX_FRAMES_A_TURN: usize = 16;

/// Dropping it tells the clients that the server is stopping, and waits up to a second for them to hear.
pub struct GateThread {
    stopping: Arc<AtomicBool>,
    thread: Option<JoinHandle<()>>,
}

impl GateThread {
    pub fn start(
        gate: Gate,
        netcode: NetcodePorts,
        quic: QuicPort,
        web: WebPort,
        bus: Bus,
        clock: Clock,
    ) -> std::io::Result<Self> {
        let (address, inbox) = bus::inbox();
        let stopping = Arc::<AtomicBool>::default();
        let (sockets, flag) =
            (Sockets { netcode, quic, web, bus, address, rooms: FxHashMap::default() }, stopping.clone());
        let thread =
            thread::Builder::new().name("gate".into()).spawn(move || run(gate, sockets, &inbox, clock, &flag))?;
        Ok(Self { stopping, thread: Some(thread) })
    }

    pub fn is_healthy(&self) -> bool {
        self.thread.as_ref().is_some_and(|thread| !thread.is_finished())
    }
}

impl Drop for GateThread {
    fn drop(&mut self) {
        self.stopping.store(true, Ordering::Relaxed);
        self.thread.take().into_iter().for_each(|thread| drop(thread.join()));
    }
}

fn run(mut gate: Gate, mut sockets: Sockets, inbox: &Receiver<Letter>, clock: Clock, stopping: &AtomicBool) {
    let mut stop_by = None;
    let mut wait = Duration::ZERO;
    while stop_by.is_none_or(|time| gate.connections() > 0 && clock.now() < time) {
        let letters =
            Vec::from_iter(inbox.recv_timeout(wait).into_iter().chain(inbox.try_iter().take(MAX_FRAMES_A_TURN)));
        for (at, letter) in letters.iter().enumerate() {
            if letters[at + 1..].iter().any(|later| later.room == letter.room) {
                gate.on_overdue_frame(clock.now(), &letter.room, &letter.bytes);
            } else {
                gate.on_frame(clock.now(), &letter.room, &letter.bytes, &mut sockets);
            }
        }
        let now = clock.now();
        let more = sockets.netcode.receive(now, &mut gate)
            | sockets.quic.receive(now, &mut gate)
            | sockets.web.receive(now, &mut gate);
        if stop_by.is_none() && stopping.load(Ordering::Relaxed) {
            stop_by = Some(now + Duration::from_secs(1));
            gate.shut_down(now);
        }
        gate.poll(now, &mut sockets);
        wait = match gate.connections() {
            _ if more => Duration::ZERO,
            0 => IDLE_READ_INTERVAL,
            _ => READ_INTERVAL,
        };
    }
}

struct Sockets {
    netcode: NetcodePorts,
    quic: QuicPort,
    web: WebPort,
    bus: Bus,
    address: Address,
    rooms: FxHashMap<Arc<str>, Subscription>,
}

impl Outlet for Sockets {
    fn to_client(&mut self, peer: PeerId, packet: &[u8]) {
        match peer.socket {
            quic::SOCKET => self.quic.send(peer, packet),
            web::SOCKET => self.web.send(peer, packet),
            _ => self.netcode.send(peer, packet),
        }
    }

    fn hang_up(&mut self, peer: PeerId) {
        match peer.socket {
            quic::SOCKET => self.quic.hang_up(peer),
            web::SOCKET => self.web.hang_up(peer),
            _ => self.netcode.hang_up(peer),
        }
    }

    fn to_room(&mut self, room: &Arc<str>, post: Bytes) {
        self.rooms.entry(room.clone()).or_insert_with(|| self.bus.subscribe(Topic::Frames, room, &self.address));
        self.bus.publish(Topic::Posts, room, post);
    }

    fn forget_room(&mut self, room: &str) {
        self.rooms.remove(room);
    }
}
