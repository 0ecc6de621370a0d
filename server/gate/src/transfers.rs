//! Follows the players whom a room has sent to another. The two rooms and the store carry out the transfer, so a gate
//! only finds the new seat, and moves the client's stream there. A gate that fails therefore loses nothing.

use crate::Gate;
use crate::mirror::JOIN_TIMEOUT;
use crate::peer::Peer;
use std::sync::Arc;
use std::time::Duration;
use vivarium_bus::center::FromGate;
use vivarium_sync::chat::Note;
use vivarium_sync::message::Reply;
use vivarium_sync::refusal::{Reason, RefusalCode};
use vivarium_sync::{Role, SeatId};

/// The center is asked this often where the player is going, as that can change while a room is full.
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
    /// Why the center gave no route, the last time that it was asked.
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
            let why = refusal.map_or_else(|| "it is full, or is not answering".into(), |reason| reason.text);
            self.reply(&Reply::Note(Note::refusal(
                RefusalCode::TransferFailed.because(format!("cannot go on to {to}: {why}")),
            )));
        }
    }
}

impl Gate {
    pub(super) fn follow_transfers(&mut self, now: Duration) {
        self.mirrors.values_mut().for_each(|mirror| self.transferring.append(&mut mirror.departed));
        self.transferring.retain(|id| {
            let Some(peer) = self.peers.get_mut(id) else { return false };
            let (Some(transfer), Some(claims)) = (&mut peer.transfer, &peer.claims) else { return false };
            if transfer.unseated_at.is_some_and(|at| now > at + JOIN_TIMEOUT) {
                peer.unseat(Some(RefusalCode::SeatGone.because("the room that you were sent to is not answering")));
                return false;
            }
            if peer.awaited.is_none() && transfer.asked_at.is_none_or(|at| now >= at + ASK_INTERVAL) {
                transfer.asked_at = Some(now);
                let find = FromGate::Find {
                    connection: peer.connection,
                    user: claims.user.id,
                    request: None,
                    room: transfer.to.clone(),
                    role: transfer.role,
                    from: Some(transfer.from.clone()),
                };
                self.center.send(now, peer.awaited.insert((find, now)).0.clone());
            }
            true
        });
    }
}
