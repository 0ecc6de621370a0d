//! A tile and a margin of 16 cells, laid out for vector instructions.
//!
//! ```text
//! window   96 rows, from 16 above the tile; each row is two words
//! word 0   columns -16 to 47, of which 0 to 31 are kept
//! word 1   columns 16 to 79, of which 32 to 63 are kept
//! ```
//!
//! The words overlap so that no bit is ever carried from one to another. What lies outside the window is unknown,
//! and spoils one more cell from each edge in each generation: the tile itself is right for 16 generations.
//!
//! Only the rows that anything can reach are stepped. They are cut into four bands that lie side by side, so that a
//! line of eight words is one vector, and the cells above and below it are whole vectors too.

use super::logic::{self, Line};
use super::{Bits, MAX_STRIDE, SIDE};
use crate::pattern::Rule;
use fearless_simd::{Level, Simd, dispatch};

const MARGIN: usize = MAX_STRIDE;
const ROWS: usize = SIDE + 2 * MARGIN;
const BANDS: usize = 4;

type Rows = [[u64; 2]; ROWS];

/// Aligned, as a vector that lies across two lines of the cache takes twice as long to load.
#[repr(align(64))]
struct Lines([Line; ROWS / BANDS]);

/// A tile and the eight round it, in reading order.
pub(super) struct Source<'a> {
    pub tiles: [&'a Bits; 9],
    /// The width and height of the middle tile.
    pub size: (usize, usize),
    /// The same of the top left one.
    pub first_size: (usize, usize),
}

/// Makes up to 16 generations, and writes the last of them to `last[0]`, the one before it to `last[1]`, and so on.
pub(super) fn run(source: &Source, rule: Rule, generations: usize, last: &mut [&mut Bits]) {
    dispatch!(Level::new(), simd => run_with(simd, source, rule, generations, last));
}

/// It is compiled once for each kind of processor, with all that it calls inlined.
#[inline(always)]
fn run_with<S: Simd>(simd: S, source: &Source, rule: Rule, generations: usize, last: &mut [&mut Bits]) {
    let mut rows = [[0; 2]; ROWS];
    gather(source, &mut rows);
    let is_live = |[left, right]: &[u64; 2]| left | right != 0;
    let Some((top, bottom)) = rows.iter().position(is_live).zip(rows.iter().rposition(is_live)) else {
        return last.iter_mut().for_each(|bits| bits.fill(0));
    };
    let (top, end) = (top.saturating_sub(generations), (bottom + 1 + generations).min(ROWS));
    let height = (end - top).div_ceil(BANDS);
    let (first, mut lines) = (top.min(ROWS - BANDS * height), Lines([Line::default(); ROWS / BANDS]));
    let lines = &mut lines.0[..height];
    for band in 0..BANDS {
        let rows = &rows[first + band * height..][..height];
        lines.iter_mut().zip(rows).for_each(|(line, row)| line.as_chunks_mut().0[band] = *row);
    }
    for left in (0..=generations).rev() {
        if let Some(bits) = last.get_mut(left) {
            for band in 0..BANDS {
                let rows = &mut rows[first + band * height..][..height];
                lines.iter().zip(rows).for_each(|(line, row)| *row = line.as_chunks().0[band]);
            }
            extract(&rows, source.size, bits);
        }
        if left > 0 {
            logic::step(simd, lines, rule);
        }
    }
}

#[inline(always)]
fn gather(source: &Source, window: &mut Rows) {
    let ((width, height), (west_width, north_height)) = (source.size, source.first_size);
    let above = north_height.min(MARGIN);
    // For each tier of tiles: its first row that is wanted, where that goes, and how many rows.
    let tiers = [(north_height - above, MARGIN - above, above), (0, MARGIN, height), (0, MARGIN + height, MARGIN)];
    // The eastern tile starts at column `width`, which each word has at its own place, or not at all.
    let in_first = if width + MARGIN < SIDE { u64::MAX } else { 0 };
    let (up, down) = (width.saturating_sub(MARGIN), MARGIN.saturating_sub(width));
    for (tier, (from, to, rows)) in tiers.into_iter().enumerate() {
        let tile = |column: usize| &source.tiles[3 * tier + column][from..from + rows];
        let pairs = &mut window[to..to + rows];
        for (((pair, west), middle), east) in pairs.iter_mut().zip(tile(0)).zip(tile(1)).zip(tile(2)) {
            let west = west << (SIDE - west_width) >> (SIDE - MARGIN);
            pair[0] = west | middle << MARGIN | (east & in_first) << ((width + MARGIN) % SIDE);
            pair[1] = middle >> MARGIN | east << up >> down;
        }
    }
}

#[inline(always)]
fn extract(window: &Rows, (width, height): (usize, usize), bits: &mut Bits) {
    let inside = u64::MAX >> (SIDE - width);
    for (row, [left, right]) in bits.iter_mut().zip(&window[MARGIN..]) {
        *row = (left >> MARGIN & 0xffff_ffff | right >> MARGIN << 32) & inside;
    }
    bits[height..].fill(0);
}

#[cfg(all(test, target_arch = "x86_64"))]
mod tests {
    use super::*;

    /// The other tests reach only the best that the processor has.
    #[test]
    fn older_vector_instructions_give_the_same_cells() {
        let tile: Bits =
            std::array::from_fn(|row| (row as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(row as u32));
        let source = Source { tiles: [&tile; 9], size: (SIDE, SIDE), first_size: (SIDE, SIDE) };
        for rule in [Rule::default(), Rule { birth: 0b1_0100_1000, survival: 0b1_1001_0101 }] {
            let (mut best, mut oldest) = ([0; SIDE], [0; SIDE]);
            run(&source, rule, MAX_STRIDE, &mut [&mut best]);
            run_with(Level::new().as_sse2().unwrap(), &source, rule, MAX_STRIDE, &mut [&mut oldest]);
            assert!(best == oldest && best != [0; SIDE]);
        }
    }
}
