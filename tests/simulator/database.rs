//! The database of a run. It is the real SQLite store, which processes reach through faults and checks.

use super::books;
use super::process::STEP;
use super::roles::Environment;
use crate::simulated::machine::{self, FIRST_MIDNIGHT, machine};
use crate::simulated::{random, wait_for};
use anyhow::ensure;
use async_trait::async_trait;
use sqlx::{Connection, SqliteConnection};
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;
use tokio::time::sleep;
use vivarium_base::error::{ErrorKind, ServerResult};
use vivarium_base::lock;
use vivarium_base::names::Name;
use vivarium_base::user::User;
use vivarium_puppet::{CASHED, GOLD, gold_in};
use vivarium_store::{GameResult, GameStore, NewAccount, Profile, RoomAnswer, RoomUpdate, Store};
use vivarium_store::{PartyStore, StoredParty};
use vivarium_sync::{UserId, codec};
use vivarium_world::Action;

/// Beside its gold, a character begins with these names in its progress. Cashing one removes it for good.
pub const PURSES: [&str; 3] = ["purse 1", "purse 2", "purse 3"];
/// A character begins with this much gold, and with as much in each purse.
const FIRST_GOLD: i64 = 100;

pub struct Database {
    pub store: Store,
    /// The checks read the tables through this.
    connection: Mutex<SqliteConnection>,
    characters: i64,
    /// The run's own time, in seconds.
    seconds: Arc<AtomicU64>,
}

impl Database {
    /// Each account is given with its characters.
    pub fn create<'a>(
        folder: &Path,
        accounts: impl Iterator<Item = (&'a User, &'a [(u64, String)])>,
    ) -> anyhow::Result<Self> {
        wait_for(async {
            let seconds = Arc::new(AtomicU64::new(0));
            let own_seconds = seconds.clone();
            // The store runs within each process, and so has the time of day of the one that asks.
            let clock = move || {
                let midnight = machine::current().map_or(FIRST_MIDNIGHT, |machine| machine.midnight.get());
                midnight.as_secs() + own_seconds.load(Ordering::Relaxed)
            };
            let store = Store::open(folder).await?.with_clock(Arc::new(clock));
            let options = sqlx::sqlite::SqliteConnectOptions::new().filename(folder.join(vivarium_store::FILE));
            let mut connection = SqliteConnection::connect_with(&options).await?;
            let mut count = 0;
            for (user, characters) in accounts {
                store
                    .enrol(&[NewAccount { id: user.id, name: Name::new(&user.name)?, hash: String::new() }], None)
                    .await?;
                // The store would give them ids that no seed repeats.
                for (id, name) in characters {
                    let insert = sqlx::query("INSERT INTO characters VALUES ($1, $2, $3, $3, $3)");
                    insert.bind(*id as i64).bind(user.id.0 as i64).bind(name).execute(&mut connection).await?;
                    count += 1;
                }
            }
            let progress = BTreeMap::from_iter(PURSES.into_iter().chain([GOLD]).map(|name| (name, FIRST_GOLD)));
            let insert =
                sqlx::query("INSERT INTO character_records SELECT id, 'puppet', 'progress', 1, $1 FROM characters");
            insert.bind(serde_json::to_string(&progress)?).execute(&mut connection).await?;
            Ok(Self { store, connection: connection.into(), characters: count, seconds })
        })
    }

    pub fn set_time(&self, now: Duration) {
        self.seconds.store(now.as_secs(), Ordering::Relaxed);
    }

    /// Does what a center would do once the run is over, by any machine's time of day.
    pub fn sweep_later(&self, now: Duration) -> anyhow::Result<()> {
        self.set_time(now + Duration::from_secs(24 * 3600));
        Ok(wait_for(self.store.sweep())?)
    }

    /// Checks that the store has all the gold and no more, and that no purse which was cashed is there. Returns how many
    /// characters have luggage on its way.
    pub fn check_gold(&self) -> anyhow::Result<i64> {
        let query = sqlx::query_as(
            "SELECT SUM(value) FILTER (WHERE name = $1 OR name LIKE 'purse %'), \
                COUNT(*) FILTER (WHERE name LIKE 'purse %') + COALESCE(SUM(value) FILTER (WHERE name = $2), 0), \
                (SELECT COALESCE(GROUP_CONCAT(luggage, ' '), '') FROM transfers WHERE has_arrived = 0), \
                (SELECT COUNT(traveller) FROM transfers WHERE has_arrived = 0) \
            FROM (SELECT key AS name, value FROM character_records, json_each(character_records.json) WHERE character_records.name = 'progress')",
        );
        let (mut gold, purses, luggage, travellers): (i64, i64, String, i64) =
            wait_for(query.bind(GOLD).bind(CASHED).fetch_one(&mut *lock(&self.connection)))?;
        for bag in luggage.split_whitespace() {
            gold += gold_in(&codec::decode::<_, { codec::SMALL }>(&hex::decode(bag)?)?);
        }
        let first_purses = self.characters * PURSES.len() as i64;
        let first_gold = (self.characters + first_purses) * FIRST_GOLD;
        ensure!(purses == first_purses, "a name that was removed from a character's progress is still stored");
        ensure!(gold == first_gold, "the store has {gold} gold, and not {first_gold}");
        Ok(travellers)
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        wait_for(self.store.close());
    }
}

/// A process's way to the database.
pub struct FaultyStore(pub Environment);

impl FaultyStore {
    /// A query may take some time on its way there and back. One that fails may have counted.
    async fn query<T>(&self, query: impl FnOnce(&Store) -> ServerResult<T>) -> ServerResult<T> {
        travel().await;
        let is_refused = machine().lacks_database.get();
        let answer = (!is_refused || random::one_in(4)).then(|| query(&self.0.database.store));
        if let Some(Err(error)) = &answer {
            self.note_failure(Err(anyhow::anyhow!("a query has failed: {error}")));
        }
        travel().await;
        answer.filter(|_| !is_refused).unwrap_or_else(|| Err(ErrorKind::Unavailable.because("the database is away")))
    }

    fn note_failure(&self, outcome: anyhow::Result<()>) {
        if let Err(error) = outcome {
            lock(&self.0.record).failure.get_or_insert(error.context(machine().name.clone()));
        }
    }

    /// Checks an update that has just been committed.
    fn check(&self, update: &RoomUpdate, answer: &RoomAnswer) -> anyhow::Result<()> {
        let RoomUpdate { room, instance, tick, .. } = update;
        tracing::debug!("{update:?}: {answer:?}");
        if update.cut.is_some() && !machine().has_failed_a_write.get() {
            let durable = self.0.durable_end(room, *instance)?.map(|end| end.tick);
            ensure!(durable >= Some(*tick), "{room} saved tick {tick} while its log was durable up to {durable:?}");
        }
        if update.cut.is_some() || update.is_closing {
            self.0.database.check_gold().map_err(|error| error.context(format!("after tick {tick} of {room}")))?;
        }
        let record = &mut *lock(&self.0.record);
        if let Some(cut) = update.cut.as_ref().filter(|_| !answer.is_fenced && self.0.is_persistent) {
            record.books.rooms.insert(*instance, room.clone());
            record.books.note_cut(*instance, &cut.journal, &answer.answers)?;
            for left in cut.characters.iter().filter(|saved| saved.left_at.is_some()) {
                books::stored(&self.0.database.store, left.character)?;
                record.books.count("bags that were handed back");
            }
        }
        record.note_update(update, answer)
    }
}

async fn travel() {
    if random::one_in(3) {
        sleep(random::up_to(3 * STEP)).await;
    }
    if machine().has_died.get() {
        std::future::pending().await
    }
}

#[async_trait]
impl GameStore for FaultyStore {
    async fn update_room(&self, update: &RoomUpdate) -> ServerResult<RoomAnswer> {
        let journal = update.cut.iter().flat_map(|cut| &cut.journal);
        let purchases = journal.filter(|entry| matches!(entry.action, Action::Purchase { .. }));
        // A purchase takes three transactions, and the database can go away after the first or the second.
        let unfinished = purchases.map(|entry| entry.number).next().filter(|_| random::one_in(3));
        let query = |store: &Store| {
            let answer = match unfinished {
                Some(_) => wait_for(store.commit_update(update))?,
                None => wait_for(store.update_room(update))?,
            };
            if let Some(purchase) = unfinished.filter(|_| random::one_in(2)) {
                wait_for(store.debit_purchase(update.instance, purchase))?;
            }
            self.note_failure(self.check(update, &answer));
            Ok(answer)
        };
        let answer = self.query(query).await?;
        unfinished
            .map_or(Ok(answer), |_| Err(ErrorKind::Unavailable.because("the database has gone within a purchase")))
    }

    async fn record_result(&self, result: &GameResult) -> ServerResult<()> {
        let query = |store: &Store| {
            lock(&self.0.record).results_stored_at.entry(result.instance).or_insert(machine().now.get());
            wait_for(store.record_result(result))
        };
        self.query(query).await
    }

    async fn profile(&self, user: UserId) -> ServerResult<Profile> {
        self.query(|store| wait_for(store.profile(user))).await
    }

    async fn sweep(&self) -> ServerResult<()> {
        self.query(|store| wait_for(store.sweep())).await
    }
}

#[async_trait]
impl PartyStore for FaultyStore {
    async fn take_parties(&self, keeper: u64) -> ServerResult<Vec<StoredParty>> {
        let query = |store: &Store| {
            let parties = wait_for(store.take_parties(keeper))?;
            let outcome = lock(&self.0.record).parties.note_read(keeper, &parties);
            self.note_failure(outcome);
            Ok(parties)
        };
        self.query(query).await
    }

    async fn save_parties(&self, keeper: u64, parties: &[StoredParty]) -> ServerResult<()> {
        // It is no failure that a center which has been replaced is refused.
        let query = |store: &Store| match wait_for(store.save_parties(keeper, parties)) {
            Err(refusal) if refusal.kind != ErrorKind::Conflict => Err(refusal),
            answer => Ok(answer.map(|()| lock(&self.0.record).parties.note_saved(parties))),
        };
        self.query(query).await?
    }
}
