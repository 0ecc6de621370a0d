//! A decision in the duel, which is shown with its board.

use super::{Arguments, write_row};
use crate::cli::render;
use anyhow::{Context, bail};
use serde_json::{Value, json};
use std::io::{self, Read, Write};
use vivarium_bots::{Answer, Bot, Cause, Failure};
use vivarium_matches::inputs_of;
use vivarium_sim::Games;
use vivarium_snake::{MOVES, Position, Side, Snake};
use vivarium_snake_tools::{Moment, Recall};
use vivarium_sync::message::Printable;
use vivarium_sync::{Input, Perception};

/// Many times the text of the largest board at the end of the longest game.
const MAX_INPUT_BYTES: u64 = 1 << 20;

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

/// Prints the decision, and returns whether the bot has made one.
pub fn run(arguments: &Arguments, start: impl Fn(u64) -> anyhow::Result<Box<dyn Bot>>) -> anyhow::Result<bool> {
    let moment = arguments.tick.map(Moment::Tick).or(arguments.step.map(Moment::Step));
    let decision = if let (Some(file), Some(seat), Some(moment)) = (&arguments.replay, arguments.side, moment) {
        let side = *Side::BOTH.get(seat.0).context("a side of the duel must be A or B")?;
        let mut recall = Recall::open(&Games::new().with::<Snake>(), file, side, moment)?;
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
    Ok(decision.chosen.is_ok())
}

fn direction(input: &Input) -> Option<u8> {
    if let Input::Act { action: action @ 0..=3, .. } = *input { Some(action as u8) } else { None }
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
        let chosen = match inputs_of(&answer, &question) {
            Ok(inputs) => {
                inputs.iter().find_map(direction).ok_or((Cause::BadMove, "its answer had no move in it".into()))
            }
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
        let mut row = |label: &str, text: &str| write_row(label, text, out);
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
