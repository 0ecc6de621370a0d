//! What rooms keep in the store: their characters' belongings, and the luggage of those whom they send on.
//!
//! - **One writer.** A character's belongings in one game are checked out to one instance of a room at a time.
//! - **Cuts.** A room saves all that it has changed, as of one tick, in one transaction. So a trade is whole or absent.
//! - **One arrival.** Luggage is checked out too, to the room that takes it in, or else to the one that takes it back.
//!
//! An update names its instance and its tick, so it can be sent any number of times and counts once.

mod answers;
mod checkouts;
mod cuts;
#[cfg(test)]
pub(crate) mod tests;
mod transfers;
mod updates;

pub(crate) use checkouts::Checkouts;

use crate::records::Values;
use crate::{GameResult, Profile, Store};
use async_trait::async_trait;
use std::collections::{BTreeMap, BTreeSet};
use vivarium_base::error::ServerResult;
use vivarium_sync::{PlayerId, SeatId, Tick, UserId};
use vivarium_world::{Answer, Belongings, JournalEntry, Leaderboard, Mailbox, Query, Records};

pub type ProgressByGame = BTreeMap<String, Values>;

/// All that rooms and connections need of the store.
#[async_trait]
pub trait GameStore: crate::PartyStore {
    async fn update_room(&self, update: &RoomUpdate) -> ServerResult<RoomAnswer>;

    /// A result that is stored already changes nothing.
    async fn record_result(&self, result: &GameResult) -> ServerResult<()>;

    async fn profile(&self, user: UserId) -> ServerResult<Profile>;

    /// Does what no room may be there to do, such as ending listings that have expired. Call it every few seconds.
    async fn sweep(&self) -> ServerResult<()>;
}

#[derive(Debug, Clone, Default)]
pub struct RoomUpdate {
    pub instance: u64,
    pub room: String,
    pub game: String,
    /// It rises each time the instance is resumed, so that what an earlier host still sends counts for nothing.
    pub epoch: u32,
    /// The last tick that the room has made.
    pub tick: Tick,
    /// True if the room has just been restored from a log that ends at `tick`.
    pub is_resuming: bool,
    pub cut: Option<Cut>,
    /// These are answered after the cut has been saved.
    pub claims: Vec<Claim>,
    /// True if the instance has ended, and gives up all that it holds.
    pub is_closing: bool,
    /// Those with `progress` are given a score whenever that number is saved with a new value.
    pub boards: Vec<Leaderboard>,
    /// Each has the number that its answer gets. They are answered after the cut has been committed.
    pub queries: Vec<(u64, Query)>,
    /// Characters, each with the stamp of the mailbox that the room has. No mailbox has the stamp 0.
    pub watched: Vec<(u64, u64)>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Cut {
    /// Those that have changed or left since the last cut.
    pub characters: Vec<SavedCharacter>,
    /// Every entry that the room does not know to be saved, or whose answer it lacks, by rising number.
    pub journal: Vec<JournalEntry>,
    /// Everyone whom the room has sent on, and whose seat it still keeps.
    pub departures: Vec<Transfer>,
    /// The seats whose luggage it has taken in.
    pub arrivals: Vec<SeatId>,
    /// What was checked out to it, and it has not used.
    pub released_characters: BTreeSet<u64>,
    pub released_transfers: BTreeSet<SeatId>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct SavedCharacter {
    pub character: u64,
    /// Only those that are to be written.
    pub records: Records,
    /// The tick in which it left its seat, if it is handed back.
    pub left_at: Option<Tick>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Transfer {
    /// The seat that it has left, and the name of that seat's room.
    pub source: SeatId,
    pub room: String,
    pub character: Option<u64>,
    pub luggage: Vec<u8>,
    /// A guest's bag and records, which the store does not read. A room of another game gets none.
    pub belongings: Vec<u8>,
}

/// Asks for a character, for luggage, or for both together.
#[derive(Debug, Clone, Copy, Default)]
pub struct Claim {
    pub character: Option<u64>,
    pub transfer: Option<SeatId>,
    /// With it, the account's records are checked out too, so no other character of the account can be meanwhile.
    /// Without it, only the character's progress is loaded.
    pub with_belongings: bool,
    /// These two are for the caller, who may ask a holder to give way, and fence one that has ended.
    pub may_recall: bool,
    pub is_overdue: bool,
}

#[derive(Debug, Default, PartialEq)]
pub struct RoomAnswer {
    /// True if the store takes nothing more from this host of the instance.
    pub is_fenced: bool,
    /// The seated characters of the cut that were not saved, as they are deleted or checked out elsewhere.
    pub lost_characters: Vec<u64>,
    /// The players whom the room has sent on, and who have arrived somewhere.
    pub arrived: Vec<PlayerId>,
    /// One for each claim, in order.
    pub claims: Vec<ClaimAnswer>,
    /// The answers to the journal's entries and to the queries, by rising number.
    pub answers: Vec<(u64, Answer)>,
    /// The mailboxes of the watched characters whose stamps differ.
    pub mailboxes: Vec<(u64, Mailbox)>,
}

#[derive(Debug, PartialEq)]
pub enum ClaimAnswer {
    Granted(Grant),
    Held(Holder),
    /// The luggage has been taken in already.
    Gone,
}

#[derive(Debug, PartialEq)]
pub struct Grant {
    /// It is `None` if no character was claimed, or that has been deleted.
    pub belongings: Option<Belongings>,
    /// The luggage that was claimed, or any that the character was left with by a room that has ended.
    pub transfers: Vec<Transfer>,
}

/// The instance that is in the way of a claim.
#[derive(Debug, Clone, PartialEq)]
pub struct Holder {
    pub room: String,
    pub instance: u64,
    /// The character that it has: the one that was claimed, or another of the same account.
    pub character: Option<u64>,
    /// If it has this luggage, and not the character.
    pub transfer: Option<SeatId>,
}

impl RoomUpdate {
    /// It has the last epoch, so that no host can outrank it.
    pub fn new(instance: u64, room: &str, game: &str) -> Self {
        Self { instance, room: room.into(), game: game.into(), epoch: u32::MAX, ..Self::default() }
    }
}

#[async_trait]
impl GameStore for Store {
    async fn update_room(&self, update: &RoomUpdate) -> ServerResult<RoomAnswer> {
        let mut answer = self.commit_update(update).await?;
        if !answer.is_fenced {
            self.complete_answer(update, &mut answer).await?;
        }
        Ok(answer)
    }

    async fn record_result(&self, result: &GameResult) -> ServerResult<()> {
        self.results.write(self, result).await
    }

    async fn profile(&self, user: UserId) -> ServerResult<Profile> {
        Store::profile(self, user).await
    }

    async fn sweep(&self) -> ServerResult<()> {
        // One that fails must not keep the others from running.
        let outcomes = [
            self.finish_pending_purchases().await,
            self.expire_listings().await,
            self.end_goods_of_deleted().await,
            self.count_scores().await,
        ];
        outcomes.into_iter().collect()
    }
}
