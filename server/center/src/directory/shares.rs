//! Keeps one address from taking all the rooms, or all the seats of a room and its lines.

use super::{BotSeat, Directory, Room, RoomRoute, State};
use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;
use vivarium_base::error::{ServerResult, require};
use vivarium_base::lock;
use vivarium_base::places::may_take;
use vivarium_scene::Origin;
use vivarium_sync::UserId;

impl State {
    /// Refuses another room to an address that has its share of the `most` rooms of some kind.
    pub(super) fn require_share(
        &self,
        address: Option<IpAddr>,
        most: usize,
        counts: fn(&Room) -> bool,
    ) -> ServerResult<()> {
        if address.is_none() || self.rooms.len() < most / 2 {
            return Ok(());
        }
        let rooms = || self.rooms.values().filter(|room| counts(room));
        let taken = rooms().count();
        let held = rooms().filter(|room| room.address == address).count();
        // When none is left at all, the caller has better words for it.
        require!(
            taken >= most || may_take(most, taken, held),
            Busy,
            "the server is short of rooms, and your network has its share of them: try again soon"
        );
        Ok(())
    }

    /// Makes a room that counts against this address.
    pub(super) fn make_for(
        &mut self,
        address: Option<IpAddr>,
        family: &str,
        origin: Origin,
        bots: Vec<BotSeat>,
    ) -> ServerResult<RoomRoute> {
        self.require_share(address, self.limits.max_rooms, |_| true)?;
        let route = self.make(family, None, origin, bots)?;
        self.rooms.entry(route.name.clone()).and_modify(|room| room.address = address);
        Ok(route)
    }

    /// This room and its parallel lines. A room that was made for one game has none, and its seats are not shared out.
    fn lines_of(&self, name: &str) -> Vec<Arc<str>> {
        match self.rooms.get(name).map(|room| &room.plan) {
            Some(plan) if plan.line().is_some() => {
                (1..=plan.lines).map(|line| super::seating::line_name(&plan.family, line).into()).collect()
            }
            Some(plan) if !plan.on_demand => vec![plan.name.clone()],
            _ => Vec::new(),
        }
    }
}

impl Directory {
    /// If this room and all its lines are too full for the user: how many seats they have.
    pub fn full_seats(&self, now: Duration, name: &str, user: UserId) -> Option<usize> {
        let mut state = lock(&self.0);
        let mut seats = 0;
        for line in state.lines_of(name) {
            let room = state.rooms.get_mut(&line)?;
            if room.expects(now, user) || room.has_vacancy(now) {
                return None;
            }
            seats += room.seats;
        }
        Some(seats).filter(|seats| *seats > 0)
    }

    /// Those who sit in this room and its lines or are on their way there, each with the line.
    pub fn seat_holders(&self, name: &str) -> Vec<(UserId, Arc<str>)> {
        let state = lock(&self.0);
        let lines = state.lines_of(name).into_iter().filter_map(|line| state.rooms.get(&line));
        let holders = lines.flat_map(|room| {
            room.seated.iter().chain(room.promised.keys()).map(|user| (*user, room.route.name.clone()))
        });
        holders.collect()
    }

    pub fn spectator_seats(&self, name: &str) -> Option<usize> {
        Some(lock(&self.0).rooms.get(name)?.plan.spec.max_spectators as usize)
    }

    pub fn players(&self, name: &str) -> Option<Vec<UserId>> {
        Some(lock(&self.0).rooms.get(name)?.seated.iter().copied().collect())
    }

    /// Promises `user` the seat that `holder` has in this room.
    pub fn reassign(&self, now: Duration, name: &str, holder: UserId, user: UserId) -> Option<RoomRoute> {
        let mut state = lock(&self.0);
        let room = state.rooms.get_mut(name)?;
        room.seated.remove(&holder);
        room.promised.remove(&holder);
        room.promised.insert(user, now + super::seating::PROMISE);
        Some(room.route.clone())
    }
}
