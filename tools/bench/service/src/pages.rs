//! Rankings and records from a large database. A time is that of a whole call of the client library: a new connection,
//! the request, and reading the JSON.

use crate::Findings;
use crate::server::Server;
use anyhow::{Context, ensure};
use sqlx::sqlite::{SqliteConnectOptions, SqliteConnection};
use sqlx::{Connection, Executor};
use std::path::Path;
use std::time::{Duration, Instant};
use vivarium_client::Error;
use vivarium_client::service::{Board, GamesOf, Service};

/// For 95 in 100 requests.
const GOAL: Duration = Duration::from_millis(20);
const REQUESTS: usize = 100;
/// The first user of fill.sql, who has the most games. Its bot's id is the next.
const BUSIEST: u64 = 1000 + 2 * 2_654_435_761;

#[derive(clap::Args)]
pub struct Plan {
    #[arg(long, default_value_t = 100_000, value_parser = clap::value_parser!(u32).range(100..))]
    pub users: u32,
    #[arg(long, default_value_t = 1_000_000, value_parser = clap::value_parser!(u32).range(5000..))]
    pub games: u32,
}

pub fn run(program: &Path, plan: &Plan) -> anyhow::Result<Findings> {
    let mut server = Server::start(program, "[ladder]\nplays = false")?;
    server.stop()?;
    let (file, mut findings) = (server.data().join("vivarium.db"), Findings::default());
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(fill(&file, plan))?;
    findings.figure(
        "database",
        format!("{} users, {} games, {} MB", plan.users, plan.games, file.metadata()?.len() / 1_000_000),
    );
    server.start_again()?;

    let service = Service::new(&server.url)?;
    time_rankings(&service, plan, &mut findings)?;
    let lists = [
        ("live games", GamesOf::Rooms, 100),
        ("ladder games", GamesOf::Ladder, 100),
        ("a player's games", GamesOf::Player(BUSIEST), 2100),
        ("a bot's games", GamesOf::Bot(BUSIEST + 1), 2100),
    ];
    for (name, of, deepest) in lists {
        for (which, before) in [("first", None), ("deepest", Some(deepest))] {
            time(&mut findings, &format!("{name}, {which} page"), || Ok(service.games(of, before)?.len() == 20))?;
        }
    }
    let oldest = service.games(GamesOf::Rooms, Some(2))?.pop().context("the first game is missing")?;
    time(&mut findings, "one game", || Ok(service.game(&oldest.id)? == oldest))?;
    server.finish(findings)
}

async fn fill(file: &Path, plan: &Plan) -> sqlx::Result<()> {
    let mut db = SqliteConnection::connect_with(&SqliteConnectOptions::new().filename(file)).await?;
    db.execute("PRAGMA cache_size = -500000; BEGIN; CREATE TEMP TABLE plan (users, games)").await?;
    sqlx::query("INSERT INTO plan VALUES ($1, $2)").bind(plan.users).bind(plan.games).execute(&mut db).await?;
    db.execute(include_str!("fill.sql")).await?;
    db.execute("COMMIT").await?;
    db.close().await
}

fn time_rankings(service: &Service, plan: &Plan, findings: &mut Findings) -> anyhow::Result<()> {
    let (users, pages) = (u64::from(plan.users), u64::from(plan.users).div_ceil(50));
    for (name, board) in [("players", Board::Players), ("bots", Board::Bots)] {
        for (which, page, rank) in [("first", 1, 50), ("deepest", pages, users)] {
            let last_rank = || service.rankings(board, page).map(|mut it| it.rows.pop().and_then(|row| row.rank));
            time(findings, &format!("{name}' rankings, {which} page"), || Ok(last_rank()? == Some(rank)))?;
        }
    }
    let last = service.rankings(Board::Players, pages)?.rows.pop().context("the last page is empty")?;
    time(findings, "the last player's rating", || Ok(service.rating(last.id)?.standing.rank == Some(users)))?;
    time(findings, "the busiest player's rating", || Ok(service.rating(BUSIEST)?.ratings.len() >= 50))
}

/// `ask` says whether the answer was right.
fn time(findings: &mut Findings, name: &str, ask: impl Fn() -> Result<bool, Error>) -> anyhow::Result<()> {
    let mut times = Vec::new();
    for _ in 0..REQUESTS {
        let began = Instant::now();
        ensure!(ask().with_context(|| name.to_owned())?, "{name}: the answer is wrong");
        times.push(began.elapsed());
    }
    let first = times[0];
    times.sort();
    let (median, p95) = (times[REQUESTS / 2], times[REQUESTS * 95 / 100 - 1]);
    findings.figure(name, format!("median {median:.1?}, p95 {p95:.1?}, first {first:.1?}"));
    findings.require(p95 < GOAL, format!("{name} took {p95:.1?}, and the goal is under {GOAL:?}"));
    Ok(())
}
