//! Follows the players whom a room has sent to another. The two rooms and the store carry out the transfer, so a gate
//! only finds the new seat, and moves the client's stream there. A gate that fails therefore loses nothing.

use crate::mirror::JOIN_TIMEOUT;
use crate::peer::{Peer, PendingJoin};
use crate::{Gate, PeerId};
use std::sync::Arc;
use std::time::Duration;
use vivarium_bus::center::{FromGate, RoomRoute};
use vivarium_sync::chat::Note;
use vivarium_sync::message::Reply;
use vivarium_sync::refusal::{Reason, RefusalCode};
use vivarium_sync::{Role, SeatId};

/// The center says where the player is going as soon as it has chosen. In case that is missed, it is asked this often.
const ASK_INTERVAL: Duration = Duration::from_millis(250);

pub struct Transfer {
    /// The seat that the player was sent from. The new seat names it.
    pub seat: SeatId,
    from: Arc<str>,
    to: String,
    pub role: Role,
    asked_at: Option<Duration>,
    /// When the old seat went, if the new one has not been found since.
    pub unseated_at: Option<Duration>,
    /// Why the center gave no route the last time, or why the other room's game turned the player away.
    pub refusal: Option<Reason>,
}

impl Transfer {
    pub fn new(seat: SeatId, from: Arc<str>, to: String, role: Role) -> Self {
        Self { seat, from, to, role, asked_at: None, unseated_at: None, refusal: None }
    }
}

impl Peer {
    /// Ends the transfer, now that the client has a new seat. If that is in the room which sent it, it is told why.
    pub fn end_transfer(&mut self, room: &str) {
        if let Some(Transfer { to, refusal, .. }) = self.transfer.take().filter(|transfer| *transfer.from == *room) {
            let why = refusal.unwrap_or_else(|| RefusalCode::TransferFailed.because("it is full, or is not answering"));
            let code = if why.code == RefusalCode::NotAdmitted { why.code } else { RefusalCode::TransferFailed };
            self.reply(&Reply::Note(Note::refusal(code.because(format!("cannot go on to {to}: {why}")))));
        }
    }

    /// A game has turned this client's user away, who asked for a seat in its room or was sent there.
    pub fn turn_away(&mut self, reason: Reason) {
        match (&mut self.transfer, &self.pending_join) {
            (Some(transfer), Some(PendingJoin { follows: Some(_), .. })) => transfer.refusal = Some(reason),
            _ => self.refuse_join(reason),
        }
    }

    /// The game of `room` will not take back this client's user. Returns false if that room had not sent them on.
    pub fn strand(&mut self, room: &str, why: &str) -> bool {
        let Some(Transfer { to, refusal, .. }) = self.transfer.take_if(|transfer| *transfer.from == *room) else {
            return false;
        };
        let text = refusal.map_or_else(|| why.into(), |refusal| format!("cannot go on to {to}: {refusal}"));
        self.unseat(Some(RefusalCode::NotAdmitted.because(text)));
        true
    }
}

impl Gate {
    /// Takes the center's word of where the room `from` is sending a client, if that transfer is under way.
    pub(super) fn follow(
        &mut self,
        now: Duration,
        id: PeerId,
        from: &str,
        route: Result<RoomRoute, Reason>,
    ) -> Option<()> {
        let transfer = self.peers.get_mut(&id)?.transfer.as_mut().filter(|transfer| *transfer.from == *from)?;
        match route {
            Err(why) => transfer.refusal = Some(why),
            Ok(route) => {
                transfer.refusal.take_if(|refusal| refusal.code != RefusalCode::NotAdmitted);
                let mut join = PendingJoin::new(now, route.name.clone(), transfer.role, None);
                join.follows = Some(transfer.seat);
                self.begin_join(now, id, join, route);
            }
        }
        Some(())
    }

    pub(super) fn follow_transfers(&mut self, now: Duration) {
        self.mirrors.values_mut().for_each(|mirror| self.transferring.append(&mut mirror.departed));
        self.transferring.retain(|id| {
            let Some(peer) = self.peers.get_mut(id) else { return false };
            let (Some(transfer), Some(claims)) = (&mut peer.transfer, &peer.claims) else { return false };
            if transfer.unseated_at.is_some_and(|at| now > at + JOIN_TIMEOUT) {
                peer.unseat(Some(RefusalCode::SeatGone.because("the room that you were sent to is not answering")));
                return false;
            }
            if transfer.asked_at.is_none_or(|at| now >= at + ASK_INTERVAL) {
                transfer.asked_at = Some(now);
                let follow = FromGate::Follow {
                    connection: peer.connection,
                    user: claims.user.id,
                    from: transfer.from.clone(),
                    to: transfer.to.clone(),
                };
                self.center.send(now, follow);
            }
            true
        });
    }
}
