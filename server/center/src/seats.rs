//! Finds a user a seat. When a room is full, an address that holds more than its share of the seats gives one up.

use crate::directory::Joiner;
use crate::presence::{Group, Presence};
use crate::{Directory, RoomRoute};
use std::sync::Arc;
use std::time::Duration;
use vivarium_base::error::ServerResult;
use vivarium_base::lock;
use vivarium_base::places::{Tally, share};
use vivarium_sync::chat::Note;
use vivarium_sync::refusal::NoteKind;
use vivarium_sync::{Role, UserId};

impl Presence {
    /// The way into the room that the user asks for, while they are in the room `from`. With `is_sent`, it is that room
    /// which sends them on.
    pub(super) fn find_seat(
        &self,
        now: Duration,
        directory: &Directory,
        name: &str,
        (user, role): (UserId, Role),
        from: Option<&Arc<str>>,
        is_sent: bool,
    ) -> ServerResult<RoomRoute> {
        let joiner = self.joiner(user, role);
        let door = match from {
            Some(from) if is_sent => directory.send_on(now, name, joiner, from)?,
            _ => directory.find(now, name, joiner, from.map(|from| &**from))?,
        };
        let freed = match role {
            Role::Spectator => self.free_a_view(directory, &door, joiner),
            _ => self.free_a_seat(now, directory, &door, joiner),
        };
        let Some((mut door, displaced)) = freed else { return Ok(door) };
        let text = format!("{} is full, and your network has more than its share of the seats", door.name);
        self.tell(displaced, Note::personal(NoteKind::Displaced, text));
        door.displaces = Some(displaced);
        Ok(door)
    }

    pub(super) fn joiner(&self, user: UserId, role: Role) -> Joiner {
        Joiner { user, address: lock(&self.state).queue.address_of(user), role }
    }

    fn free_a_seat(
        &self,
        now: Duration,
        directory: &Directory,
        door: &RoomRoute,
        joiner: Joiner,
    ) -> Option<(RoomRoute, UserId)> {
        let seats = directory.full_seats(now, &door.name, joiner.user)?;
        self.may_have_a_giver(seats, joiner)?;
        let holders = directory.seat_holders(&door.name);
        let displaced = self.choose(seats, &Vec::from_iter(holders.iter().map(|(user, _)| *user)), joiner)?;
        let (_, line) = holders.iter().find(|(user, _)| *user == displaced)?;
        Some((directory.reassign(now, line, displaced, joiner.user)?, displaced))
    }

    fn free_a_view(&self, directory: &Directory, door: &RoomRoute, joiner: Joiner) -> Option<(RoomRoute, UserId)> {
        let seats = directory.spectator_seats(&door.name)?;
        self.may_have_a_giver(seats, joiner)?;
        let mut players = directory.players(&door.name)?;
        players.sort_unstable();
        let present = Vec::from_iter(lock(&self.state).members(&Group::Room(door.name.clone())));
        let spectators = Vec::from_iter(present.into_iter().filter(|user| players.binary_search(user).is_err()));
        if spectators.len() < seats || spectators.contains(&joiner.user) {
            return None;
        }
        Some((door.clone(), self.choose(seats, &spectators, joiner)?))
    }

    /// Nobody holds more seats than places on the server. So a flood of joins from one address is refused cheaply.
    fn may_have_a_giver(&self, seats: usize, joiner: Joiner) -> Option<()> {
        (lock(&self.state).queue.places_held.most_but(joiner.address) > share(seats)).then_some(())
    }

    /// The holder who is to make way: of the address furthest over its share, one who has dropped out, or else the last
    /// to have come.
    fn choose(&self, seats: usize, holders: &[UserId], joiner: Joiner) -> Option<UserId> {
        let state = lock(&self.state);
        let held = Tally::from_iter(holders.iter().filter_map(|user| state.queue.address_of(*user)));
        let giver = held.giver(seats, joiner.address)?;
        let theirs = holders.iter().copied().filter(|user| state.queue.address_of(*user) == Some(giver));
        let is_away = |user| state.visitors.get(&user).is_none_or(|visitor| visitor.connection.is_none());
        theirs.max_by_key(|user| (is_away(*user), state.queue.seniority_of(*user)))
    }
}
