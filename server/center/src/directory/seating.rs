//! Which room someone who asks for a name is sent to. Whoever joins a template gets a room made from it, with those who
//! came just before or after. Whoever joins a full room gets a parallel line of it.

use super::{Directory, PartyKeys, Room, RoomRoute, State, plain};
use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;
use vivarium_base::error::{ErrorKind, Refusal, ServerResult};
use vivarium_base::lock;
use vivarium_config::SUFFIX_BYTES;
use vivarium_scene::{Origin, Purpose, RoomPlan};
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
    /// True for an admin or a game master, who may watch any room.
    pub is_staff: bool,
    /// It is `None` until the center has read the parties.
    pub party: Option<PartyKeys>,
}

/// A name that was asked for, such as `town` or `town.2`.
pub(super) struct Wish {
    /// The name without the number of a line. It need not be a family's.
    pub stem: String,
    line: Option<u32>,
}

impl Wish {
    pub fn of(name: &str) -> Self {
        let name = plain(name);
        match name.rsplit_once('.').and_then(|(stem, line)| Some((stem, line.parse().ok()?))) {
            Some((stem, line)) => Self { stem: stem.into(), line: Some(line) },
            None => Self { stem: name, line: None },
        }
    }

    /// The name of the one room that it names, if that is open.
    pub fn exact(&self) -> String {
        line_name(&self.stem, self.line.unwrap_or(1))
    }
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
    /// Takes note of the people who now play in a room.
    pub fn note(&self, name: &str, seated: Vec<UserId>) {
        let state = &mut *lock(&self.0);
        let Some(room) = state.rooms.get_mut(name) else { return };
        if room.plan.is_persistent {
            // Whoever comes back from a failed transfer has a new seat, and never was without one.
            let is_new = |user: &&UserId| !room.seated.contains(user) || room.sent.contains_key(user);
            state.newcomers.extend(seated.iter().filter(is_new));
            if !state.newcomers.is_empty() {
                state.has_newcomers.notify_one();
            }
        }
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
    /// The room for a user who may enter what they wish for, and is now in the room `from`.
    pub(super) fn room_for(
        &mut self,
        now: Duration,
        wish: &Wish,
        request: SeatRequest,
        from: Option<&str>,
    ) -> ServerResult<Arc<str>> {
        let SeatRequest { user, address, role, .. } = request;
        let family = &*wish.stem;
        // From another line, the room's own name means its first.
        let is_in_line = from
            .and_then(|from| self.rooms.get(from))
            .is_some_and(|room| room.plan.line().is_some() && *room.plan.family == *family);
        let is_choice =
            wish.line.is_some() || is_in_line || role == Role::Spectator || !self.families.contains_key(family);
        if let Some(room) = self.rooms.get(&*wish.exact()).filter(|_| is_choice) {
            return Ok(room.route.name.clone());
        }
        match (self.family(family)?.plan.on_demand, role) {
            (true, Role::Spectator) => self.fullest(family),
            (true, _) => self.game_for(now, family, user, address),
            (false, Role::Spectator) => Ok(family.into()),
            (false, _) => Ok(self.line_for(now, family, user)),
        }
    }

    /// Holds a seat there for the user, if there is one.
    pub(super) fn promise(&mut self, now: Duration, name: &str, user: UserId, role: Role) -> ServerResult<RoomRoute> {
        let room = self.rooms.get_mut(name).ok_or_else(Refusal::no_such_room)?;
        if role != Role::Spectator && !room.seated.contains(&user) && room.has_vacancy(now) {
            room.promised.insert(user, now + PROMISE);
        }
        Ok(room.route.clone())
    }

    /// The family of the room that is wished for, even if that is a line or a copy which has closed.
    pub(super) fn family_of(&self, wish: &Wish) -> Option<&RoomPlan> {
        let open = self.rooms.get(&*wish.exact()).map(|room| &*room.plan.family);
        let is_suffix = |suffix: &str| suffix.len() + 1 == SUFFIX_BYTES && hex::decode(suffix).is_ok();
        let copied = wish.stem.rsplit_once('-').filter(|(_, suffix)| is_suffix(suffix)).map(|(family, _)| family);
        let family = open.or(Some(&wish.stem)).and_then(|name| self.families.get(name));
        family.or_else(|| self.families.get(copied?)).map(|family| &family.plan)
    }

    /// The first line of the family that is not open, once it has been opened.
    pub(super) fn open_line(&mut self, family: &str) -> Option<Arc<str>> {
        let plan = &self.families.get(family)?.plan;
        let has_seats = plan.bots.len() < plan.spec.max_players as usize;
        let line = (2..=plan.lines).find(|line| has_seats && !self.rooms.contains_key(&*line_name(family, *line)))?;
        let made = self.make(family, Some(line_name(family, line)), Origin::new(Purpose::Line(line)), Vec::new());
        made.ok().map(|route| route.name)
    }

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
        let lines = 1..=self.families[family].plan.lines;
        let names: Vec<Arc<str>> = lines.map(|line| line_name(family, line).into()).collect();
        let found = self.best_of(now, &names, user).or_else(|| self.open_line(family));
        found.unwrap_or_else(|| family.into())
    }
}
