//! `vivarium check`.

use super::games::GameFolders;
use super::replay::{counted, progress_bar};
use anyhow::{Context, bail};
use serde_json::{Value, json};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use vivarium_base::random;
use vivarium_config::Config;
use vivarium_kit::{Cause, CheckReport, CommandCount, Crowd};
use vivarium_replay::{Log, Record};
use vivarium_sim::{Games, Room, RoomSpec};
use vivarium_sync::message::Printable;

pub const HELP: &str = "\
It plays each room twice with random players, and restores copies of it at random ticks. It exits 1 if any differs, and
names the first tick and the component, or the state that snapshots miss. An error in a script fails it too. The players send the game's commands and
press its panels' buttons, and a warning names each command that they never got accepted.

Examples:
  vivarium check
  vivarium check --game my-game --room my-game
  vivarium check --room balls --ticks 20000 --players 50
  vivarium check --replay vivarium-data/replays/balls/FILE.replay";

#[derive(clap::Args)]
pub struct Arguments {
    /// A room of the configuration; may be given many times [default: all]
    #[arg(long)]
    room: Vec<String>,
    /// A TOML file, like the one that `vivarium config` prints
    #[arg(long, env = "VIVARIUM_CONFIG", value_name = "FILE")]
    config: Option<PathBuf>,
    #[command(flatten)]
    pub games: GameFolders,
    /// For each room
    #[arg(long, value_name = "N", default_value_t = Crowd::default().ticks)]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=1_000_000_000))]
    ticks: u64,
    /// The most at once
    #[arg(long, value_name = "N", default_value_t = Crowd::default().players)]
    #[arg(value_parser = clap::value_parser!(u32).range(0..=1000))]
    players: u32,
    /// Fixes the room, its players and the restores [default: random]
    #[arg(long, value_name = "S", value_parser = clap::value_parser!(u64).range(..1 << 53))]
    seed: Option<u64>,
    /// Take the room and its inputs from this log instead
    #[arg(long, value_name = "FILE", conflicts_with_all = ["room", "ticks", "players", "seed"])]
    replay: Option<PathBuf>,
    /// Print one JSON object for each room, one to a line
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: Arguments, games: &Games) -> anyhow::Result<ExitCode> {
    let mut is_sound = true;
    let mut tell = |room: &str, seed: u64, report: CheckReport| {
        is_sound &= report.finding.is_none();
        super::print(&if arguments.json {
            format!("{}\n", json(room, seed, &report))
        } else {
            text(room, seed, &report)
        })
    };
    if let Some(file) = &arguments.replay {
        let (room, seed, report) = check_replay(&vivarium_script::with_luau(games.clone()), file)?;
        tell(&room, seed, report)?;
    } else {
        let crowd = Crowd { ticks: arguments.ticks, players: arguments.players };
        let seed = arguments.seed;
        let seed = seed.unwrap_or_else(|| random::number() % 1_000_000);
        let (games, config) = &arguments.games.configure_from(arguments.config.as_deref(), games)?;
        for (room, spec) in rooms(&arguments, config)? {
            let bar = progress_bar(crowd.ticks).with_message(room.clone());
            let report = vivarium_kit::check_at_random(games, &RoomSpec { seed, ..spec }, crowd, || bar.inc(1));
            drop(bar);
            tell(&room, seed, report?)?;
        }
    }
    Ok(ExitCode::from(u8::from(!is_sound)))
}

fn rooms(arguments: &Arguments, config: &Config) -> anyhow::Result<Vec<(String, RoomSpec)>> {
    let mut names = Vec::from_iter(arguments.room.iter().map(|name| name.trim().to_ascii_lowercase()));
    if names.is_empty() {
        names.extend(config.rooms.keys().cloned());
    }
    let with_spec = |name: String| {
        let (room, spec) = config.room(&name)?;
        Ok((name, RoomSpec { max_players: room.max_players, max_spectators: room.max_spectators, ..spec.clone() }))
    };
    names.into_iter().map(with_spec).collect()
}

fn check_replay(games: &Games, file: &Path) -> anyhow::Result<(String, u64, CheckReport)> {
    let mut log = Log::open(file)?;
    let (first, last) = log.span()?;
    let header = log.header().clone();
    log.rewind();
    let Some(Record::Snapshot { state, .. }) = log.next_record()? else { bail!("{}: it has no tick", file.display()) };
    let bar = progress_bar(last - first);
    let mut report = CheckReport::default();
    let mut damage = Ok(());
    let entries = |_: &Room| loop {
        match log.next_record().map_err(|error| damage = Err(error)).ok()?? {
            Record::Tick { entries, .. } | Record::Panic { entries, .. } => {
                break Some(entries).inspect(|_| bar.inc(1));
            }
            Record::Snapshot { .. } | Record::Clock { .. } => {}
        }
    };
    vivarium_kit::check(games, &header.spec, (first > 0).then_some(&state), entries, &mut report)
        .with_context(|| file.display().to_string())?;
    damage?;
    Ok((header.room, header.spec.seed, report))
}

fn text(room: &str, seed: u64, report: &CheckReport) -> String {
    let verdict = match &report.finding {
        Some(finding) => format!("FAILED\n  {}", finding.to_string().replace('\n', "\n  ")),
        None => {
            let counts = [(report.ticks, "tick"), (report.games, "game"), (report.restores, "restore")];
            let [ticks, games, restores] = counts.map(|(count, noun)| counted(count, noun));
            format!("ok: {ticks} of {games}, with {restores}, from seed {seed}")
        }
    };
    let warnings: String = report.warnings().iter().map(|warning| format!("  warning: {warning}\n")).collect();
    format!("{}: {verdict}\n{warnings}", Printable(room))
}

fn json(room: &str, seed: u64, report: &CheckReport) -> Value {
    let finding = report.finding.as_ref().map(|finding| {
        let differences = finding
            .differences
            .iter()
            .map(|difference| json!({"part": difference.part, "entity": difference.entity.map(|id| id.0)}));
        let unsaved =
            finding.unsaved.strays.iter().chain(&finding.unsaved.components).chain(&finding.unsaved.resources);
        json!({
            "cause": finding.cause.name(),
            "seed": finding.seed,
            "tick": finding.tick,
            "restored_at": if let Cause::Restore(at) = finding.cause { Some(at) } else { None },
            "differences": Value::from_iter(differences),
            "unsaved": Vec::from_iter(unsaved),
            "text": finding.to_string(),
        })
    });
    let command = |count: &CommandCount| json!({"name": count.name, "sent": count.sent, "accepted": count.accepted, "last_refusal": count.last_refusal});
    json!({
        "room": room,
        "ok": report.finding.is_none(),
        "seed": seed,
        "ticks": report.ticks,
        "games": report.games,
        "restores": report.restores,
        "finding": finding,
        "commands": Value::from_iter(report.commands.iter().map(command)),
        "never_accepted": report.never_accepted(),
        "warnings": report.warnings(),
    })
}
