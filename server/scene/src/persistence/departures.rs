//! Sends players on to other rooms, and takes back those whom no room takes in.

use super::Persistence;
use crate::effects::Delivery;
use std::collections::BTreeSet;
use std::time::Duration;
use vivarium_bus::message::Applicant;
use vivarium_sim::{Departing, Disconnected, Player, Room};
use vivarium_sync::{PlayerId, codec};
use vivarium_world::Placement;

/// A transfer that no room has taken in this time is taken back.
const TRANSFER_PATIENCE: Duration = Duration::from_secs(2);
const DELIVERY_INTERVAL: Duration = Duration::from_millis(250);
/// After an arrival the old seat stays until its gate gives it up, but no longer than this. A gate that has missed some
/// frames would otherwise find the seat gone, and not know where to follow.
const FOLLOWING_PATIENCE: Duration = Duration::from_secs(5);

/// A player whom the game has sent on.
pub struct Departure {
    pub applicant: Applicant,
    to: String,
    placement: Placement,
    pub luggage: Vec<u8>,
    /// What a guest carries, encoded. A character's are in the store.
    pub belongings: Vec<u8>,
    /// When the store was known to have it.
    pub stored_at: Option<Duration>,
    delivered_at: Option<Duration>,
    pub has_no_route: bool,
    /// When another room was known to have taken the player in.
    pub arrived_at: Option<Duration>,
    /// True once its gate has given the old seat up, or its grace time is over.
    is_given_up: bool,
}

impl Persistence {
    /// True if this seat cannot be given up yet, as its luggage has not been taken in anywhere.
    pub fn keeps(&self, player: PlayerId) -> bool {
        self.departures.get(&player).is_some_and(|departure| departure.arrived_at.is_none())
    }

    /// Adds the old seats that are no longer needed to `leaves`, which has those that gates have given up.
    pub(super) fn drop_old_seats(&mut self, now: Duration, room: &Room, leaves: &mut BTreeSet<PlayerId>) {
        for (player, departure) in &mut self.departures {
            departure.is_given_up |= leaves.contains(player);
            let is_coming_back = self.claims.contains_key(&departure.applicant.user);
            let is_unneeded = departure.is_given_up || is_coming_back || room.seat::<Disconnected>(*player).is_some();
            if departure.arrived_at.is_some_and(|at| is_unneeded || now >= at + FOLLOWING_PATIENCE) {
                leaves.insert(*player);
            }
        }
    }

    pub(super) fn note_departure(&mut self, room: &Room, id: PlayerId) {
        let (Some(player), Some(departing)) = (room.seat::<Player>(id), room.seat::<Departing>(id)) else { return };
        let Player { user, name, role, .. } = player.clone();
        let departure = Departure {
            applicant: Applicant { user, name, role, character: room.character(id) },
            to: departing.room().into(),
            placement: room.placement(id),
            luggage: departing.bytes().to_vec(),
            belongings: room.carried(id).map(codec::encode).unwrap_or_default(),
            stored_at: None,
            delivered_at: None,
            has_no_route: false,
            arrived_at: None,
            is_given_up: false,
        };
        self.departures.insert(id, departure);
        self.is_cut_due = true;
    }

    /// Returns the deliveries that are due, which are made once the store has the next request.
    pub(super) fn deliveries(&mut self, now: Duration) -> Vec<Delivery> {
        let mut deliveries = Vec::new();
        for (player, departure) in self.departures.iter_mut().filter(|(_, departure)| departure.needs_delivery(now)) {
            departure.delivered_at = Some(now);
            deliveries.push(Delivery {
                player: *player,
                to: departure.to.clone(),
                placement: departure.placement.clone(),
                applicant: departure.applicant.clone(),
            });
        }
        deliveries
    }

    pub(super) fn take_back_overdue(&mut self, now: Duration) {
        let overdue = self.departures.iter().filter(|(_, departure)| departure.is_overdue(now));
        for (player, applicant) in Vec::from_iter(overdue.map(|(player, left)| (*player, left.applicant.clone()))) {
            self.claim(now, applicant, Some((self.blank.instance, player)));
        }
    }
}

impl Departure {
    fn is_overdue(&self, now: Duration) -> bool {
        self.arrived_at.is_none() && self.stored_at.is_some_and(|at| self.has_no_route || now >= at + TRANSFER_PATIENCE)
    }

    fn needs_delivery(&self, now: Duration) -> bool {
        self.arrived_at.is_none()
            && !self.is_overdue(now)
            && self.delivered_at.is_none_or(|at| now >= at + DELIVERY_INTERVAL)
    }
}
