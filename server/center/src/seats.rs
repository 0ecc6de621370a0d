//! Finds a user a seat. When a room is full, an address that holds more than its share of the seats gives one up.

use crate::directory::SeatRequest;
use crate::presence::{Group, Presence};
use crate::{Directory, RoomRoute};
use std::time::Duration;
use vivarium_base::lock;
use vivarium_base::places::{Tally, share};
use vivarium_sync::chat::Note;
use vivarium_sync::refusal::NoteKind;
use vivarium_sync::{Role, UserId};

impl Presence {
    /// The way into the room that was chosen for a request. If that is full, it may be another's seat, in any line.
    pub(super) fn make_way(
        &self,
        now: Duration,
        directory: &Directory,
        route: RoomRoute,
        request: SeatRequest,
    ) -> RoomRoute {
        let freed = match request.role {
            _ if route.is_only_back => None,
            Role::Spectator => self.free_a_spectator_seat(directory, &route, request),
            _ => self.free_a_seat(now, directory, &route, request),
        };
        let Some((mut route, displaced)) = freed else { return route };
        let text = format!("{} is full, and your network has more than its share of the seats", route.name);
        self.tell(displaced, Note::personal(NoteKind::Displaced, text));
        route.displaces = Some(displaced);
        route
    }

    pub(super) fn seat_request(&self, user: UserId, role: Role) -> SeatRequest {
        let state = lock(&self.state);
        let is_staff = state.users.get(&user).is_some_and(|known| known.is_staff);
        SeatRequest { user, address: state.queue.address_of(user), role, is_staff, party: state.parties.keys_of(user) }
    }

    fn free_a_seat(
        &self,
        now: Duration,
        directory: &Directory,
        route: &RoomRoute,
        request: SeatRequest,
    ) -> Option<(RoomRoute, UserId)> {
        let seats = directory.full_seats(now, &route.name, request.user)?;
        self.may_have_a_giver(seats, request)?;
        let holders = directory.seat_holders(&route.name);
        let displaced = self.choose(seats, &Vec::from_iter(holders.iter().map(|(user, _)| *user)), request)?;
        let (_, line) = holders.iter().find(|(user, _)| *user == displaced)?;
        Some((directory.reassign(now, line, displaced, request.user)?, displaced))
    }

    fn free_a_spectator_seat(
        &self,
        directory: &Directory,
        route: &RoomRoute,
        request: SeatRequest,
    ) -> Option<(RoomRoute, UserId)> {
        let seats = directory.spectator_seats(&route.name)?;
        self.may_have_a_giver(seats, request)?;
        let mut players = directory.players(&route.name)?;
        players.sort_unstable();
        let present = Vec::from_iter(lock(&self.state).members(&Group::Room(route.name.clone())));
        let spectators = Vec::from_iter(present.into_iter().filter(|user| players.binary_search(user).is_err()));
        if spectators.len() < seats || spectators.contains(&request.user) {
            return None;
        }
        Some((route.clone(), self.choose(seats, &spectators, request)?))
    }

    /// Nobody holds more seats than places on the server. So a flood of joins from one address is refused cheaply.
    fn may_have_a_giver(&self, seats: usize, request: SeatRequest) -> Option<()> {
        (lock(&self.state).queue.places_held.most_but(request.address) > share(seats)).then_some(())
    }

    /// The holder who is to make way: of the address furthest over its share, one who has dropped out, or else the last
    /// to have come.
    fn choose(&self, seats: usize, holders: &[UserId], request: SeatRequest) -> Option<UserId> {
        let state = lock(&self.state);
        let held = Tally::from_iter(holders.iter().filter_map(|user| state.queue.address_of(*user)));
        let giver = held.giver(seats, request.address)?;
        let theirs = holders.iter().copied().filter(|user| state.queue.address_of(*user) == Some(giver));
        let is_away = |user| state.users.get(&user).is_none_or(|known| known.connection.is_none());
        theirs.max_by_key(|user| (is_away(*user), state.queue.seniority_of(*user)))
    }
}
