//! Who is online, and where. It is in memory alone, so a center that takes over learns it from the gates.

use crate::chat::Chat;
use crate::gates::Gates;
use crate::queue::{Asker, Queue};
use std::collections::{BTreeSet, HashMap, VecDeque};
use std::sync::{Arc, Mutex};
use std::time::Duration;
use tokio::sync::Notify;
use vivarium_api::Person;
use vivarium_base::error::{ServerResult, require};
use vivarium_base::lock;
use vivarium_base::names::fold;
use vivarium_base::user::TicketClaims;
use vivarium_base::user::User;
use vivarium_bus::center::ToGate;
use vivarium_config::Config;
use vivarium_store::Profile;
use vivarium_sync::UserId;
use vivarium_sync::chat::Note;

/// A visitor is remembered this long past the life of a ticket, with their inbox.
const MEMORY: Duration = Duration::from_secs(60);
/// Beyond those who have a place.
const MAX_OTHER_VISITORS: usize = 50_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Connection {
    pub gate: u64,
    pub number: u64,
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
    pub connection: Option<Connection>,
    /// Of its connection: the character, and when the ticket was made.
    character: Option<u64>,
    issued_at: Duration,
    /// It was connected before this center led, and its profile has yet to be read.
    pub is_unread: bool,
    pub polls_until: Duration,
    /// Where its last kick falls among the numbers of notes, and what it is told.
    pub kicked: Option<(u64, String)>,
    kept_until: Duration,
    pub inbox: VecDeque<(u64, Arc<Note>)>,
    pub bell: Arc<Notify>,
}

pub(super) struct State {
    pub visitors: HashMap<UserId, Visitor>,
    groups: BTreeSet<(Group, UserId)>,
    pub queue: Queue,
    /// Tickets from before this time no longer count.
    expelled_at: HashMap<UserId, Duration>,
    pub gates: Gates,
    pub chat: Chat,
    ticket_life: Duration,
    grace: Duration,
    max_visitors: usize,
}

pub struct Presence {
    pub(super) state: Mutex<State>,
}

impl Visitor {
    pub fn is_online(&self, now: Duration) -> bool {
        self.connection.is_some() || now < self.polls_until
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
            connection: None,
            character: None,
            issued_at: Duration::ZERO,
            is_unread: false,
            polls_until: Duration::ZERO,
            kicked: None,
            kept_until: now,
            inbox: VecDeque::new(),
            bell: Arc::default(),
        });
        // A guest who has made an account may still hold a ticket from before.
        let newest = if user.is_guest() && !visitor.user.is_guest() { &visitor.user } else { user }.clone();
        self.change(user.id, |visitor| visitor.user = newest);
        let visitor = self.visitors.get_mut(&user.id).expect("it was just put there");
        visitor.kept_until = now + self.ticket_life + MEMORY;
        visitor
    }

    fn is_revoked(&self, pass: &TicketClaims) -> bool {
        self.expelled_at.get(&pass.user.id).is_some_and(|at| *at >= pass.issued_at)
    }

    fn is_at(&self, connection: Connection, user: UserId) -> bool {
        self.visitors.get(&user).is_some_and(|it| it.connection == Some(connection))
    }

    /// Any earlier connection of the user's is ended, at whichever gate.
    fn connect(&mut self, now: Duration, connection: Connection, TicketClaims { user, issued_at, .. }: &TicketClaims) {
        self.queue.connect(user.id, user.address.filter(|_| !user.is_master));
        let visitor = self.meet(now, user);
        (visitor.character, visitor.issued_at) = (user.character.as_ref().map(|(id, _)| *id), *issued_at);
        if let Some(earlier) = visitor.connection.replace(connection).filter(|earlier| *earlier != connection) {
            self.gates.send(earlier.gate, ToGate::Replace { connection: earlier.number });
            self.change(user.id, |visitor| visitor.room = None);
        }
    }

    fn disconnect(&mut self, now: Duration, user: UserId, grace: Duration) {
        self.queue.disconnect(now, user, now + grace);
        self.change(user, |visitor| {
            (visitor.connection, visitor.room) = (None, None);
            visitor.kept_until = visitor.kept_until.max(now + MEMORY);
        });
    }

    fn expel(&mut self, now: Duration, user: UserId, sessions: Option<Vec<u64>>, why: String) {
        self.expelled_at.insert(user, now);
        if sessions.is_none() {
            self.queue.forget(user);
        }
        let Some(visitor) = self.visitors.get_mut(&user) else { return };
        visitor.polls_until = Duration::ZERO;
        visitor.bell.notify_waiters();
        if let Some(Connection { gate, .. }) = visitor.connection {
            self.gates.send(gate, ToGate::Expel { user, sessions, why });
        }
    }

    pub fn disconnect_all(&mut self, now: Duration, gate: u64) {
        let there = self.visitors.values().filter(|it| it.connection.is_some_and(|connection| connection.gate == gate));
        Vec::from_iter(there.map(|it| it.user.id)).into_iter().for_each(|user| self.disconnect(now, user, self.grace));
    }
}

impl Presence {
    pub fn new(now: Duration, config: &Config) -> Self {
        let places = config.login.max_online as usize;
        let state = State {
            visitors: HashMap::new(),
            groups: BTreeSet::new(),
            queue: Queue::new(places),
            expelled_at: HashMap::new(),
            gates: Gates::default(),
            chat: Chat::new(now),
            ticket_life: config.login.ticket_life,
            grace: config.clients.grace,
            max_visitors: places + MAX_OTHER_VISITORS,
        };
        Self { state: state.into() }
    }

    /// Gives one of the server's places for the life of a ticket, or says where the user stands in the queue. A
    /// game master does not queue, nor one who `is_awaited` in a game.
    pub fn ask_for_place(&self, now: Duration, user: &User, is_awaited: bool) -> ServerResult<()> {
        let state = &mut *lock(&self.state);
        let asker = Asker { user: user.id, address: user.address, skips: user.is_master || is_awaited };
        if let Some(displaced) = state.queue.ask(now, asker, state.ticket_life)? {
            let why = "the server is full, and your network has more than its share of the places";
            state.expel(now, displaced, None, why.into());
        }
        Ok(())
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
    pub fn meet(&self, now: Duration, user: &User) -> ServerResult<bool> {
        let mut state = lock(&self.state);
        let has_space = state.visitors.len() < state.max_visitors || state.visitors.contains_key(&user.id);
        require!(has_space || state.queue.knows(user.id), Unavailable, "too many people are online: try again soon");
        Ok(state.meet(now, user).read_at.is_none())
    }

    /// Of two readings, the one that began later counts.
    pub fn refresh(&self, user: UserId, profile: Profile, read_at: Duration) {
        lock(&self.state).change(user, |visitor| {
            if visitor.read_at <= Some(read_at) {
                (visitor.profile, visitor.read_at, visitor.is_unread) = (profile, Some(read_at), false);
            }
        });
    }

    /// False if, since the ticket was made, the user has been expelled or has given up the last place.
    pub(super) fn connect(&self, now: Duration, connection: Connection, pass: &TicketClaims) -> bool {
        let mut state = lock(&self.state);
        let is_honoured = state.queue.admits(pass.user.id) && !state.is_revoked(pass);
        if is_honoured {
            state.connect(now, connection, pass);
        }
        is_honoured
    }

    /// Learns of a connection that was made earlier. If it may not last, returns the order that ends it.
    pub(super) fn reconnect(
        &self,
        now: Duration,
        at: Connection,
        pass: &TicketClaims,
        room: Option<Arc<str>>,
    ) -> Option<ToGate> {
        let (mut state, connection) = (lock(&self.state), at.number);
        if state.is_revoked(pass) {
            return Some(ToGate::Revoke { connection });
        }
        if state.visitors.get(&pass.user.id).is_some_and(|it| it.connection.is_some() && it.issued_at > pass.issued_at)
        {
            return Some(ToGate::Replace { connection });
        }
        state.connect(now, at, pass);
        state.change(pass.user.id, |visitor| (visitor.room, visitor.is_unread) = (room, visitor.read_at.is_none()));
        None
    }

    /// Those who are connected, and whose profiles have not been read.
    pub fn unread(&self) -> Vec<UserId> {
        let state = lock(&self.state);
        let unread = state.visitors.values().filter(|it| it.connection.is_some() && it.read_at.is_none());
        unread.map(|it| it.user.id).collect()
    }

    /// The user's place is kept for `grace`.
    pub(super) fn disconnect(&self, now: Duration, connection: Connection, user: UserId, grace: Duration) {
        let mut state = lock(&self.state);
        if state.is_at(connection, user) {
            state.disconnect(now, user, grace);
        }
    }

    pub fn user(&self, id: UserId) -> Option<User> {
        lock(&self.state).visitors.get(&id).map(|visitor| visitor.user.clone())
    }

    pub fn plays_as(&self, user: UserId, character: u64) -> bool {
        lock(&self.state)
            .visitors
            .get(&user)
            .is_some_and(|it| it.connection.is_some() && it.character == Some(character))
    }

    pub(super) fn note_room(&self, connection: Connection, user: UserId, room: Option<Arc<str>>) {
        let mut state = lock(&self.state);
        if state.is_at(connection, user) {
            state.change(user, |visitor| visitor.room = room);
        }
    }

    /// Ends the connection that was made with one of these sessions, or with any, and voids the user's tickets.
    pub fn expel(&self, now: Duration, user: UserId, sessions: Option<Vec<u64>>, why: impl Into<String>) {
        lock(&self.state).expel(now, user, sessions, why.into());
    }

    /// Expels a user, and also ends each reading of their inbox that has begun, which is how a menu is online.
    pub fn kick(&self, now: Duration, user: UserId, why: String) {
        let state = &mut *lock(&self.state);
        let number = state.chat.next_number();
        state.visitors.entry(user).and_modify(|visitor| visitor.kicked = Some((number, why.clone())));
        state.expel(now, user, None, why);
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

    /// Forgets those who have gone.
    pub fn tidy(&self, now: Duration) {
        let state = &mut *lock(&self.state);
        state.expelled_at.retain(|_, at| now < *at + state.ticket_life + MEMORY);
        for (_, gone) in
            state.visitors.extract_if(|_, visitor| visitor.connection.is_none() && now >= visitor.kept_until)
        {
            gone.groups().for_each(|member| _ = state.groups.remove(&member));
        }
    }
}
