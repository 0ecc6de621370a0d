//! A board as a PNG, and a run as a GIF.

use super::{name, runs_of, with_advice};
use anyhow::Context;
use indicatif::{ProgressBar, ProgressFinish, ProgressIterator};
use std::io::Write;
use std::path::Path;
use vivarium_base::draft::Draft;
use vivarium_cells::kernel::Space;
use vivarium_cells::pattern::{Bounds, Pattern, Run};
use vivarium_draw::{Camera, Shape, board_scene};
use vivarium_life::board::{Board, Options};
use vivarium_picture::{Gif, Size};

/// The long side of a picture is at most this many pixels. On a larger board, a pixel stands for several cells.
const PNG_SIDE: u64 = 2048;
const GIF_SIDE: u64 = 640;
/// A small board is enlarged up to this.
const NICE_SIDE: u64 = 640;
const MAX_CELL_PIXELS: u64 = 24;
const LEAST_WIDTH: u16 = 300;
/// A longer run shows only some of its generations.
const MAX_FRAMES: u64 = 300;
const SECONDS_A_FRAME: f64 = 0.1;

/// Which cells are drawn, and how large.
struct Window {
    bounds: Bounds,
    cells_a_pixel: u64,
    pixels_a_cell: u64,
}

impl Window {
    fn new(mut bounds: Bounds, is_torus: bool, side: u64) -> Self {
        if !is_torus {
            bounds = Bounds { x: bounds.x - 2, y: bounds.y - 2, width: bounds.width + 4, height: bounds.height + 4 };
        }
        let cells = bounds.width.max(bounds.height);
        Self {
            bounds,
            cells_a_pixel: cells.div_ceil(side),
            pixels_a_cell: (NICE_SIDE / cells).clamp(1, MAX_CELL_PIXELS),
        }
    }

    /// The width and height of the board that is drawn, in which a cell may stand for several.
    fn sides(&self) -> [u64; 2] {
        [self.bounds.width, self.bounds.height].map(|cells| cells.div_ceil(self.cells_a_pixel))
    }

    fn size(&self) -> Size {
        let [width, height] = self.sides().map(|cells| (cells * self.pixels_a_cell) as u16);
        Size::with_caption(width.max(LEAST_WIDTH + width % 2), height)
    }

    fn shapes(&self, runs: &[Run], caption: String) -> Vec<Shape> {
        let shrink = |at: i64, origin: i64| (at.abs_diff(origin) / self.cells_a_pixel) as i64;
        let mut shrunk = Vec::from_iter(runs.iter().map(|run| {
            let x = shrink(run.x, self.bounds.x);
            let last = shrink(run.end() - 1, self.bounds.x);
            Run { x, y: shrink(run.y, self.bounds.y), length: (last - x + 1) as u32 }
        }));
        shrunk.dedup();
        let layers = Space(None).layers(&shrunk, usize::MAX).expect("there is no limit").into_iter();
        let [columns, rows] = self.sides();
        let scene =
            board_scene(columns as u32, rows as u32, layers.map(|(at, layer)| (at.column, at.row, layer.to_bytes())));
        let size = self.size();
        let centre = [columns as f64 / 2.0, rows as f64 / 2.0];
        let camera = Camera { centre, scale: self.pixels_a_cell as f64, screen: size.screen() };
        size.caption(vivarium_draw::draw(&scene, &camera), caption)
    }
}

pub fn png(board: &Pattern, out: &mut impl Write) -> anyhow::Result<()> {
    let window = Window::new(board.extent(), board.torus.is_some(), PNG_SIDE);
    let caption = format!("{}  ·  population {}", board.rule.unwrap_or_default(), board.population());
    Ok(out.write_all(&vivarium_picture::png(&window.shapes(&board.runs, caption), window.size())?)?)
}

/// Runs a board that is at generation 0 to the end, and gives it back.
pub fn gif(mut board: Board, options: Options, generations: u64, path: &Path) -> anyhow::Result<Board> {
    // The stride is odd, because with an even one every blinker would look still.
    let stride = generations.div_ceil(MAX_FRAMES - 1) | 1;
    let film = |board: &mut Board, take: &mut dyn FnMut(u64, Pattern) -> anyhow::Result<()>| {
        let frames = generations.div_ceil(stride) + 1;
        for frame in (0..frames).progress_with(ProgressBar::new(frames).with_finish(ProgressFinish::AndClear)) {
            let generation = frame.saturating_mul(stride).min(generations);
            board.advance(generation - board.generation()).map_err(with_advice)?;
            take(generation, Pattern::new(runs_of(board, options.memory_bytes)?, options.rule, options.torus))?;
        }
        anyhow::Ok(())
    };
    // On the plane, a first run finds how far the pattern spreads.
    let mut bounds = options.torus.map(Bounds::from);
    if bounds.is_none() {
        let mut scout = Board::new(options, &runs_of(&board, options.memory_bytes)?).map_err(with_advice)?;
        film(&mut scout, &mut |_, cells| {
            bounds = bounds.into_iter().chain(cells.bounds()).reduce(Bounds::with);
            Ok(())
        })?;
    }
    let window = Window::new(bounds.unwrap_or_default(), options.torus.is_some(), GIF_SIDE);
    let draft = Draft::beside(path).with_context(|| format!("cannot write {}", name(path)))?;
    draft.write(|out| {
        let mut gif = Gif::new(out, window.size())?;
        film(&mut board, &mut |generation, cells| {
            let caption = format!("generation {generation}  ·  population {}", cells.population());
            gif.add(window.shapes(&cells.runs, caption), SECONDS_A_FRAME)
        })?;
        gif.finish()
    })?;
    Ok(board)
}
