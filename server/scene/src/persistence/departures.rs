//! Sends players on to other rooms, and takes back those whom no room takes in.

use super::Persistence;
use crate::effects::Delivery;
use std::time::Duration;
use vivarium_bus::message::Applicant;
use vivarium_sim::{Departing, Player, Room};
use vivarium_sync::PlayerId;

/// A transfer that no room has taken in this time is taken back.
const TRANSFER_PATIENCE: Duration = Duration::from_secs(2);
const DELIVERY_INTERVAL: Duration = Duration::from_millis(250);

/// A player whom the game has sent on.
pub struct Departure {
    pub applicant: Applicant,
    to: String,
    pub luggage: Vec<u8>,
    /// When the store was known to have it.
    pub stored_at: Option<Duration>,
    delivered_at: Option<Duration>,
    pub has_no_route: bool,
    pub has_arrived: bool,
}

impl Persistence {
    /// True if this seat cannot be given up yet, as its luggage has not been taken in anywhere.
    pub fn keeps(&self, player: PlayerId) -> bool {
        self.departures.get(&player).is_some_and(|departure| !departure.has_arrived)
    }

    pub(super) fn note_departure(&mut self, room: &Room, id: PlayerId) {
        let (Some(player), Some(departing)) = (room.seat::<Player>(id), room.seat::<Departing>(id)) else { return };
        let Player { user, name, role, .. } = player.clone();
        let departure = Departure {
            applicant: Applicant { user, name, role, character: room.character(id) },
            to: departing.room().into(),
            luggage: departing.bytes().to_vec(),
            stored_at: None,
            delivered_at: None,
            has_no_route: false,
            has_arrived: false,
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
        !self.has_arrived && self.stored_at.is_some_and(|at| self.has_no_route || now >= at + TRANSFER_PATIENCE)
    }

    fn needs_delivery(&self, now: Duration) -> bool {
        !self.has_arrived && !self.is_overdue(now) && self.delivered_at.is_none_or(|at| now >= at + DELIVERY_INTERVAL)
    }
}
