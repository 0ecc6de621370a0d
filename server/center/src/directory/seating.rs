//! Which room someone who asks for a name is sent to. Whoever joins a template gets a room made from it, with those who
//! came just before or after. Whoever joins a full room gets a parallel line of it.

use super::{Directory, Room, RoomRoute, State, plain};
use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;
use vivarium_base::error::{ErrorKind, Refusal, ServerResult};
use vivarium_base::lock;
use vivarium_scene::{Origin, Purpose};
use vivarium_sync::{Role, UserId};

/// A seat is held this long for someone who was sent to it.
pub(super) const PROMISE: Duration = Duration::from_secs(10);

pub(super) fn line_name(family: &str, line: u32) -> String {
    if line == 1 { family.into() } else { format!("{family}.{line}") }
}

/// Someone who asks for a room.
#[derive(Clone, Copy)]
pub struct SeatRequest {
    pub user: UserId,
    /// Whose share their seat, and any room that is made for them, counts against.
    pub address: Option<IpAddr>,
    pub role: Role,
}

impl Room {
    pub(super) fn has_vacancy(&mut self, now: Duration) -> bool {
        let is_below = |room: &Self| room.seated.len() + room.promised.len() < room.seats;
        if !is_below(self) {
            self.promised.retain(|_, until| now < *until);
        }
        is_below(self)
    }

    pub(super) fn expects(&self, now: Duration, user: UserId) -> bool {
        self.seated.contains(&user) || self.promised.get(&user).is_some_and(|until| now < *until)
    }
}

impl Directory {
    /// The room for a user who asks for `name`, and is now in the room `from`.
    pub fn find(&self, now: Duration, name: &str, request: SeatRequest, from: Option<&str>) -> ServerResult<RoomRoute> {
        let SeatRequest { user, address, role } = request;
        let mut state = lock(&self.0);
        let name = plain(name);
        // A client that was cut off as it was sent on comes back to the room that it last knew of.
        let has_come_from_there = |room: &&Room| {
            room.senders.get(&user).is_some_and(|sender| **sender == *name) && room.seated.contains(&user)
        };
        if from.is_none()
            && let Some(room) = state.rooms.values().find(has_come_from_there)
        {
            return Ok(room.route.clone());
        }
        let line = name.rsplit_once('.').and_then(|(family, line)| Some((family, line.parse::<u32>().ok()?)));
        let family = line.map_or(&*name, |(family, _)| family);
        // From another line, the room's own name means its first.
        let is_in_line = from
            .and_then(|from| state.rooms.get(from))
            .is_some_and(|room| room.plan.line().is_some() && *room.plan.family == *family);
        let is_choice = line.is_some() || is_in_line || role == Role::Spectator || !state.families.contains_key(family);
        let chosen = state.rooms.get(&*line_name(family, line.map_or(1, |(_, line)| line))).filter(|_| is_choice);
        let name = match chosen {
            Some(room) => room.route.name.clone(),
            None => match (state.family(family)?.plan.on_demand, role) {
                (true, Role::Spectator) => state.fullest(family)?,
                (true, _) => state.game_for(now, family, user, address)?,
                (false, Role::Spectator) => family.into(),
                (false, _) => state.line_for(now, family, user),
            },
        };
        let room = state.rooms.get_mut(&name).ok_or_else(Refusal::no_such_room)?;
        if role != Role::Spectator && !room.seated.contains(&user) && room.has_vacancy(now) {
            room.promised.insert(user, now + PROMISE);
        }
        Ok(room.route.clone())
    }

    /// Like [`find`](Self::find), when the room `from` sends the user on.
    pub fn send_on(&self, now: Duration, name: &str, request: SeatRequest, from: &Arc<str>) -> ServerResult<RoomRoute> {
        let user = request.user;
        // Both the room and the gate ask, and repeat it. They must get the same copy of a template, even once it is full.
        let is_theirs = |room: &&Room| {
            room.senders.get(&user) == Some(from)
                && room.expects(now, user)
                && matches!(room.plan.purpose(), Some(Purpose::Strangers))
                && *room.plan.family == plain(name)
        };
        if let Some(room) = lock(&self.0).rooms.values().find(is_theirs) {
            return Ok(room.route.clone());
        }
        let route = self.find(now, name, request, Some(from))?;
        if let Some(room) = lock(&self.0).rooms.get_mut(&route.name).filter(|room| room.expects(now, user)) {
            room.senders.insert(user, from.clone());
        }
        Ok(route)
    }

    /// Takes note of the people who now play in a room.
    pub fn note(&self, name: &str, seated: Vec<UserId>) {
        let state = &mut *lock(&self.0);
        let Some(room) = state.rooms.get_mut(name) else { return };
        room.seated = seated.into_iter().collect();
        room.promised.retain(|user, _| !room.seated.contains(user));
        room.senders.retain(|user, _| room.seated.contains(user) || room.promised.contains_key(user));
        if room.seated.len() >= room.seats
            && let Some(family) = state.families.get_mut(&room.plan.family)
        {
            family.filling.retain(|other| &**other != name);
        }
    }
}

impl State {
    fn fullest(&self, template: &str) -> ServerResult<Arc<str>> {
        let rooms = self.rooms.values().filter(|room| room.plan.is_listed() && &*room.plan.family == template);
        let fullest = rooms.max_by_key(|room| (room.seated.len() >= room.seats, room.seated.len()));
        let nobody = || ErrorKind::Conflict.because(format!("nobody is playing {template} now"));
        fullest.map(|room| room.route.name.clone()).ok_or_else(nobody)
    }

    /// The one of these that expects the user, or else the first with a vacancy.
    fn best_of(&mut self, now: Duration, names: &[Arc<str>], user: UserId) -> Option<Arc<str>> {
        let theirs = names.iter().find(|name| self.rooms.get(*name).is_some_and(|room| room.expects(now, user)));
        theirs
            .or_else(|| names.iter().find(|name| self.rooms.get_mut(*name).is_some_and(|room| room.has_vacancy(now))))
            .cloned()
    }

    fn game_for(
        &mut self,
        now: Duration,
        template: &str,
        user: UserId,
        address: Option<IpAddr>,
    ) -> ServerResult<Arc<str>> {
        let filling = Vec::from(self.families[template].filling.clone());
        match self.best_of(now, &filling, user) {
            Some(name) => Ok(name),
            None => {
                self.make_for(address, template, Origin::new(Purpose::Strangers), Vec::new()).map(|route| route.name)
            }
        }
    }

    /// If all lines are full, the first, which says so.
    fn line_for(&mut self, now: Duration, family: &str, user: UserId) -> Arc<str> {
        let plan = &self.families[family].plan;
        let has_seats = plan.bots.len() < plan.spec.max_players as usize;
        let names: Vec<Arc<str>> = (1..=plan.lines).map(|line| line_name(family, line).into()).collect();
        let found = self.best_of(now, &names, user).or_else(|| {
            let (line, name) =
                (1..).zip(&names).skip(1).find(|(_, name)| has_seats && !self.rooms.contains_key(*name))?;
            self.make(family, Some(name.to_string()), Origin::new(Purpose::Line(line)), Vec::new())
                .ok()
                .map(|route| route.name)
        });
        found.unwrap_or_else(|| family.into())
    }
}
