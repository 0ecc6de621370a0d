//! One game between bots.

use crate::Format;
use crate::episode::{Ending, Episode, player};
use std::path::PathBuf;
use std::sync::Arc;
use vivarium_bots::{Answer, BotFactory, Cause, Failure};
use vivarium_sim::{Dice, RoomSpec};
use vivarium_sync::message::Printable;
use vivarium_sync::{Input, Perception, Tick};
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// How often a game is tried while the host fails.
pub const ATTEMPTS: u32 = 3;
/// The most that is kept of what one bot prints in one game. The line that says why it failed comes on top.
pub const MAX_LOG_BYTES: usize = 256 * 1024;
/// The most that one bot's inputs take in one game, whose replay is held in memory.
const MAX_INPUT_MB: usize = 4;

#[derive(Clone)]
pub struct Entrant {
    pub name: String,
    pub factory: Arc<dyn BotFactory>,
}

/// What all the games of a match or a tournament share.
#[derive(Clone)]
pub struct Plan {
    pub format: Format,
    /// It fixes every map, and the bots' random numbers.
    pub seed: u64,
    /// How many games a match has, or each pairing of a tournament.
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

/// What the bot in one seat did in one game.
#[derive(Default)]
pub(crate) struct SeatRecord {
    /// The tick that its answer was for, the cause, and the details.
    pub forfeit: Option<(Tick, Cause, String)>,
    pub most_fuel: u64,
    /// The text is safe to print.
    pub log: String,
    /// They are noted only in a game that is recorded.
    moves: Vec<Move>,
    log_is_full: bool,
    asked_turn: Option<u64>,
}

/// One answer of a bot, or its failure to give one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Move {
    /// The tick that the answer went into.
    pub tick: Tick,
    pub fuel: u64,
    /// How many lines of the bot's log are about it.
    pub lines: usize,
}

pub(crate) struct Played {
    pub ending: Ending,
    /// For each side, the place of its bot among those that were given.
    pub bots: Vec<usize>,
    /// For each side.
    pub names: Vec<String>,
    /// For each seat.
    pub records: Vec<SeatRecord>,
    /// The attempts before this one.
    pub reruns: u32,
}

impl Played {
    /// Compares two bots by the mean place of their sides: 2 if the first did better, 1 if neither did, and otherwise 0.
    pub fn half_points(&self, bot: usize, opponent: usize) -> u64 {
        let places = |bot| self.bots.iter().zip(&self.ending.places).filter(move |(own, _)| **own == bot);
        let weighed = |bot, other| places(bot).map(|(_, place)| place).sum::<usize>() * places(other).count();
        (1 - weighed(bot, opponent).cmp(&weighed(opponent, bot)) as i64) as u64
    }
}

fn bad_move(detail: impl Into<String>) -> Failure {
    Failure::Bot { cause: Cause::BadMove, detail: detail.into() }
}

/// The inputs of an answer, as a room is to take them. In a game of turns, one that cannot be a move is a failure.
pub fn inputs_of(answer: &Answer, question: &Perception) -> Result<Vec<Input>, Failure> {
    let inputs = answer.inputs.as_ref().map_err(Failure::clone)?;
    let can_be_move = |input: &Input| matches!(input, Input::Act { .. } | Input::Paint { .. } | Input::Game(_));
    if question.seat.turn.is_some() && !inputs.iter().any(can_be_move) {
        return Err(bad_move("its answer had no move in it"));
    }
    let saw = |input: &Input| input.is_timed(&question.manifest).then_some(Input::Saw(question.tick));
    Ok(inputs.iter().flat_map(|input| saw(input).into_iter().chain([input.clone()])).collect())
}

/// The bot of each side. Each map has a game for each bot, and from one to the next all move on by one side.
fn seating(bots: usize, sides: usize, map_seed: u64, turn: usize) -> Vec<usize> {
    let mut order = Vec::from_iter(0..bots);
    // With three or more, who sits beside whom can matter too. The first keeps its place, as it has every one in turn.
    let mut dice = Dice::new(map_seed);
    for last in (2..bots).rev() {
        order.swap(last, 1 + dice.below(last as u64) as usize);
    }
    (0..sides).map(|side| order[(side + turn) % bots]).collect()
}

/// Game `index` of these bots, counted from 0. There must be a side for each.
pub(crate) fn play(plan: &Plan, entrants: &[&Entrant], index: u64) -> anyhow::Result<Result<Played, Void>> {
    let count = entrants.len() as u64;
    let seed = xxh3_64_with_seed(&(index / count).to_le_bytes(), plan.seed);
    let bots = seating(entrants.len(), plan.format.contest.sides(), seed, (index % count) as usize);
    let seated = Vec::from_iter(bots.iter().map(|bot| entrants[*bot]));
    let mut reruns = 0;
    loop {
        match attempt(&plan.format, seed, &seated, plan.replays.as_ref().map(|_| plan.unix_ms))? {
            Ok((ending, records)) => {
                let names = seated.iter().map(|bot| bot.name.clone()).collect();
                return Ok(Ok(Played { ending, bots, names, records, reruns }));
            }
            Err(void) if reruns + 1 == ATTEMPTS => return Ok(Err(void)),
            Err(_) => reruns += 1,
        }
    }
}

/// One recorded game, for a server to keep.
pub struct Single {
    pub ending: Ending,
    /// What the bot in each seat printed, with why it forfeited. It is safe to print.
    pub logs: Vec<String>,
    /// The moves of the bot in each seat.
    pub moves: Vec<Vec<Move>>,
}

impl Single {
    /// `seated` has the bot of each side. An error is no fault of any.
    pub fn play(format: &Format, seed: u64, seated: &[&Entrant], unix_ms: u64) -> anyhow::Result<Self> {
        let (ending, records) =
            attempt(format, seed, seated, Some(unix_ms))?.map_err(|void| anyhow::anyhow!(void.0))?;
        let (logs, moves) = records.into_iter().map(|record| (record.log, record.moves)).unzip();
        Ok(Self { ending, logs, moves })
    }
}

/// If `recording` is a time, the game keeps a replay that starts then.
fn attempt(
    format: &Format,
    seed: u64,
    seated: &[&Entrant],
    recording: Option<u64>,
) -> anyhow::Result<Result<(Ending, Vec<SeatRecord>), Void>> {
    let names = Vec::from_iter(seated.iter().map(|bot| bot.name.as_str()));
    let mut episode = Episode::new(format, seed, &names, recording)?;
    let seats = 0..format.contest.seats as usize;
    let spec = RoomSpec { seed, ..format.spec.clone() };
    let start = |seat| seated[format.contest.side_of(seat)].factory.start(spec.bot_seed(player(seat)));
    let mut bots = Vec::from_iter(seats.clone().map(start));
    let mut records = Vec::from_iter(seats.clone().map(|_| SeatRecord::default()));
    loop {
        let tick = episode.next_tick();
        let mut replies = Vec::new();
        for seat in seats.clone() {
            let Some(question) = episode.question(seat, bots[seat].reads_bodies()) else { continue };
            let record = &mut records[seat];
            let turn = question.seat.turn;
            let logged_bytes = record.log.len();
            let mut fuel = 0;
            let inputs = if turn.is_some() && std::mem::replace(&mut record.asked_turn, turn) == turn {
                Err(bad_move("the game found no move in its last answer"))
            } else if episode.input_bytes(seat) > MAX_INPUT_MB << 20 {
                Err(bad_move(format!("its inputs have taken over {MAX_INPUT_MB} MB")))
            } else {
                let answer = bots[seat].ask(&question);
                fuel = answer.fuel;
                record.most_fuel = record.most_fuel.max(fuel);
                if recording.is_some() {
                    record.note_output(format.unit(), tick, &answer.log);
                }
                inputs_of(&answer, &question)
            };
            let reply = match inputs {
                Ok(inputs) => Ok(inputs),
                Err(Failure::Bot { cause, detail }) => Err(record.note_forfeit(format.unit(), tick, cause, detail)),
                Err(Failure::Host(why)) => return Ok(Err(Void(why))),
            };
            if recording.is_some() {
                record.moves.push(Move { tick, fuel, lines: record.log[logged_bytes..].lines().count() });
            }
            replies.push((seat, reply));
        }
        if let Some(ending) = episode.play(replies)? {
            return Ok(Ok((ending, records)));
        }
    }
}

impl SeatRecord {
    fn note_output(&mut self, unit: &str, tick: Tick, output: &str) {
        const CUT: &str = "[the log is full: `vivarium bot ask` shows any later move]\n";
        for line in output.lines() {
            if self.log_is_full {
                return;
            }
            let line = format!("{unit} {tick}: {}\n", Printable(line));
            self.log_is_full = self.log.len() + line.len() + CUT.len() > MAX_LOG_BYTES;
            self.log += if self.log_is_full { CUT } else { &line };
        }
    }

    fn note_forfeit(&mut self, unit: &str, tick: Tick, cause: Cause, detail: String) -> Cause {
        self.log += &format!("{unit} {tick}: [forfeit: {cause}] {}\n", Printable(&detail));
        self.forfeit = Some((tick, cause, detail));
        cause
    }
}
