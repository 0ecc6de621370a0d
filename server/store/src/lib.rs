//! The server's database, which holds all that outlasts the process apart from replay logs. All SQL is in this crate, and
//! goes through sqlx's `Any` driver. What only one database understands is in `sqlite`, `postgres`, `transfer` and
//! `migrations/`.
//!
//! Each method that writes is one transaction, checks its own limits inside it, and returns once it is on the disk.

mod accounts;
mod admin;
mod bots;
mod characters;
mod connection;
mod friends;
mod games;
mod guilds;
mod ladder;
mod names;
mod postgres;
mod ratings;
mod releases;
mod result_queue;
mod rooms;
mod sessions;
mod settings;
mod sql;
mod sqlite;
#[cfg(test)]
mod tests;
mod transfer;

pub use accounts::NewAccount;
pub use admin::{ActiveSanction, AuditRecord};
pub use bots::{ContestEntry, Upload};
pub use friends::Profile;
pub use games::{BotSide, Competitor, GameResult};
pub use ladder::LadderBot;
pub use releases::{KEPT_RELEASES, NewRelease, Release};
pub use rooms::{
    Claim, ClaimAnswer, Cut, GameStore, Grant, Holder, ProgressByGame, RoomAnswer, RoomUpdate, SavedProgress, Transfer,
};
pub use sessions::{Login, NewSession};
pub use sqlite::{FILE, copy};

use connection::{PooledConnection, WriteTransaction};
use result_queue::ResultQueue;
use sqlx::migrate::{Migration, MigrationType, Migrator};
use sqlx::{AnyPool, SqlSafeStr};
use std::sync::Arc;
use vivarium_base::clock::wall_time;
use vivarium_base::error::ServerResult;

#[derive(Clone)]
pub struct Store {
    /// This pool has one connection, so that writers wait in order.
    writer: AnyPool,
    readers: AnyPool,
    /// The statement that begins a transaction which no other writer overlaps.
    begin: &'static str,
    results: Arc<ResultQueue>,
}

fn now() -> u64 {
    wall_time().as_secs()
}

fn migrator(migrations: &[&'static str]) -> Migrator {
    let migration = |(version, text): (i64, &&'static str)| {
        // A checkout may have other line ends.
        let text = sqlx::AssertSqlSafe(text.replace("\r\n", "\n")).into_sql_str();
        Migration::new(version, "".into(), MigrationType::Simple, text, false)
    };
    Migrator::with_migrations((1..).zip(migrations).map(migration).collect())
}

impl Store {
    async fn read(&self) -> ServerResult<PooledConnection> {
        Ok(PooledConnection::acquire(&self.readers, self.is_remote()).await?)
    }

    async fn write(&self) -> ServerResult<WriteTransaction> {
        sql::with_timeout(WriteTransaction::begin(&self.writer, self.begin, self.is_remote())).await
    }

    /// True once the server has begun to stop.
    pub fn is_closed(&self) -> bool {
        self.readers.is_closed()
    }

    pub async fn close(&self) {
        self.readers.close().await;
        self.writer.close().await;
    }
}
