//! What rooms keep in the store: their characters' progress, and the luggage of those whom they send on.
//!
//! - **One writer.** A character's progress in one game is checked out to one instance of a room at a time.
//! - **Cuts.** A room saves all that it has changed, as of one tick, in one transaction. So a trade is whole or absent.
//! - **One arrival.** Luggage is checked out too, to the room that takes it in, or else to the one that takes it back.
//!
//! An update names its instance and its tick, so it can be sent any number of times and counts once.

mod checkouts;
#[cfg(test)]
pub(crate) mod tests;
mod transfers;

use crate::sql::{Db, sql};
use crate::{GameResult, Profile, Store};
use async_trait::async_trait;
use std::collections::{BTreeMap, BTreeSet};
use vivarium_base::error::ServerResult;
use vivarium_sync::{PlayerId, SeatId, Tick, UserId};

/// A character's named numbers in one game.
pub type Values = BTreeMap<String, i64>;
pub type ProgressByGame = BTreeMap<String, Values>;

/// All that rooms and connections need of the store.
#[async_trait]
pub trait GameStore: Send + Sync {
    async fn update_room(&self, update: &RoomUpdate) -> ServerResult<RoomAnswer>;

    /// A result that is stored already changes nothing.
    async fn record_result(&self, result: &GameResult) -> ServerResult<()>;

    async fn profile(&self, user: UserId) -> ServerResult<Profile>;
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
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Cut {
    /// Those that have changed or left since the last cut.
    pub characters: Vec<SavedProgress>,
    /// Everyone whom the room has sent on, and whose seat it still keeps.
    pub departures: Vec<Transfer>,
    /// The seats whose luggage it has taken in.
    pub arrivals: Vec<SeatId>,
    /// What was checked out to it, and it has not used.
    pub released_characters: BTreeSet<u64>,
    pub released_transfers: BTreeSet<SeatId>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct SavedProgress {
    pub character: u64,
    /// All of them: a name that is missing here is deleted.
    pub values: Values,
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
}

/// Asks for a character, for luggage, or for both together.
#[derive(Debug, Clone, Copy, Default)]
pub struct Claim {
    pub character: Option<u64>,
    pub transfer: Option<SeatId>,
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
    pub progress: Option<Values>,
    /// The luggage that was claimed, or any that the character was left with by a room that has ended.
    pub transfers: Vec<Transfer>,
}

/// The instance that is in the way of a claim.
#[derive(Debug, Clone, PartialEq)]
pub struct Holder {
    pub room: String,
    pub instance: u64,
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
        if update.cut.is_none() && update.claims.is_empty() && !update.is_closing {
            let mut db = self.read().await?;
            let is_closed =
                sql!("SELECT is_closed FROM instances WHERE id = $1", update.instance).count(&mut db).await?;
            let arrived = transfers::arrived(&mut db, update.instance).await?;
            return Ok(RoomAnswer { is_fenced: is_closed != 0, arrived, ..RoomAnswer::default() });
        }
        let mut db = self.write().await?;
        let answer = apply(&mut db, update).await?;
        db.commit().await?;
        Ok(answer)
    }

    async fn record_result(&self, result: &GameResult) -> ServerResult<()> {
        self.results.record(self, result).await
    }

    async fn profile(&self, user: UserId) -> ServerResult<Profile> {
        Store::profile(self, user).await
    }
}

async fn apply(db: &mut Db, update: &RoomUpdate) -> ServerResult<RoomAnswer> {
    let RoomUpdate { instance, tick, .. } = *update;
    let epoch = i64::from(update.epoch);
    let fenced = RoomAnswer { is_fenced: true, ..RoomAnswer::default() };
    let mut answer = RoomAnswer::default();
    let known = sql!("SELECT epoch, tick, is_closed FROM instances WHERE id = $1", instance);
    let last_tick = match known.first::<(i64, i64, i64)>(db).await? {
        Some((last_epoch, _, is_closed)) if is_closed != 0 || last_epoch > epoch => return Ok(fenced),
        Some((_, last_tick, _)) => last_tick as Tick,
        // A room that has never had a character or a transfer takes no space here.
        None if update.claims.is_empty() && update.cut.as_ref().is_none_or(Cut::has_nothing_new) => return Ok(answer),
        None => {
            sql!("INSERT INTO instances VALUES ($1, $2, $3, 0, 0)", instance, &update.room, epoch).run(db).await?;
            0
        }
    };
    // A loss of power, or a full disk, has taken the log back to before a cut. The room would undo that cut for some of
    // its characters, so it does not go on.
    if update.is_resuming && tick < last_tick {
        close(db, instance).await?;
        return Ok(fenced);
    }
    if update.is_resuming {
        // Checkouts may be from ticks that the log has lost.
        sql!("UPDATE checkouts SET since = $2 WHERE instance = $1 AND since > $2", instance, tick + 1).run(db).await?;
        sql!("UPDATE transfers SET since = $2 WHERE instance = $1 AND since > $2", instance, tick + 1).run(db).await?;
    }
    if let Some(cut) = update.cut.as_ref().filter(|_| tick >= last_tick) {
        sql!("UPDATE instances SET epoch = $2, tick = $3 WHERE id = $1", instance, epoch, tick).run(db).await?;
        answer.lost_characters = checkouts::save(db, update, cut).await?;
        transfers::save(db, update, cut).await?;
    }
    for claim in &update.claims {
        answer.claims.push(grant(db, update, claim).await?);
    }
    answer.arrived = transfers::arrived(db, instance).await?;
    if update.is_closing {
        close(db, instance).await?;
    }
    Ok(answer)
}

impl Cut {
    fn has_nothing_new(&self) -> bool {
        self.characters.is_empty() && self.departures.is_empty()
    }
}

/// Checks out all that the claim needs, or nothing.
async fn grant(db: &mut Db, update: &RoomUpdate, claim: &Claim) -> ServerResult<ClaimAnswer> {
    let transfers = match transfers::claimable(db, update, claim).await? {
        Ok(transfers) => transfers,
        Err(answer) => return Ok(answer),
    };
    let progress = match claim.character {
        Some(character) => match checkouts::check_out(db, update, character).await? {
            Ok(progress) => progress,
            Err(holder) => return Ok(ClaimAnswer::Held(holder)),
        },
        None => None,
    };
    for transfer in &transfers {
        transfers::check_out(db, update, transfer.source).await?;
    }
    Ok(ClaimAnswer::Granted(Grant { progress, transfers }))
}

async fn close(db: &mut Db, instance: u64) -> ServerResult<()> {
    sql!("UPDATE instances SET is_closed = 1 WHERE id = $1", instance).run(db).await?;
    sql!("UPDATE checkouts SET instance = NULL WHERE instance = $1", instance).run(db).await?;
    sql!("UPDATE transfers SET instance = NULL WHERE instance = $1", instance).run(db).await?;
    transfers::forget_ended(db).await
}
