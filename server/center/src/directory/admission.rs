//! Which rooms a client may ask for by itself. A room that is only for transfers, and another party's instance, let it
//! do no more than take back a seat that it still has.

use super::seating::Wish;
use super::{Directory, Room, RoomRoute, SeatRequest, State};
use std::time::Duration;
use vivarium_base::error::{ErrorKind, RefusalCode, ServerResult};
use vivarium_base::lock;
use vivarium_sync::{Role, UserId};

impl Directory {
    /// The room for a client that asks for `name`, and is now in the room `from`. With `has_no_seat`, its gate has looked
    /// for its old seat in vain.
    pub fn find(
        &self,
        now: Duration,
        name: &str,
        request: SeatRequest,
        from: Option<&str>,
        has_no_seat: bool,
    ) -> ServerResult<RoomRoute> {
        let state = &mut *lock(&self.0);
        let SeatRequest { user, role, .. } = request;
        let mut wish = Wish::of(name);
        // A client that was cut off as it was sent on comes back to the room that it last knew of.
        let known = wish.exact();
        let has_come_from_there = |room: &&Room| {
            room.senders.get(&user).is_some_and(|sender| **sender == *known) && room.seated.contains(&user)
        };
        if from.is_none()
            && !has_no_seat
            && let Some(room) = state.rooms.values().find(has_come_from_there)
        {
            if state.check_entry(&Wish::of(&room.route.name), request).is_ok() {
                return Ok(room.route.clone());
            }
            wish = Wish::of(&room.route.name);
        }
        if let Err(refusal) = state.check_entry(&wish, request) {
            if let Some(room) = state.room_with_seat(&wish, user).filter(|_| !has_no_seat) {
                return Ok(RoomRoute { is_only_back: true, ..room.route.clone() });
            }
            let is_there = |entrance: &str| {
                from.and_then(|from| state.rooms.get(from)).is_some_and(|room| *room.plan.family == *entrance)
            };
            let entrance = state.family_of(&wish).and_then(|family| family.entrance.as_deref());
            wish = Wish::of(entrance.filter(|entrance| !is_there(entrance)).ok_or(refusal)?);
            state.check_entry(&wish, request)?;
        }
        let name = state.room_for(now, &wish, request, from)?;
        state.promise(now, &name, user, role)
    }
}

impl State {
    /// True if lists show the room, as anyone can join it.
    pub(super) fn is_offered(&self, room: &Room) -> bool {
        room.plan.is_listed() && !self.is_transfer_only(room)
    }

    /// A reload can change this, so the family knows it. The sides of a match must always get into their room.
    pub(super) fn is_transfer_only(&self, room: &Room) -> bool {
        let family = self.families.get(&room.plan.family).map_or(&room.plan, |family| &family.plan);
        family.is_transfer_only && room.plan.pairing().is_none()
    }

    /// Says why a client cannot have a new seat in what it wishes for, if so.
    fn check_entry(&self, wish: &Wish, request: SeatRequest) -> ServerResult<()> {
        if request.is_staff && request.role == Role::Spectator {
            return Ok(());
        }
        let room = self.rooms.get(&*wish.exact());
        let is_transfer_only = match room {
            Some(room) => self.is_transfer_only(room),
            None => self.family_of(wish).is_some_and(|family| family.is_transfer_only),
        };
        if is_transfer_only {
            let why = format!("{} can be reached only from within its game", wish.stem);
            return Err(ErrorKind::Forbidden.because(why).with_code(RefusalCode::TransferOnly));
        }
        room.map_or(Ok(()), |room| room.check_party(request))
    }

    /// The room of that name or family in which the user may still have a seat. Until a host has told of a room, anyone may.
    fn room_with_seat(&self, wish: &Wish, user: UserId) -> Option<&Room> {
        let named = self.rooms.get(&*wish.exact());
        let is_theirs = |room: &&Room| *room.plan.family == *wish.stem && room.seated.contains(&user);
        (named.filter(|room| room.seated.contains(&user)))
            .or_else(|| self.rooms.values().find(is_theirs))
            .or(named.filter(|room| room.instance.is_none()))
    }
}
