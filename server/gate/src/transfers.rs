//! Takes on the players whom a room has sent to another.
//!
//! The old seat is kept until the new one shows the luggage, so a gate that fails leaves the work to the next. It is
//! also given up if the connection ends while the luggage may be arriving, or a client could have that delivered twice.

use crate::Gate;
use crate::peer::{Peer, PendingJoin, Seated};
use std::time::Duration;
use vivarium_bus::center::FromGate;
use vivarium_sim::Luggage;
use vivarium_sync::message::Reply;
use vivarium_sync::{Event, PlayerId, World};

/// A room that cannot be entered is tried again this often.
const RETRY: Duration = Duration::from_secs(1);

/// How the sending on of a seat's player stands.
#[derive(Default)]
pub struct Transit {
    tried_at: Option<Duration>,
    /// What the client was last told.
    hindrance: Option<String>,
}

/// Where this seat's player is sent, and with what.
pub fn departure(seated: &Seated, world: &World) -> Option<(String, Luggage)> {
    let (room, bytes) = world.seat(seated.player)?.0.passage.as_ref()?.goes_to.clone()?;
    Some((room, Luggage { from: seated.room.to_string(), seat: (world.run().instance, seated.player), bytes }))
}

impl PendingJoin {
    /// Whether the room may have its luggage.
    pub fn has_sent_luggage(&self) -> bool {
        self.luggage.is_some() && self.asked_at.is_some()
    }
}

impl Peer {
    /// Whether it is applying to another room with the luggage of this seat.
    pub fn is_sent_from(&self, world: &World, player: PlayerId) -> bool {
        let luggage = self.application.as_ref().and_then(|application| application.luggage.as_ref());
        luggage.is_some_and(|it| it.seat == (world.run().instance, player)) && world.seat(player).is_some()
    }

    /// Tells the client why it has not been taken on yet, unless it knows.
    pub fn hold_up(&mut self, reason: &str) {
        let Some(seated) = &mut self.seated else { return };
        if seated.transit.hindrance.replace(reason.into()).as_deref() != Some(reason) {
            let (tick, event) = (seated.fed_tick, Event::Refused { reason: format!("waiting to go on: {reason}") });
            self.reply(&Reply::Event { stream: self.sender.stream(), tick, event });
        }
    }
}

impl Gate {
    /// Asks the center for the way, for each who is to go and is not busy with a join.
    pub(super) fn start_transfers(&mut self, now: Duration) {
        for lobby in self.lobbies.values() {
            for id in lobby.departing.iter().filter_map(|player| lobby.members.get(player)) {
                let Some(peer) = self.peers.get_mut(id).filter(|it| it.awaited.is_none() && it.application.is_none())
                else {
                    continue;
                };
                if let (Some(seated), Some(pass), Some(world)) = (&mut peer.seated, &peer.pass, &lobby.world)
                    && seated.transit.tried_at.is_none_or(|at| now >= at + RETRY)
                    && let Some((room, _)) = departure(seated, world)
                {
                    seated.transit.tried_at = Some(now);
                    let (connection, user, from) = (peer.connection, pass.user.id, Some(seated.room.clone()));
                    let word = FromGate::Find { connection, user, request: None, room, role: seated.role, from };
                    self.center.send(now, peer.awaited.insert((word, now)).0.clone());
                }
            }
        }
    }
}
