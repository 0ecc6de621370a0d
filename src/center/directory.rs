//! Which rooms are open. A room on demand is only a template: whoever joins it is sent to a room made from it, with
//! those who came just before or after.

use crate::metrics::RoomMetrics;
use crate::random;
use crate::scene::{BotPlan, FinishedGame, Origin, RoomPlan};
use std::collections::{BTreeMap, VecDeque};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use vivarium_sync::message::{MAX_ROOM_NAME_BYTES, Printable};
use vivarium_sync::{Role, UserId};

/// A seat is held this long for someone who was sent to it.
const PROMISE: Duration = Duration::from_secs(10);
/// The most rooms that one user can have asked for, and that are still open.
const MAX_ROOMS_A_USER: usize = 16;
/// The most rooms that a refusal lists.
const MAX_ROOMS_NAMED: usize = 8;
const MAX_FINISHED_GAMES: usize = 20;

/// The way into one room.
#[derive(Debug, Clone)]
pub struct Door {
    pub name: Arc<str>,
    /// Who asked for the room.
    pub opener: Option<UserId>,
    closed: Arc<AtomicBool>,
}

impl Door {
    pub fn is_closed(&self) -> bool {
        self.closed.load(Ordering::Relaxed)
    }
}

/// A room to be made from a template. Nobody is sent to it, so only those who know its name come.
pub struct Wish {
    pub bots: Vec<BotPlan>,
    pub listed: bool,
    /// Whose limit it counts against.
    pub user: Option<UserId>,
}

#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("{0}")]
    Invalid(String),
    #[error("{0}")]
    Busy(String),
}

/// A room or a template, as the public sees it.
pub struct Listing {
    pub name: Arc<str>,
    pub from: Arc<str>,
    pub game: String,
    pub max_players: u32,
    pub on_demand: bool,
    /// Whether a room can be made from it.
    pub copies: bool,
    /// The room's own, or those of each room made from the template.
    pub rooms: Vec<RoomMetrics>,
}

struct Room {
    door: Door,
    plan: RoomPlan,
    metrics: RoomMetrics,
    listed: bool,
    seated: Vec<UserId>,
    /// Who is on the way, and until when.
    promised: Vec<(UserId, Duration)>,
}

impl Room {
    fn seats(&self) -> usize {
        (self.plan.spec.max_players as usize).saturating_sub(self.plan.bots.len())
    }

    fn expects(&self, user: UserId) -> bool {
        self.seated.contains(&user) || self.promised.iter().any(|(other, _)| *other == user)
    }
}

struct Template {
    plan: RoomPlan,
    /// The rooms that strangers are sent to, oldest first. A room that has once been full takes no more.
    filling: VecDeque<Arc<str>>,
    made: u64,
}

struct State {
    templates: BTreeMap<Arc<str>, Template>,
    rooms: BTreeMap<Arc<str>, Room>,
    /// Newest first.
    finished: VecDeque<FinishedGame>,
    max_rooms: usize,
    launch: Box<dyn FnMut(&RoomPlan) -> RoomMetrics + Send>,
}

pub struct Directory(Mutex<State>);

impl Directory {
    /// `launch` has a room run. It is called now for each plan that is not a template, and later for each room that is
    /// made from one, while no more than `max_rooms` are open. A `resumed` room takes the place of the plan of its name.
    pub fn new(
        plans: Vec<RoomPlan>,
        resumed: Vec<RoomPlan>,
        max_rooms: usize,
        launch: impl FnMut(&RoomPlan) -> RoomMetrics + Send + 'static,
    ) -> Self {
        let mut state = State {
            templates: BTreeMap::new(),
            rooms: BTreeMap::new(),
            finished: VecDeque::new(),
            max_rooms,
            launch: Box::new(launch),
        };
        for plan in plans {
            if plan.on_demand || plan.copies {
                let plan = RoomPlan { on_demand: true, ..plan.clone() };
                state.templates.insert(plan.name.clone(), Template { plan, filling: VecDeque::new(), made: 0 });
            }
            if !plan.on_demand && resumed.iter().all(|other| other.name != plan.name) {
                state.launch(plan);
            }
        }
        resumed.into_iter().for_each(|plan| drop(state.launch(plan)));
        Self(Mutex::new(state))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The room for a user who asks for `name`.
    pub fn find(&self, now: Duration, name: &str, user: UserId, role: Role) -> Result<Door, Refusal> {
        let (mut state, name) = (self.state(), name.trim().to_ascii_lowercase());
        if let Some(room) = state.rooms.get(name.as_str()) {
            return Ok(room.door.clone());
        }
        state.template(&name)?;
        if role == Role::Spectator { state.seat_spectator(&name) } else { state.seat_player(now, &name, user) }
    }

    pub fn open(&self, template: &str, wish: Wish) -> Result<Door, Refusal> {
        let mut state = self.state();
        let is_theirs = |room: &&Room| room.door.opener.is_some() && room.door.opener == wish.user;
        if state.rooms.values().filter(is_theirs).count() >= MAX_ROOMS_A_USER {
            return Err(Refusal::Busy(format!("you have opened {MAX_ROOMS_A_USER} rooms: wait until one closes")));
        }
        state.make(&template.trim().to_ascii_lowercase(), wish, false)
    }

    pub fn template(&self, name: &str) -> Result<RoomPlan, Refusal> {
        Ok(self.state().template(&name.trim().to_ascii_lowercase())?.plan.clone())
    }

    /// Takes note of the people who now play in a room.
    pub fn note(&self, name: &str, seated: Vec<UserId>) {
        let state = &mut *self.state();
        let Some(room) = state.rooms.get_mut(name) else { return };
        room.promised.retain(|(user, _)| !seated.contains(user));
        room.seated = seated;
        if room.seated.len() >= room.seats()
            && let Some(template) = state.templates.get_mut(&room.plan.family)
        {
            template.filling.retain(|other| &**other != name);
        }
    }

    /// Takes note of a result, if its room is listed.
    pub fn finish(&self, name: &str, game: FinishedGame) {
        let mut state = self.state();
        if state.rooms.get(name).is_some_and(|room| room.listed) {
            state.finished.push_front(game);
            state.finished.truncate(MAX_FINISHED_GAMES);
        }
    }

    /// The last games that ended since the server started, newest first.
    pub fn finished(&self) -> Vec<FinishedGame> {
        self.state().finished.clone().into()
    }

    pub fn close(&self, name: &str) {
        let mut state = self.state();
        let Some(room) = state.rooms.remove(name) else { return };
        room.door.closed.store(true, Ordering::Relaxed);
        if let Some(template) = state.templates.get_mut(&room.plan.family) {
            template.filling.retain(|other| &**other != name);
        }
    }

    /// In order of name.
    pub fn listings(&self) -> Vec<Listing> {
        let state = self.state();
        let listing = |plan: &RoomPlan, on_demand, rooms| Listing {
            name: plan.name.clone(),
            from: plan.family.clone(),
            game: plan.spec.game.clone(),
            max_players: plan.spec.max_players,
            on_demand,
            copies: state.templates.contains_key(&plan.name),
            rooms,
        };
        let mut all: BTreeMap<_, _> =
            state.templates.iter().map(|(name, template)| (name, listing(&template.plan, true, Vec::new()))).collect();
        for (name, room) in &state.rooms {
            if let Some(template) = all.get_mut(&room.plan.family).filter(|listing| listing.on_demand) {
                template.rooms.push(room.metrics.clone());
            }
            if room.listed {
                all.insert(name, listing(&room.plan, false, vec![room.metrics.clone()]));
            }
        }
        all.into_values().collect()
    }
}

impl State {
    fn template(&mut self, name: &str) -> Result<&mut Template, Refusal> {
        if self.rooms.contains_key(name) && !self.templates.contains_key(name) {
            return Err(Refusal::Invalid(format!("{name} cannot be copied: join it as it is")));
        }
        if !self.templates.contains_key(name) {
            let standing = self.rooms.iter().filter(|(_, room)| !room.plan.on_demand).map(|(name, _)| name);
            let known: Vec<&str> = standing
                .chain(self.templates.keys().filter(|name| !self.rooms.contains_key(*name)))
                .take(MAX_ROOMS_NAMED)
                .map(|it| &**it)
                .collect();
            let name: String = Printable(name).to_string().chars().take(MAX_ROOM_NAME_BYTES).collect();
            return Err(Refusal::Invalid(format!("there is no room \"{name}\"; try {}", known.join(", "))));
        }
        Ok(self.templates.get_mut(name).expect("it was just found"))
    }

    fn seat_spectator(&self, template: &str) -> Result<Door, Refusal> {
        let rooms = self.rooms.values().filter(|room| room.listed && &*room.plan.family == template);
        let liveliest = rooms.max_by_key(|room| (room.seated.len() >= room.seats(), room.seated.len()));
        liveliest.map(|room| room.door.clone()).ok_or(Refusal::Invalid(format!("nobody is playing {template} now")))
    }

    fn seat_player(&mut self, now: Duration, template: &str, user: UserId) -> Result<Door, Refusal> {
        let mut vacant = None;
        for name in &self.templates[template].filling {
            let Some(room) = self.rooms.get_mut(name) else { continue };
            room.promised.retain(|(_, until)| now < *until);
            if room.expects(user) {
                return Ok(room.door.clone());
            }
            if room.seated.len() + room.promised.len() < room.seats() {
                vacant.get_or_insert_with(|| room.door.clone());
            }
        }
        let door = match vacant {
            Some(door) => door,
            None => self.make(template, Wish { bots: Vec::new(), listed: true, user: None }, true)?,
        };
        self.rooms.entry(door.name.clone()).and_modify(|room| room.promised.push((user, now + PROMISE)));
        Ok(door)
    }

    fn make(&mut self, name: &str, wish: Wish, matched: bool) -> Result<Door, Refusal> {
        let (open, limit) = (self.rooms.len(), self.max_rooms);
        let template = self.template(name)?;
        let mut plan = template.plan.clone();
        let bots = wish.bots.iter().map(|bot| bot.name.clone()).collect();
        plan.origin = Some(Origin { listed: wish.listed, opener: wish.user, matched, bots });
        plan.bots.extend(wish.bots);
        if plan.bots.len() > plan.spec.max_players as usize {
            return Err(Refusal::Invalid(format!("{name} has only {} seats for bots", plan.spec.max_players)));
        }
        if open >= limit {
            return Err(Refusal::Busy(format!("the server has its {limit} rooms open: try again soon")));
        }
        plan.spec.seed = plan.spec.seed.wrapping_add(template.made);
        template.made += 1;
        // The name of a room that is not listed is its password, so it is too long to guess.
        while plan.name == plan.family || self.rooms.contains_key(&plan.name) {
            plan.name = format!("{name}-{}", hex::encode(random::bytes::<{ RoomPlan::SUFFIX_BYTES / 2 }>())).into();
        }
        Ok(self.launch(plan))
    }

    fn launch(&mut self, plan: RoomPlan) -> Door {
        let (listed, opener, matched) =
            plan.origin.as_ref().map_or((true, None, false), |it| (it.listed, it.opener, it.matched));
        if let Some(template) = self.templates.get_mut(&plan.family).filter(|_| matched) {
            template.filling.push_back(plan.name.clone());
        }
        let (door, metrics) = (Door { name: plan.name.clone(), opener, closed: Arc::default() }, (self.launch)(&plan));
        let plan = RoomPlan { resumed: None, ..plan };
        let room = Room { door: door.clone(), plan, metrics, listed, seated: Vec::new(), promised: Vec::new() };
        self.rooms.insert(door.name.clone(), room);
        door
    }
}
