//! How a torus or the plane is cut into tiles.

use super::{Bits, Layer, MAX_STRIDE, SIDE, Tiler};
use crate::pattern::{Run, Torus};

/// Which tile. Its top left cell is at 64 times these. Places sort in reading order.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    pub row: i64,
    pub column: i64,
}

impl Place {
    /// The tile that holds a cell, and the cell's column and row within it.
    pub fn of(x: i64, y: i64) -> (Self, usize, usize) {
        (Self { row: y >> 6, column: x >> 6 }, (x & 63) as usize, (y & 63) as usize)
    }

    /// Its top left cell.
    pub fn corner(self) -> (i64, i64) {
        (self.column << 6, self.row << 6)
    }
}

/// A torus, or with `None` the plane. The last column and row of a torus's tiles may be narrower than the others.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Space(pub Option<Torus>);

impl Space {
    #[inline]
    pub fn wrap(self, x: i64, y: i64) -> (i64, i64) {
        let wrap = |at: i64, size: u32| if (0..size.into()).contains(&at) { at } else { at.rem_euclid(size.into()) };
        self.0.map_or((x, y), |torus| (wrap(x, torus.width), wrap(y, torus.height)))
    }

    /// A tile and the eight round it, in reading order. On a small torus one tile is several of them.
    #[inline]
    pub fn around(self, place: Place) -> [Place; 9] {
        let line = |at: i64, cells: Option<u32>| match cells.map(|cells| (i64::from(cells) - 1) >> 6) {
            Some(last) => [if at == 0 { last } else { at - 1 }, at, if at == last { 0 } else { at + 1 }],
            None => [at - 1, at, at + 1],
        };
        let columns = line(place.column, self.0.map(|torus| torus.width));
        let rows = line(place.row, self.0.map(|torus| torus.height));
        std::array::from_fn(|index| Place { row: rows[index / 3], column: columns[index % 3] })
    }

    /// A tile's width and height in cells.
    pub fn size(self, place: Place) -> (usize, usize) {
        let side = |cells: u32, from: i64| (i64::from(cells) - from).clamp(1, SIDE as i64) as usize;
        let (x, y) = place.corner();
        self.0.map_or((SIDE, SIDE), |torus| (side(torus.width, x), side(torus.height, y)))
    }

    /// The most generations that can be made at once. Nothing may cross a whole tile in that time.
    pub fn max_stride(self) -> usize {
        let (x, y) = self.wrap(-1, -1);
        let (width, height) = self.size(Place::of(x, y).0);
        width.min(height).min(MAX_STRIDE)
    }

    /// The tiles that hold these cells, in reading order, or `None` if there are more than `max_tiles`.
    pub fn layers(self, runs: &[Run], max_tiles: usize) -> Option<Vec<(Place, Layer)>> {
        let mut tiler = Tiler::new(self, max_tiles);
        tiler.add(runs);
        tiler.finish()
    }

    /// Whether none of a tile's cells lies beyond the edge of a torus.
    pub fn holds(self, place: Place, layer: &Layer) -> bool {
        let ((x, y), (width, height)) = (place.corner(), self.size(place));
        let (inside, below) = layer.live.split_at(height);
        self.wrap(x, y) == (x, y)
            && inside.iter().all(|row| row.unbounded_shr(width as u32) == 0)
            && below.iter().all(|row| *row == 0)
    }
}

/// The live cells of tiles that are in reading order, as runs in reading order and apart from each other.
pub fn runs_of(tiles: &[(Place, Bits)]) -> Vec<Run> {
    let mut runs: Vec<Run> = Vec::new();
    for band in tiles.chunk_by(|a, b| a.0.row == b.0.row) {
        for (row, (place, bits)) in (0..SIDE).flat_map(|row| band.iter().map(move |tile| (row, tile))) {
            let ((left, top), mut rest) = (place.corner(), bits[row]);
            while rest != 0 {
                let start = rest.trailing_zeros();
                let length = (rest >> start).trailing_ones();
                rest &= u64::MAX.unbounded_shl(start + length);
                let (x, y) = (left + i64::from(start), top + row as i64);
                match runs.last_mut() {
                    Some(run) if (run.x + i64::from(run.length), run.y) == (x, y) && run.length < u32::MAX - 64 => {
                        run.length += length;
                    }
                    _ => runs.push(Run { x, y, length }),
                }
            }
        }
    }
    runs
}
