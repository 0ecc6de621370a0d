//! The time of a tick in which 1,000 creatures chase players, and the same with 10,000 more that sleep.

use super::{GAME, Game, json_lines};
use crate::Findings;
use crate::server::command;
use anyhow::Context;
use std::fs;
use std::path::Path;

const CLIENTS: u32 = 50;
const AWAKE: usize = 1000;
const ASLEEP: usize = 10_000;
const GOAL_MS: f64 = 3.0;
/// The sleepers may seem to add this share. The buckets of the server's histogram are 15% wide, and two runs differ too.
const NOISE: f64 = 0.2;
const TILES_A_SIDE: usize = 256;
/// Players are walled into the top left corner of the map, which is this many tiles each way.
const ARENA_TILES: usize = 96;

pub(super) fn run(program: &Path, game: &Game, seconds: u64) -> anyhow::Result<Findings> {
    fs::write(game.file("game.luau"), include_str!("creatures.luau"))?;
    fs::write(game.file("map.tmx"), map())?;
    let mut findings = Findings::default();
    let mut medians = Vec::new();
    for asleep in [0, ASLEEP] {
        let soaked = game.soak(program, GAME, &format!("awake = {AWAKE}, asleep = {asleep}"), CLIENTS, seconds)?;
        let median = soaked.figure("tick_ms_p50")?;
        let p99 = soaked.figure("tick_ms_p99")?;
        let (moving, all) = count_creatures(program, &soaked.log)?;
        findings.figure(
            &format!("with {asleep} asleep"),
            format!("a tick takes {median:.2} ms at the median, {p99:.2} ms at p99; {moving} of {all} move"),
        );
        findings.require(
            all == AWAKE + asleep && (AWAKE * 9 / 10..=AWAKE).contains(&moving),
            format!("{moving} of {all} creatures move, so this is not the load that it should be"),
        );
        findings.require(
            median < GOAL_MS,
            format!("with {asleep} asleep a tick takes {median:.2} ms, and the goal is under {GOAL_MS}"),
        );
        medians.push(median);
    }
    let added = medians[1] / medians[0] - 1.0;
    findings.figure("the sleepers add", format!("{:.0}%", 100.0 * added));
    findings.require(added <= NOISE, "the sleepers cost time");
    Ok(findings)
}

/// How many creatures move, and how many there are, a second before the first player leaves.
fn count_creatures(program: &Path, log: &str) -> anyhow::Result<(usize, usize)> {
    let events = json_lines(command(program).args(["replay", "events", "--json", log]))?;
    let left_at = events.iter().find(|event| event["type"] == "left").and_then(|event| event["tick"].as_u64());
    let mut show = command(program);
    show.args(["replay", "show", "--json", log])
        .args(left_at.map(|tick| format!("--tick={}", tick.saturating_sub(30))));
    let world = json_lines(&mut show)?.pop().unwrap_or_default();
    let bodies = world["bodies"].as_array().context("the replay shows no bodies")?;
    let creatures = Vec::from_iter(bodies.iter().filter(|body| body["kind"] == "creature"));
    Ok((creatures.iter().filter(|body| body["vx"] != 0.0 || body["vy"] != 0.0).count(), creatures.len()))
}

/// The map is rooms of 8 by 8 tiles, as in `vivarium-chase`. Each side of a room has a door, except round the arena.
fn map() -> String {
    let is_wall = |across: usize, along: usize| {
        let door = 1 + (7 * (across / 8) + 11 * (along / 8)) % 6;
        across == ARENA_TILES || across.is_multiple_of(8) && !(door..door + 2).contains(&(along % 8))
    };
    let cells = (0..TILES_A_SIDE * TILES_A_SIDE).map(|cell| (cell % TILES_A_SIDE, cell / TILES_A_SIDE));
    let tiles =
        Vec::from_iter(cells.map(|(column, row)| if is_wall(column, row) || is_wall(row, column) { "1" } else { "0" }))
            .join(",");
    let arena_pixels = 16 * ARENA_TILES;
    format!(
        r#"<map orientation="orthogonal" width="{TILES_A_SIDE}" height="{TILES_A_SIDE}" tilewidth="16" tileheight="16">
 <tileset firstgid="1" tilewidth="16" tileheight="16"><image source="art/tiles.png"/>
  <tile id="0"><properties><property name="solid" type="bool" value="true"/></properties></tile></tileset>
 <layer width="{TILES_A_SIDE}" height="{TILES_A_SIDE}"><data encoding="csv">{tiles}</data></layer>
 <objectgroup><object id="1" name="arena" x="0" y="0" width="{arena_pixels}" height="{arena_pixels}"/>
  <object id="2" name="den" x="2560" y="0" width="1536" height="4096"/></objectgroup>
</map>"#
    )
}
