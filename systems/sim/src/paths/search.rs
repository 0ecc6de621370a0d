//! A* over the tiles of a map. It is written here, and not taken from a library, because which of two equal paths it finds is
//! part of every replay.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use vivarium_sync::Walls;

/// One search looks at no more tiles than this, which is all of a map of 256 by 256. It then gives the best start that it has.
const MAX_TILES_A_SEARCH: u32 = 1 << 16;

pub type Tile = (i32, i32);

/// The eight steps, of which the first four are straight.
pub const STEPS: [Tile; 8] = [(1, 0), (0, 1), (-1, 0), (0, -1), (1, 1), (-1, 1), (-1, -1), (1, -1)];
const STRAIGHT: u32 = 5;
const DIAGONAL: u32 = 7;

#[derive(Clone, Copy, Default)]
struct Node {
    /// The search that last reached it. The other fields are of that one.
    search: u32,
    cost: u32,
    /// The step that led here.
    step: u8,
    is_closed: bool,
}

pub struct Searcher {
    columns: i32,
    /// For each tile, a bit for each step that can be taken from it. A diagonal one cuts no corner.
    exits: Vec<u8>,
    /// Two free tiles have the same number if there is a way between them. A solid one has 0.
    regions: Vec<u32>,
    nodes: Vec<Node>,
    search: u32,
    open: Open,
}

/// A step raises a tile's whole estimate by at most twice its own cost, which is less than this.
const LEVELS: usize = 16;

/// The tiles that are yet to be looked at. They come out in order of their whole estimate, then of the estimate of what is left, and then
/// row by row. Most never do, so only those of the lowest whole estimate are kept in order.
#[derive(Default)]
struct Open {
    estimate: u32,
    lowest: BinaryHeap<Reverse<u64>>,
    /// By their whole estimate, modulo the number of levels.
    higher: [Vec<Reverse<u64>>; LEVELS],
}

impl Open {
    fn restart(&mut self, estimate: u32) {
        self.estimate = estimate;
        self.lowest.clear();
        self.higher.iter_mut().for_each(Vec::clear);
    }

    #[inline]
    fn push(&mut self, estimate: u32, left: u32, (column, row): Tile) {
        let key = Reverse(u64::from(left) << 32 | (row as u64) << 16 | column as u64);
        if estimate == self.estimate {
            self.lowest.push(key)
        } else {
            self.higher[estimate as usize % LEVELS].push(key)
        }
    }

    /// The estimate of what is left, and the tile.
    #[inline]
    fn pop(&mut self) -> Option<(u32, Tile)> {
        for _ in 0..LEVELS {
            if let Some(Reverse(key)) = self.lowest.pop() {
                return Some(((key >> 32) as u32, ((key as u16).into(), ((key >> 16) as u16).into())));
            }
            self.estimate += 1;
            self.lowest.extend(self.higher[self.estimate as usize % LEVELS].drain(..));
        }
        None
    }
}

fn estimate(from: Tile, to: Tile) -> u32 {
    let across = from.0.abs_diff(to.0);
    let down = from.1.abs_diff(to.1);
    STRAIGHT * across.max(down) + (DIAGONAL - STRAIGHT) * across.min(down)
}

impl Searcher {
    pub fn new(walls: &Walls) -> Self {
        let columns = i32::from(walls.columns());
        let tiles = (0..walls.rows().into()).flat_map(|row| (0..columns).map(move |column| (column, row)));
        let exits_of = |(column, row): Tile| {
            let is_open = |&(x, y): &Tile| {
                [(0, 0), (x, y), (x, 0), (0, y)].iter().all(|(x, y)| !walls.is_solid(column + x, row + y))
            };
            STEPS.iter().rfold(0, |bits, step| bits << 1 | u8::from(is_open(step)))
        };
        let exits = Vec::from_iter(tiles.clone().map(exits_of));
        let count = exits.len();
        let mut searcher = Self {
            columns,
            exits,
            regions: vec![0; count],
            nodes: vec![Node::default(); count],
            search: 0,
            open: Open::default(),
        };
        for (first, (column, row)) in tiles.enumerate() {
            let mut waiting =
                Vec::from_iter((searcher.regions[first] == 0 && !walls.is_solid(column, row)).then_some(first));
            while let Some(index) = waiting.pop() {
                if std::mem::replace(&mut searcher.regions[index], first as u32 + 1) == 0 {
                    let neighbours = (0..4).filter_map(|step| searcher.neighbour(index, step));
                    waiting.extend(neighbours.filter(|next| searcher.regions[*next] == 0));
                }
            }
        }
        searcher
    }

    #[inline]
    fn neighbour(&self, index: usize, step: usize) -> Option<usize> {
        let (x, y) = STEPS[step];
        (self.exits[index] >> step & 1 == 1).then(|| (index as i32 + y * self.columns + x) as usize)
    }

    fn index(&self, (column, row): Tile) -> Option<usize> {
        let index =
            usize::try_from(row * self.columns + column).ok().filter(|_| (0..self.columns).contains(&column))?;
        self.regions.get(index).is_some_and(|region| *region != 0).then_some(index)
    }

    /// True if both tiles are free, and there is a way between them.
    pub fn connects(&self, from: Tile, to: Tile) -> bool {
        self.index(from).zip(self.index(to)).is_some_and(|(from, to)| self.regions[from] == self.regions[to])
    }

    /// The steps of a shortest path, last first, and how many tiles were looked at. There are none if there is no way.
    pub fn find(&mut self, from: Tile, to: Tile) -> (Vec<u8>, u32) {
        let Some(start) = self.index(from).filter(|_| self.connects(from, to)) else { return (Vec::new(), 1) };
        self.search = self.search.checked_add(1).unwrap_or_else(|| {
            self.nodes.fill(Node::default());
            1
        });
        self.nodes[start] = Node { search: self.search, ..Node::default() };
        self.open.restart(estimate(from, to));
        self.open.push(estimate(from, to), estimate(from, to), from);
        let mut best = (u32::MAX, start);
        let mut looked_at = 0;
        while best.0 > 0
            && looked_at < MAX_TILES_A_SEARCH
            && let Some((left, tile)) = self.open.pop()
        {
            let index = (tile.1 * self.columns + tile.0) as usize;
            if !std::mem::replace(&mut self.nodes[index].is_closed, true) {
                looked_at += 1;
                best = best.min((left, index));
                self.expand(index, tile, to);
            }
        }
        let mut steps = Vec::new();
        let mut index = best.1;
        while index != start {
            let step = self.nodes[index].step;
            let (x, y) = STEPS[usize::from(step)];
            steps.push(step);
            index = (index as i32 - y * self.columns - x) as usize;
        }
        (steps, looked_at)
    }

    #[inline]
    fn expand(&mut self, index: usize, here: Tile, to: Tile) {
        let so_far = self.nodes[index].cost;
        for (step, (x, y)) in STEPS.into_iter().enumerate() {
            let Some(next) = self.neighbour(index, step) else { continue };
            let cost = so_far + if step < 4 { STRAIGHT } else { DIAGONAL };
            let node = &mut self.nodes[next];
            if node.search != self.search || cost < node.cost {
                *node = Node { search: self.search, cost, step: step as u8, is_closed: false };
                let left = estimate((here.0 + x, here.1 + y), to);
                self.open.push(cost + left, left, (here.0 + x, here.1 + y));
            }
        }
    }
}
