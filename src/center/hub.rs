//! Who is online, and where. It is in memory alone, so after a crash nobody is.

use super::characters::Characters;
use super::chat::Chat;
use super::queue::Queue;
use crate::config::Config;
use crate::lock;
use crate::login::{Pass, User};
use crate::names::fold;
use crate::refused::{Answer, require};
use crate::store::Profile;
use std::collections::{BTreeSet, HashMap, HashSet, VecDeque};
use std::sync::{Arc, Mutex};
use std::time::Duration;
use tokio::sync::Notify;
use vivarium_client::service::Person;
use vivarium_sync::UserId;
use vivarium_sync::chat::Note;

/// A visitor is remembered this long past the life of a ticket, with their inbox.
const MEMORY: Duration = Duration::from_secs(60);
/// Beyond those who have a place.
const MAX_OTHER_VISITORS: usize = 50_000;

/// What a gate is to do.
pub enum Order {
    Tell(Vec<UserId>, Arc<Note>),
    /// Ends the user's connection: if it is of one of these sessions, or of none.
    Expel {
        user: UserId,
        sessions: Option<Vec<u64>>,
        why: String,
    },
}

/// Visitors who can be found together.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Group {
    Room(Arc<str>),
    Guild(u64),
    /// By its folded name, or its chosen character's.
    Account(String),
    Guest(String),
}

pub(super) struct Visitor {
    pub user: User,
    pub profile: Profile,
    /// When the reading of the profile began.
    pub read_at: Option<Duration>,
    pub room: Option<Arc<str>>,
    pub is_connected: bool,
    /// Of its connection.
    character: Option<u64>,
    pub polls_until: Duration,
    kept_until: Duration,
    pub inbox: VecDeque<(u64, Arc<Note>)>,
    pub bell: Arc<Notify>,
}

pub(super) struct State {
    pub visitors: HashMap<UserId, Visitor>,
    groups: BTreeSet<(Group, UserId)>,
    queue: Queue,
    /// Tickets from before this time no longer count.
    expelled_at: HashMap<UserId, Duration>,
    pub orders: Vec<Order>,
    pub chat: Chat,
    ticket_life: Duration,
    max_visitors: usize,
}

pub struct Hub {
    pub(super) state: Mutex<State>,
    pub characters: Characters,
}

impl Visitor {
    pub fn is_online(&self, now: Duration) -> bool {
        self.is_connected || now < self.polls_until
    }

    fn groups(&self) -> impl Iterator<Item = (Group, UserId)> + use<> {
        let (id, name) = (self.user.id, fold(&self.user.name));
        let name = if self.user.is_guest() { Group::Guest(name) } else { Group::Account(name) };
        let character = self.user.character.as_ref().map(|(_, name)| Group::Account(fold(name)));
        let groups = [Some(name), character, self.room.clone().map(Group::Room), self.profile.guild.map(Group::Guild)];
        groups.into_iter().flatten().map(move |group| (group, id))
    }

    fn person(&self, now: Duration) -> Person {
        let User { id, ref name, is_master, .. } = self.user;
        let (is_guest, is_online, room) =
            (self.user.is_guest(), self.is_online(now), self.room.as_deref().map(Into::into));
        Person { id: id.0, name: name.clone(), is_guest, is_master, is_online, room, is_banned: false, is_muted: false }
    }
}

impl State {
    pub fn members(&self, group: &Group) -> impl Iterator<Item = UserId> {
        self.groups.range((group.clone(), UserId(0))..=(group.clone(), UserId(u64::MAX))).map(|(_, user)| *user)
    }

    /// Keeps the groups in step.
    fn change(&mut self, user: UserId, change: impl FnOnce(&mut Visitor)) {
        let Some(visitor) = self.visitors.get_mut(&user) else { return };
        visitor.groups().for_each(|member| _ = self.groups.remove(&member));
        change(visitor);
        self.groups.extend(visitor.groups());
    }

    fn meet(&mut self, now: Duration, user: &User) -> &mut Visitor {
        let visitor = self.visitors.entry(user.id).or_insert_with(|| Visitor {
            user: user.clone(),
            profile: Profile::default(),
            read_at: None,
            room: None,
            is_connected: false,
            character: None,
            polls_until: Duration::ZERO,
            kept_until: now,
            inbox: VecDeque::new(),
            bell: Arc::default(),
        });
        // A guest who has made an account may still hold a ticket from before.
        let newest = if user.is_guest() { &visitor.user } else { user }.clone();
        self.change(user.id, |visitor| visitor.user = newest);
        let visitor = self.visitors.get_mut(&user.id).expect("it was just put there");
        visitor.kept_until = now + self.ticket_life + MEMORY;
        visitor
    }
}

impl Hub {
    pub fn new(now: Duration, config: &Config) -> Self {
        let places = config.login.max_online as usize;
        let state = State {
            visitors: HashMap::new(),
            groups: BTreeSet::new(),
            queue: Queue::new(places),
            expelled_at: HashMap::new(),
            orders: Vec::new(),
            chat: Chat::new(now),
            ticket_life: config.login.ticket_life,
            max_visitors: places + MAX_OTHER_VISITORS,
        };
        Self { state: state.into(), characters: Characters::default() }
    }

    /// Gives one of the server's places for the life of a ticket, or says where the user stands in the queue. A
    /// game master does not queue, nor one who `is_awaited` in a game.
    pub fn ask_for_place(&self, now: Duration, user: &User, is_awaited: bool) -> Answer<()> {
        let state = &mut *lock(&self.state);
        state.queue.ask(now, user.id, user.is_master || is_awaited, state.ticket_life)
    }

    /// For those who have seats in rooms that were resumed.
    pub fn keep_places(&self, users: impl Iterator<Item = UserId>, until: Duration) {
        let mut state = lock(&self.state);
        users.for_each(|user| state.queue.keep(user, until));
    }

    /// Whether the user has a place, or waits for one.
    pub fn has_standing(&self, user: UserId) -> bool {
        lock(&self.state).queue.knows(user)
    }

    /// Those with a place, and those who wait.
    pub fn counts(&self, now: Duration) -> (usize, usize) {
        lock(&self.state).queue.counts(now)
    }

    /// Takes note of a user who may chat or connect. True if their profile has yet to be given to
    /// [`refresh`](Self::refresh).
    pub fn meet(&self, now: Duration, user: &User) -> Answer<bool> {
        let mut state = lock(&self.state);
        let has_space = state.visitors.len() < state.max_visitors || state.visitors.contains_key(&user.id);
        require!(has_space || state.queue.knows(user.id), Unavailable, "too many people are online: try again soon");
        Ok(state.meet(now, user).read_at.is_none())
    }

    /// Of two readings, the one that began later counts.
    pub fn refresh(&self, user: UserId, profile: Profile, read_at: Duration) {
        lock(&self.state).change(user, |visitor| {
            if visitor.read_at <= Some(read_at) {
                (visitor.profile, visitor.read_at) = (profile, Some(read_at));
            }
        });
    }

    /// False if, since the ticket was made, the user has been expelled or has given up the last place.
    pub fn honours(&self, pass: &Pass) -> bool {
        let (state, user) = (lock(&self.state), pass.user.id);
        state.queue.admits(user) && state.expelled_at.get(&user).is_none_or(|at| *at < pass.issued_at)
    }

    pub fn connect(&self, now: Duration, user: &User) {
        let mut state = lock(&self.state);
        state.queue.connect(user.id);
        let visitor = state.meet(now, user);
        (visitor.is_connected, visitor.character) = (true, user.character.as_ref().map(|(id, _)| *id));
    }

    /// The user's place is kept for `grace`.
    pub fn disconnect(&self, now: Duration, user: UserId, grace: Duration) {
        let mut state = lock(&self.state);
        state.queue.disconnect(now, user, now + grace);
        state.change(user, |visitor| {
            (visitor.is_connected, visitor.room) = (false, None);
            visitor.kept_until = visitor.kept_until.max(now + MEMORY);
        });
    }

    pub fn plays_as(&self, user: UserId, character: u64) -> bool {
        lock(&self.state).visitors.get(&user).is_some_and(|it| it.is_connected && it.character == Some(character))
    }

    pub fn note_room(&self, user: UserId, room: Option<Arc<str>>) {
        lock(&self.state).change(user, |visitor| visitor.room = room);
    }

    /// Ends the connection that was made with one of these sessions, or with any, and voids the user's tickets.
    pub fn expel(&self, now: Duration, user: UserId, sessions: Option<Vec<u64>>, why: impl Into<String>) {
        let mut state = lock(&self.state);
        state.expelled_at.insert(user, now);
        if sessions.is_none() {
            state.queue.forget(user);
        }
        if let Some(visitor) = state.visitors.get_mut(&user) {
            visitor.polls_until = Duration::ZERO;
            visitor.bell.notify_waiters();
        }
        state.orders.push(Order::Expel { user, sessions, why: why.into() });
    }

    pub fn take_orders(&self) -> Vec<Order> {
        std::mem::take(&mut lock(&self.state).orders)
    }

    /// Without sanctions.
    pub fn person(&self, now: Duration, user: UserId) -> Option<Person> {
        lock(&self.state).visitors.get(&user).map(|visitor| visitor.person(now))
    }

    /// Up to `most` guests who are online, and whose folded names begin so.
    pub fn guests(&self, now: Duration, start: &str, most: usize) -> Vec<Person> {
        let state = lock(&self.state);
        let from = state.groups.range((Group::Guest(start.into()), UserId(0))..);
        let named = from.take_while(|(group, _)| matches!(group, Group::Guest(name) if name.starts_with(start)));
        named.map(|(_, user)| state.visitors[user].person(now)).filter(|it| it.is_online).take(most).collect()
    }

    /// Forgets those who have gone. Returns the characters of the others.
    pub fn tidy(&self, now: Duration) -> HashSet<u64> {
        let state = &mut *lock(&self.state);
        state.expelled_at.retain(|_, at| now < *at + state.ticket_life + MEMORY);
        for (_, gone) in state.visitors.extract_if(|_, visitor| !visitor.is_connected && now >= visitor.kept_until) {
            gone.groups().for_each(|member| _ = state.groups.remove(&member));
        }
        let characters = |it: &Visitor| [it.character, it.user.character.as_ref().map(|(id, _)| *id)];
        state.visitors.values().flat_map(characters).flatten().collect()
    }
}
