//! `vivarium replay show`

use super::export::player_named;
use super::{counted, hash_text, names, scores, team_of, tick_json, time_text};
use crate::cli::render::{board, body_text, event_json, event_text, fields_text, glyph, is_wall, panel_lines, units};
use anyhow::Context;
use serde_json::json;
use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};
use std::path::PathBuf;
use vivarium_replay::{Log, Playback};
use vivarium_sim::{Games, Room};
use vivarium_sync::message::Printable;
use vivarium_sync::{Body, Event, Manifest, Panel, Role, Scene, Tick, Vec2};

const MAP_COLUMNS: i64 = 64;
const MAX_MAP_ROWS: i64 = 32;
/// The most bodies that the text lists, unless asked for all.
const MAX_LISTED: usize = 20;

#[derive(clap::Args)]
pub struct Arguments {
    /// A .replay file
    file: PathBuf,
    /// The tick to show [default: the last]
    #[arg(long, value_name = "N")]
    tick: Option<Tick>,
    /// Only what this player could see
    #[arg(long, value_name = "PLAYER")]
    follow: Option<String>,
    /// List every body, and not only the first 20, or none under a board
    #[arg(long)]
    all: bool,
    /// Print one JSON object, with every body
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: Arguments, games: &Games, out: &mut impl Write) -> anyhow::Result<()> {
    let mut playback = Playback::new(games, Log::open(&arguments.file)?)?;
    match arguments.tick {
        Some(tick) => playback.seek(tick)?,
        None => playback.seek_to_end()?,
    }
    let room = playback.room();
    let manifest = room.manifest();
    let find = |name: &str| {
        player_named(room, name).with_context(|| {
            format!(
                "nobody named {} has a seat at tick {}; `replay info` lists the names",
                Printable(name),
                room.tick()
            )
        })
    };
    let scene = room.scene(arguments.follow.as_deref().map(find).transpose()?, true);
    let mut bodies = scene.bodies.clone();
    let width = units(manifest.world.x);
    let height = units(manifest.world.y);
    let names = names(room);
    let board = board(manifest, &bodies);
    let name_of = &|player| names.get(&player).cloned();
    let result = room.result().cloned().map(Event::Result);
    if arguments.json {
        let mut json = tick_json(room, playback.unix_ms(), &scene);
        json["game"] = json!(manifest.game);
        json["world"] = json!({"width": width, "height": height});
        json["board"] = json!(board);
        json["result"] = json!(result.map(|result| event_json(&result, name_of)));
        return Ok(writeln!(out, "{json}")?);
    }
    let name = Printable(&playback.header().room);
    let time = time_text(playback.unix_ms());
    writeln!(out, "room {name}, tick {}, {time}, hash {}", room.tick(), hash_text(room.hash()))?;
    if let Some(rows) = &board {
        writeln!(out, "{}\n", rows.join("\n"))?;
    } else {
        write_map(manifest, &bodies, out)?;
        let walls = if manifest.walls.is_some() { "# is a wall, " } else { "" };
        writeln!(out, "{width} by {height} units; {walls}@ is a player's body, and . any other\n")?;
    }
    if !manifest.room_fields.is_empty() {
        writeln!(out, "room: {}\n", fields_text(&manifest.room_fields, &scene.room_fields(), name_of))?;
    }
    write_players(room, &scene, if board.is_some() { &bodies } else { &[] }, out)?;
    if let Some(result) = &result {
        writeln!(out, "\n{}", event_text(result, name_of))?;
    }
    if board.is_some() && !arguments.all {
        return Ok(());
    }
    bodies.sort_by_key(|body| (body.owner.is_none(), body.id));
    Ok(write_bodies(room, &bodies, if arguments.all { usize::MAX } else { MAX_LISTED }, out)?)
}

fn write_map(manifest: &Manifest, bodies: &[Body], out: &mut impl Write) -> io::Result<()> {
    let width = i64::from(manifest.world.x);
    let height = i64::from(manifest.world.y);
    // A character is about twice as tall as it is wide.
    let rows = (MAP_COLUMNS * height / width / 2).clamp(1, MAX_MAP_ROWS);
    let mut map = vec![[' '; MAP_COLUMNS as usize]; rows as usize];
    let middle = |index: usize, length: i64, count: i64| ((2 * index as i64 + 1) * length / (2 * count)) as i32;
    for (row, cells) in map.iter_mut().enumerate() {
        for (column, cell) in cells.iter_mut().enumerate() {
            if is_wall(manifest, Vec2::new(middle(column, width, MAP_COLUMNS), middle(row, height, rows))) {
                *cell = '#';
            }
        }
    }
    let place = |at: i32, length: i64, count: i64| (i64::from(at) * count / length).clamp(0, count - 1) as usize;
    for body in bodies {
        let cell = &mut map[place(body.position.y, height, rows)][place(body.position.x, width, MAP_COLUMNS)];
        *cell = if body.owner.is_some() || *cell == '@' { '@' } else { '.' };
    }
    let edge = "-".repeat(MAP_COLUMNS as usize);
    writeln!(out, "+{edge}+")?;
    map.iter().try_for_each(|row| writeln!(out, "|{}|", String::from_iter(row)))?;
    writeln!(out, "+{edge}+")
}

/// Lists each player, with the glyphs of the `drawn` bodies that the player owns.
fn write_players(room: &Room, scene: &Scene, drawn: &[Body], out: &mut impl Write) -> io::Result<()> {
    let names = names(room);
    writeln!(out, "{}", counted(room.roster().count() as u64, "player"))?;
    for player in room.roster() {
        write!(out, "  {}", Printable(&player.name))?;
        if player.role == Role::Spectator {
            write!(out, ", spectator")?;
        }
        let owned = drawn.iter().filter(|body| body.owner == Some(player.id));
        let glyphs: BTreeSet<_> = owned.map(|body| glyph(body, room.manifest()).to_string()).collect();
        if !glyphs.is_empty() {
            write!(out, ", drawn as {}", Vec::from_iter(glyphs).join(" and "))?;
        }
        if let Some(score) = scores(room).iter().find(|score| score.player == player.id) {
            write!(out, ", score {}", score.points)?;
        }
        if let Some(team) = team_of(room, scene, player.id) {
            write!(out, ", team {team}")?;
        }
        let mut fields = scene.seat_fields(player.id);
        let panel = Panel::of(&fields);
        fields.retain(|name, _| panel.is_none() || name != Panel::FIELD);
        if !fields.is_empty() {
            write!(out, ", {}", fields_text(&room.manifest().seat_fields, &fields, &|id| names.get(&id).cloned()))?;
        }
        writeln!(out)?;
        panel.iter().flat_map(panel_lines).try_for_each(|line| writeln!(out, "    {line}"))?;
    }
    Ok(())
}

fn write_bodies(room: &Room, bodies: &[Body], limit: usize, out: &mut impl Write) -> io::Result<()> {
    let manifest = room.manifest();
    let names = names(room);
    let mut counts = BTreeMap::<u8, usize>::new();
    bodies.iter().for_each(|body| *counts.entry(body.kind).or_default() += 1);
    let kinds: Vec<_> = counts.iter().map(|(kind, count)| format!("{count} {}", manifest.kind_name(*kind))).collect();
    writeln!(out, "\nbodies: {}", Printable(&if kinds.is_empty() { "none".into() } else { kinds.join(", ") }))?;
    for body in bodies.iter().take(limit) {
        writeln!(out, "  {}", body_text(body, manifest, &|player| names.get(&player).cloned()))?;
    }
    if bodies.len() > limit {
        writeln!(out, "  and {} more, which --all lists", bodies.len() - limit)?;
    }
    Ok(())
}
