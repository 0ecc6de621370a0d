//! How many scores lie below a given one, without counting them all.
//!
//! A season's scores, in order of score and then holder, are cut into *buckets* of a few hundred. A bucket is split or
//! merged by its size, so the spread of the scores makes no difference, and equal scores can span many. A count is the
//! sum of the buckets before a score's own, plus the scores before it within that one.
//!
//! Rooms never write a bucket. They append each *change* to a log, which the sweep folds into the buckets. In any
//! snapshot, a bucket's size plus the changes in its range is the number of scores in its range.

use super::seasons::SeasonId;
use crate::Store;
use crate::bulk::given;
use crate::sql::{Db, Statement, is_postgres, sql};
use sqlx::AssertSqlSafe;
use std::collections::BTreeMap;
use std::ops::Bound::{Excluded, Unbounded};
use vivarium_base::error::ServerResult;

pub const MAX_BUCKET_SIZE: i64 = 512;
/// Fewer changes than this are not worth a transaction.
const MIN_FOLDED_CHANGES: u64 = 256;
/// These two keep a transaction short.
const MAX_FOLDED_CHANGES: u64 = 10_000;
const MAX_FOLDED_SEASONS: u64 = 64;

/// A score and its holder.
pub type Key = (i64, i64);
/// The first bucket begins here, whether or not it has a row.
pub const FIRST_KEY: Key = (i64::MIN, 0);
pub const LAST_KEY: Key = (i64::MAX, 0);

/// The size of each bucket, by where it begins.
type Buckets = BTreeMap<Key, i64>;

/// A score that has come to a season, or has gone from it.
pub struct Change {
    season: SeasonId,
    holder: u64,
    score: i64,
    by: i64,
}

impl Change {
    pub fn come(season: SeasonId, holder: u64, score: i64) -> Self {
        Self { season, holder, score, by: 1 }
    }

    pub fn gone(season: SeasonId, holder: u64, score: i64) -> Self {
        Self { season, holder, score, by: -1 }
    }
}

pub async fn note(db: &mut Db, changes: &[Change]) -> ServerResult<()> {
    let text = "INSERT INTO score_changes SELECT season, score, holder, change FROM given";
    let rows = changes.iter().map(|change| (change.season.0, change.score, change.holder, change.by));
    given(db, "season BIGINT, score BIGINT, holder BIGINT, change BIGINT", text, rows).run(db).await.map(drop)
}

/// Has PostgreSQL walk indexes for the rest of a transaction. Its statistics make many equal scores look like a whole
/// table, and any other sort of scan would read the changes that have been folded, each time, until the next vacuum.
pub async fn walk_indexes(db: &mut Db) -> ServerResult<()> {
    if is_postgres(db) {
        let settings = sql!(
            "SELECT set_config('enable_seqscan', 'off', true),"
            "set_config('enable_bitmapscan', 'off', true), set_config('plan_cache_mode', 'force_generic_plan', true)"
        );
        settings.run(db).await?;
    }
    Ok(())
}

/// Counts the scores below each of a rising series, in one snapshot. Each count goes on from the bucket of the last.
pub struct Counter {
    season: SeasonId,
    bucket: Key,
    before_bucket: i64,
}

impl Counter {
    pub fn new(season: SeasonId) -> Self {
        Self { season, bucket: FIRST_KEY, before_bucket: 0 }
    }

    pub async fn below(&mut self, db: &mut Db, score: i64) -> ServerResult<i64> {
        let bucket = sql!(
            "SELECT score, holder FROM score_buckets WHERE season = $1 AND score < $2"
            "ORDER BY score DESC, holder DESC LIMIT 1",
            self.season, score
        );
        let bucket = bucket.first::<Key>(db).await?.unwrap_or(FIRST_KEY);
        let counts = sql!(
            "SELECT (SELECT CAST(COALESCE(SUM(size), 0) AS BIGINT) FROM score_buckets"
            "    WHERE season = $1 AND (score, holder) >= ($2, $3) AND (score, holder) < ($4, $5))"
            "+ (SELECT CAST(COALESCE(SUM(change), 0) AS BIGINT) FROM score_changes"
            "    WHERE season = $1 AND (score, holder) >= ($2, $3) AND (score, holder) < ($4, $5)),"
            "(SELECT COUNT(*) FROM scores WHERE season = $1 AND (score, holder) >= ($4, $5) AND score < $6)",
            self.season, self.bucket.0, self.bucket.1, bucket.0, bucket.1, score
        );
        let (passed, within) = counts.first::<(i64, i64)>(db).await?.unwrap_or_default();
        self.bucket = bucket;
        self.before_bucket += passed;
        Ok(self.before_bucket + within)
    }
}

impl Store {
    /// Folds the changes that wait into the buckets. Ranks are exact without this, but get slower as more wait.
    pub async fn count_scores(&self) -> ServerResult<()> {
        loop {
            let waiting =
                sql!("SELECT COUNT(*) FROM (SELECT 1 FROM score_changes LIMIT $1) AS few", MIN_FOLDED_CHANGES);
            if waiting.count(&mut *self.read().await?).await? < MIN_FOLDED_CHANGES {
                return Ok(());
            }
            let mut db = self.write().await?;
            let is_done = fold(&mut db, MAX_FOLDED_CHANGES).await?;
            db.commit().await?;
            if is_done {
                return self.forget_folded().await;
            }
        }
    }

    /// Each count would pass over the rows that a fold has replaced, until PostgreSQL's own vacuum came, a minute later or more.
    async fn forget_folded(&self) -> ServerResult<()> {
        if self.is_remote() {
            let vacuum = sql!("VACUUM (SKIP_LOCKED, INDEX_CLEANUP ON, TRUNCATE OFF) score_changes, score_buckets");
            vacuum.run(&mut *self.read().await?).await?;
        }
        Ok(())
    }
}

/// Folds about `allowed` changes at most. Returns false if it stopped at a limit. No two calls may overlap.
pub async fn fold(db: &mut Db, mut allowed: u64) -> ServerResult<bool> {
    walk_indexes(db).await?;
    let mut next = sql!("SELECT MIN(season) FROM score_changes");
    for _ in 0..MAX_FOLDED_SEASONS {
        let Some(season) = next.scalar::<Option<i64>>(db).await?.flatten().map(SeasonId) else { return Ok(true) };
        allowed = allowed.saturating_sub(fold_season(db, season, allowed).await?);
        if allowed == 0 {
            break;
        }
        next = sql!("SELECT MIN(season) FROM score_changes WHERE season > $1", season);
    }
    Ok(false)
}

/// Folds about `limit` changes at most, and returns how many it did.
async fn fold_season(db: &mut Db, season: SeasonId, limit: u64) -> ServerResult<u64> {
    let last = sql!(
        "SELECT score, holder FROM score_changes WHERE season = $1 ORDER BY score, holder LIMIT 1 OFFSET $2",
        season,
        limit
    );
    let last = last.first::<Key>(db).await?.unwrap_or(LAST_KEY);
    let changes = sql!(
        "DELETE FROM score_changes WHERE season = $1 AND (score, holder) <= ($2, $3) RETURNING score, holder, change",
        season,
        last.0,
        last.1
    );
    let changes = changes.all::<(i64, i64, i64)>(db).await?;
    let stored = sql!("SELECT score, holder, size FROM score_buckets WHERE season = $1", season);
    let stored = Buckets::from_iter(stored.map_all(db, |(score, holder, size)| ((score, holder), size)).await?);
    let mut buckets = stored.clone();
    for &(score, holder, change) in &changes {
        let start = buckets.range(..=(score, holder)).next_back().map_or(FIRST_KEY, |(start, _)| *start);
        *buckets.entry(start).or_default() += change;
    }
    let mut buckets = merged(buckets);
    let large = Vec::from_iter(buckets.iter().filter(|(_, size)| **size > MAX_BUCKET_SIZE).map(|(start, _)| *start));
    for start in large {
        split(db, season, &mut buckets, start).await?;
    }
    save(db, season, &stored, &buckets).await?;
    Ok(changes.len() as u64)
}

/// Joins each bucket to the one before it, if the two together are small.
fn merged(buckets: Buckets) -> Buckets {
    let mut merged = Buckets::new();
    for (start, size) in buckets {
        match merged.values_mut().next_back() {
            Some(before) if *before + size <= MAX_BUCKET_SIZE / 2 => *before += size,
            _ => drop(merged.insert(start, size)),
        }
    }
    merged
}

/// Cuts pieces off the front of a bucket until the rest is small enough.
async fn split(db: &mut Db, season: SeasonId, buckets: &mut Buckets, mut start: Key) -> ServerResult<()> {
    const PIECE: i64 = MAX_BUCKET_SIZE / 2;
    let end = buckets.range((Excluded(start), Unbounded)).next().map_or(LAST_KEY, |(next, _)| *next);
    while let Some(size) = buckets.get(&start).copied().filter(|size| *size > MAX_BUCKET_SIZE) {
        // Rooms go on writing meanwhile, so the scores and the changes are read in one statement.
        let cut = sql!(
            "SELECT cut.score, cut.holder, (SELECT CAST(COALESCE(SUM(c.change), 0) AS BIGINT) FROM score_changes c"
            "    WHERE c.season = $1 AND (c.score, c.holder) >= ($2, $3) AND (c.score, c.holder) < (cut.score, cut.holder))"
            "FROM (SELECT score, holder FROM scores WHERE season = $1 AND (score, holder) >= ($2, $3)"
            "    ORDER BY score, holder LIMIT 1 OFFSET $4) AS cut",
            season, start.0, start.1, PIECE
        );
        let Some((score, holder, waiting)) = cut.first::<(i64, i64, i64)>(db).await? else { break };
        if (score, holder) >= end {
            // Most of the bucket's scores have left it, as a later fold will learn.
            break;
        }
        buckets.insert(start, PIECE - waiting);
        start = (score, holder);
        buckets.insert(start, size - (PIECE - waiting));
    }
    Ok(())
}

async fn save(db: &mut Db, season: SeasonId, stored: &Buckets, buckets: &Buckets) -> ServerResult<()> {
    const ROWS_A_STATEMENT: usize = 64;
    for (score, holder) in stored.keys().filter(|start| !buckets.contains_key(start)) {
        let delete =
            sql!("DELETE FROM score_buckets WHERE season = $1 AND score = $2 AND holder = $3", season, *score, *holder);
        delete.run(db).await?;
    }
    let changed = Vec::from_iter(buckets.iter().filter(|(start, size)| stored.get(start) != Some(size)));
    for rows in changed.chunks(ROWS_A_STATEMENT) {
        let row = |at: usize| format!("($1, ${}, ${}, ${})", 3 * at + 2, 3 * at + 3, 3 * at + 4);
        let text = format!(
            "INSERT INTO score_buckets VALUES {} ON CONFLICT (season, score, holder) DO UPDATE SET size = excluded.size",
            Vec::from_iter((0..rows.len()).map(row)).join(", ")
        );
        let mut upsert = Statement::new(AssertSqlSafe(text)).bind(season);
        for ((score, holder), size) in rows {
            upsert = upsert.bind(*score).bind(*holder).bind(**size);
        }
        upsert.run(db).await?;
    }
    Ok(())
}
