//! `vivarium replay rerun`

use super::{counted, progress_bar, span_text};
use crate::cli::games::read_package;
use crate::cli::render::{error_json, event_json, event_text, player_text, round_points, stack_text};
use anyhow::{Context, ensure};
use serde_json::{Value, json};
use std::io::{self, Write};
use std::path::PathBuf;
use vivarium_replay::{ErrorCount, Holder, Log, Playback, Rerun, RerunDifference, ValueDifference, rerun};

use vivarium_sim::{Games, rules_without_script, script_version};
use vivarium_sync::Tick;
use vivarium_sync::message::Printable;

pub const HELP: &str = "\
It lists the errors of both scripts, each as repeated, gone or new. What the edited script prints goes to standard error.

Examples:
  vivarium replay rerun last-night.replay --game my-game
  vivarium replay rerun last-night.replay --game my-game --from 9000";

const SIDES: [&str; 2] = ["original", "edited"];
/// The most values that the text lists, and the most events or errors for each side.
const MAX_LISTED: usize = 10;

#[derive(clap::Args)]
pub struct Arguments {
    /// A .replay file
    file: PathBuf,
    /// The folder of the edited game, or of a Rust game's edited script
    #[arg(long, value_name = "DIR")]
    game: PathBuf,
    /// Play as recorded up to this tick, and reload the edited game there [default: the replay's first]
    #[arg(long, value_name = "N")]
    from: Option<Tick>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: Arguments, games: &Games, out: &mut impl Write) -> anyhow::Result<bool> {
    let mut log = Log::open(&arguments.file)?;
    let spec = log.header().spec.clone();
    ensure!(
        script_version(&spec.rules).is_some(),
        "{}: its game {} has no script, so there is nothing to run it under",
        arguments.file.display(),
        Printable(&spec.game)
    );
    let package = read_package(&arguments.game)?.named(&spec.game)?;
    // If the end cannot be read, playing says why.
    let (_, last) = log.span().unwrap_or_default();
    let mut original = Playback::new(games, log)?;
    if let Some(tick) = arguments.from {
        original.seek(tick)?;
    }
    let rules = edited_rules(&package.add_to(games.clone())?, &spec.game, original.room().rules())?;

    let bar = progress_bar(last.saturating_sub(original.room().tick()));
    let found = rerun(games, original, &rules, |tick, printed| {
        bar.inc(1);
        for line in printed {
            bar.suspend(|| drop(writeln!(io::stderr(), "tick {tick}: {}", Printable(line))));
        }
    })?;
    drop(bar);
    for (name, count) in &found.left_out {
        writeln!(
            io::stderr(),
            "warning: the edited game cannot take `{}` as it was sent, so {count} were left out",
            Printable(name)
        )?;
    }
    if arguments.json {
        writeln!(out, "{}", as_json(&found, package.version()))?;
    } else {
        match &found.difference {
            Some(difference) => write_difference(difference, out)?,
            None => writeln!(out, "the edited game plays the same in {}", span_text(found.span))?,
        }
        write_errors(&found, out)?;
    }
    Ok(found.difference.is_none())
}

/// Gives the edited game the values of the recorded rules, but for those that it no longer takes.
fn edited_rules(games: &Games, game: &str, recorded: &str) -> anyhow::Result<String> {
    let written = rules_without_script(recorded);
    if let Ok(spec) = games.spec(game, &written) {
        return Ok(spec.rules);
    }
    let mut kept = toml::Table::new();
    for (key, value) in written.parse::<toml::Table>()? {
        kept.insert(key.clone(), value);
        if let Err(error) = games.spec(game, &kept.to_string()) {
            writeln!(
                io::stderr(),
                "warning: the recorded rule `{}` is left out: {}",
                Printable(&key),
                Printable(&error.message)
            )?;
            kept.remove(&key);
        }
    }
    Ok(games.spec(game, &kept.to_string()).context("the edited game cannot be used")?.rules)
}

fn rounded(difference: &ValueDifference) -> [Value; 2] {
    let mut values = difference.values.clone();
    values.iter_mut().for_each(round_points);
    values
}

fn as_json(found: &Rerun, version: &str) -> Value {
    let difference = found.difference.as_ref();
    let name_of = |player| difference?.names.get(&player).cloned();
    let values = difference.iter().flat_map(|difference| &difference.values).map(|value| {
let [original, edited] = rounded(value);
let mut json = json!({"body": null, "kind": null, "player": null, "field": value.name, "original": original, "edited": edited});
match &value.holder {
Holder::Room => {}
Holder::Player(player) => json["player"] = json!(player),
Holder::Body { id, kind } => { json["body"] = json!(id); json["kind"] = json!(kind); }
}
json
});
    let events = difference.and_then(|difference| difference.events.as_ref()).map(|events| {
        let [original, edited] =
            events.items.each_ref().map(|side| Value::from_iter(side.iter().map(|event| event_json(event, &name_of))));
        json!({"original": original, "edited": edited})
    });
    let error = |count: &ErrorCount| {
        let mut json = error_json(&count.handler, &count.message, &count.stack);
        json["first_tick"] = count.first_tick.into();
        json["ticks"] = count.ticks.into();
        json["in_both"] = count.is_in_both.into();
        json
    };
    let [original, edited] = found.errors.each_ref().map(|side| Value::from_iter(side.iter().map(error)));
    json!({
        "same": difference.is_none(),
        "tick": difference.map(|difference| difference.tick),
        "values": Value::from_iter(values),
        "events": events,
        "errors": {"original": original, "edited": edited},
        "unlisted_errors": {"original": found.unlisted_errors[0], "edited": found.unlisted_errors[1]},
        "left_out": found.left_out,
        "version": version,
        "first_tick": found.span.0,
        "last_tick": found.span.1,
    })
}

fn write_difference(difference: &RerunDifference, out: &mut impl Write) -> io::Result<()> {
    let name_of = |player| difference.names.get(&player).cloned();
    writeln!(out, "the two first differ at tick {}", difference.tick)?;
    for value in difference.values.iter().take(MAX_LISTED) {
        let holder = match &value.holder {
            Holder::Room => "the room".into(),
            Holder::Player(player) => player_text(*player, &name_of),
            Holder::Body { id, kind } => format!("{kind} {id}"),
        };
        let [original, edited] = rounded(value);
        let line = match value.holder {
            Holder::Body { .. } if value.name == "exists" => {
                format!("only in the {} game: {holder}", SIDES[usize::from(edited == true)])
            }
            _ => format!("`{}` of {holder} was {original}, and is now {edited}", value.name),
        };
        writeln!(out, "  {}", Printable(&line))?;
    }
    if difference.values.len() > MAX_LISTED {
        writeln!(out, "  and {} more, which --json lists", difference.values.len() - MAX_LISTED)?;
    }
    for (side, events) in SIDES.iter().zip(difference.events.iter().flat_map(|events| &events.items)) {
        for event in events.iter().take(MAX_LISTED) {
            writeln!(out, "  only in the {side} game: {}", event_text(event, &name_of))?;
        }
    }
    Ok(())
}

fn write_errors(found: &Rerun, out: &mut impl Write) -> io::Result<()> {
    for (index, errors) in found.errors.iter().enumerate() {
        let is_edited = index == 1;
        writeln!(out, "\nerrors of the {} game:{}", SIDES[index], if errors.is_empty() { " none" } else { "" })?;
        for error in errors.iter().take(MAX_LISTED) {
            let fate = match (error.is_in_both, is_edited) {
                (true, _) => "repeated",
                (false, true) => "new",
                (false, false) if found.unlisted_errors[1] > 0 => "perhaps gone",
                (false, false) => "gone",
            };
            writeln!(out, "  {fate}: {}", Printable(&error.message))?;
            writeln!(
                out,
                "    {} failed in {}, first at tick {}{}",
                Printable(&error.handler),
                counted(error.ticks, "tick"),
                error.first_tick,
                stack_text(&error.stack)
            )?;
        }
        let more = errors.len().saturating_sub(MAX_LISTED) as u64 + found.unlisted_errors[index];
        if more > 0 {
            writeln!(out, "  and {more} more")?;
        }
    }
    Ok(())
}
