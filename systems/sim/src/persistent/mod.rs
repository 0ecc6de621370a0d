//! A room's part of a persistent world: its players' bags, records, mail, trades and parties, and what it asks of the store.
//!
//! All of it is state, in one resource. A change takes effect within its tick, and adds an action to the journal, where that stays
//! until an entry says that the store has it. So the end of a log is enough to save a room that has died.

mod admission;
mod bags;
mod journal;
mod mail;
mod market;
mod memory;
mod parties;
mod records;
mod seats;
mod table;
mod trades;

pub use admission::{Admission, Admit, Newcomer};
pub(crate) use admission::{Redirected, admit};
pub use journal::{Asked, Request, RequestId};
pub use memory::MemoryStore;
pub use records::{RecordKey, SavedRecord};
pub(crate) use records::{Saving, watch_record};
pub use seats::Leaving;
pub(crate) use seats::{Carried, bag_field, begin_tick, close, hand_back_guests, open, take_entry};
pub use trades::{Trade, TradeEnding, TradeStage};

use crate::schedule::{Encoding, Publish};
use crate::state::{Part, Watch};
use crate::{AppState, Room};
use bags::Bag;
use bevy_app::App;
use bevy_ecs::prelude::*;
use journal::Allowance;
use records::HeldRecord;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::sync::Arc;
use table::{AnyTable, Table};
use vivarium_sync::codec::{self, LARGE};
use vivarium_sync::{PlayerId, Tick, UserId};
use vivarium_world::{Answer, Belongings, Denied, Mailbox, Membership, PartyRequest, StoredRecord, WorldSchema};

const TABLES: usize = 10;

/// Which room this is. The server says so before it seats anyone.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    /// Its own name, such as `town.2`.
    pub room: String,
    /// Its name in the configuration, which its lines and its copies share.
    pub family: String,
    /// Lines are counted from 1.
    pub line: u32,
}

/// Something that has happened since the last tick.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum News {
    /// The store has answered a request. The player who made it may have left.
    Answer {
        request: RequestId,
        player: Option<PlayerId>,
        answer: Answer,
        #[doc(hidden)]
        tag: String,
    },
    /// A player's trade has changed, or has ended so.
    Trade { player: PlayerId, ending: Option<TradeEnding> },
    /// A player's letters or shop tokens have changed from outside, or an admin has taken goods back.
    Mail(PlayerId),
    /// A player's party or invitations have changed.
    Party(PlayerId),
}

#[derive(Default, Serialize, Deserialize)]
struct State {
    place: Table<(), Place>,
    /// A seat has one from when its player joins until they leave or are sent on.
    bags: Table<PlayerId, Bag>,
    mailboxes: Table<PlayerId, Mailbox>,
    records: Table<(PlayerId, RecordKey), HeldRecord>,
    /// By character, each with the tick of its last change.
    unsaved_records: Table<(u64, RecordKey), (Tick, StoredRecord)>,
    trades: Table<PlayerId, Trade>,
    /// What the next tick is to tell of trades.
    trade_news: Table<PlayerId, Vec<Option<TradeEnding>>>,
    parties: Table<PlayerId, Membership>,
    journal: Table<u64, Request>,
    /// By player, or with `None` the room's own.
    allowances: Table<Option<PlayerId>, Allowance>,
    counters: Counters,
}

#[derive(Default, Clone, Copy, Serialize, Deserialize)]
struct Counters {
    /// The last that was given to a request or to a trade's revision.
    number: u64,
    /// Of all that is in the journal.
    weight: u64,
}

macro_rules! tables {
    ($($borrow:tt)+) => {
        [
            $($borrow)+.place,
            $($borrow)+.bags,
            $($borrow)+.mailboxes,
            $($borrow)+.records,
            $($borrow)+.unsaved_records,
            $($borrow)+.trades,
            $($borrow)+.trade_news,
            $($borrow)+.parties,
            $($borrow)+.journal,
            $($borrow)+.allowances,
        ]
    };
}

impl State {
    fn tables(&self) -> [&dyn AnyTable; TABLES] {
        tables!(&self)
    }

    fn tables_mut(&mut self) -> [&mut dyn AnyTable; TABLES] {
        tables!(&mut self)
    }

    fn hash(&self, of_table: impl Fn(&dyn AnyTable, u64) -> u64) -> u64 {
        let tables = self.tables().into_iter().zip(0..).map(|(table, seed)| of_table(table, seed));
        tables.fold(self.counters.number, u64::wrapping_add)
    }
}

/// What lasts beyond a room: goods, trades, mail, the market, shop tokens, leaderboards, parties and the game's own records.
/// A game has this resource once it declares any of those in its [`Schema`](crate::Schema).
///
/// A method that returns [`Denied`] has changed nothing. One that returns a [`RequestId`] asks the store, whose answer comes in the
/// [`news`](Self::news) of a later tick.
#[derive(Resource)]
pub struct Persistent {
    state: State,
    schema: Arc<WorldSchema>,
    tick_rate: u32,
    /// None of the rest is state, since each tick sets it anew.
    now: Tick,
    news: Vec<News>,
    /// The seats that have been given belongings in this tick, whose records have yet to be read.
    opened: BTreeSet<PlayerId>,
    party_requests: Vec<(UserId, PartyRequest)>,
    leavers: Vec<PlayerId>,
    handed_back: Vec<(u64, Belongings)>,
}

/// How far a tick had got.
#[doc(hidden)]
pub struct Savepoint {
    changes: [usize; TABLES],
    counters: Counters,
    party_requests: usize,
}

impl Persistent {
    /// What the game has declared.
    pub fn schema(&self) -> &WorldSchema {
        &self.schema
    }

    /// It is `None` in a room that no server runs.
    pub fn place(&self) -> Option<&Place> {
        self.state.place.get(&())
    }

    /// What has happened since the last tick, in order.
    pub fn news(&self) -> &[News] {
        &self.news
    }

    /// Does several things, or if one of them is denied, none.
    pub fn all_or_nothing<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T, Denied>) -> Result<T, Denied> {
        let savepoint = self.savepoint();
        work(self).inspect_err(|_| self.roll_back(savepoint))
    }

    #[doc(hidden)]
    pub fn savepoint(&self) -> Savepoint {
        Savepoint {
            changes: self.state.tables().map(AnyTable::changes),
            counters: self.state.counters,
            party_requests: self.party_requests.len(),
        }
    }

    /// The savepoint must be of this tick.
    #[doc(hidden)]
    pub fn roll_back(&mut self, savepoint: Savepoint) {
        for (table, changes) in self.state.tables_mut().into_iter().zip(savepoint.changes) {
            table.roll_back(changes);
        }
        self.state.counters = savepoint.counters;
        self.party_requests.truncate(savepoint.party_requests);
    }

    fn next_number(&mut self) -> u64 {
        self.state.counters.number += 1;
        self.state.counters.number
    }

    /// What changes from here on counts as of this tick, so that no earlier cut is taken to have saved it.
    pub(crate) fn set_now(&mut self, now: Tick) {
        self.now = now;
    }

    fn begin_tick(&mut self, now: Tick) {
        self.set_now(now);
        self.news.clear();
        self.opened.clear();
        self.handed_back.clear();
        self.tell_of_trades();
    }

    pub(crate) fn take_party_requests(&mut self) -> Vec<(UserId, PartyRequest)> {
        std::mem::take(&mut self.party_requests)
    }
}

impl Room {
    /// It is `None` unless the game is persistent.
    pub fn persistent(&self) -> Option<&Persistent> {
        self.world().get_resource()
    }
}

fn rehash(mut persistent: ResMut<Persistent>) {
    for (table, seed) in persistent.state.tables_mut().into_iter().zip(0..) {
        table.rehash(seed);
    }
}

/// `bag_field` is the place of the bag among the seats' fields.
pub(crate) fn register(app: &mut App, schema: Arc<WorldSchema>, tick_rate: u32, bag_field: Option<usize>) {
    let component = app.world_mut().register_component::<Persistent>();
    app.insert_resource(Persistent {
        state: State::default(),
        schema,
        tick_rate,
        now: 0,
        news: Vec::new(),
        opened: BTreeSet::new(),
        party_requests: Vec::new(),
        leavers: Vec::new(),
        handed_back: Vec::new(),
    });
    app.part(Part {
        name: "vivarium: persistent",
        component,
        hash: Some(|world, _| world.resource::<Persistent>().state.hash(|table, _| table.hash())),
        hash_afresh: |world, _| world.resource::<Persistent>().state.hash(|table, seed| table.hash_afresh(seed)),
        save: |world| codec::encode(&world.resource::<Persistent>().state),
        load: |world, _, bytes| {
            codec::decode::<State, LARGE>(bytes).map(|state| world.resource_mut::<Persistent>().state = state)
        },
    });
    app.init_resource::<Admission>()
        .init_resource::<records::RecordTypes>()
        .state::<Carried>("vivarium: carried")
        .state::<Redirected>("vivarium: redirected")
        .add_systems(Publish, (seats::publish_bags(bag_field), rehash).chain().in_set(Encoding));
}
