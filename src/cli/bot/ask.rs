//! `vivarium bot ask`.

use crate::cli::matches::{Fuel, TrustArguments};
use crate::cli::render;
use anyhow::{Context, bail};
use clap::ArgGroup;
use serde_json::{Value, json};
use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use vivarium_bots::{Answer, Bot, Cause, Failure};
use vivarium_matches::{Moment, Recall, move_of};
use vivarium_snake::{MOVES, Position, Side};
use vivarium_sync::message::Printable;
use vivarium_sync::{Perception, Tick};

pub const HELP: &str = "\
From a replay, the bot is first asked every earlier step, with the seed it had, so that its memory is as it was.
The exit status is 1 if the bot fails.

Examples:
  vivarium bot ask my-bot --replay games/0007-my-bot-vs-flood.replay --tick 31 --side A
  vivarium bot ask flood --input '11111 10001 10101 10001 11111#3#1#(0)#1#3#(2)'";

/// Many times the text of the largest board at the end of the longest game.
const MAX_INPUT_BYTES: u64 = 1 << 20;

#[derive(clap::Args)]
#[command(group(ArgGroup::new("source").required(true).args(["input", "replay"])))]
#[command(group(ArgGroup::new("moment").args(["tick", "step"]).conflicts_with("input")))]
pub struct Arguments {
    /// A house bot, a .wasm component, a source file or folder, or exec:COMMAND
    bot: String,
    /// A position as King of Bots writes it, map#myRow#myCol#(mySteps)#oppRow#oppCol#(oppSteps); - reads standard input
    #[arg(long, value_name = "TEXT")]
    input: Option<String>,
    /// The replay of a duel
    #[arg(long, value_name = "FILE", requires_all = ["moment", "side"])]
    replay: Option<PathBuf>,
    /// Ask the question that was open at this tick, or answered in it
    #[arg(long, value_name = "N")]
    tick: Option<Tick>,
    /// Ask this step's question; in a replay from `match`, that is the same as --tick
    #[arg(long, value_name = "N")]
    step: Option<u32>,
    /// The side that the bot plays
    #[arg(long, value_name = "A|B", value_parser = side, conflicts_with = "input")]
    side: Option<Side>,
    /// The seed of the bot's random numbers, with --input
    #[arg(long, value_name = "S", default_value_t = 0, conflicts_with = "replay")]
    seed: u64,
    #[command(flatten)]
    sandboxing: TrustArguments,
    #[command(flatten)]
    fuel: Fuel,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

fn side(text: &str) -> Result<Side, &'static str> {
    Side::BOTH.into_iter().find(|side| text.trim().eq_ignore_ascii_case(&side.to_string())).ok_or("it must be A or B")
}

/// One question and its answer.
struct Decision {
    question: Perception,
    position: Position,
    side: Side,
    answer: Answer,
    chosen: Result<u8, (Cause, String)>,
    /// The move that the replay has here.
    recorded: Option<u8>,
    /// The first earlier step at which the bot did not make the replay's move.
    differs_from: Option<u32>,
}

pub fn run(arguments: Arguments) -> anyhow::Result<ExitCode> {
    let trust = arguments.sandboxing.trust();
    // The question is read first, as building the bot can take a minute.
    let start = |seed| anyhow::Ok(arguments.fuel.workshop()?.load(&arguments.bot, trust)?.factory.start(seed));
    let moment = arguments.tick.map(Moment::Tick).or(arguments.step.map(Moment::Step));
    let decision = if let (Some(file), Some(side), Some(moment)) = (&arguments.replay, arguments.side, moment) {
        let mut recall = Recall::open(&crate::cli::duel(), file, side, moment)?;
        let decision = Decision::recall(start(recall.seed)?.as_mut(), &mut recall, side)?;
        if decision.position.step() < recall.step {
            writeln!(io::stderr(), "The bot failed before step {}; this is the step at which it did.", recall.step)?;
        }
        decision
    } else {
        let text = read_input(arguments.input.as_deref().unwrap_or_default())?;
        let (position, side) = Position::from_text(&text).context("--input is not a position")?;
        Decision::ask(start(arguments.seed)?.as_mut(), position.perception(side), side)?
    };
    let out = &mut io::stdout().lock();
    if arguments.json { writeln!(out, "{}", decision.as_json()) } else { decision.write(out) }?;
    Ok(ExitCode::from(u8::from(decision.chosen.is_err())))
}

fn read_input(input: &str) -> anyhow::Result<String> {
    if input != "-" {
        return Ok(input.into());
    }
    io::read_to_string(io::stdin().take(MAX_INPUT_BYTES)).context("cannot read standard input, which must be UTF-8")
}

impl Decision {
    fn ask(bot: &mut dyn Bot, question: Perception, side: Side) -> anyhow::Result<Self> {
        let position = Position::from_notices(&question.notices).context("the question has no board")?;
        let answer = bot.ask(&question);
        let chosen = match move_of(&answer, position.step().into()) {
            Ok(direction) => Ok(direction),
            Err(Failure::Bot { cause, detail }) => Err((cause, detail)),
            Err(host) => bail!("{}", Printable(&host.to_string())),
        };
        Ok(Self { question, position, side, answer, chosen, recorded: None, differs_from: None })
    }

    /// Stops early at a step that the bot fails.
    fn recall(bot: &mut dyn Bot, recall: &mut Recall, side: Side) -> anyhow::Result<Self> {
        let mut step = 1;
        let mut differs_from = None;
        loop {
            let decision = Self::ask(bot, recall.question(step)?, side)?;
            let recorded = recall.recorded(step);
            match decision.chosen {
                Ok(way) if step < recall.step => {
                    differs_from = differs_from.or((recorded != Some(way)).then_some(step))
                }
                _ => return Ok(Self { recorded, differs_from, ..decision }),
            }
            step += 1;
        }
    }

    fn board(&self) -> Vec<String> {
        render::board(&self.question.manifest, &self.question.bodies).unwrap_or_default()
    }

    fn as_json(&self) -> Value {
        let chosen = self.chosen.as_ref();
        json!({
            "move": chosen.ok(),
            "fuel": self.answer.fuel,
            "direction": chosen.ok().map(|&way| MOVES[usize::from(way)]),
            "failure": chosen.err().map(|(cause, detail)| json!({"cause": cause.name(), "detail": detail})),
            "log": self.answer.log,
            "step": self.position.step(),
            "side": self.side,
            "input": self.position.to_text(self.side),
            "board": self.board(),
            "recorded_move": self.recorded,
            "differs_from_step": self.differs_from,
        })
    }

    fn write(&self, out: &mut impl Write) -> io::Result<()> {
        let named = |way: u8| format!("{way} ({})", MOVES[usize::from(way)]);
        writeln!(out, "step {}, as {}\n{}\n", self.position.step(), self.side, self.board().join("\n"))?;
        let mut row = |label: &str, text: &str| {
            let mut lines = text.lines().zip(std::iter::once(label).chain(std::iter::repeat("")));
            lines.try_for_each(|(line, label)| writeln!(out, "{label:8}{}", Printable(line)))
        };
        match &self.chosen {
            Ok(way) => row("move", &named(*way))?,
            Err((cause, detail)) => row("failed", &format!("{cause}: {detail}"))?,
        }
        if let Some(way) = self.recorded {
            row("replay", &named(way))?;
        }
        if let Some(step) = self.differs_from {
            row("note", &format!("it first chose differently from the replay at step {step}"))?;
        }
        row("fuel", &self.answer.fuel.to_string())?;
        row("log", &self.answer.log)
    }
}
