//! One game between two bots.

use crate::duel::{self, Duel, Ending};
use std::path::PathBuf;
use std::sync::Arc;
use vivarium_bots::{Answer, BotFactory, Cause, Failure};
use vivarium_sim::{Games, RoomSpec};
use vivarium_snake::Side;
use vivarium_sync::Input;
use vivarium_sync::message::Printable;
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// How often a game is tried while the host fails.
pub const ATTEMPTS: u32 = 3;
/// The most that is kept of what one bot prints in one game. The line that says why it failed comes on top.
pub const MAX_LOG_BYTES: usize = 256 * 1024;

#[derive(Clone)]
pub struct Entrant {
    pub name: String,
    pub factory: Arc<dyn BotFactory>,
}

/// What all the games of a match or a tournament share.
#[derive(Clone)]
pub struct Plan {
    pub registry: Games,
    /// [`Setup::spec`](crate::Setup::spec) makes this. Its seed fixes every map, and the bots' random numbers.
    pub spec: RoomSpec,
    /// How many games each two bots play.
    pub games: u64,
    pub threads: usize,
    /// The folder for replays.
    pub replays: Option<PathBuf>,
    /// The time that replays give as their start.
    pub unix_ms: u64,
}

/// The host failed in every attempt at a game. Holds the last failure.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("the bot host failed in all {ATTEMPTS} attempts, through no fault of a bot: {}", Printable(.0))]
pub struct Void(pub String);

/// What one bot did in one game.
#[derive(Default)]
pub(crate) struct BotRecord {
    pub forfeit: Option<(Cause, String)>,
    pub most_fuel: u64,
    /// The text is safe to print.
    pub log: String,
    log_is_full: bool,
}

pub(crate) struct Played {
    pub ending: Ending,
    /// A's and B's, like `records`.
    pub names: [String; 2],
    pub records: [BotRecord; 2],
    /// The side of the bot that was named first.
    pub first: Side,
    /// The attempts before this one.
    pub reruns: u32,
}

/// The move in an answer to the question of `step`.
pub fn move_of(answer: &Answer, step: u64) -> Result<u8, Failure> {
    let found = answer.inputs.as_ref().map_err(Failure::clone)?.iter().find_map(|input| match *input {
        Input::Act { action: action @ 0..=3, step: named } if named == Some(step) => Some(action as u8),
        _ => None,
    });
    found.ok_or_else(|| Failure::Bot { cause: Cause::BadMove, detail: "its answer had no move in it".into() })
}

/// Game `index` of two bots, counted from 0. Games 0 and 1 share a map, with the sides swapped, and so on.
pub(crate) fn play(plan: &Plan, bots: [&Entrant; 2], index: u64) -> anyhow::Result<Result<Played, Void>> {
    let spec = RoomSpec { seed: xxh3_64_with_seed(&(index / 2).to_le_bytes(), plan.spec.seed), ..plan.spec.clone() };
    let (first, seated) = if index.is_multiple_of(2) { (Side::A, bots) } else { (Side::B, [bots[1], bots[0]]) };
    let mut reruns = 0;
    loop {
        match attempt(&plan.registry, &spec, seated, plan.replays.as_ref().map(|_| plan.unix_ms))? {
            Ok((ending, records)) => {
                return Ok(Ok(Played { ending, names: seated.map(|bot| bot.name.clone()), records, first, reruns }));
            }
            Err(void) if reruns + 1 == ATTEMPTS => return Ok(Err(void)),
            Err(_) => reruns += 1,
        }
    }
}

/// One recorded game, for a server to keep.
pub struct Single {
    /// The room's instance, as its replay gives it.
    pub instance: u64,
    pub ending: Ending,
    /// What A printed and what B did, with why either forfeited. It is safe to print.
    pub logs: [String; 2],
}

impl Single {
    /// `seated` are A and B. An error is no fault of either.
    pub fn play(games: &Games, spec: &RoomSpec, seated: [&Entrant; 2], unix_ms: u64) -> anyhow::Result<Self> {
        let (ending, records) = attempt(games, spec, seated, Some(unix_ms))?.map_err(|void| anyhow::anyhow!(void.0))?;
        let instance = duel::instance(spec, seated.map(|bot| bot.name.as_str()));
        Ok(Self { instance, ending, logs: records.map(|record| record.log) })
    }
}

/// If `recording` is a time, the game keeps a replay that starts then.
fn attempt(
    games: &Games,
    spec: &RoomSpec,
    seated: [&Entrant; 2],
    recording: Option<u64>,
) -> anyhow::Result<Result<(Ending, [BotRecord; 2]), Void>> {
    let mut duel = Duel::new(games, spec, seated.map(|bot| bot.name.as_str()), recording)?;
    let mut bots = Side::BOTH.map(|side| seated[side.index()].factory.start(spec.bot_seed(duel::player(side))));
    let mut records = <[BotRecord; 2]>::default();
    loop {
        let step = duel.step();
        let mut moves = [Ok(0); 2];
        for side in Side::BOTH {
            let answer = bots[side.index()].ask(&duel.question(side)?);
            let record = &mut records[side.index()];
            record.most_fuel = record.most_fuel.max(answer.fuel);
            if recording.is_some() {
                record.note_output(step, &answer.log);
            }
            moves[side.index()] = match move_of(&answer, step) {
                Ok(direction) => Ok(direction),
                Err(Failure::Bot { cause, detail }) => Err(record.note_forfeit(step, cause, detail)),
                Err(Failure::Host(why)) => return Ok(Err(Void(why))),
            };
        }
        if let Some(ending) = duel.play(moves)? {
            return Ok(Ok((ending, records)));
        }
    }
}

impl BotRecord {
    fn note_output(&mut self, step: u64, output: &str) {
        const CUT: &str = "[the log is full: `vivarium bot ask` shows any later step]\n";
        for line in output.lines() {
            if self.log_is_full {
                return;
            }
            let line = format!("step {step}: {}\n", Printable(line));
            self.log_is_full = self.log.len() + line.len() + CUT.len() > MAX_LOG_BYTES;
            self.log += if self.log_is_full { CUT } else { &line };
        }
    }

    fn note_forfeit(&mut self, step: u64, cause: Cause, detail: String) -> Cause {
        self.log += &format!("step {step}: [forfeit: {cause}] {}\n", Printable(&detail));
        self.forfeit = Some((cause, detail));
        cause
    }
}
