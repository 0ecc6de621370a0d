//! The board at generation 0: a file or the default board, with the flags laid over what the file says.

use super::{Arguments, name};
use anyhow::{Context, bail, ensure};
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use vivarium_cells::pattern::{Pattern, ReadOptions, Rule, Torus};

/// The default board has a run for every 2.3 cells, so this one takes 700 MB to make.
const MAX_DEFAULT_BOARD_CELLS: u64 = 8192 * 8192;

pub fn pattern(arguments: &Arguments) -> anyhow::Result<Pattern> {
    let (rule, suffix) = arguments.rule.map_or((None, None), |(rule, suffix)| (Some(rule), suffix));
    if let Some((size, suffix)) = arguments.size.zip(suffix).filter(|(size, suffix)| size != suffix) {
        bail!("--size asks for a torus of {size} and --rule for one of {suffix}: give only one");
    }
    let torus = arguments.size.or(suffix);
    match &arguments.pattern {
        Some(path) if path == Path::new("-") => read(io::stdin().lock(), rule, torus).context("standard input"),
        Some(path) => File::open(path).map_err(Into::into).and_then(|file| read(file, rule, torus)).context(name(path)),
        None => default_board(rule, torus.unwrap_or(Torus::DEFAULT)),
    }
}

fn read(source: impl Read, rule: Option<Rule>, torus: Option<Torus>) -> anyhow::Result<Pattern> {
    let options = ReadOptions { rule, ..ReadOptions::default() };
    // One byte past the limit is enough to refuse a source that never ends.
    let mut file = Vec::new();
    source.take(options.max_bytes as u64 + 1).read_to_end(&mut file)?;
    let pattern = Pattern::read_with(&file, options)?;
    Ok(match torus.or(pattern.torus) {
        Some(torus) => pattern.into_centred(torus)?,
        None => pattern,
    })
}

fn default_board(rule: Option<Rule>, torus: Torus) -> anyhow::Result<Pattern> {
    ensure!(
        u64::from(torus.width) * u64::from(torus.height) <= MAX_DEFAULT_BOARD_CELLS,
        "the default board is too large at {torus}: the limit is {MAX_DEFAULT_BOARD_CELLS} cells, as in 8192x8192. \
         Give a smaller size, or a pattern"
    );
    Ok(Pattern { rule, ..Pattern::default_board(torus) })
}
