//! The board at generation 0: a file or the default board, with the flags laid over what the file says.

use super::{Arguments, name, with_advice};
use anyhow::{Context, bail, ensure};
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use vivarium_cells::kernel::{Layer, Place, Space, Tiler, runs_of};
use vivarium_cells::pattern::{Pattern, ReadOptions, Rule, Torus};
use vivarium_life::board::Options;

/// The default board has a run for every 2.3 cells, so this one takes 700 MB to make.
const MAX_DEFAULT_BOARD_CELLS: u64 = 8192 * 8192;

type Tiles = Vec<(Place, Layer)>;

/// Fills in the rule and the torus of `options`.
pub(crate) fn tiles(arguments: &Arguments, options: &mut Options) -> anyhow::Result<Tiles> {
    let (rule, suffix) = arguments.rule.map_or((None, None), |(rule, suffix)| (Some(rule), suffix));
    if let Some((size, suffix)) = arguments.size.zip(suffix).filter(|(size, suffix)| size != suffix) {
        bail!("--size asks for a torus of {size} and --rule for one of {suffix}: give only one");
    }
    options.rule = rule.unwrap_or_default();
    options.torus = arguments.size.or(suffix);
    match &arguments.pattern {
        Some(path) if path == Path::new("-") => read(io::stdin().lock(), rule, options).context("standard input"),
        Some(path) => {
            File::open(path).map_err(Into::into).and_then(|file| read(file, rule, options)).context(name(path))
        }
        None => tiles_of(&default_board(*options.torus.get_or_insert(Torus::DEFAULT))?, options),
    }
}

fn read(source: impl Read, rule: Option<Rule>, options: &mut Options) -> anyhow::Result<Tiles> {
    let limits = ReadOptions { rule, ..ReadOptions::default() };
    // One byte past the limit is enough to refuse a source that never ends.
    let mut file = Vec::new();
    source.take(limits.max_bytes as u64 + 1).read_to_end(&mut file)?;
    let mut tiler = Tiler::new(Space(None), options.max_tiles());
    let pattern = Pattern::read_into(&file, limits, |runs| tiler.add(runs))?;
    options.rule = pattern.rule.unwrap_or_default();
    options.torus = options.torus.or(pattern.torus);
    let tiles = tiler.finish().ok_or_else(|| with_advice(options.too_large()))?;
    let Some(torus) = options.torus else { return Ok(tiles) };
    if pattern.frame == Some(torus.into()) && tiles.iter().all(|(place, layer)| Space(Some(torus)).holds(*place, layer))
    {
        return Ok(tiles);
    }
    let runs = runs_of(&Vec::from_iter(tiles.into_iter().map(|(place, layer)| (place, *layer.live()))));
    tiles_of(&Pattern { runs, ..pattern }.into_centred(torus)?, options)
}

fn tiles_of(pattern: &Pattern, options: &Options) -> anyhow::Result<Tiles> {
    Space(options.torus).layers(&pattern.runs, options.max_tiles()).ok_or_else(|| with_advice(options.too_large()))
}

fn default_board(torus: Torus) -> anyhow::Result<Pattern> {
    ensure!(
        u64::from(torus.width) * u64::from(torus.height) <= MAX_DEFAULT_BOARD_CELLS,
        "the default board is too large at {torus}: the limit is {MAX_DEFAULT_BOARD_CELLS} cells, as in 8192x8192. \
         Give a smaller size, or a pattern"
    );
    Ok(Pattern::default_board(torus))
}
