//! Plays Life: saves up for a seed that grows for a long time, and plants it in the emptiest place that it finds.

wit_bindgen::generate!({ path: "../wit", world: "scene" });

use exports::vivarium::bot::scene_player::{BoardCell, Guest, Input, Painting, Vector, View};
use std::sync::atomic::{AtomicU64, Ordering};
use vivarium::bot::host::random;

const ACORN: [(i32, i32); 7] = [(-2, -1), (0, 0), (-3, 1), (-2, 1), (1, 1), (2, 1), (3, 1)];
/// The side of the plots that it counts live cells in.
const PLOT: usize = 8;
/// With more live cells than this round the best plot, it moves its camera on.
const CROWDED: u32 = 12;

/// It waits a second after each planting, until its bank shows the cost.
static RESTS_UNTIL: AtomicU64 = AtomicU64::new(0);

struct Gardener;
export!(Gardener);

impl Guest for Gardener {
    fn decide(view: View) -> Vec<Input> {
        let bank = view.values.iter().find(|it| it.name == "bank").map_or(0, |it| it.value);
        if view.game.cell_size <= 0.0 || bank < ACORN.len() as i64 || view.tick < RESTS_UNTIL.load(Ordering::Relaxed) {
            return Vec::new();
        }
        RESTS_UNTIL.store(view.tick + u64::from(view.game.ticks_per_second), Ordering::Relaxed);
        let (crowd, (column, row)) = Plots::of(&view).emptiest();
        let (turned, across, down) = (random(2) == 1, 2 * random(2) as i32 - 1, 2 * random(2) as i32 - 1);
        let place = |&(x, y): &(i32, i32)| {
            let (x, y) = if turned { (y, x) } else { (x, y) };
            BoardCell { column: column + x * across, row: row + y * down }
        };
        let mut inputs = vec![Input::Paint(Painting { cells: ACORN.iter().map(place).collect(), alive: true })];
        if crowd > CROWDED {
            let [x, y] = [view.game.width, view.game.height].map(|side| random(side as u32).into());
            inputs.push(Input::Look(Vector { x, y }));
        }
        inputs
    }
}

/// The live cells in each plot of the view.
struct Plots {
    corner: (i32, i32),
    columns: usize,
    counts: Vec<u32>,
}

impl Plots {
    fn of(view: &View) -> Self {
        let cell = |length: f64| (length / view.game.cell_size) as i32;
        let plots = |low, high| (cell(high) - cell(low)) as usize / PLOT + 1;
        let (columns, rows) = (plots(view.area.left, view.area.right), plots(view.area.top, view.area.bottom));
        let mut it =
            Self { corner: (cell(view.area.left), cell(view.area.top)), columns, counts: vec![0; columns * rows] };
        for body in &view.bodies {
            let (left, top, side) = (cell(body.x - body.size), cell(body.y - body.size), cell(2.0 * body.size).max(1));
            // A body with no picture is one cell. A tile's first plane has eight cells of a row in each byte.
            let plane = body.data.as_deref().unwrap_or(&[1]).iter().take((side * side + 7) as usize / 8);
            for (at, byte) in (0..).step_by(8).zip(plane) {
                it.add(left + at % side, top + at / side, byte.count_ones());
            }
        }
        it
    }

    fn add(&mut self, column: i32, row: i32, cells: u32) {
        let [column, row] = [column - self.corner.0, row - self.corner.1].map(|at| at.max(0) as usize / PLOT);
        if let Some(count) = self.counts.get_mut(row * self.columns + column).filter(|_| column < self.columns) {
            *count += cells;
        }
    }

    /// The live cells round the best plot, and its middle. The plot itself counts most, and chance settles a tie.
    fn emptiest(&self) -> (u32, (i32, i32)) {
        let (columns, rows) = (self.columns, self.counts.len() / self.columns);
        let crowd = |at: usize| {
            let near = |at: usize, count: usize| [at + count - 1, at, at + 1].map(|at| at % count);
            let round =
                near(at / columns, rows).map(|row| near(at % columns, columns).map(|column| row * columns + column));
            4 * self.counts[at] + round.as_flattened().iter().map(|&at| self.counts[at]).sum::<u32>()
        };
        let first = random(self.counts.len() as u32) as usize;
        let best = (first..self.counts.len()).chain(0..first).min_by_key(|&at| crowd(at)).unwrap_or(0);
        let middle = |plot: usize| (plot * PLOT + PLOT / 2) as i32;
        (crowd(best), (self.corner.0 + middle(best % columns), self.corner.1 + middle(best / columns)))
    }
}
