//! The gate's thread.

use crate::{Gate, GateOutput, PeerId};
use bytes::Bytes;
use rustc_hash::FxHashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::Receiver;
use std::time::Duration;
use vivarium_base::clock::Clock;
use vivarium_base::platform::{Platform, Thread};
use vivarium_bus::{Bus, Delivered, Mailbox, Subscription, Topic};

/// A frame wakes the thread at once, but sockets are read only this often: waking for each datagram would cost more
/// than the datagram does, and an input waits for its tick anyway.
const READ_INTERVAL: Duration = Duration::from_millis(3);
const IDLE_READ_INTERVAL: Duration = Duration::from_millis(20);
/// The most frames sent on before the sockets are read again.
const MAX_FRAMES_A_TURN: usize = 16;

/// Dropping it tells the clients that the server is stopping, and waits up to a second for them to hear.
pub struct GateThread {
    stopping: Arc<AtomicBool>,
    thread: Box<dyn Thread>,
}

/// The ways to clients.
pub trait Sockets: Send + 'static {
    /// Hands the gate what has arrived. True if more is waiting.
    fn receive(&mut self, now: Duration, gate: &mut Gate) -> bool;
    fn send(&mut self, peer: PeerId, packet: &[u8]);
    fn hang_up(&mut self, peer: PeerId);
}

impl GateThread {
    pub fn start(
        gate: Gate,
        sockets: impl Sockets,
        bus: Bus,
        clock: Clock,
        platform: Platform,
    ) -> std::io::Result<Self> {
        let ((address, inbox), stopping) = (vivarium_bus::inbox(), Arc::<AtomicBool>::default());
        let ways = Ways { sockets, bus, address, rooms: FxHashMap::default() };
        let mut shell = Shell {
            gate,
            ways,
            inbox,
            clock,
            platform,
            stopping: stopping.clone(),
            stop_by: None,
            wait: Duration::ZERO,
        };
        Ok(Self { stopping, thread: platform.start_thread("gate", || move || shell.turn())? })
    }

    pub fn is_healthy(&self) -> bool {
        self.thread.is_running()
    }
}

impl Drop for GateThread {
    fn drop(&mut self) {
        self.stopping.store(true, Ordering::Relaxed);
    }
}

struct Shell<S> {
    gate: Gate,
    ways: Ways<S>,
    inbox: Receiver<Delivered>,
    clock: Clock,
    platform: Platform,
    stopping: Arc<AtomicBool>,
    stop_by: Option<Duration>,
    wait: Duration,
}

impl<S: Sockets> Shell<S> {
    /// False once it has stopped.
    fn turn(&mut self) -> bool {
        let Self { gate, ways, inbox, clock, .. } = self;
        let letters = Vec::from_iter(
            self.platform.receive(inbox, self.wait).into_iter().chain(inbox.try_iter().take(MAX_FRAMES_A_TURN)),
        );
        for (at, letter) in letters.iter().enumerate() {
            if letters[at + 1..].iter().any(|later| later.room == letter.room) {
                gate.on_overdue_frame(clock.now(), &letter.room, &letter.bytes);
            } else {
                gate.on_frame(clock.now(), &letter.room, &letter.bytes, ways);
            }
        }
        let now = clock.now();
        let more = ways.sockets.receive(now, gate);
        if self.stop_by.is_none() && self.stopping.load(Ordering::Relaxed) {
            self.stop_by = Some(now + Duration::from_secs(1));
            gate.shut_down(now);
        }
        gate.poll(now, ways);
        self.wait = match gate.connections() {
            _ if more => Duration::ZERO,
            0 => IDLE_READ_INTERVAL,
            _ => READ_INTERVAL,
        };
        self.stop_by.is_none_or(|time| gate.connections() > 0 && now < time)
    }
}

struct Ways<S> {
    sockets: S,
    bus: Bus,
    address: Mailbox,
    rooms: FxHashMap<Arc<str>, Subscription>,
}

impl<S: Sockets> GateOutput for Ways<S> {
    fn to_client(&mut self, peer: PeerId, packet: &[u8]) {
        self.sockets.send(peer, packet);
    }

    fn hang_up(&mut self, peer: PeerId) {
        self.sockets.hang_up(peer);
    }

    fn to_room(&mut self, room: &Arc<str>, post: Bytes) {
        self.rooms.entry(room.clone()).or_insert_with(|| self.bus.subscribe(Topic::Frames, room, &self.address));
        self.bus.publish(Topic::Posts, room, post);
    }

    fn forget_room(&mut self, room: &str) {
        self.rooms.remove(room);
    }
}
