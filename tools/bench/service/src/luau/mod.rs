//! What games in Luau cost. Each part begins with the game that `vivarium new` makes.

mod creatures;
mod idle;
mod saving;
mod twin;

use crate::Findings;
use crate::process::complete;
use crate::server::command;
use anyhow::{Context, ensure};
use serde_json::Value;
use std::path::{Path, PathBuf};
use std::process::Command;
use tempfile::TempDir;

/// The name of the game, of its folder and of its room.
const GAME: &str = "starter";

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Part {
    Twin,
    Creatures,
    Idle,
    Saving,
}

#[derive(clap::Args)]
pub struct Plan {
    /// `twin` needs vivarium-chase beside the program
    #[arg(value_enum, default_values = ["twin", "creatures", "idle", "saving"])]
    pub parts: Vec<Part>,
    /// How long each soak plays
    #[arg(long, default_value_t = 15, value_parser = clap::value_parser!(u64).range(1..))]
    pub seconds: u64,
}

pub fn run(program: &Path, plan: &Plan) -> anyhow::Result<Findings> {
    let mut findings = Findings::default();
    for part in &plan.parts {
        let game = &Game::new(program)?;
        match part {
            Part::Twin => {
                findings.absorb("twin", twin::run(&program.with_file_name("vivarium-chase"), game, plan.seconds)?)
            }
            Part::Creatures => findings.absorb("creatures", creatures::run(program, game, plan.seconds)?),
            Part::Idle => findings.absorb("idle", idle::run(program, game)?),
            Part::Saving => findings.absorb("saving", saving::run(program, game)?),
        }
    }
    Ok(findings)
}

/// A new game, in a folder that is deleted with it.
struct Game {
    scratch: TempDir,
    folder: String,
}

impl Game {
    fn new(program: &Path) -> anyhow::Result<Self> {
        let scratch = tempfile::Builder::new().prefix("vivarium-check-").tempdir()?;
        let folder = scratch.path().join(GAME).display().to_string();
        complete(command(program).args(["new", &folder, "--lang", "luau"]))?;
        Ok(Self { scratch, folder })
    }

    fn file(&self, name: &str) -> PathBuf {
        Path::new(&self.folder).join(name)
    }

    /// Soaks a room of the game of this name, which is this one or one of the program's.
    fn soak(&self, program: &Path, game: &str, rules: &str, clients: u32, seconds: u64) -> anyhow::Result<Soaked> {
        let kept = tempfile::tempdir_in(&self.scratch)?;
        let config = kept.path().join("config.toml");
        std::fs::write(
            &config,
            format!("[rooms.{game}]\ngame = '{game}'\nmax_players = {clients}\nrules = {{ {rules} }}\n"),
        )?;
        let mut soak = command(program);
        soak.args(["soak", "--json", "--seed", "1", "--game", &self.folder, "--room", game]);
        soak.args(["--clients", &clients.to_string(), "--duration", &format!("{seconds}s")]);
        soak.arg("--config").arg(config).arg("--keep").arg(kept.path().join("logs"));
        let report = json_lines(&mut soak)?.pop().context("the soak printed nothing")?;

        // A handler that fails does less work than it should.
        let events = json_lines(command(program).args(["replay", "events", "--json"]).arg(kept.path()))?;
        let error = events.iter().find(|event| event["type"] == "script_error");
        ensure!(error.is_none(), "the script failed: {}", error.unwrap_or(&Value::Null));
        let log = events.last().and_then(|event| event["file"].as_str()).context("the soak left no log")?.into();
        Ok(Soaked { report, log, _kept: kept })
    }
}

struct Soaked {
    report: Value,
    /// The last segment that has an event.
    log: String,
    _kept: TempDir,
}

impl Soaked {
    fn figure(&self, key: &str) -> anyhow::Result<f64> {
        self.report[key].as_f64().with_context(|| format!("the soak did not measure {key}"))
    }
}

/// Runs a command that must succeed, and reads each line of its output.
fn json_lines(command: &mut Command) -> anyhow::Result<Vec<Value>> {
    let output = command.output().with_context(|| format!("cannot run {}", command.get_program().display()))?;
    let out = String::from_utf8_lossy(&output.stdout);
    ensure!(output.status.success(), "{command:?} failed: {out}{}", String::from_utf8_lossy(&output.stderr));
    Ok(out.lines().map(serde_json::from_str).collect::<Result<_, _>>()?)
}
