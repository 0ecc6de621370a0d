//! The store as one SQLite file in the data folder: opening it, migrating it and copying it.

mod plans;

use crate::migrations::{self, migrator};
use crate::sql::sql;
use crate::{Beginnings, Store, now};
use anyhow::{Context, ensure};
use sqlx::any::AnyPoolOptions;
use sqlx::{AnyConnection, AnyPool, Connection, Executor};
use std::fs;
use std::path::Path;
use vivarium_base::files;

pub const FILE: &str = "vivarium.db";
/// A transaction that began by reading could not wait for another writer.
const WRITE: &str = "BEGIN IMMEDIATE";
static BEGIN: Beginnings = Beginnings { write: WRITE, write_beside: WRITE, write_alone: WRITE, snapshot: "BEGIN" };
const WRITER_PRAGMAS: &str =
    "PRAGMA synchronous = FULL; PRAGMA journal_size_limit = 67108864; PRAGMA cache_size = -16384";
const READERS: u32 = 4;

async fn connect(path: &Path, connections: u32, pragmas: &'static str) -> anyhow::Result<AnyPool> {
    sqlx::any::install_default_drivers();
    plans::keep_plans();
    let path = std::path::absolute(path)?;
    let escaped: String = text_of(&path)?.bytes().map(|byte| format!("%{byte:02x}")).collect();
    let url = format!("sqlite:{escaped}");
    // On a file that is no database, the pool would try for half a minute, and then not say why it failed.
    let mut first = AnyConnection::connect(&url).await?;
    first.execute("SELECT COUNT(*) FROM sqlite_schema").await?;
    first.close().await?;
    let options = AnyPoolOptions::new().max_connections(connections).test_before_acquire(false);
    let options = options.after_connect(move |db, _| Box::pin(async move { db.execute(pragmas).await.map(drop) }));
    Ok(options.connect(&url).await?)
}

fn text_of(path: &Path) -> anyhow::Result<&str> {
    path.to_str().context("its path is not Unicode")
}

impl Store {
    pub async fn open(data: &Path) -> anyhow::Result<Self> {
        let path = data.join(FILE);
        Self::open_with(&path, &migrations::of_sqlite()).await.with_context(|| format!("cannot use {}", path.display()))
    }

    /// An empty store in memory, for a node that is only a gate. The routes of such a node know no account.
    pub async fn absent() -> anyhow::Result<Self> {
        sqlx::any::install_default_drivers();
        let options = AnyPoolOptions::new().max_connections(1).idle_timeout(None).max_lifetime(None);
        let pool = options.connect("sqlite::memory:").await?;
        migrator(&migrations::of_sqlite()).run(&pool).await?;
        Ok(Self::new(pool.clone(), pool.clone(), pool, &BEGIN))
    }

    async fn open_with(path: &Path, migrations: &[String]) -> anyhow::Result<Self> {
        // Closing any handle of a file would drop SQLite's locks on it, so one that is there is left alone.
        if !path.exists() {
            files::private().create_new(true).write(true).open(path)?;
        }
        let writer = connect(path, 1, WRITER_PRAGMAS).await?;
        writer.execute("PRAGMA journal_mode = WAL").await?;
        let version = version(&writer).await?;
        let newest = migrations.len() as u64;
        ensure!(
            version <= newest,
            "a newer version of the program has used it (format {version}, not {newest}): run that version, or put \
             back a file from the folder `backups` beside it"
        );
        if (1..newest).contains(&version) {
            let backup = path.with_file_name("backups").join(format!("format-{version}-{}.db", now()));
            fs::create_dir_all(path.with_file_name("backups"))?;
            copy(path, &backup).await.context("it needs migrating, but cannot be backed up first")?;
            tracing::info!(?backup, "backed up the database, to migrate it");
        }
        migrator(migrations).run(&writer).await?;
        let readers = connect(path, READERS, "PRAGMA query_only = 1").await?;
        let store = Self::new(writer.clone(), writer, readers, &BEGIN);
        store.renew_name_keys().await?;
        Ok(store)
    }
}

async fn version(pool: &AnyPool) -> anyhow::Result<u64> {
    let mut db = pool.acquire().await?;
    Ok(match sql!("SELECT COUNT(*) FROM sqlite_schema WHERE name = '_sqlx_migrations'").count(&mut db).await? {
        0 => 0,
        _ => sql!("SELECT COALESCE(MAX(version), 0) FROM _sqlx_migrations").count(&mut db).await?,
    })
}

/// Writes the database as of one moment to a new file, while a server may be using it.
pub async fn copy(from: &Path, to: &Path) -> anyhow::Result<()> {
    // A temporary file is private, and takes the name only once it is whole.
    let draft = tempfile::NamedTempFile::new_in(to.parent().context("it has no folder")?)?;
    let pool = connect(from, 1, "PRAGMA busy_timeout = 30000").await?;
    let copied = sqlx::query("VACUUM INTO $1").bind(text_of(draft.path())?.to_owned()).execute(&pool).await;
    pool.close().await;
    copied?;
    draft.as_file().sync_all()?;
    draft.persist(to)?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_migration_is_preceded_by_a_backup_that_the_older_program_opens() {
        let folder = tempfile::Builder::new().prefix("50% ü?").tempdir().unwrap();
        let path = folder.path().join(FILE);
        let backups = folder.path().join("backups");
        let old = Store::open(folder.path()).await.unwrap();
        old.setting_or("kept", "yes").await.unwrap();
        old.close().await;
        Store::open(folder.path()).await.unwrap().close().await;
        assert!(!backups.exists());

        let newer = Store::open_with(&path, &[migrations::of_sqlite(), vec!["DELETE FROM settings".into()]].concat())
            .await
            .unwrap();
        assert_eq!(newer.setting_or("kept", "no").await.unwrap(), "no");
        newer.close().await;
        let refusal = Store::open(folder.path()).await.err().unwrap();
        assert!(format!("{refusal:#}").contains("a newer version"), "{refusal:#}");

        fs::rename(fs::read_dir(backups).unwrap().next().unwrap().unwrap().path(), &path).unwrap();
        assert_eq!(Store::open(folder.path()).await.unwrap().setting_or("kept", "no").await.unwrap(), "yes");
    }
}
