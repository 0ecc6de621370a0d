//! A decision in any game, which is shown as its inputs.

use super::{Arguments, write_row};
use crate::cli::render::command_text;
use anyhow::{Context, bail};
use serde_json::json;
use std::fs::File;
use std::io::{self, BufReader, Write};
use vivarium_bots::{Bot, Failure};
use vivarium_matches::{Questions, inputs_of};
use vivarium_replay::Log;
use vivarium_sim::Games;
use vivarium_sync::message::Printable;
use vivarium_sync::{Input, Manifest};

/// Prints the last decision that was for `--tick` or an earlier one, and returns whether the bot has made it.
pub fn run(
    arguments: &Arguments,
    games: &Games,
    log: Log<BufReader<File>>,
    start: impl Fn(u64) -> anyhow::Result<Box<dyn Bot>>,
) -> anyhow::Result<bool> {
    let (wanted, seat) = arguments.tick.zip(arguments.side).context("only a duel has steps: give --tick")?;
    let mut questions = Questions::new(games, log, seat)?;
    let first = questions.next_question()?.filter(|question| question.tick < wanted);
    let mut question =
        first.with_context(|| format!("no bot in seat {seat} was asked anything before tick {wanted}"))?;
    let mut bot = start(questions.seed())?;
    let (answer, inputs) = loop {
        let answer = bot.ask(&question);
        let inputs = inputs_of(&answer, &question);
        match questions.next_question()?.filter(|next| next.tick < wanted && inputs.is_ok()) {
            Some(next) => question = next,
            None => break (answer, inputs),
        }
    };
    let (lines, failure) = match inputs {
        Ok(inputs) => (Vec::from_iter(inputs.iter().filter_map(|input| input_text(input, &question.manifest))), None),
        Err(Failure::Bot { cause, detail }) => (Vec::new(), Some((cause, detail))),
        Err(host) => bail!("{}", Printable(&host.to_string())),
    };
    let tick = question.tick + 1;
    let out = &mut io::stdout().lock();
    if arguments.json {
        let report = json!({
            "inputs": lines,
            "fuel": answer.fuel,
            "failure": failure.as_ref().map(|(cause, detail)| json!({"cause": cause.name(), "detail": detail})),
            "log": answer.log,
            "tick": tick,
            "side": seat.to_string(),
        });
        writeln!(out, "{report}")?;
    } else {
        writeln!(out, "tick {tick}, as {seat}, with {} bodies in view\n", question.bodies.len())?;
        match &failure {
            Some((cause, detail)) => write_row("failed", &format!("{cause}: {detail}"), out)?,
            None if lines.is_empty() => write_row("inputs", "none", out)?,
            None => write_row("inputs", &lines.join("\n"), out)?,
        }
        write_row("fuel", &answer.fuel.to_string(), out)?;
        write_row("log", &answer.log, out)?;
    }
    Ok(failure.is_none())
}

/// Gives `None` for an input that the host has added.
fn input_text(input: &Input, manifest: &Manifest) -> Option<String> {
    let pair = |[x, y]: [f64; 2]| format!("{x:.2} {y:.2}");
    Some(match input {
        Input::Steer(velocity) => format!("steer {}", pair(velocity.to_units())),
        Input::Look(at) => format!("look {}", pair(at.to_units())),
        Input::Act { action, .. } => manifest.controls.all_actions().nth(usize::from(*action))?.to_string(),
        Input::Paint { cells, alive } => format!("{} {} cells", if *alive { "set" } else { "clear" }, cells.len()),
        Input::Game(bytes) => command_text(input, manifest).unwrap_or_else(|| format!("{} bytes", bytes.len())),
        _ => return None,
    })
}
