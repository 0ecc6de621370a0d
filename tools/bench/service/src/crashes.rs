//! SIGKILL at random moments, under every kind of load.
//!
//! Users note in a [`Ledger`] whatever the server acknowledged or showed them, and at the end all of it must still be
//! there. Meanwhile `vivarium soak` checks its own clients' mirrors against the log, across the kills.

use crate::server::Server;
use crate::users::{self, Ledger};
use crate::wait::wait_until;
use crate::{Findings, crowd, logs};
use anyhow::Context;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::Value;
use std::path::Path;
use std::process::Stdio;
use std::thread;
use std::time::{Duration, Instant};
use vivarium_client::Transport;

/// Between a start and the next kill.
const LONGEST_LIFE: Duration = Duration::from_secs(4);
/// A soak needs a server at its start and at its end, so a row of them is run, and nothing is killed near those.
const KILLS_A_SOAK: u32 = 10;
const SOAK_MARGIN: Duration = Duration::from_secs(3);
/// The share of kills that come while the server is still starting.
const EARLY_KILLS: f64 = 0.15;
/// They note each tick that they see.
const WITNESSES: [Transport; 3] = [Transport::Udp, Transport::Quic, Transport::Ws];

#[derive(clap::Args)]
pub struct Plan {
    #[arg(long, default_value_t = 50)]
    pub kills: u32,
    /// Of the soak
    #[arg(long, default_value_t = 100)]
    pub clients: usize,
    /// How many at once sign up, upload a bot and get matched
    #[arg(long, default_value_t = 8, value_parser = clap::value_parser!(u64).range(2..))]
    pub members: u64,
    /// Fixes how long each run of the server lasts, and what the users choose
    #[arg(long, default_value_t = 1)]
    pub seed: u64,
}

fn config(plan: &Plan, ladder_plays: bool) -> String {
    // Clients notice a crash after `timeout`, which must leave them time to come back before the next.
    format!(
        "clients.timeout = '1s'
        ladder = {{ plays = {ladder_plays}, rest = '100ms' }}
        replays.snapshot_interval = '2s'
        {}
        {}",
        users::DUEL_ROOM,
        crowd::room_for(plan.clients + WITNESSES.len())
    )
}

pub fn run(program: &Path, plan: &Plan) -> anyhow::Result<Findings> {
    let (mut server, ledger) = (Server::start(program, &config(plan, true))?, &Ledger::default());
    let (url, mut findings) = (&server.url.clone(), Findings::default());
    let mut witnesses = crowd::gather(url, WITNESSES.len(), |at| Server::options().transport(WITNESSES[at]))?;
    thread::scope(|scope| {
        let _closes = ledger.open();
        scope.spawn(|| ledger.witness(&mut witnesses));
        users::start(scope, url, ledger, plan.members, plan.seed);
        wait_until("each kind of work is under way", || Ok(ledger.has_each_kind()))?;
        keep_killing(&mut server, plan, &mut findings)
    })?;
    drop(witnesses);

    server.stop()?;
    server.configure(&config(plan, false))?;
    server.start_again()?;
    let notes = ledger.notes();
    notes.report(&mut findings);
    users::audit(&server.admin()?, &notes, &mut findings)?;
    server.stop()?;
    logs::audit(program, &server.data().join("replays"), &notes.ticks, &mut findings)?;
    server.finish(findings)
}

fn players(server: &Server) -> i64 {
    let rooms = vivarium_client::rooms(&server.url).unwrap_or_default();
    rooms.iter().find(|room| room.name == "balls").map_or(-1, |room| room.players)
}

fn keep_killing(server: &mut Server, plan: &Plan, findings: &mut Findings) -> anyhow::Result<()> {
    let (mut dice, mut kills, mut early, mut mirrors) = (ChaCha8Rng::seed_from_u64(plan.seed), 0, 0, 0);
    let (mut life, mut start_took) = (LONGEST_LIFE.mul_f64(dice.random()), None);
    while kills < plan.kills {
        let length = LONGEST_LIFE / 2 * (1 + KILLS_A_SOAK.min(plan.kills - kills)) + SOAK_MARGIN;
        wait_until("the last soak has left", || Ok(players(server) == WITNESSES.len() as i64))?;
        let mut soak = server.command();
        soak.args(["soak", &server.url, "--room", "balls", "--transport", "mixed", "--json"]);
        soak.args([format!("--clients={}", plan.clients), format!("--duration={}ms", length.as_millis())]);
        let mut soak = soak.arg(format!("--seed={}", plan.seed)).stdout(Stdio::piped()).spawn()?;
        let killed =
            wait_until("the soak has joined", || Ok(players(server) >= (plan.clients + WITNESSES.len()) as i64));
        let killed = killed.and_then(|()| {
            let last_moment = Instant::now() + length - SOAK_MARGIN;
            while kills < plan.kills && Instant::now() + life <= last_moment {
                thread::sleep(life);
                server.kill()?;
                (kills, life) = (kills + 1, LONGEST_LIFE.mul_f64(dice.random()));
                let (is_early, share) = (dice.random_bool(EARLY_KILLS), dice.random());
                if let Some(usual) = start_took.filter(|_| is_early && kills < plan.kills) {
                    server.spawn()?;
                    thread::sleep(Duration::mul_f64(usual, share));
                    server.kill()?;
                    (kills, early) = (kills + 1, early + 1);
                }
                let began = Instant::now();
                server.start_again()?;
                start_took = Some(began.elapsed());
            }
            Ok(())
        });
        killed.inspect_err(|_| drop(soak.kill().and_then(|()| soak.wait())))?;
        let report: Value =
            serde_json::from_slice(&soak.wait_with_output()?.stdout).context("a soak gave no report")?;
        mirrors += report["mirror_checks"].as_u64().unwrap_or_default();
        findings.require(report["ok"] == true, format!("the soak up to kill {kills} failed: {}", report["failures"]));
    }
    findings.figure("kills", format!("{kills}, of which {early} while it was starting; seed {}", plan.seed));
    findings.figure("mirrors checked by the soak", mirrors);
    Ok(())
}
