//! How long an exact rank takes among many scores, for several spreads of them. It exits with 1 if the goal is missed.
//!
//! ```sh
//! cargo run --release -p vivarium-store --example ranks -- sqlite|postgres|URL [SCORES]
//! ```
//!
//! `postgres` starts a server for the occasion. A URL must name an empty database.

use anyhow::{Context, ensure};
use sqlx::{AnyConnection, AssertSqlSafe, Connection};
use std::process::ExitCode;
use std::time::{Duration, Instant};
use vivarium_checks::services::Postgres;
use vivarium_store::Store;
use vivarium_world::{Around, Keep, Leaderboard};

/// For 99 in 100 queries.
const GOAL: Duration = Duration::from_millis(20);
const QUERIES: u64 = 200;
/// So many changes are left for the queries to add up, as if 400 scores a second had come since a sweep 5 s ago.
const WAITING: u64 = 4000;
const SCORES_A_SWEEP: usize = 20_000;
/// Each is a score in SQL, from a `mixed` number that is below 2^31.
const SPREADS: [(&str, &str); 3] = [
    ("equal", "7"),
    ("skewed", "2000000000 / (1 + mixed % 1000000) / 1000"),
    ("wide", "(mixed - 1000000000) * 4000037"),
];

async fn run(db: &mut AnyConnection, text: String) -> sqlx::Result<()> {
    sqlx::raw_sql(AssertSqlSafe(text)).execute(db).await.map(drop)
}

/// Each account has one character, whose id it shares. Account 1 has 30 friends.
async fn make_characters(db: &mut AnyConnection, count: u64) -> sqlx::Result<()> {
    let step = count / 31;
    let text = format!(
        "WITH RECURSIVE n (id) AS (SELECT CAST(1 AS BIGINT) UNION ALL SELECT id + 1 FROM n WHERE id < {count})
         INSERT INTO accounts SELECT id, 'a' || id, 'a' || id, '', 0, NULL, 0, 'a' || id FROM n;
         INSERT INTO characters SELECT id, id, name, folded, look FROM accounts;
         INSERT INTO ties SELECT 1, id, name, 0 FROM accounts WHERE id % {step} = 0 AND id <= 30 * {step};
         INSERT INTO ties SELECT other, 1, 'a1', 0 FROM ties"
    );
    run(db, text).await
}

/// Writes the rows that rooms would have, and lets the store count them.
async fn fill(store: &Store, db: &mut AnyConnection, board: &str, score: &str, scores: u64) -> anyhow::Result<i64> {
    let season = xxhash_rust::xxh3::xxh3_64(format!("game\n{board}\nS1").as_bytes()).cast_signed();
    let add = |which: &str| {
        format!(
            "INSERT INTO scores SELECT {season}, id, {score}
             FROM (SELECT id, id * 1103515245 % 2147483647 AS mixed FROM characters WHERE id {which}) AS mixed;
             INSERT INTO score_changes SELECT season, score, holder, 1 FROM scores
             WHERE season = {season} AND holder {which}"
        )
    };
    for first in (WAITING + 1..=scores).step_by(SCORES_A_SWEEP) {
        run(db, add(&format!("BETWEEN {first} AND {}", first + SCORES_A_SWEEP as u64 - 1))).await?;
        store.count_scores().await?;
    }
    run(db, add(&format!("<= {WAITING}"))).await?;
    Ok(season)
}

/// Prints the times, and returns whether they meet the goal.
async fn time(store: &Store, board: &Leaderboard, around: Around, scores: u64) -> anyhow::Result<bool> {
    let mut times = Vec::new();
    for query in 0..QUERIES {
        let character = if around == Around::Me { 1 + query * (scores - 1) / (QUERIES - 1) } else { 1 };
        let began = Instant::now();
        let ranking = store.ranking("game", board, Some(character), around, 11, 0).await?;
        times.push(began.elapsed());
        ensure!(ranking.total == scores && ranking.ranks.len() == 11, "the answer is wrong: {ranking:?}");
    }
    times.sort();
    let [median, p99, slowest] = [times.len() / 2, times.len() * 99 / 100, times.len() - 1].map(|at| times[at]);
    let name = format!("{} scores, {around:?}", board.name).to_lowercase();
    println!("{name:24} median {median:.1?}, p99 {p99:.1?}, slowest {slowest:.1?}");
    Ok(p99 < GOAL)
}

/// Compares some ranks with a count of the whole board.
async fn check(
    store: &Store,
    db: &mut AnyConnection,
    board: &Leaderboard,
    season: i64,
    scores: u64,
) -> anyhow::Result<()> {
    for character in [1, scores / 2, scores] {
        let own = store.ranking("game", board, Some(character), Around::Me, 1, 0).await?.ranks.remove(0);
        let count = sqlx::query_scalar("SELECT COUNT(*) FROM scores WHERE season = $1 AND score > $2");
        let better: i64 = count.bind(season).bind(own.score).fetch_one(&mut *db).await?;
        ensure!(own.rank == better.cast_unsigned() + 1, "{own:?} has {better} better scores");
    }
    Ok(())
}

#[tokio::main]
async fn main() -> anyhow::Result<ExitCode> {
    let mut arguments = std::env::args().skip(1);
    let database = arguments.next().context("name the database: sqlite, postgres or a URL")?;
    let scores = arguments.next().map_or(Ok(1_000_000), |text| text.parse())?;
    ensure!(scores >= 2 * WAITING, "it takes at least {} scores", 2 * WAITING);
    let folder = tempfile::tempdir()?;
    let server = (database == "postgres").then(Postgres::start).transpose()?;
    let (store, url) = if database == "sqlite" {
        (Store::open(folder.path()).await?, format!("sqlite:{}", folder.path().join(vivarium_store::FILE).display()))
    } else {
        let url = server.as_ref().map_or(Ok(database), Postgres::new_database)?;
        (Store::connect(&url).await?, url)
    };
    store.require_empty().await?;
    let mut db = AnyConnection::connect(&url).await?;
    make_characters(&mut db, scores).await?;
    let mut is_met = true;
    for (name, score) in SPREADS {
        let board = Leaderboard::new(name, Keep::Best);
        let season = fill(&store, &mut db, name, score, scores).await?;
        check(&store, &mut db, &board, season, scores).await?;
        for around in [Around::Me, Around::Top, Around::Friends] {
            is_met &= time(&store, &board, around, scores).await?;
        }
    }
    println!("{scores} scores a board: the goal of {GOAL:?} is {}", if is_met { "met" } else { "MISSED" });
    Ok(ExitCode::from(u8::from(!is_met)))
}
