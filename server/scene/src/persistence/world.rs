//! A persistent game's dealings with the store and the center: its journal, its records, its characters' mail, and their parties.
//!
//! The room's state has all that is unsaved. This keeps a copy, for the last cut of a room that has panicked.

use super::Persistence;
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;
use vivarium_sim::{Asked, Entry, Persistent, Place, RecordKey, Room};
use vivarium_store::{Cut, RoomUpdate};
use vivarium_sync::UserId;
use vivarium_world::{Action, Answer, JournalEntry, Leaderboard, Mailbox, Membership, Query, StoredRecord};

/// The store is asked this often whether mailboxes have changed, and for the answers that it still owes.
const POLL_INTERVAL: Duration = Duration::from_secs(2);
/// A journal of this length is saved before the save interval is over, so that each cut stays short.
const CUT_ENTRIES: usize = 500;
/// The most in one request. The others wait for the next.
const MAX_QUERIES: usize = 64;
/// More than this are passed over, as the center repeats them.
const MAX_WAITING_MEMBERSHIPS: usize = 4096;

#[derive(Default)]
pub struct WorldState {
    pub is_persistent: bool,
    /// It is `None` once the room has been told.
    place: Option<Place>,
    boards: Vec<Leaderboard>,
    /// The number of the last request that has been copied from the room.
    copied: u64,
    /// An action with an answer stays until the room has logged that answer. Until then, the store must keep the answer.
    journal: BTreeMap<u64, JournalEntry>,
    /// The actions whose answers the store has yet to give.
    unanswered: BTreeSet<u64>,
    queries: BTreeMap<u64, Query>,
    /// Those that have changed since the last cut, by character.
    records: BTreeMap<u64, BTreeMap<RecordKey, StoredRecord>>,
    /// The seated characters of a game that has goods, each with the stamp of its mailbox.
    stamps: BTreeMap<u64, u64>,
    polled_at: Duration,
    memberships: BTreeMap<UserId, Membership>,
}

impl WorldState {
    pub fn new(place: Option<Place>, room: &Room) -> Self {
        let is_persistent = room.persistent().is_some();
        let mut world = Self { is_persistent, place: place.filter(|_| is_persistent), ..Self::default() };
        world.note_boards(room);
        world
    }

    fn note_boards(&mut self, room: &Room) {
        let boards = || room.world_schema().leaderboards.iter().filter(|board| board.progress.is_some());
        if !boards().eq(&self.boards) {
            self.boards = boards().cloned().collect();
        }
    }

    pub fn has_changes(&self) -> bool {
        !self.records.is_empty() || self.journal.values().any(|entry| !entry.action.has_answer())
    }

    pub fn has_queries(&self) -> bool {
        !self.queries.is_empty()
    }

    /// True while the room has work that it would not do asleep.
    pub fn is_waiting(&self) -> bool {
        self.has_changes() || self.has_queries() || !self.journal.is_empty()
    }

    pub fn is_poll_due(&self, now: Duration) -> bool {
        !(self.stamps.is_empty() && self.unanswered.is_empty()) && now >= self.polled_at + POLL_INTERVAL
    }

    /// True if a poll must bring a cut: to ask for an answer again, or to make way for the letters after those that were collected.
    pub fn polls_with_cut(&self) -> bool {
        let ends_letter =
            |entry: &JournalEntry| matches!(entry.action, Action::Collect { .. } | Action::Surrender { .. });
        !self.unanswered.is_empty() || self.journal.values().any(ends_letter)
    }

    /// The characters whose records have changed.
    pub fn changed_characters(&self) -> impl Iterator<Item = u64> {
        self.records.keys().copied()
    }

    /// Adds the journal, and each character's records to the last of its saves.
    pub fn fill_cut(&mut self, cut: &mut Cut) {
        cut.journal = self.journal.values().cloned().collect();
        self.journal.retain(|_, entry| entry.action.has_answer());
        let mut records = std::mem::take(&mut self.records);
        for saved in cut.characters.iter_mut().rev() {
            for ((scope, name), stored) in records.remove(&saved.character).into_iter().flatten() {
                saved.records.entry(scope).or_default().insert(name, stored);
            }
        }
    }

    /// Adds what a running room wants to be told.
    pub fn fill_questions(&mut self, now: Duration, update: &mut RoomUpdate) {
        update.queries =
            self.queries.iter().take(MAX_QUERIES).map(|(number, query)| (*number, query.clone())).collect();
        let is_poll = self.is_poll_due(now);
        if is_poll {
            self.polled_at = now;
        }
        let journal = update.cut.iter().flat_map(|cut| &cut.journal);
        let expectant = BTreeSet::from_iter(journal.filter_map(|entry| entry.action.awaits_mail()));
        let watched = self.stamps.iter().filter(|(character, _)| is_poll || expectant.contains(character));
        update.watched = watched.map(|(character, stamp)| (*character, *stamp)).collect();
    }

    pub fn boards(&self) -> Vec<Leaderboard> {
        self.boards.clone()
    }

    /// Returns the entries that tell the room. A game that hears an answer finds the letter that came of it.
    pub fn take_answers(&mut self, answers: Vec<(u64, Answer)>, mailboxes: Vec<(u64, Mailbox)>) -> Vec<Entry> {
        let mut entries = Vec::new();
        for (character, mailbox) in mailboxes {
            self.stamps.entry(character).and_modify(|stamp| *stamp = mailbox.stamp);
            entries.push(Entry::Mailbox { character, mailbox });
        }
        for (request, answer) in answers {
            if self.unanswered.remove(&request) || self.queries.remove(&request).is_some() {
                entries.push(Entry::Answer { request, answer });
            }
        }
        entries
    }

    pub fn take_entries(&mut self, room: &Room) -> Vec<Entry> {
        let mut entries = Vec::from_iter(self.place.take().map(Entry::Place));
        for (user, membership) in std::mem::take(&mut self.memberships) {
            let seat = room.persistent().zip(room.players().of_user(user));
            if seat.is_some_and(|(persistent, player)| {
                persistent.bag(player).is_some() && *persistent.membership(player) != membership
            }) {
                entries.push(Entry::Party { user, membership });
            }
        }
        entries
    }
}

impl Persistence {
    /// Takes what the center says of a user's party.
    pub fn note_membership(&mut self, user: UserId, membership: Membership) {
        if self.world.is_persistent && self.world.memberships.len() < MAX_WAITING_MEMBERSHIPS {
            self.world.memberships.insert(user, membership);
        }
    }

    /// Copies what the room has done since it was last looked at. `since` is the first tick whose records are new.
    pub(super) fn note_world(&mut self, room: &Room, since: vivarium_sync::Tick) {
        let Some(persistent) = room.persistent() else { return };
        self.world.note_boards(room);
        for (character, key, _, stored) in persistent.unsaved_records().filter(|(.., tick, _)| *tick >= since) {
            self.world.records.entry(character).or_default().insert(key.clone(), stored.clone());
        }
        self.note_journal(persistent);
        let has_goods = !persistent.schema().assets.is_empty();
        let watched = || {
            persistent
                .characters()
                .filter(|_| has_goods)
                .map(|(player, character)| (character, persistent.mailbox_stamp(player)))
        };
        let stamps = &mut self.world.stamps;
        if watched().count() != stamps.len()
            || watched().any(|(character, stamp)| stamps.get(&character) != Some(&stamp))
        {
            *stamps = watched().collect();
        }
    }

    fn note_journal(&mut self, persistent: &Persistent) {
        let world = &mut self.world;
        world.journal.retain(|number, _| persistent.journal().contains_key(number));
        let mut wants_ranks = false;
        for (&number, request) in persistent.journal().range(world.copied + 1..) {
            world.copied = number;
            match request.asked.clone() {
                Asked::Action(action) => {
                    self.is_cut_due |= action.has_answer() || action.awaits_mail().is_some();
                    world.unanswered.extend(action.has_answer().then_some(number));
                    world.journal.insert(number, JournalEntry { number, tick: request.tick, action });
                }
                Asked::Query(query) => {
                    wants_ranks |= matches!(query, Query::Ranking { .. });
                    world.queries.insert(number, query);
                }
            }
        }
        // A ranking must show the scores that the room has been given.
        self.is_cut_due |= wants_ranks && (world.has_changes() || !self.changed.is_empty());
        self.is_cut_due |= world.journal.len() - world.unanswered.len().min(world.journal.len()) >= CUT_ENTRIES;
    }
}
