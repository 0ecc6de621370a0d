//! A persistent world under `vivarium soak`, whose clients fight, loot, trade, and use the market and the mail in Vale.
//!
//! The soak compares with the logs whatever a client was last shown before each crash. It also compares each bag that
//! left a room with the one that came to the next, or that the store has in the end.

use super::fixture::{self, Role};
use super::soak::{Crowd, Soak};
use crate::Findings;
use crate::server::{SECRET, Server, command};
use anyhow::{Context, ensure};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::Value;
use sqlx::sqlite::SqliteConnectOptions;
use sqlx::{Connection, Executor, SqliteConnection};
use std::path::Path;
use std::thread::sleep;
use std::time::{Duration, Instant};
use vivarium_client::service::Service;

const CONFIG: &str = "ladder.plays = false
rooms.town = { game = 'vale', max_players = 100, lines = 16 }";
/// Clients notice a crash after `timeout`, which must leave them time to come back before the next.
const CRASH_CONFIG: &str = "clients.timeout = '1s'\nreplays.snapshot_interval = '5s'";
/// The time between two kills is up to this long.
const LONGEST_LIFE: Duration = Duration::from_secs(6);
/// Nothing is killed so near to the soak's start, or to its end.
const CALM_START: Duration = Duration::from_secs(3);
const CALM_END: Duration = Duration::from_secs(15);
/// Scene hosts come twice, since they have the bags.
const VICTIMS: [Role; 6] = [Role::Scene, Role::Center, Role::Gate, Role::Scene, Role::Login, Role::Bots];
/// For each of the soak's counts, the least for a hundred clients and a minute.
const LEAST_DONE: [(&str, f64); 9] = [
    ("kills", 100.0),
    ("loot", 100.0),
    ("moves", 40.0),
    ("trades", 10.0),
    ("listings", 15.0),
    ("buys", 5.0),
    ("parcels", 3.0),
    ("purchases", 3.0),
    ("party_dungeons", 1.0),
];

#[derive(clap::Args)]
pub struct CrashPlan {
    #[arg(long, default_value_t = 50)]
    pub kills: u32,
    #[arg(long, default_value_t = 200)]
    pub clients: usize,
    /// Kill the nodes of a cluster, with NATS and PostgreSQL, and not a server that is one process
    #[arg(long)]
    pub cluster: bool,
    /// Fixes how long each process lives
    #[arg(long, default_value_t = 1)]
    pub seed: u64,
}

#[derive(clap::Args)]
pub struct LoadPlan {
    #[arg(long, default_value_t = 1000)]
    pub clients: usize,
    /// For how many seconds the clients spread over the maps, before the processor is measured
    #[arg(long, default_value_t = 30)]
    pub warm_up: u64,
    /// For how many seconds it is measured
    #[arg(long, default_value_t = 40, value_parser = clap::value_parser!(u64).range(1..))]
    pub seconds: u64,
    /// For how many seconds the database then takes no write
    #[arg(long, default_value_t = 4, value_parser = clap::value_parser!(u64).range(1..))]
    pub stall: u64,
}

pub fn crashes(program: &Path, plan: &CrashPlan) -> anyhow::Result<Findings> {
    let config = format!("{CONFIG}\n{CRASH_CONFIG}");
    if plan.cluster {
        return fixture::check(program, &config, |cluster, findings| {
            let url = cluster.url.clone();
            let kill = |number: usize| {
                let role = VICTIMS[number % VICTIMS.len()];
                let place = match role {
                    Role::Center => cluster.leader()?,
                    Role::Scene => number / 3 % 2,
                    _ => number / VICTIMS.len() % cluster.all(role).len(),
                };
                cluster.kill_and_replace(role, place, number)
            };
            play_through_kills(program, &url, plan, kill, findings)
        });
    }
    let mut server = Server::start(program, &config)?;
    let mut findings = Findings::default();
    let url = server.url.clone();
    play_through_kills(program, &url, plan, |_| server.kill().and_then(|()| server.start_again()), &mut findings)?;
    server.finish(findings)
}

/// `kill` is given the number of the kill, and starts its victim again.
fn play_through_kills(
    program: &Path,
    url: &str,
    plan: &CrashPlan,
    mut kill: impl FnMut(usize) -> anyhow::Result<()>,
    findings: &mut Findings,
) -> anyhow::Result<()> {
    let mut dice = ChaCha8Rng::seed_from_u64(plan.seed);
    let lives = Vec::from_iter((0..plan.kills).map(|_| LONGEST_LIFE.mul_f64(dice.random())));
    let duration = CALM_START + lives.iter().sum::<Duration>() + CALM_END;
    let mut soak = start_soak(program, url, plan.clients, duration)?;
    let began = Instant::now();
    let mut due = CALM_START;
    for (number, life) in lives.into_iter().enumerate() {
        due += life;
        sleep(due.saturating_sub(began.elapsed()));
        ensure!(soak.is_running()? && began.elapsed() < duration, "the soak was over before kill {}", number + 1);
        kill(number)?;
    }
    findings.figure("kills", format!("{} in {duration:.0?}; seed {}", plan.kills, plan.seed));
    finish_soak(program, url, soak, findings)
}

/// Measures the server's processor time, and then holds the database's write lock while it counts late ticks.
pub fn load(program: &Path, plan: &LoadPlan) -> anyhow::Result<Findings> {
    let server = Server::start(program, CONFIG)?;
    let mut findings = Findings::default();
    let [warm_up, measured, stall] = [plan.warm_up, plan.seconds, plan.stall].map(Duration::from_secs);
    let soak = start_soak(program, &server.url, plan.clients, warm_up + measured + stall + 2 * CALM_START)?;
    let ticks = || server.totals(["vivarium_room_late_ticks_total", "vivarium_room_tick_seconds_count"]);
    sleep(warm_up);

    let used = server.usage()?.cpu_seconds;
    let [late_at_start, ticks_at_start] = ticks()?;
    let began = Instant::now();
    sleep(measured);
    let cores = (server.usage()?.cpu_seconds - used) / began.elapsed().as_secs_f64();
    findings.figure("cores", format!("{cores:.2}"));
    findings.figure("peak memory", format!("{:.0} MB", server.usage()?.peak_mb));
    findings.require(cores < 1.0, format!("{} clients took {cores:.2} cores", plan.clients));
    let in_town = super::soak::players(&server.url, "town").unwrap_or_default();
    findings
        .figure("clients in the town; in other maps", format!("{in_town}; {}", plan.clients.saturating_sub(in_town)));
    findings.figure("open rooms", server.totals(["vivarium_rooms_open"])?[0]);

    let [late_before, ticks_before] = ticks()?;
    let usual_rate = (ticks_before - ticks_at_start) / began.elapsed().as_secs_f64();
    findings.figure("late ticks", format!("{} of {}", late_before - late_at_start, ticks_before - ticks_at_start));
    let [late_after, ticks_after] = without_writes(&server, || {
        sleep(stall);
        ticks()
    })?;
    let late = late_after - late_before;
    let made = ticks_after - ticks_before;
    findings.figure(&format!("late ticks while the store stood for {stall:?}"), format!("{late} of {made}"));
    findings.require(late == 0.0, format!("{late} ticks were late while the store stood"));
    let usual = usual_rate * stall.as_secs_f64();
    findings
        .require(made >= 0.8 * usual, format!("rooms made {made} ticks while the store stood, and usually {usual:.0}"));

    finish_soak(program, &server.url, soak, &mut findings)?;
    server.finish(findings)
}

/// Does something while the server's database can commit nothing.
fn without_writes<T>(server: &Server, work: impl FnOnce() -> anyhow::Result<T>) -> anyhow::Result<T> {
    let options = SqliteConnectOptions::new().filename(server.data().join("vivarium.db"));
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        let mut db = SqliteConnection::connect_with(&options.busy_timeout(crate::wait::PATIENCE)).await?;
        db.execute("BEGIN IMMEDIATE").await?;
        let outcome = work();
        db.execute("ROLLBACK").await?;
        db.close().await?;
        outcome
    })
}

fn start_soak(program: &Path, url: &str, clients: usize, duration: Duration) -> anyhow::Result<Soak> {
    Soak::start_roaming(program, url, &Crowd { room: "town", clients, transport: "udp", duration })
}

/// The soak must pass, and have done enough. Then `vivarium admin ledger` must find that the books balance, and no handler
/// may have failed.
fn finish_soak(program: &Path, url: &str, soak: Soak, findings: &mut Findings) -> anyhow::Result<()> {
    let report = soak.finish(findings)?;
    let counts = report["counts"].as_object().context("the soak has counted nothing")?;
    for (what, count) in counts {
        findings.figure(&format!("soak: {what}"), count);
    }
    let number = |value: &Value| value.as_f64().unwrap_or_default();
    let scale = number(&report["clients"]) / 100.0 * number(&report["duration_s"]) / 60.0;
    for (what, rate) in LEAST_DONE {
        let least = (rate * scale).floor();
        let done = number(&report["counts"][what]);
        findings.require(done >= least, format!("the soak counted {done} {what}, and at least {least} are wanted"));
    }
    let output = command(program).args(["admin", "ledger", "--json"]).env("VIVARIUM_URL", url).output()?;
    let ledger: Value = serde_json::from_slice(&output.stdout)
        .with_context(|| format!("`admin ledger` failed: {}", String::from_utf8_lossy(&output.stderr)))?;
    findings.figure("ledger", format!("ok {}, transfers {}", ledger["ok"], ledger["transfers"]));
    let balances = output.status.success() && ledger["ok"] == true;
    findings.require(balances, format!("the books do not balance: {}", ledger["faults"]));
    findings.require(number(&ledger["transfers"]) > 0.0, "the ledger is empty");
    let games = Service::new(url)?.with_admin_token(SECRET).scripted_games()?;
    for error in games.iter().flat_map(|game| &game.errors) {
        findings.miss(format!("the handler `{}` has failed: {}", error.handler, error.message));
    }
    Ok(())
}
