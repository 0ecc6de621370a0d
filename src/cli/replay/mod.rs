//! `vivarium replay`: reads the logs that rooms write.

mod chain;
mod diff;
mod events;
mod export;
mod info;
mod pictures;
mod rerun;
mod show;
mod stream;
mod verify;
mod view;

use super::render::{body_json, fields_json};
use anyhow::{Context, bail};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, UNIX_EPOCH};
use vivarium_sim::{Games, Room, Team};
use vivarium_snake_tools::import;
use vivarium_sync::{Notice, PlayerId, Scene, Score, Tick};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Say what a replay holds: game, ticks, players, result, seed and hash
    #[command(after_help = "Example:\n  vivarium replay info game.replay --json")]
    Info(info::Arguments),
    /// Play replays again and check every tick; exit 1 if one is wrong
    #[command(after_help = "Example:\n  vivarium replay verify vivarium-data/replays")]
    Verify(verify::Arguments),
    /// Print the world at one tick
    #[command(after_help = "Example:\n  vivarium replay show game.replay --tick 900")]
    Show(show::Arguments),
    /// Find the first tick, body and field at which two replays differ; exit 1 if they do
    #[command(after_help = "Example:\n  vivarium replay diff before.replay after.replay")]
    Diff(diff::Arguments),
    /// Play a replay's inputs under an edited Luau game, and say where the two first differ; exit 1 if they do
    #[command(after_help = rerun::HELP)]
    Rerun(rerun::Arguments),
    /// List who joined, left and died, when, and by whom; and each reload and error of a script
    #[command(after_help = "Example:\n  vivarium replay events vivarium-data/replays --player ada --since 2h")]
    Events(events::Arguments),
    /// Watch a replay in a browser
    #[command(after_help = "Example:\n  vivarium replay view game.replay")]
    View(view::Arguments),
    /// Write ticks to a file: a PNG of one, a GIF of many, or a line of JSON for each
    #[command(after_help = export::HELP)]
    Export(export::Arguments),
    /// Judge King of Bots records afresh, and write a replay for each
    #[command(after_help = "Example:\n  vivarium replay import records.jsonl --out replays")]
    Import(import::Arguments),
    /// Simulate a replay for the window, which runs this when it is given --program
    #[command(hide = true, after_help = "Example:\n  vivarium-play game.replay --program my-game")]
    Stream(stream::Arguments),
}

pub fn run(command: Command, games: &Games) -> anyhow::Result<ExitCode> {
    let games = &vivarium_script::with_luau(games.clone());
    let out = &mut BufWriter::new(io::stdout().lock());
    let passed = match command {
        Command::Info(arguments) => info::run(arguments, games, out).map(|()| true),
        Command::Verify(arguments) => verify::run(arguments, games, out),
        Command::Show(arguments) => show::run(arguments, games, out).map(|()| true),
        Command::Diff(arguments) => diff::run(arguments, games, out),
        Command::Rerun(arguments) => rerun::run(arguments, games, out),
        Command::Events(arguments) => events::run(arguments, games, out).map(|()| true),
        Command::View(arguments) => view::run(arguments, games, out).map(|()| true),
        Command::Export(arguments) => export::run(arguments, games).map(|()| true),
        Command::Stream(arguments) => stream::run(arguments, games, out).map(|()| true),
        Command::Import(arguments) => import::run(arguments, out).map(|()| true),
    }?;
    out.flush()?;
    Ok(if passed { ExitCode::SUCCESS } else { ExitCode::from(1) })
}

/// The files named, and the `.replay` files anywhere under the directories named, in order of name.
fn find_replays(paths: &[PathBuf]) -> anyhow::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in paths {
        if !path.is_dir() {
            files.push(path.clone());
            continue;
        }
        let before = files.len();
        for entry in walkdir::WalkDir::new(path).sort_by_file_name() {
            let file = entry.with_context(|| format!("cannot list {}", path.display()))?.into_path();
            if file.extension().is_some_and(|extension| extension == "replay") && file.is_file() {
                files.push(file);
            }
        }
        if files.len() == before {
            bail!("{}: there is no .replay file in this directory or below it", path.display());
        }
    }
    Ok(files)
}

/// Drawn only if standard error is a terminal.
pub(super) fn progress_bar(ticks: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{bar:32} {human_pos}/{human_len} ticks, {eta} left  {wide_msg}");
    ProgressBar::new(ticks).with_style(style.expect("the template is valid")).with_finish(ProgressFinish::AndClear)
}

fn hash_text(hash: u64) -> String {
    format!("{hash:016x}")
}

/// RFC 3339, in UTC.
fn time_text(unix_ms: u64) -> String {
    const END_OF_YEAR_9999_MS: u64 = 253_402_300_799_999;
    humantime::format_rfc3339_millis(UNIX_EPOCH + Duration::from_millis(unix_ms.min(END_OF_YEAR_9999_MS))).to_string()
}

pub(super) fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

fn span_text((first, last): (Tick, Tick)) -> String {
    format!("ticks {first} to {last}")
}

fn names(room: &Room) -> BTreeMap<PlayerId, String> {
    room.roster().map(|player| (player.id, player.name.clone())).collect()
}

fn scores(room: &Room) -> &[Score] {
    room.notices()
        .find_map(|notice| if let Notice::Scores(rows) = notice { Some(&rows[..]) } else { None })
        .unwrap_or(&[])
}

/// One tick, as `show` and `export` give it. The bodies and the fields are those that the `scene` has.
fn tick_json(room: &Room, unix_ms: u64, scene: &Scene) -> Value {
    let manifest = room.manifest();
    let players = room.roster().map(|player| {
        let mut json = json!({"player": player.id, "name": player.name, "role": player.role});
        if let Some(team) = team_of(room, scene, player.id) {
            json["team"] = team.into();
        }
        if !manifest.seat_fields.is_empty() {
            json["fields"] = fields_json(&manifest.seat_fields, &scene.seat_fields(player.id));
        }
        json
    });
    let mut json = json!({
        "tick": room.tick(),
        "time": time_text(unix_ms),
        "hash": hash_text(room.hash()),
        "players": players.collect::<Value>(),
        "scores": scores(room),
        "bodies": scene.bodies.iter().map(|body| body_json(body, manifest)).collect::<Value>(),
    });
    if !manifest.room_fields.is_empty() {
        json["fields"] = fields_json(&manifest.room_fields, &scene.room_fields());
    }
    json
}

/// A player is told only their own team, so a scene that follows one has no other.
fn team_of(room: &Room, scene: &Scene, player: PlayerId) -> Option<u16> {
    let is_known = scene.player().is_none_or(|followed| followed == player);
    room.seat::<Team>(player).filter(|_| is_known).map(|team| team.0)
}
