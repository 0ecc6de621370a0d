//! `vivarium bot ask`.

mod any_game;
mod duel;

use crate::cli::contest::{Fuel, Known, TrustArguments};

use clap::ArgGroup;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use vivarium_matches::SeatLetter;
use vivarium_replay::Log;
use vivarium_sim::Game;
use vivarium_snake::Snake;
use vivarium_sync::Tick;
use vivarium_sync::message::Printable;

pub const HELP: &str = "\
From a replay, the bot is first asked every earlier step, with the seed it had, so that its memory is as it was.
The exit status is 1 if the bot fails.

Examples:
  vivarium bot ask my-bot --replay games/0007-my-bot-vs-flood.replay --tick 31 --side A
  vivarium bot ask flood --input '11111 10001 10101 10001 11111#3#1#(0)#1#3#(2)'";

#[derive(clap::Args)]
#[command(group(ArgGroup::new("source").required(true).args(["input", "replay"])))]
#[command(group(ArgGroup::new("moment").args(["tick", "step"]).conflicts_with("input")))]
pub struct Arguments {
    /// A house bot, a .wasm component, a source file or folder, or exec:COMMAND
    bot: String,
    /// A position as King of Bots writes it, map#myRow#myCol#(mySteps)#oppRow#oppCol#(oppSteps); - reads standard input
    #[arg(long, value_name = "TEXT")]
    input: Option<String>,
    /// The replay of a duel, or that of any game from `match` or `tournament`
    #[arg(long, value_name = "FILE", requires_all = ["moment", "side"])]
    replay: Option<PathBuf>,
    /// Ask the question that was open at this tick, or answered in it
    #[arg(long, value_name = "N")]
    tick: Option<Tick>,
    /// Ask this step's question of a duel; in a replay from `match`, that is the same as --tick
    #[arg(long, value_name = "N")]
    step: Option<u32>,
    /// The seat that the bot plays
    #[arg(long, value_name = "A|B|...", conflicts_with = "input")]
    side: Option<SeatLetter>,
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

pub fn run(arguments: Arguments, known: &Known) -> anyhow::Result<ExitCode> {
    let log = arguments.replay.as_deref().map(Log::open).transpose()?;
    let game = log.as_ref().map_or(Snake::NAME, |log| &log.header().spec.game).to_owned();
    let games = vivarium_script::with_luau(known.games.clone());
    let spec = log.as_ref().filter(|_| game != Snake::NAME).map(|log| log.header().spec.clone());
    // The question is read first, as building the bot can take a minute.
    let start = |seed| {
        let workshop = arguments.fuel.workshop(spec.as_ref().map(|spec| (&games, spec)))?;
        let loaded = workshop.load(&arguments.bot, arguments.sandboxing.trust())?;
        crate::cli::contest::check_game(&loaded.name, loaded.game.as_deref(), &game)?;
        Ok(loaded.factory.start(seed))
    };
    let has_decided = match log.filter(|_| game != Snake::NAME) {
        Some(log) => any_game::run(&arguments, &games, log, start)?,
        None => duel::run(&arguments, start)?,
    };
    Ok(ExitCode::from(u8::from(!has_decided)))
}

/// The label stands before the text's first line.
fn write_row(label: &str, text: &str, out: &mut impl Write) -> io::Result<()> {
    let mut lines = text.lines().zip(std::iter::once(label).chain(std::iter::repeat("")));
    lines.try_for_each(|(line, label)| writeln!(out, "{label:8}{}", Printable(line)))
}
