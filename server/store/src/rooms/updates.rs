//! The one transaction in which a room's update is saved and its claims are granted.

use super::{Claim, ClaimAnswer, Cut, Grant, RoomAnswer, RoomUpdate, checkouts, cuts, transfers};
use crate::bulk::among_ids;
use crate::locks::{self, Lock};
use crate::sql::{Db, from_json, is_postgres, sql, to_json, unsigned};
use crate::write_queue::Batched;
use crate::{Store, ledger};
use std::collections::BTreeMap;
use vivarium_base::error::{ErrorKind, ServerResult};
use vivarium_sync::Tick;
use vivarium_world::Answer;

/// How often a transaction that has met a deadlock is begun again, before the room is left to try.
const DEADLOCK_RETRIES: usize = 3;

/// What the store knows of an instance.
#[derive(Default)]
struct Instance {
    tick: Tick,
    next_entry: u64,
    answers: BTreeMap<u64, Answer>,
}

impl Batched for RoomUpdate {
    type Answer = RoomAnswer;
    const MAX_BATCH: usize = 32;

    async fn write_all(store: &Store, updates: &[Self]) -> ServerResult<Vec<RoomAnswer>> {
        let mut db = store.write_beside().await?;
        let mut answers = Vec::new();
        for update in updates {
            answers.push(apply(&mut db, store.now(), update).await?);
        }
        db.commit().await?;
        Ok(answers)
    }
}

impl Store {
    /// The first step of `update_room`. It leaves purchases pending, and reads neither queries nor mailboxes.
    pub async fn commit_update(&self, update: &RoomUpdate) -> ServerResult<RoomAnswer> {
        if update.cut.is_none() && update.claims.is_empty() && !update.is_closing {
            let mut db = self.read().await?;
            let is_closed =
                sql!("SELECT is_closed FROM instances WHERE id = $1", update.instance).count(&mut db).await?;
            let arrived = transfers::arrived(&mut db, update.instance).await?;
            return Ok(RoomAnswer { is_fenced: is_closed != 0, arrived, ..RoomAnswer::default() });
        }
        // PostgreSQL shares a sync among the transactions that commit together by itself.
        let outcome = match self.is_remote() {
            true => self.write_update(update).await,
            false => self.updates.write(self, update).await,
        };
        match outcome {
            Err(refusal) if refusal.kind == ledger::BROKEN => {
                let RoomUpdate { room, instance, tick, .. } = update;
                tracing::error!(room, instance, tick, "a room is fenced, as its cut would break the books: {refusal}");
                self.fence(update).await
            }
            outcome => outcome,
        }
    }

    async fn write_update(&self, update: &RoomUpdate) -> ServerResult<RoomAnswer> {
        let mut retries = 0;
        loop {
            match RoomUpdate::write_all(self, std::slice::from_ref(update)).await {
                Err(refusal) if refusal.kind == ErrorKind::Busy && retries < DEADLOCK_RETRIES => retries += 1,
                outcome => return Ok(outcome?.remove(0)),
            }
        }
    }

    async fn fence(&self, update: &RoomUpdate) -> ServerResult<RoomAnswer> {
        let mut db = self.write_beside().await?;
        locks::take(&mut db, [Lock::Instance(update.instance)]).await?;
        register(&mut db, update).await?;
        close(&mut db, update.instance).await?;
        db.commit().await?;
        Ok(RoomAnswer { is_fenced: true, ..RoomAnswer::default() })
    }
}

async fn apply(db: &mut Db, now: u64, update: &RoomUpdate) -> ServerResult<RoomAnswer> {
    let RoomUpdate { instance, tick, .. } = *update;
    let epoch = i64::from(update.epoch);
    let fenced = RoomAnswer { is_fenced: true, ..RoomAnswer::default() };
    let mut answer = RoomAnswer::default();
    lock(db, update).await?;
    let known = sql!("SELECT epoch, is_closed, tick, next_entry, answers FROM instances WHERE id = $1", instance);
    let mut known = match known.first::<(i64, i64, i64, i64, String)>(db).await? {
        Some((last_epoch, is_closed, ..)) if is_closed != 0 || last_epoch > epoch => return Ok(fenced),
        Some((_, _, tick, next_entry, answers)) => {
            Instance { tick: unsigned(tick), next_entry: unsigned(next_entry), answers: from_json(&answers)? }
        }
        // A room that has never had a character, a transfer or a journal takes no space here.
        None if update.claims.is_empty() && update.cut.as_ref().is_none_or(Cut::has_nothing_new) => return Ok(answer),
        None => register(db, update).await.map(|()| Instance::default())?,
    };
    // A loss of power, or a full disk, has taken the log back to before a cut. The room would undo that cut for some of
    // its characters, so it does not go on.
    if update.is_resuming && tick < known.tick {
        close(db, instance).await?;
        return Ok(fenced);
    }
    if update.is_resuming {
        // Checkouts may be from ticks that the log has lost.
        sql!("UPDATE checkouts SET since = $2 WHERE instance = $1 AND since > $2", instance, tick + 1).run(db).await?;
        sql!("UPDATE transfers SET since = $2 WHERE instance = $1 AND since > $2", instance, tick + 1).run(db).await?;
    }
    if let Some(cut) = &update.cut {
        let is_asked = |number: &u64| cut.journal.binary_search_by_key(number, |entry| entry.number).is_ok();
        known.answers.retain(|number, _| is_asked(number));
        if tick >= known.tick {
            let fresh = &cut.journal[cut.journal.partition_point(|entry| entry.number < known.next_entry)..];
            let saved = cuts::save(db, now, update, cut, fresh).await?;
            transfers::save(db, update, cut).await?;
            answer.lost_characters = saved.lost_characters;
            known.answers.extend(saved.answers);
            let note = sql!(
                "UPDATE instances SET epoch = $2, tick = $3, next_entry = $4, answers = $5 WHERE id = $1",
                instance,
                epoch,
                tick,
                fresh.last().map_or(known.next_entry, |entry| entry.number.saturating_add(1)),
                &to_json(&known.answers)
            );
            note.run(db).await?;
        }
        answer.answers.extend(known.answers);
    }
    for claim in &update.claims {
        answer.claims.push(grant(db, update, claim).await?);
    }
    answer.arrived = transfers::arrived(db, instance).await?;
    if let Some(cut) = update.cut.as_ref().filter(|_| tick >= known.tick) {
        transfers::forget_arrived(db, instance, cut, &mut answer.arrived).await?;
    }
    if update.is_closing {
        close(db, instance).await?;
    }
    Ok(answer)
}

impl Cut {
    fn has_nothing_new(&self) -> bool {
        self.characters.is_empty() && self.departures.is_empty() && self.journal.is_empty()
    }
}

/// Takes the locks on all that the update may share with that of another room.
async fn lock(db: &mut Db, update: &RoomUpdate) -> ServerResult<()> {
    if !is_postgres(db) {
        return Ok(());
    }
    let claimed = Vec::from_iter(update.claims.iter().filter_map(|claim| claim.character));
    let accounts = among_ids(db, "SELECT account FROM characters WHERE id IN $1", claimed);
    let mut locks = accounts.map_all(db, |(account,)| Lock::Account(unsigned(account))).await?;
    locks.push(Lock::Instance(update.instance));
    let seats = update.claims.iter().filter_map(|claim| claim.transfer);
    locks.extend(seats.map(|(source, player)| Lock::Luggage(source, player.0)));
    locks.extend(update.cut.iter().flat_map(|cut| &cut.journal).filter_map(|entry| ledger::lock_for(&entry.action)));
    locks::take(db, locks).await
}

async fn register(db: &mut Db, update: &RoomUpdate) -> ServerResult<()> {
    let insert = sql!(
        "INSERT INTO instances (id, room, epoch, tick, is_closed) VALUES ($1, $2, $3, 0, 0) ON CONFLICT DO NOTHING",
        update.instance,
        &update.room,
        i64::from(update.epoch)
    );
    insert.run(db).await.map(drop)
}

/// Checks out all that the claim needs, or nothing.
async fn grant(db: &mut Db, update: &RoomUpdate, claim: &Claim) -> ServerResult<ClaimAnswer> {
    // Another room may hand the character back and send it on at any moment. Whoever has seen it free sees the luggage.
    let holder = checkouts::holder(db, update, claim).await?;
    let transfers = match transfers::claimable(db, update, claim).await? {
        Ok(transfers) => transfers,
        Err(answer) => return Ok(answer),
    };
    if let Some(holder) = holder {
        return Ok(ClaimAnswer::Held(holder));
    }
    let belongings = match claim.character {
        Some(character) => checkouts::check_out(db, update, character, claim.with_belongings).await?,
        None => None,
    };
    for transfer in &transfers {
        transfers::check_out(db, update, transfer.source).await?;
    }
    Ok(ClaimAnswer::Granted(Grant { belongings, transfers }))
}

async fn close(db: &mut Db, instance: u64) -> ServerResult<()> {
    sql!("UPDATE instances SET is_closed = 1, answers = '{}' WHERE id = $1", instance).run(db).await?;
    sql!("UPDATE checkouts SET instance = NULL WHERE instance = $1", instance).run(db).await?;
    sql!("UPDATE transfers SET instance = NULL WHERE instance = $1", instance).run(db).await?;
    transfers::forget_ended(db).await
}
