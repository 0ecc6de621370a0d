//! Copies all of an SQLite store into an empty PostgreSQL one, in one transaction.

use crate::Store;
use crate::sql::{Db, Statement, Value, sql};
use anyhow::ensure;
use futures_util::TryStreamExt;
use sqlx::any::AnyRow;
use sqlx::{AssertSqlSafe, Row};

/// Each comes after those that it refers to. `boards` is kept by a trigger.
pub(super) const TABLES: [&str; 19] = [
    "settings",
    "accounts",
    "sessions",
    "backend_users",
    "ended_guests",
    "codes",
    "characters",
    "progress",
    "bots",
    "versions",
    "ratings",
    "games",
    "sides",
    "ties",
    "guilds",
    "members",
    "invitations",
    "sanctions",
    "audit",
];
const ROWS_PER_STATEMENT: usize = 500;

fn value(row: &AnyRow, column: usize, kind: &str) -> sqlx::Result<Value> {
    Ok(match kind {
        "bigint" => Value::Integer(row.try_get(column)?),
        "double precision" => Value::Float(row.try_get(column)?),
        "bytea" => Value::Bytes(row.try_get(column)?),
        _ => Value::Text(row.try_get(column)?),
    })
}

async fn require_empty(db: &mut Db) -> anyhow::Result<()> {
    let count = sql!("SELECT (SELECT COUNT(*) FROM accounts) + (SELECT COUNT(*) FROM games)").count(db).await?;
    ensure!(count == 0, "the database has accounts or games already: name an empty one");
    Ok(())
}

async fn copy_table(from: &mut Db, to: &mut Db, table: &'static str) -> anyhow::Result<u64> {
    let columns = sql!(
        "SELECT column_name::text, data_type::text FROM information_schema.columns"
        "WHERE table_schema = current_schema() AND table_name = $1 ORDER BY ordinal_position",
        table
    );
    let (names, kinds): (Vec<String>, Vec<String>) = columns.all::<(String, String)>(to).await?.into_iter().unzip();
    let (names, width) = (names.join(", "), kinds.len());
    // A bot can be 64 MB.
    let most = if kinds.iter().any(|kind| kind == "bytea") { 1 } else { ROWS_PER_STATEMENT };
    let rows = sqlx::query(AssertSqlSafe(format!("SELECT {names} FROM {table}"))).fetch(from);
    let (mut chunks, mut count) = (rows.try_chunks(most), 0);
    while let Some(rows) = chunks.try_next().await.map_err(|error| error.1)? {
        let cells = rows.iter().flat_map(|row| kinds.iter().enumerate().map(move |(at, kind)| value(row, at, kind)));
        let places = |row| Vec::from_iter((1..=width).map(|at| format!("${}", row * width + at))).join(", ");
        let places = Vec::from_iter((0..rows.len()).map(places)).join("), (");
        // The keys of a cluster that has been started stay, as its servers hold them.
        let clash = if table == "settings" { "ON CONFLICT DO NOTHING" } else { "" };
        let text = format!("INSERT INTO {table} ({names}) VALUES ({places}) {clash}");
        count += Statement(text, cells.collect::<Result<_, _>>()?).run(to).await?;
    }
    Ok(count)
}

impl Store {
    pub async fn require_empty(&self) -> anyhow::Result<()> {
        require_empty(&mut *self.read().await?).await
    }

    /// Returns how many rows of each table it copied.
    pub async fn copy_into(&self, other: &Self) -> anyhow::Result<Vec<(&'static str, u64)>> {
        let (mut from, mut to, mut counts) = (self.read().await?, other.write().await?, Vec::new());
        sql!("SET LOCAL idle_in_transaction_session_timeout = 0").run(&mut to).await?;
        require_empty(&mut to).await?;
        // Those of the house bots, and what an admin did to try the cluster.
        sql!("TRUNCATE ratings, audit, sanctions, ended_guests, codes").run(&mut to).await?;
        for table in TABLES {
            counts.push((table, copy_table(&mut from, &mut to, table).await?));
        }
        let numbers = sql!(
            "SELECT setval('games_number_seq', (SELECT MAX(number) FROM games)),"
            "setval('audit_number_seq', (SELECT MAX(number) FROM audit))"
        );
        numbers.run(&mut to).await?;
        to.commit().await?;
        Ok(counts)
    }
}
