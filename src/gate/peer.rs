//! One connection, as the gate knows it.

use super::{Outlet, PeerId};
use crate::allowance::Allowance;
use crate::center::Hub;
use crate::config::ClientsConfig;
use crate::login::User;
use std::sync::Arc;
use std::time::Duration;
use vivarium_sync::link::Link;
use vivarium_sync::message::{CloseReason, Reply};
use vivarium_sync::stream::Sender;
use vivarium_sync::{Feed, PlayerId, Role, World, codec};

/// Joins and leaves that a client may ask for in a second.
const REQUESTS_A_SECOND: u32 = 10;
/// How long a connection that is being closed has to hear why.
const LINGER: Duration = Duration::from_secs(1);

pub struct Seated {
    pub room: Arc<str>,
    pub player: PlayerId,
    pub role: Role,
    feed: Feed,
}

/// A seat that has been asked for.
pub struct Application {
    pub room: Arc<str>,
    pub role: Role,
    /// `None` if the gate asks on the client's behalf, after its room restarted.
    pub request: Option<u32>,
    pub since: Duration,
    pub asked_at: Option<Duration>,
}

pub struct Peer {
    pub id: PeerId,
    pub link: Link,
    pub sender: Sender,
    pub connected_at: Duration,
    /// Known once it has shown a ticket.
    pub user: Option<User>,
    pub seated: Option<Seated>,
    pub application: Option<Application>,
    /// When to hang up, at the latest.
    pub closing_at: Option<Duration>,
    pub flushed_at: Duration,
    /// When its user last did something.
    pub active_at: Duration,
    /// Where the hub has it.
    noted_room: Option<Arc<str>>,
    packets: Allowance,
    bytes: Allowance,
    pub requests: Allowance,
}

impl Peer {
    pub fn new(now: Duration, id: PeerId, config: &ClientsConfig) -> Self {
        Self {
            id,
            link: Link::new(now),
            sender: Sender::new(now, config.down_bytes_per_second as usize),
            connected_at: now,
            user: None,
            seated: None,
            application: None,
            closing_at: None,
            flushed_at: now,
            active_at: now,
            noted_room: None,
            packets: Allowance::per_second(config.up_packets_per_second),
            bytes: Allowance::per_second(config.up_bytes_per_second),
            requests: Allowance::per_second(REQUESTS_A_SECOND),
        }
    }

    pub fn may_send(&mut self, now: Duration, bytes: usize) -> bool {
        self.packets.spend(now, 1) && self.bytes.spend(now, bytes)
    }

    /// Tells the hub its room, if that has changed.
    pub fn note_room(&mut self, hub: &Hub) {
        let room = self.seated.as_ref().map(|seated| &seated.room);
        if let Some(user) = self.user.as_ref().filter(|_| room != self.noted_room.as_ref()) {
            self.noted_room = room.cloned();
            hub.note_room(user.id, room.cloned());
        }
    }

    pub fn reply(&mut self, reply: &Reply) {
        if !self.link.send_reliable(codec::encode(reply).into()) {
            tracing::warn!(?reply, "dropped a reply that is too long");
        }
    }

    pub fn refuse(&mut self, request: u32, reason: impl Into<String>) {
        self.reply(&Reply::Answer { request, result: Err(reason.into()) });
    }

    /// Ends the application, if there is one, with no seat.
    pub fn turn_down(&mut self, reason: &str) {
        match self.application.take().map(|application| application.request) {
            Some(Some(request)) => self.refuse(request, reason),
            Some(None) => drop(self.unseat(Some(reason))),
            None => {}
        }
    }

    /// Begins a stream from this seat. Returns the seat that it replaces.
    pub fn seat(&mut self, room: &Arc<str>, player: PlayerId, role: Role, world: &World) -> Option<Seated> {
        self.sender.restart();
        self.seated.replace(Seated { room: room.clone(), player, role, feed: Feed::new(room, player, world) })
    }

    /// Ends the stream and says so. With no `reason`, the client asked for it.
    pub fn unseat(&mut self, reason: Option<&str>) -> Option<Seated> {
        self.sender.restart();
        self.reply(&Reply::Unseated { stream: self.sender.stream(), reason: reason.map(Into::into) });
        self.seated.take()
    }

    pub fn close(&mut self, now: Duration, reason: CloseReason, message: &str) {
        if self.closing_at.is_none() {
            self.reply(&Reply::Closed { reason, message: message.into() });
            self.linger(now);
        }
    }

    /// Takes nothing more from this client, and hangs up soon.
    pub fn linger(&mut self, now: Duration) {
        self.sender.restart();
        self.application = None;
        self.closing_at.get_or_insert(now + LINGER);
    }

    /// Queues the update for the world's tick, if the budget allows one.
    pub fn feed(&mut self, now: Duration, world: &mut World, scratch: &mut Vec<u8>) {
        if let (Some(seated), Some(allowance)) = (&mut self.seated, self.sender.allowance(now)) {
            seated.feed.write(world, allowance, scratch);
            self.sender.push(scratch);
        }
    }

    /// Sends all that is due, and returns its size.
    pub fn flush(&mut self, now: Duration, outlet: &mut impl Outlet) -> u64 {
        self.flushed_at = now;
        let mut bytes = 0;
        let mut state = self.sender.poll(now);
        loop {
            self.link.flush(now, state, |packet| {
                bytes += packet.len() as u64;
                outlet.to_client(self.id, packet);
            });
            state = self.sender.poll(now);
            if state.is_none() {
                return bytes;
            }
        }
    }
}
