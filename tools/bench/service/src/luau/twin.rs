//! The starter with 200 clients, beside the same game in Rust. One program serves both.

use super::{GAME, Game};
use crate::Findings;
use std::path::Path;

const CLIENTS: u32 = 200;
const GOAL_RATIO: f64 = 1.5;
/// The two take turns, so that a change in the machine's speed falls on both.
const ROUNDS: usize = 2;

pub(super) fn run(program: &Path, game: &Game, seconds: u64) -> anyhow::Result<Findings> {
    let mut findings = Findings::default();
    let mut cores = [0.0; 2];
    let mut traffic = [0.0; 2];
    for round in 1..=ROUNDS {
        for (side, (language, name)) in [("Luau", GAME), ("Rust", "wizards")].into_iter().enumerate() {
            let soaked = game.soak(program, name, "goal = 1000000", CLIENTS, seconds)?;
            let used = soaked.figure("server_cpu_cores")?;
            cores[side] += used;
            let tick_ms = soaked.figure("tick_ms_p50")?;
            let bodies = soaked.figure("bodies_in_view_mean")?;
            let bytes = soaked.figure("down_bytes_per_client_s")?;
            traffic[side] += bytes;
            findings.figure(&format!("{language}, round {round}"), format!("{used:.3} cores; {tick_ms:.2} ms a tick; a client has {bodies:.0} bodies and {bytes:.0} bytes a second"));
        }
    }
    let is_same_game = (0.9..1.1).contains(&(traffic[0] / traffic[1]));
    findings.require(is_same_game, "the two send unlike amounts: make wizards.rs the same game as the starter");
    let ratio = cores[0] / cores[1];
    findings.figure("CPU, Luau over Rust", format!("{ratio:.2}"));
    findings.require(ratio <= GOAL_RATIO, format!("Luau took {ratio:.2} times the CPU, and the goal is {GOAL_RATIO}"));
    Ok(findings)
}
