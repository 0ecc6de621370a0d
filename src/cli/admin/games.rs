//! Scripted games: their versions and errors, and reloading them.

use super::output::{Output, table, time};
use crate::cli::games::read_package;
use serde_json::json;
use std::path::PathBuf;
use vivarium_client::service::{Reloaded, RoomBehind, ScriptError, ScriptedGame, Service};
use vivarium_sync::message::Printable;

pub const RELOAD_HELP: &str = "\
The version is first tried on a copy of each open room. If that fails, nothing changes.

Examples:
  vivarium admin reload coins my-game
  vivarium admin reload coins --back";

#[derive(clap::Args)]
pub struct ReloadArguments {
    /// A name from `vivarium admin games`
    game: String,
    /// The folder to send [default: the server reads the one that it was started with]
    #[arg(value_name = "DIR")]
    folder: Option<PathBuf>,
    /// Go back to the version before the one in play
    #[arg(long, conflicts_with = "folder")]
    back: bool,
    /// Drop the state that the version has no place for, and close the rooms that it lacks
    #[arg(long)]
    drop: bool,
}

pub fn reload(service: &Service, arguments: &ReloadArguments) -> anyhow::Result<Output> {
    let game = arguments.game.trim();
    let reloaded = match &arguments.folder {
        Some(folder) => service.reload(game, read_package(folder)?.to_bytes(), arguments.drop)?,
        None if arguments.back => service.go_back(game, arguments.drop)?,
        None => service.reload(game, Vec::new(), arguments.drop)?,
    };
    Ok(Output { text: describe_reload(&reloaded), json: json!(reloaded) })
}

/// Whole lines, which are safe to print.
pub fn describe_reload(Reloaded { game, version, previous, rooms, behind, .. }: &Reloaded) -> String {
    let was = if previous == version { "as before".into() } else { format!("was {previous}") };
    let line = format!("reloaded {game}: version {version} ({was}) in {}", count_rooms(*rooms));
    format!("{}\n{}", Printable(&line), describe_behind(behind))
}

fn count_rooms(rooms: u64) -> String {
    format!("{rooms} room{}", if rooms == 1 { "" } else { "s" })
}

fn describe_behind(rooms: &[RoomBehind]) -> String {
    rooms
        .iter()
        .map(|behind| format!("but not in {}: {}\n", Printable(&behind.room), Printable(&behind.reason)))
        .collect()
}

pub fn list(service: &Service) -> anyhow::Result<Output> {
    let games = service.scripted_games()?;
    if games.is_empty() {
        return Ok(Output::line("the server has no scripted game: start it with --game DIR", json!(games)));
    }
    Ok(Output { text: Vec::from_iter(games.iter().map(describe_game)).join("\n"), json: json!(games) })
}

fn describe_game(ScriptedGame { name, version, history, rooms, behind, errors, .. }: &ScriptedGame) -> String {
    let mut text = format!("{}: version {} in {}\n", Printable(name), Printable(version), count_rooms(*rooms));
    text += &describe_behind(behind);
    text += "\n";
    text += &table(["version", "came into play"], history.iter().map(|old| [old.version.clone(), time(old.at)]));
    text.extend(errors.iter().map(describe_error));
    text
}

fn describe_error(ScriptError { room, version, tick, at, handler, message, stack, .. }: &ScriptError) -> String {
    let place = format!("error at {}: {room}, tick {tick}, version {version}, in {handler}", time(*at));
    let frames: String = stack.lines().map(|line| format!("    {}\n", Printable(line.trim()))).collect();
    format!("\n{}\n  {}\n{frames}", Printable(&place), Printable(message))
}
