//! The database of a run. It is the real SQLite store, which processes reach through faults and checks.

use super::process::STEP;
use super::roles::Environment;
use crate::simulated::machine::machine;
use crate::simulated::{random, wait_for};
use anyhow::ensure;
use async_trait::async_trait;
use sqlx::{Connection, SqliteConnection};
use std::path::Path;
use std::sync::Mutex;
use tokio::time::sleep;
use vivarium_base::error::{ErrorKind, ServerResult};
use vivarium_base::lock;
use vivarium_base::names::Name;
use vivarium_base::user::User;
use vivarium_puppet::{CASHED, GOLD, gold_in};
use vivarium_store::{GameResult, GameStore, NewAccount, Profile, RoomAnswer, RoomUpdate, Store};
use vivarium_sync::{UserId, codec};

/// Beside its gold, a character begins with these names in its progress. Cashing one removes it for good.
pub const PURSES: [&str; 3] = ["purse 1", "purse 2", "purse 3"];
/// A character begins with this much gold, and with as much in each purse.
const FIRST_GOLD: i64 = 100;

pub struct Database {
    pub store: Store,
    /// The checks read the tables through this.
    connection: Mutex<SqliteConnection>,
    characters: i64,
}

impl Database {
    /// Each account is given with its characters.
    pub fn create<'a>(
        folder: &Path,
        accounts: impl Iterator<Item = (&'a User, &'a [(u64, String)])>,
    ) -> anyhow::Result<Self> {
        wait_for(async {
            let store = Store::open(folder).await?;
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
            for name in PURSES.into_iter().chain([GOLD]) {
                let insert = sqlx::query("INSERT INTO progress SELECT id, 'puppet', $1, $2 FROM characters");
                insert.bind(name).bind(FIRST_GOLD).execute(&mut connection).await?;
            }
            Ok(Self { store, connection: connection.into(), characters: count })
        })
    }

    /// Checks that the store has all the gold and no more, and that no purse which was cashed is there. Returns how many
    /// characters have luggage on its way.
    pub fn check_gold(&self) -> anyhow::Result<i64> {
        let query = sqlx::query_as(
            "SELECT SUM(value) FILTER (WHERE name = $1 OR name LIKE 'purse %'), \
                COUNT(*) FILTER (WHERE name LIKE 'purse %') + COALESCE(SUM(value) FILTER (WHERE name = $2), 0), \
                (SELECT COALESCE(GROUP_CONCAT(luggage, ' '), '') FROM transfers WHERE has_arrived = 0), \
                (SELECT COUNT(traveller) FROM transfers WHERE has_arrived = 0) \
            FROM progress",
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
            let durable = self.0.durable_tick(room, *instance)?;
            ensure!(durable >= Some(*tick), "{room} saved tick {tick} while its log was durable up to {durable:?}");
        }
        if update.cut.is_some() || update.is_closing {
            self.0.database.check_gold().map_err(|error| error.context(format!("after tick {tick} of {room}")))?;
        }
        lock(&self.0.record).note_update(update, answer);
        Ok(())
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
        let query = |store: &Store| {
            let answer = wait_for(store.update_room(update))?;
            self.note_failure(self.check(update, &answer));
            Ok(answer)
        };
        self.query(query).await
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
}
