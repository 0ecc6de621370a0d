//! Which room a player gets whom another room sends on. The sending room asks, and repeats that until the player has
//! arrived, so a promise makes each choice last. The player's gate is only told what was chosen.

use super::seating::{PROMISE, Wish, line_name};
use super::{Directory, Room, RoomRoute, SeatRequest, State};
use std::cmp::Reverse;
use std::sync::Arc;
use std::time::Duration;
use vivarium_base::error::{ErrorKind, Reason, ServerResult, require};
use vivarium_base::lock;
use vivarium_scene::{Origin, Purpose};
use vivarium_sync::{Role, UserId};
use vivarium_world::Placement;

/// A room that has not repeated its question for this long has stopped asking.
const ASKING: Duration = Duration::from_secs(1);

/// One player's way from a room to a name.
pub struct Sending<'a> {
    pub from: &'a Arc<str>,
    pub to: &'a str,
    pub placement: &'a Placement,
    /// The player's party, the player among them.
    pub members: Vec<UserId>,
}

/// What a room was last told about one of its players.
pub(super) struct Sent {
    room: Result<Arc<str>, Reason>,
    at: Duration,
}

impl Room {
    fn is_open_to_strangers(&self) -> bool {
        self.plan.line().is_some() || matches!(self.plan.purpose(), None | Some(Purpose::Strangers))
    }

    fn taken_seats(&self, now: Duration) -> usize {
        self.seated.len() + self.promised.values().filter(|until| now < **until).count()
    }

    fn has_seats_for(&self, now: Duration, users: &[UserId]) -> bool {
        self.taken_seats(now) + users.iter().filter(|user| !self.expects(now, **user)).count() <= self.seats
    }
}

impl Directory {
    pub(crate) fn send_on(&self, now: Duration, sending: &Sending, request: SeatRequest) -> ServerResult<RoomRoute> {
        let state = &mut *lock(&self.0);
        let SeatRequest { user, role, .. } = request;
        let wish = Wish::of(sending.to);
        let placed = match sending.placement {
            Placement::Instance(_) => {
                let has_closed = || ErrorKind::Unavailable.because("the party's instance has just closed");
                Some(state.instance_for(&wish, request)?.ok_or_else(has_closed)?)
            }
            _ if role == Role::Spectator || !state.families.contains_key(&*wish.stem) => None,
            Placement::Emptiest => state.emptiest_line(now, &wish.stem, sending.from, user)?,
            Placement::WithParty => state.line_for_party(now, &wish.stem, sending, request)?,
            Placement::Any => None,
        };
        let name = match placed.or_else(|| state.copy_sent_to(now, &wish, sending.from, user)) {
            Some(name) => name,
            None => {
                let is_open = state.rooms.contains_key(&*wish.exact()) || state.families.contains_key(&*wish.stem);
                require!(is_open || state.family_of(&wish).is_none(), Conflict as RoomClosed, "it has closed");
                state.room_for(now, &wish, request, Some(sending.from))?
            }
        };
        require!(name != *sending.from, Conflict as AlreadyInRoom, "you are in {name} already");
        state.rooms.get(&name).map_or(Ok(()), |room| room.check_party(request))?;
        let route = state.promise(now, &name, user, role)?;
        if let Some(room) = state.rooms.get_mut(&name).filter(|room| room.expects(now, user)) {
            room.senders.insert(user, sending.from.clone());
        }
        Ok(route)
    }

    /// Keeps what the room `from` was told, for a gate that asks later.
    pub(crate) fn note_sent(&self, now: Duration, from: &str, user: UserId, route: &Result<RoomRoute, Reason>) {
        if let Some(room) = lock(&self.0).rooms.get_mut(from) {
            let name = route.as_ref().map(|route| route.name.clone()).map_err(Reason::clone);
            room.sent.insert(user, Sent { room: name, at: now });
        }
    }

    pub(crate) fn forget_old_transfers(&self, now: Duration) {
        for room in lock(&self.0).rooms.values_mut() {
            room.sent.retain(|_, sent| now < sent.at + PROMISE);
        }
    }

    /// Where the user is going whom the room `from` has sent to the name `to`. It is `None` if that room has yet to ask.
    pub(crate) fn destination(
        &self,
        now: Duration,
        from: &str,
        to: &str,
        user: UserId,
    ) -> Option<Result<RoomRoute, Reason>> {
        let state = lock(&self.0);
        let sent = state.rooms.get(from).and_then(|room| room.sent.get(&user));
        let chosen = sent.and_then(|sent| state.rooms.get(sent.room.as_ref().ok()?));
        let is_sure =
            sent.is_some_and(|sent| now < sent.at + ASKING) || chosen.is_some_and(|room| room.seated.contains(&user));
        // An earlier center may have chosen, and the player may have arrived since.
        let arrived = || {
            let family = &state.family_of(&Wish::of(to))?.name;
            let has_them =
                |room: &&Room| room.plan.family == *family && *room.route.name != *from && room.seated.contains(&user);
            state.rooms.values().find(has_them)
        };
        match if is_sure { chosen } else { arrived().or(chosen) } {
            Some(room) => Some(Ok(room.route.clone())),
            None => sent?.room.clone().err().map(Err),
        }
    }
}

impl State {
    /// The copy of a template that the user was sent to a moment ago, even if it has filled up since.
    fn copy_sent_to(&self, now: Duration, wish: &Wish, from: &Arc<str>, user: UserId) -> Option<Arc<str>> {
        let is_theirs = |room: &&Room| {
            room.senders.get(&user) == Some(from)
                && room.expects(now, user)
                && matches!(room.plan.purpose(), Some(Purpose::Strangers))
                && *room.plan.family == *wish.stem
        };
        self.rooms.values().find(is_theirs).map(|room| room.route.name.clone())
    }

    /// A room cannot send a player to itself, so it is left out.
    fn other_lines(&self, family: &str, from: &str) -> Vec<&Room> {
        let lines = self.families.get(family).map_or(0, |family| family.plan.lines);
        let names = (1..=lines).map(|line| line_name(family, line)).filter(|name| name != from);
        names.filter_map(|name| self.rooms.get(&*name)).collect()
    }

    fn emptiest_line(
        &mut self,
        now: Duration,
        family: &str,
        from: &str,
        user: UserId,
    ) -> ServerResult<Option<Arc<str>>> {
        if self.family(family)?.plan.on_demand {
            return Ok(None);
        }
        let order = |room: &&Room| (!room.expects(now, user), room.taken_seats(now));
        let best = self.other_lines(family, from).into_iter().min_by_key(order);
        let is_unbeatable = best.is_some_and(|room| room.expects(now, user) || room.taken_seats(now) == 0);
        let best = best.map(|room| room.route.name.clone());
        Ok(if is_unbeatable { best } else { self.open_line(family).or(best) })
    }

    /// Seats are promised to all members who are in the sending room, as they may have been sent in the same tick. It gives
    /// `None` if no line has seats for those.
    fn line_for_party(
        &mut self,
        now: Duration,
        family: &str,
        Sending { from, members, .. }: &Sending,
        request: SeatRequest,
    ) -> ServerResult<Option<Arc<str>>> {
        request.party_keys()?;
        let plan = &self.family(family)?.plan;
        let is_template = plan.on_demand;
        let new_seats = (plan.spec.max_players as usize).saturating_sub(plan.bots.len());
        let is_here = |user: &UserId| self.rooms.get(*from).is_some_and(|room| room.seated.contains(user));
        let travellers = Vec::from_iter(members.iter().copied().filter(|user| *user == request.user || is_here(user)));
        let members_in = |room: &Room| members.iter().filter(|user| room.expects(now, **user)).count();
        let mut rooms = self.other_lines(family, from);
        if is_template {
            let takes_them = |room: &&Room| {
                *room.plan.family == *family
                    && room.route.name != **from
                    && room.is_open_to_strangers()
                    && (members_in(room) > 0 && !room.is_over
                        || self.families[family].filling.contains(&room.route.name))
            };
            rooms = self.rooms.values().filter(takes_them).collect();
        }
        // Those who have arrived are still in the sending room for a moment, and the player's own promise must hold meanwhile.
        let is_promised =
            |room: &Room| room.expects(now, request.user) && room.senders.get(&request.user) == Some(*from);
        rooms.retain(|room| is_promised(room) || room.has_seats_for(now, &travellers));
        let order = |room: &&Room| (!is_promised(room), Reverse(members_in(room)), !room.has_seats_for(now, members));
        let best = rooms.into_iter().min_by_key(order);
        let is_good = best.is_some_and(|room| members_in(room) > 0 || room.has_seats_for(now, members));
        let mut chosen = best.map(|room| room.route.name.clone());
        let would_a_new_one_do = if chosen.is_some() { members.len() } else { travellers.len() } <= new_seats;
        if !is_good && would_a_new_one_do {
            let opened = match is_template {
                true => self
                    .make_for(request.address, family, Origin::new(Purpose::Strangers), Vec::new())
                    .ok()
                    .map(|route| route.name),
                false => self.open_line(family),
            };
            chosen = opened.or(chosen);
        }
        if let Some(name) = &chosen {
            for user in travellers {
                self.promise(now, name, user, Role::Player)?;
            }
        }
        Ok(chosen)
    }
}
