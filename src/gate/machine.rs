//! The gate's logic: packets, frames and time in; packets and posts out.

use super::PeerId;
use super::lobby::{Lobby, Peers};
use super::peer::{Application, Peer, Seated};
use crate::bus::message;
use crate::center::{Directory, Hub, Order};
use crate::config::ClientsConfig;
use crate::login::TicketCheck;
use crate::metrics::GateMetrics;
use bytes::Bytes;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;
use vivarium_sync::chat::Note;
use vivarium_sync::codec::{self, SMALL};
use vivarium_sync::login::check_protocol;
use vivarium_sync::message::{CloseReason, MAX_ROOM_NAME_BYTES, Reply, Report, Request};
use vivarium_sync::{Frame, Malformed, Role, UserId};

/// Every client is looked at about this often, for its timeout and for whatever no frame has carried.
const SWEEP: Duration = Duration::from_millis(50);

/// Where a gate's output goes.
pub trait Outlet {
    fn to_client(&mut self, peer: PeerId, packet: &[u8]);
    /// The gate has forgotten this connection.
    fn hang_up(&mut self, peer: PeerId);
    fn to_room(&mut self, room: &Arc<str>, post: Bytes);
}

pub struct Gate {
    config: ClientsConfig,
    tickets: TicketCheck,
    metrics: GateMetrics,
    peers: Peers,
    users: FxHashMap<UserId, PeerId>,
    directory: Arc<Directory>,
    hub: Arc<Hub>,
    /// The rooms that a client here has asked for.
    lobbies: BTreeMap<Arc<str>, Lobby>,
    /// Those who are owed an answer, which should not wait for a frame.
    owed: Vec<PeerId>,
    swept_at: Duration,
    /// Whether a frame has gone out since the last poll.
    has_fed: bool,
    shutting_down: bool,
    scratch: Vec<u8>,
}

impl Gate {
    pub fn new(
        config: ClientsConfig,
        tickets: TicketCheck,
        directory: Arc<Directory>,
        hub: Arc<Hub>,
        metrics: GateMetrics,
    ) -> Self {
        Self {
            config,
            tickets,
            metrics,
            peers: Peers::default(),
            users: FxHashMap::default(),
            directory,
            hub,
            lobbies: BTreeMap::new(),
            owed: Vec::new(),
            swept_at: Duration::ZERO,
            has_fed: false,
            shutting_down: false,
            scratch: Vec::new(),
        }
    }

    pub fn connections(&self) -> usize {
        self.peers.len()
    }

    pub fn awaits_ticket(&self, id: PeerId) -> bool {
        self.peers.get(&id).is_some_and(|peer| peer.user.is_none())
    }

    pub fn on_connect(&mut self, now: Duration, id: PeerId) {
        self.on_disconnect(now, id);
        self.peers.insert(id, Peer::new(now, id, &self.config));
        if self.shutting_down {
            self.shut_down(now);
        }
    }

    /// The client's seat stays for the grace time.
    pub fn on_disconnect(&mut self, now: Duration, id: PeerId) {
        self.detach(now, id, self.config.grace);
        self.peers.remove(&id);
    }

    /// Unties a connection from its user, whose place on the server is kept for `grace`, and returns its seat.
    fn detach(&mut self, now: Duration, id: PeerId, grace: Duration) -> Option<Seated> {
        let peer = self.peers.get_mut(&id)?;
        if let Some(user) = peer.user.take() {
            self.users.remove(&user.id);
            self.hub.disconnect(now, user.id, grace);
        }
        let seated = peer.seated.take()?;
        self.lobbies.get_mut(&seated.room)?.members.remove(&seated.player);
        Some(seated)
    }

    fn give_up(&mut self, seated: Option<Seated>) {
        if let Some(seated) = seated
            && let Some(lobby) = self.lobbies.get_mut(&seated.room)
        {
            lobby.give_up(seated.player);
        }
    }

    fn close(&mut self, now: Duration, id: PeerId, reason: CloseReason, message: &str) {
        if matches!(reason, CloseReason::Expelled | CloseReason::Idle) {
            let seated = self.detach(now, id, Duration::ZERO);
            self.give_up(seated);
        } else {
            self.detach(now, id, self.config.grace);
        }
        if let Some(peer) = self.peers.get_mut(&id) {
            peer.close(now, reason, message);
            self.owed.push(id);
        }
    }

    /// Tells every client. The gate is done when it has no connections left.
    pub fn shut_down(&mut self, now: Duration) {
        self.shutting_down = true;
        for id in self.peers.keys().copied().collect::<Vec<_>>() {
            self.close(now, id, CloseReason::Shutdown, "the server is shutting down");
        }
    }

    pub fn on_packet(&mut self, now: Duration, id: PeerId, packet: &[u8]) {
        let Some(peer) = self.peers.get_mut(&id) else { return };
        if !peer.may_send(now, packet.len()) {
            self.metrics.dropped.over_limit.inc();
            return;
        }
        let mut sound = peer.link.receive(now, packet).is_ok();
        while let Some(report) = peer.link.take_unreliable() {
            sound &= take_report(now, peer, &report, &mut self.lobbies).is_ok();
        }
        let requests: Vec<Bytes> = std::iter::from_fn(|| peer.link.take_reliable()).collect();
        if !requests.is_empty() {
            self.owed.push(id);
        }
        for request in requests {
            sound &= self.take_request(now, id, &request).is_ok();
        }
        self.metrics.dropped.malformed.inc_by((!sound).into());
    }

    fn take_request(&mut self, now: Duration, id: PeerId, bytes: &[u8]) -> Result<(), Malformed> {
        let Some(peer) = self.peers.get_mut(&id).filter(|peer| peer.closing_at.is_none()) else { return Ok(()) };
        // Another version's greeting may go on in any way, so its number is read first.
        if peer.user.is_none()
            && let Ok((0, protocol)) = codec::take::<(u32, u32), SMALL>(&mut &bytes[..])
            && let Err(why) = check_protocol(protocol)
        {
            self.close(now, id, CloseReason::Protocol, &why);
            return Ok(());
        }
        let request = codec::decode::<Request, SMALL>(bytes)?;
        if !matches!(request, Request::Ping) {
            peer.active_at = now;
        }
        match (request, peer.user.is_some()) {
            (Request::Hello { ticket, .. }, false) => self.greet(now, id, &ticket),
            (Request::Join { request, .. } | Request::Leave { request }, true) if !peer.requests.spend(now, 1) => {
                peer.refuse(request, "too many joins and leaves: wait a second");
            }
            (Request::Join { request, room, role }, true) if room.len() <= MAX_ROOM_NAME_BYTES => {
                self.join(now, id, request, &room, role);
            }
            (Request::Leave { request }, true) if peer.seated.is_none() && peer.application.is_none() => {
                peer.refuse(request, "you are not in a room");
            }
            (Request::Leave { request }, true) => {
                peer.turn_down("you left first");
                let seated = peer.unseat(None);
                peer.note_room(&self.hub);
                peer.reply(&Reply::Answer { request, result: Ok(peer.sender.stream()) });
                self.give_up(seated);
            }
            (Request::Ping, true) => peer.reply(&Reply::Pong),
            (Request::Say { channel, text }, true) => {
                if let Some(Err(refused)) = peer.user.as_ref().map(|user| self.hub.say(now, user.id, channel, &text)) {
                    peer.reply(&Reply::Note(Note::Personal { text: refused.why }));
                }
            }
            (Request::Goodbye, _) => {
                peer.linger(now);
                let seated = self.detach(now, id, Duration::ZERO);
                self.give_up(seated);
            }
            _ => return Err(Malformed("a request is out of place")),
        }
        Ok(())
    }

    fn greet(&mut self, now: Duration, id: PeerId, ticket: &[u8]) {
        let user = match self.tickets.take(now, ticket) {
            Ok(pass) if self.hub.honours(&pass) => pass.user,
            Ok(_) => return self.close(now, id, CloseReason::Ticket, "the ticket has been revoked: ask for a new one"),
            Err(why) => return self.close(now, id, CloseReason::Ticket, why),
        };
        if let Some(&earlier) = self.users.get(&user.id) {
            self.close(now, earlier, CloseReason::Replaced, "you have connected again, from somewhere else");
        }
        tracing::debug!(name = user.name, ?id, "a client has connected");
        self.users.insert(user.id, id);
        self.hub.connect(now, &user);
        if let Some(peer) = self.peers.get_mut(&id) {
            peer.reply(&Reply::Welcome { name: user.seat_name().into() });
            peer.user = Some(user);
        }
    }

    fn join(&mut self, now: Duration, id: PeerId, request: u32, room: &str, role: Role) {
        let Some(peer) = self.peers.get_mut(&id) else { return };
        let Some(user) = &peer.user else { return };
        if role == Role::Bot {
            return peer.refuse(request, "only the server can seat a bot: join as a player");
        }
        let from = peer.seated.as_ref().map(|seated| &*seated.room);
        let door = match self.directory.find(now, room, user.id, role, from) {
            Ok(door) => door,
            Err(refusal) => return peer.refuse(request, refusal.to_string()),
        };
        let (name, role) = (door.name.clone(), door.role_of(user, role));
        if peer.seated.as_ref().is_some_and(|seated| seated.room == name) {
            return peer.refuse(request, format!("you are in {name} already"));
        }
        peer.turn_down("you asked for another room");
        // A line or a room that is opened again has the name of one that closed.
        for (_, mut lobby) in self.lobbies.extract_if(name.clone()..=name.clone(), |_, lobby| lobby.door.is_closed()) {
            lobby.close(&mut self.peers);
        }
        let Some(peer) = self.peers.get_mut(&id) else { return };
        peer.application =
            Some(Application { room: name.clone(), role, request: Some(request), since: now, asked_at: None });
        self.lobbies.entry(name).or_insert_with(|| Lobby::new(door)).apply_for_seat(id);
    }

    /// Takes a room's frame, and sends each of its clients their share.
    pub fn on_frame(&mut self, now: Duration, room: &str, bytes: &[u8], outlet: &mut impl Outlet) {
        let Some(lobby) = self.lobbies.get_mut(room) else { return };
        let left_behind =
            match message::open::<Frame>(bytes).and_then(|frame| lobby.take_frame(now, &frame, &mut self.peers)) {
                Ok(Some(left_behind)) => left_behind,
                Ok(None) => return,
                Err(error) => {
                    tracing::warn!(room, %error, "dropped a frame");
                    return lobby.forget();
                }
            };
        self.has_fed = true;
        let mut sent_bytes = 0;
        for id in lobby.members.values() {
            if let (Some(peer), Some(world)) = (self.peers.get_mut(id), &mut lobby.world) {
                peer.note_room(&self.hub);
                peer.feed(now, world, &mut self.scratch);
                sent_bytes += peer.flush(now, outlet);
            }
        }
        self.metrics.sent_bytes.inc_by(sent_bytes);
        left_behind.into_iter().for_each(|seated| self.give_up(Some(seated)));
    }

    /// Sends what is due. Call it after each round of packets, and every few milliseconds.
    pub fn poll(&mut self, now: Duration, outlet: &mut impl Outlet) {
        self.hub.take_orders().into_iter().for_each(|order| self.obey(now, order));
        for (name, lobby) in self.lobbies.iter_mut().filter(|(_, lobby)| !lobby.is_idle()) {
            if let Some((post, wants_keyframe)) = lobby.post(now, &mut self.peers, &self.hub) {
                self.metrics.keyframe_requests.inc_by(wants_keyframe.into());
                outlet.to_room(name, post);
            }
        }
        for id in self.owed.drain(..) {
            self.metrics.sent_bytes.inc_by(self.peers.get_mut(&id).map_or(0, |peer| peer.flush(now, outlet)));
        }
        // Right after a frame the clients are in the processor's cache, and their room has no need of a core.
        let patience = if std::mem::take(&mut self.has_fed) { SWEEP } else { SWEEP * 3 / 2 };
        if now >= self.swept_at + patience {
            self.swept_at = now;
            self.sweep(now, outlet);
        }
    }

    fn obey(&mut self, now: Duration, order: Order) {
        match order {
            // It goes out with each client's next packet.
            Order::Tell(users, note) => {
                let reply = Reply::Note(Note::clone(&note));
                for id in users.iter().filter_map(|user| self.users.get(user)) {
                    self.peers.get_mut(id).into_iter().for_each(|peer| peer.reply(&reply));
                }
            }
            Order::Expel { user, sessions, why } => {
                let Some(&id) = self.users.get(&user) else { return };
                let session = self.peers.get(&id).and_then(|peer| peer.user.as_ref()?.session);
                if sessions.zip(session).is_none_or(|(ended, session)| ended.contains(&session)) {
                    self.close(now, id, CloseReason::Expelled, &why);
                }
            }
        }
    }

    fn sweep(&mut self, now: Duration, outlet: &mut impl Outlet) {
        for (_, mut lobby) in self.lobbies.extract_if(.., |_, lobby| lobby.door.is_closed()) {
            lobby.close(&mut self.peers);
        }
        let (mut over, mut idle) = (Vec::new(), Vec::new());
        for peer in self.peers.values_mut() {
            peer.note_room(&self.hub);
            if now > peer.active_at + self.config.idle && peer.user.as_ref().is_some_and(|user| !user.is_admin) {
                idle.push((peer.id, peer.seated.as_ref().is_some_and(|seated| seated.role.is_person_playing())));
            }
            let is_silent = peer.link.silence(now) > self.config.timeout
                || peer.user.is_none() && peer.closing_at.is_none() && now > peer.connected_at + self.config.timeout;
            let is_closed = peer.closing_at.is_some_and(|at| now >= at || peer.link.is_delivered());
            if is_silent || is_closed || peer.link.is_broken() {
                self.metrics.timeouts.inc_by(is_silent.into());
                over.push(peer.id);
            } else if now >= peer.flushed_at + SWEEP {
                self.metrics.sent_bytes.inc_by(peer.flush(now, outlet));
            }
        }
        let is_awaited = !idle.is_empty() && self.hub.counts(now).1 > 0;
        for (id, _) in idle.into_iter().filter(|(_, is_playing)| *is_playing || is_awaited) {
            let why = format!("you have done nothing for {}", humantime::format_duration(self.config.idle));
            self.close(now, id, CloseReason::Idle, &why);
        }
        for id in over {
            tracing::debug!(?id, "a connection has ended");
            self.on_disconnect(now, id);
            outlet.hang_up(id);
        }
        self.metrics.clients.set(self.peers.len() as i64);
    }
}

fn take_report(
    now: Duration,
    peer: &mut Peer,
    bytes: &[u8],
    lobbies: &mut BTreeMap<Arc<str>, Lobby>,
) -> Result<(), Malformed> {
    let report: Report = codec::decode::<_, SMALL>(bytes)?;
    if let Some(seated) = peer.seated.as_ref().filter(|_| report.stream == peer.sender.stream()) {
        peer.sender.on_ack(now, report.ack)?;
        if !report.inputs.is_empty()
            && let Some(lobby) = lobbies.get_mut(&seated.room)
        {
            peer.active_at = now;
            lobby.pass_on(seated.player, report.inputs);
        }
    }
    Ok(())
}
