//! What a gate does when the center answers, or speaks first.

use crate::mirror::RoomMirror;
use crate::peer::{Peer, PendingJoin};
use crate::{Gate, PeerId};
use std::sync::Arc;
use std::time::Duration;
use vivarium_bus::center::FromGate;
use vivarium_bus::center::RoomRoute;
use vivarium_bus::center::ToGate;
use vivarium_sync::chat::Note;
use vivarium_sync::message::{CloseReason, Reply};
use vivarium_sync::refusal::{Reason, RefusalCode};

const REPLACED: &str = "you have connected again, from somewhere else";

impl Gate {
    pub(super) fn obey_all(&mut self, now: Duration) {
        loop {
            let orders = self.center.receive();
            if orders.is_empty() {
                return;
            }
            orders.into_iter().for_each(|order| _ = self.obey(now, order));
        }
    }

    /// `None` if it is for a connection that has gone.
    fn obey(&mut self, now: Duration, order: ToGate) -> Option<()> {
        match order {
            ToGate::Report => self.report(now),
            ToGate::Greet { connection } => self.greet(now, *self.connections.get(&connection)?)?,
            ToGate::Revoke { connection } => {
                let why = "the ticket has been revoked: ask for a new one";
                self.close(now, *self.connections.get(&connection)?, CloseReason::Ticket, why);
            }
            ToGate::Replace { connection } => {
                self.close(now, *self.connections.get(&connection)?, CloseReason::Replaced, REPLACED);
            }
            // It goes out with each client's next packet.
            ToGate::Tell(users, note) => {
                let reply = Reply::Note(Note::clone(&note));
                for id in users.iter().filter_map(|user| self.users.get(user)) {
                    self.peers.get_mut(id).into_iter().for_each(|peer| peer.reply(&reply));
                }
            }
            ToGate::Expel { user, sessions, why } => {
                let id = *self.users.get(&user)?;
                let session = self.peers.get(&id).and_then(|peer| peer.user()?.session);
                if sessions.zip(session).is_none_or(|(ended, session)| ended.contains(&session)) {
                    self.close(now, id, CloseReason::Expelled, &why);
                }
            }
            ToGate::Found { connection, request, door } => {
                self.take_door(now, *self.connections.get(&connection)?, request, door)?;
            }
            ToGate::Closed { room, id } => self.close_lobby(&room, |other| other == id),
            ToGate::Queue(is_awaited) => self.is_awaited = is_awaited,
        }
        Some(())
    }

    fn report(&mut self, now: Duration) {
        for Peer { connection, pass, seated, awaited, .. } in self.peers.values_mut() {
            let room = seated.as_ref().map(|seated| seated.room.clone());
            let here = pass.clone().map(|pass| FromGate::Here { connection: *connection, pass, room });
            here.into_iter().chain(awaited.clone().map(|(word, _)| word)).for_each(|it| self.center.send(now, it));
        }
    }

    fn greet(&mut self, now: Duration, id: PeerId) -> Option<()> {
        let awaited = self.peers.get_mut(&id)?.awaited.take_if(|(word, _)| matches!(word, FromGate::Hello { .. }));
        let (FromGate::Hello { pass, .. }, _) = awaited? else { return None };
        if let Some(&earlier) = self.users.get(&pass.user.id) {
            self.close(now, earlier, CloseReason::Replaced, REPLACED);
        }
        tracing::debug!(name = pass.user.name, ?id, "a client has connected");
        self.users.insert(pass.user.id, id);
        let peer = self.peers.get_mut(&id)?;
        peer.reply(&Reply::Welcome { name: pass.user.seat_name().into() });
        peer.pass = Some(pass);
        self.take_held(now, id);
        Some(())
    }

    /// Takes the answer to a client's join or to a transfer, if the client still waits for that.
    pub(super) fn take_door(
        &mut self,
        now: Duration,
        id: PeerId,
        request: Option<u32>,
        door: Result<RoomRoute, Reason>,
    ) -> Option<()> {
        let peer = self.peers.get_mut(&id)?;
        let awaited =
            peer.awaited.take_if(|(word, _)| matches!(word, FromGate::Find { request: it, .. } if *it == request));
        let (FromGate::Find { role, .. }, _) = awaited? else { return None };
        let door = door.and_then(|door| match peer.seated.as_ref().is_some_and(|seated| seated.room == door.name) {
            true => Err(RefusalCode::AlreadyInRoom.because(format!("you are in {} already", door.name))),
            false => Ok(door),
        });
        let follows = peer.transfer.as_ref().map(|transfer| transfer.seat).filter(|_| request.is_none());
        match (door, request, &mut peer.transfer) {
            (Err(why), Some(request), _) => peer.refuse(request, why),
            (Err(why), None, Some(transfer)) => transfer.refusal = Some(why),
            // The transfer has ended meanwhile.
            (_, None, None) => {}
            (Ok(door), ..) => {
                let name = door.name.clone();
                let join = PendingJoin::new(now, name.clone(), door.role_of(peer.user()?, role), request);
                let has_lost_seat =
                    peer.application.as_mut().is_some_and(|join| std::mem::take(&mut join.has_lost_seat));
                peer.turn_down(RefusalCode::Superseded.because("you asked for another room"));
                // The client's own join takes the place of a transfer, which may have cost it its seat already.
                let abandoned = peer.transfer.take_if(|_| follows.is_none());
                let has_lost_seat = has_lost_seat || abandoned.is_some_and(|transfer| transfer.unseated_at.is_some());
                self.close_lobby(&name, |other| other != door.id);
                self.peers.get_mut(&id)?.application =
                    Some(PendingJoin { follows, has_lost_seat, displaces: door.displaces, ..join });
                self.lobbies.entry(name).or_insert_with(|| RoomMirror::new(now, door)).apply_for_seat(id);
            }
        }
        self.take_held(now, id);
        Some(())
    }

    fn close_lobby(&mut self, room: &Arc<str>, is_its_door: impl Fn(u64) -> bool) {
        for (name, mut lobby) in self.lobbies.extract_if(room.clone()..=room.clone(), |_, it| is_its_door(it.door.id)) {
            lobby.close(&mut self.peers);
            self.dropped_lobbies.push(name);
        }
    }
}
