//! A duel's room with no server and no clock: tick N plays step N.

use crate::spare::ReusedRoom;
use anyhow::Context;
use vivarium_bots::Cause;
use vivarium_replay::{Encoder, Header, Record};
use vivarium_sim::{Entry, Game, Games, Room, RoomSpec};
use vivarium_snake::{Position, Side, Snake};
use vivarium_sync::{Input, Perception, PlayerId, Role, Run, UserId};
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// The board to play on. What is left out is as in a live room.
#[derive(Debug, Clone, Default)]
pub struct Setup {
    pub rows: Option<u8>,
    pub columns: Option<u8>,
    pub walls: Option<u32>,
}

impl Setup {
    pub fn spec(&self, games: &Games) -> anyhow::Result<RoomSpec> {
        let keys =
            [("rows", self.rows.map(u32::from)), ("columns", self.columns.map(u32::from)), ("walls", self.walls)];
        let lines = keys.iter().filter_map(|(key, value)| Some(format!("{key} = {}\n", (*value)?)));
        headless_spec(games, &lines.collect::<String>())
    }
}

/// A room for two that waits for nobody, under `rules`, the TOML of a `rules` table.
pub fn headless_spec(games: &Games, rules: &str) -> anyhow::Result<RoomSpec> {
    Ok(RoomSpec { max_players: 2, max_spectators: 0, ..games.spec(Snake::NAME, &format!("step_time = 0\n{rules}"))? })
}

/// The rules of a live duel's room, with no waiting between steps.
pub fn unhurried(games: &Games, live: &RoomSpec) -> anyhow::Result<RoomSpec> {
    anyhow::ensure!(live.game == Snake::NAME, "its game is not {}", Snake::NAME);
    headless_spec(
        games,
        &String::from_iter(live.rules.split_inclusive('\n').filter(|line| !line.starts_with("step_time "))),
    )
}

pub(crate) fn instance(spec: &RoomSpec, names: [&str; 2]) -> u64 {
    xxh3_64_with_seed([names[0], names[1], &spec.rules].join("\n").as_bytes(), spec.seed)
}

pub(crate) fn player(side: Side) -> PlayerId {
    PlayerId(side.index() as u32 + 1)
}

pub(crate) fn position(room: &Room) -> anyhow::Result<Position> {
    Position::from_notices(&room.notices().cloned().collect::<Vec<_>>()).context("the room has no duel's board")
}

/// How a game ended.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Ending {
    /// A draw has no winner.
    pub winner: Option<Side>,
    pub reason: String,
    /// The fatal one included.
    pub steps: u64,
    pub position: Position,
    /// The bytes of the replay, if one was asked for.
    pub replay: Option<Vec<u8>>,
}

/// One game in progress.
pub struct Duel {
    room: ReusedRoom,
    /// The joins, until they go into tick 1 with the first moves.
    entries: Vec<Entry>,
    log: Option<(Encoder, Vec<u8>)>,
}

impl Duel {
    /// If `unix_ms` is given, the game keeps a replay that starts at that time.
    pub fn new(games: &Games, spec: &RoomSpec, names: [&str; 2], unix_ms: Option<u64>) -> anyhow::Result<Self> {
        let room = ReusedRoom::new(games, spec)?;
        let join = |side: Side| Entry::Join {
            user: UserId(player(side).0.into()),
            name: names[side.index()].into(),
            role: Role::Bot,
        };
        let mut duel = Self { room, entries: Side::BOTH.map(join).into(), log: None };
        if let Some(unix_ms) = unix_ms {
            let run = Run { instance: instance(spec, names), epoch: 0 };
            let header = Header { room: "duel".into(), run, segment: 0, spec: spec.clone(), follows: None };
            let mut bytes = Vec::new();
            let mut encoder = Encoder::new(&header, &mut bytes);
            encoder.append(&Record::snapshot(&duel.room, unix_ms), &mut bytes)?;
            duel.log = Some((encoder, bytes));
        }
        Ok(duel)
    }

    /// The step to play.
    pub fn step(&self) -> u64 {
        self.room.tick() + 1
    }

    pub fn question(&self, side: Side) -> anyhow::Result<Perception> {
        match self.room.perception(player(side)) {
            Some(perception) => Ok(perception),
            None => Ok(position(&self.room)?.perception(side)),
        }
    }

    /// Plays one step from A's move and B's, or the causes of their having none.
    pub fn play(&mut self, moves: [Result<u8, Cause>; 2]) -> anyhow::Result<Option<Ending>> {
        let step = self.step();
        let mut entries = std::mem::take(&mut self.entries);
        entries.extend(Side::BOTH.into_iter().map(player).zip(moves).map(|(player, given)| match given {
            Ok(way) => {
                Entry::Input { player, number: step, input: Input::Act { action: way.into(), step: Some(step) } }
            }
            Err(cause) => Entry::Fault { player, cause: cause.name().into() },
        }));
        let outcome = self.room.step(&entries)?;
        if let Some((encoder, bytes)) = &mut self.log {
            encoder.append(&Record::Tick { tick: step, entries, events: outcome.events, hash: outcome.hash }, bytes)?;
        }
        let Some(finish) = self.room.result() else { return Ok(None) };
        Ok(Some(Ending {
            winner: Side::BOTH.into_iter().find(|&side| finish.winners.contains(&player(side))),
            reason: finish.reason.clone(),
            steps: step,
            position: position(&self.room)?,
            replay: self.log.take().map(|(_, bytes)| bytes),
        }))
    }
}
