//! Internal to Vivarium: the `life` command, which reads a pattern, runs it, and prints or writes the board.

mod output;
mod pictures;
mod start;

use anyhow::{Context, anyhow, ensure};
use clap::{ArgMatches, CommandFactory, FromArgMatches, Parser, ValueEnum};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use output::Destination;
use serde_json::json;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::{Duration, Instant};
use vivarium_cells::pattern::{Pattern, Rule, Run, Torus, read_rule};
use vivarium_life::board::{Board, BoardError, Layout, MAX_THREADS, Options};
use vivarium_sync::message::Printable;

const HELP: &str = "\
Examples:
  vivarium life --generations 100                    the default board, as text
  vivarium life acorn.rle --generations 5206 --json
  vivarium life soup.rle --size 2048x2048 --rule B36/S23 --generations 1000 --out end.rle
  echo 'bo$2bo$3o!' | vivarium life - --size 8x8 --generations 4";

/// A run that ends sooner shows no progress bar.
const BAR_DELAY: Duration = Duration::from_millis(500);
const BAR_PERIOD: Duration = Duration::from_millis(100);
/// A low `--memory` is meant for the board, and should not keep a board that fitted from being written.
const MIN_BYTES_FOR_RUNS: usize = 2 << 30;

/// Run a Life pattern, with no server
#[derive(Parser)]
#[command(name = "life", after_help = HELP)]
struct Arguments {
    /// A file of RLE, plaintext, Life 1.05 or 1.06, or ◼ and ◻, gzipped or not; - is standard input
    /// [default: the default board]
    pattern: Option<PathBuf>,
    /// Centre the pattern on a torus of this size [default: the file's torus, else the unbounded plane]
    #[arg(long, value_name = "WxH")]
    size: Option<Torus>,
    /// Such as B36/S23, 23/36, or B3/S23:T64,64 for a torus [default: the file's rule, else B3/S23]
    #[arg(long, value_parser = read_rule)]
    rule: Option<(Rule, Option<Torus>)>,
    /// How many generations to run
    #[arg(long, value_name = "N", default_value_t = 0)]
    generations: u64,
    /// What an entity is; the result does not depend on it
    #[arg(long, value_enum, default_value_t = LayoutName::Tile)]
    layout: LayoutName,
    /// Threads that step the tiles; the result does not depend on it [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=MAX_THREADS as i64))]
    threads: Option<u16>,
    /// Stop with an error if the board outgrows this
    #[arg(long, value_name = "SIZE", default_value = "2GiB", value_parser = read_bytes)]
    memory: usize,
    /// Write the board to a .rle, .cells, .txt or .png file, or the whole run to a .gif, and do not print it
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Print rule, generation, population, width, height and digest, and not the board
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum LayoutName {
    /// 64 by 64 cells: fast
    Tile,
    /// One live cell: slow, and plain to read
    Cell,
}

pub fn command() -> clap::Command {
    Arguments::command()
}

/// `matches` are those of [`command`].
pub fn run(matches: &ArgMatches) -> anyhow::Result<ExitCode> {
    let arguments = Arguments::from_arg_matches(matches)?;
    let layout = match arguments.layout {
        LayoutName::Tile => Layout::Tile,
        LayoutName::Cell => Layout::Cell,
    };
    let cores = || std::thread::available_parallelism().map_or(1, usize::from);
    let threads = arguments.threads.map_or_else(cores, usize::from);
    let mut options = Options { layout, threads, memory_bytes: arguments.memory, ..Options::default() };
    let tiles = start::tiles(&arguments, &mut options)?;
    let Options { rule, torus, .. } = options;
    // What can be refused is refused now, and not after a long run.
    let destination = match &arguments.out {
        Some(path) => Some(Destination::file(path)?),
        None => (!arguments.json).then_some(Destination::Printed),
    };
    if let Some((destination, torus)) = destination.as_ref().zip(torus) {
        destination.check_size(torus.into())?;
    }

    let mut board = Board::of_tiles(options, tiles).map_err(with_advice)?;
    if let Some(Destination::Gif(path)) = &destination {
        board = pictures::gif(board, options, arguments.generations, path)?;
    }
    advance(&mut board, arguments.generations).map_err(with_advice)?;

    let runs = if destination.is_some() || torus.is_none() { runs_of(&board, arguments.memory)? } else { Vec::new() };
    let end = Pattern::new(runs, rule, torus);
    if let Some(destination) = &destination {
        destination.write(&end)?;
    }
    let generation = board.generation();
    let population = board.population();
    let extent = end.extent();
    let width = extent.width;
    let height = extent.height;
    if arguments.json {
        let report = json!({
            "rule": rule.to_string(),
            "generation": generation,
            "population": population,
            "width": width,
            "height": height,
            "torus": torus.is_some(),
            "digest": format!("{:016x}", board.digest()),
        });
        writeln!(io::stdout(), "{report}")?;
    } else if let Some(path) = &arguments.out {
        let shape = if torus.is_some() { "on a torus of" } else { "in a box of" };
        let summary = format!("{rule}, generation {generation}, population {population}, {shape} {width}x{height}");
        writeln!(io::stdout(), "wrote {}: {summary}", name(path))?;
    }
    Ok(ExitCode::SUCCESS)
}

/// Runs the board until it is at this generation.
fn advance(board: &mut Board, generations: u64) -> Result<(), BoardError> {
    if !io::stderr().is_terminal() {
        return board.advance(generations - board.generation());
    }
    let style = ProgressStyle::with_template("{bar:32} {human_pos}/{human_len} generations, {eta} left");
    let bar = ProgressBar::new(generations).with_style(style.expect("the template is valid"));
    let bar = bar.with_finish(ProgressFinish::AndClear);
    let began = Instant::now();
    let mut stride = 1u64;
    while board.generation() < generations {
        let stride_began = Instant::now();
        board.advance(stride.min(generations - board.generation()))?;
        // A generation takes from nanoseconds to seconds, so the stride follows the clock.
        stride = if stride_began.elapsed() < BAR_PERIOD { stride.saturating_mul(2) } else { stride.div_ceil(2) };
        if began.elapsed() > BAR_DELAY {
            bar.set_position(board.generation());
        }
    }
    Ok(())
}

fn with_advice(error: BoardError) -> anyhow::Error {
    match error {
        BoardError::Memory { .. } => anyhow!("{error}: raise --memory"),
        _ => error.into(),
    }
}

/// As runs, a board can take many times the memory that its tiles do.
fn runs_of(board: &Board, memory_bytes: usize) -> anyhow::Result<Vec<Run>> {
    let population = board.population();
    let limit = memory_bytes.max(MIN_BYTES_FOR_RUNS) / size_of::<Run>();
    let needed = population.saturating_mul(size_of::<Run>() as u64).div_ceil(1 << 30);
    ensure!(
        population <= limit as u64,
        "the board has {population} live cells, too many to list: the limit is {limit}. Add --memory {needed}GiB"
    );
    Ok(board.runs())
}

/// `512MiB`, `512M` or `512 mb`. Every unit is a power of 1,024.
fn read_bytes(text: &str) -> anyhow::Result<usize> {
    let text = text.trim().to_ascii_lowercase();
    let text = text.strip_suffix("ib").or_else(|| text.strip_suffix('b')).unwrap_or(&text);
    let bytes = [('k', 10), ('m', 20), ('g', 30), ('t', 40)].into_iter().find_map(|(unit, shift)| {
        let count: f64 = text.strip_suffix(unit)?.trim().parse().ok()?;
        Some(count * f64::powi(2.0, shift))
    });
    let bytes = bytes.filter(|bytes| bytes.is_finite() && *bytes >= 1.0);
    bytes.map(|bytes| bytes as usize).context("give a size above zero with its unit, such as 512MiB or 4GiB")
}

fn name(path: &Path) -> String {
    Printable(&path.to_string_lossy()).to_string()
}
