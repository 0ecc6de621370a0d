//! Measures the store as rooms use it, with every commit synced to the disk:
//!
//! ```text
//! cargo run --release -p vivarium-store --example store-bench -- sqlite|postgres [LISTINGS [SECONDS]]
//! ```
//!
//! It makes a database of its own under the temporary folder, so set `TMPDIR` if that is not on a disk.

mod room;
mod searches;
mod transfers;

use anyhow::{bail, ensure};
use sqlx::{Connection, Executor, PgConnection};
use std::time::{Duration, Instant};
use vivarium_checks::services::Postgres;
use vivarium_store::Store;

/// PostgreSQL's own defaults, in place of those for tests.
const POSTGRES_SETTINGS: [&str; 2] = ["ALTER SYSTEM SET fsync = on", "ALTER SYSTEM SET shared_buffers = '128MB'"];

async fn start_postgres() -> anyhow::Result<Postgres> {
    let mut server = Postgres::start()?;
    let mut db = PgConnection::connect(&server.url()).await?;
    for setting in POSTGRES_SETTINGS {
        db.execute(setting).await?;
    }
    server.restart()?;
    let mut db = PgConnection::connect(&server.url()).await?;
    ensure!(sqlx::query_scalar::<_, String>("SHOW fsync").fetch_one(&mut db).await? == "on", "fsync is off");
    Ok(server)
}

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let arguments = Vec::from_iter(std::env::args().skip(1));
    let listings = arguments.get(1).map_or(Ok(1_000_000), |text| text.parse())?;
    let length = Duration::from_secs(arguments.get(2).map_or(Ok(10), |text| text.parse())?);
    let folder = tempfile::tempdir()?;
    let server = match arguments.first().map(String::as_str) {
        Some("sqlite") => None,
        Some("postgres") => Some(start_postgres().await?),
        _ => bail!("usage: store-bench sqlite|postgres [LISTINGS [SECONDS]]"),
    };
    let store = match &server {
        Some(server) => Store::connect(&server.url()).await?,
        None => Store::open(folder.path()).await?,
    };
    let mut rooms = room::open_all(&store).await?;
    if !length.is_zero() {
        rooms = transfers::measure(&store, rooms, length).await?;
    }
    if listings > 0 {
        searches::measure(&store, &mut rooms, listings).await?;
    }
    let started = Instant::now();
    let ledger = store.audit_ledger().await?;
    ensure!(ledger.ok, "the books do not balance: {:?}", ledger.faults);
    println!("the books balance: {} transfers, summed in {:.1?}", ledger.transfers, started.elapsed());
    store.close().await;
    Ok(())
}
