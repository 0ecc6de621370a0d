//! The store as a PostgreSQL database that many servers share.
//!
//! Writers take turns on one lock, as they do in SQLite, so that a limit which a transaction has checked still holds
//! when it commits.

use super::{Store, migrator};
use anyhow::{Context, anyhow, ensure};
use sqlx::any::AnyPoolOptions;
use sqlx::migrate::MigrateError;
use sqlx::{AnyConnection, Connection, Executor};
use std::time::Duration;
use tokio::time::timeout;

/// The number is "vivarium" in ASCII.
const BEGIN: &str = "BEGIN; SELECT pg_advisory_xact_lock(8532480870945879405)";
/// A server that freezes in a transaction loses it, and so gives up the lock.
const SETTINGS: &str = "SET idle_in_transaction_session_timeout = '5s'; SET statement_timeout = '20s'";
const READERS: u32 = 4;
/// For a connection. Past it, whoever asked is told to try again.
const PATIENCE: Duration = Duration::from_secs(3);
const FIRST_PATIENCE: Duration = Duration::from_secs(10);

/// One that has been released never changes: sqlx compares checksums.
const MIGRATIONS: &[&str] = &[include_str!("migrations/postgres/0001.sql")];

impl Store {
    /// No error repeats the `url`, which may hold a password.
    pub async fn connect(url: &str) -> anyhow::Result<Self> {
        let address = url::Url::parse(url.trim()).ok().filter(|it| matches!(it.scheme(), "postgres" | "postgresql"));
        let address = address.context("--store takes a URL like postgres://user:password@host/database")?;
        let host = address.host_str().unwrap_or("this machine");
        Self::connect_to(address.as_str()).await.with_context(|| format!("cannot use PostgreSQL on {host}"))
    }

    async fn connect_to(url: &str) -> anyhow::Result<Self> {
        sqlx::any::install_default_drivers();
        // A pool would keep trying, and then not say why it failed.
        let mut first = timeout(FIRST_PATIENCE, AnyConnection::connect(url)).await.context("it does not answer")??;
        let is_unicode = super::sql!("SELECT COUNT(*) WHERE current_setting('server_encoding') = 'UTF8'");
        ensure!(is_unicode.count(&mut first).await? == 1, "the database's encoding must be UTF8");
        first.execute("SET client_min_messages = warning").await?;
        migrator(MIGRATIONS).run(&mut first).await.map_err(|error| match error {
            MigrateError::VersionMissing(format) => {
                anyhow!("a newer version of the program has used it (format {format}): run that version")
            }
            error => error.into(),
        })?;
        first.close().await?;
        let pool = |connections| {
            let options = AnyPoolOptions::new().max_connections(connections).acquire_timeout(PATIENCE);
            options.after_connect(|db, _| Box::pin(async { db.execute(SETTINGS).await.map(drop) })).connect_lazy(url)
        };
        Ok(Self { writer: pool(1)?, readers: pool(READERS)?, begin: BEGIN })
    }
}
