//! The inner loop: a tile and a margin of 16 cells, stepped with a few logic operations for every 64 cells.
//!
//! ```text
//! window   96 rows, from 16 above the tile; each row is two words
//! word 0   columns -16 to 47, of which 0 to 31 are kept
//! word 1   columns 16 to 79, of which 32 to 63 are kept
//! ```
//!
//! The words overlap so that no bit is ever carried from one to another. What lies outside the window is unknown,
//! and spoils one more cell from each edge in each generation: the tile itself is right for 16 generations.
//! The loops are plain so that the compiler turns them into vector instructions, once for each kind of processor.

use super::{Bits, MAX_STRIDE, SIDE};
use crate::pattern::Rule;
use multiversion::multiversion;

const MARGIN: usize = MAX_STRIDE;
const WORDS: usize = 2 * (SIDE + 2 * MARGIN);
/// Blank words before and after the sums: a whole vector, so that the rest stay aligned.
const PAD: usize = 8;

#[repr(align(64))]
struct Words<const N: usize>([u64; N]);

/// A tile and the eight round it, in reading order.
pub(super) struct Source<'a> {
    pub tiles: [&'a Bits; 9],
    /// The width and height of the middle tile.
    pub size: (usize, usize),
    /// The same of the top left one.
    pub first_size: (usize, usize),
}

/// Makes up to 16 generations, and writes the last of them to `last[0]`, the one before it to `last[1]`, and so on.
#[multiversion(targets("x86_64+avx512f+avx512vl+avx512bw+avx512dq+bmi2", "x86_64+avx2+bmi2"))]
pub(super) fn run(source: &Source, rule: Rule, generations: usize, last: &mut [&mut Bits]) {
    let mut window = Words([0; WORDS]);
    let mut sums = [Words([0; WORDS + 2 * PAD]), Words([0; WORDS + 2 * PAD])];
    gather(source, &mut window.0);
    for left in (0..=generations).rev() {
        if let Some(bits) = last.get_mut(left) {
            extract(&window.0, source.size, bits);
        }
        if left == 0 {
            break;
        } else if rule == Rule::default() {
            step(&mut window.0, &mut sums, conway);
        } else {
            let table = Table::of(rule);
            step(
                &mut window.0,
                &mut sums,
                #[inline(always)]
                |alive, total| table.next(alive, total),
            );
        }
    }
}

#[inline(always)]
fn gather(source: &Source, window: &mut [u64; WORDS]) {
    let ((width, height), (west_width, north_height)) = (source.size, source.first_size);
    let above = north_height.min(MARGIN);
    // For each band of tiles: its first row that is wanted, where that goes, and how many rows.
    let bands = [(north_height - above, MARGIN - above, above), (0, MARGIN, height), (0, MARGIN + height, MARGIN)];
    // The eastern tile starts at column `width`, which each word has at its own place, or not at all.
    let in_first = if width + MARGIN < SIDE { u64::MAX } else { 0 };
    let (up, down) = (width.saturating_sub(MARGIN), MARGIN.saturating_sub(width));
    for (band, (from, to, rows)) in bands.into_iter().enumerate() {
        let tile = |column: usize| &source.tiles[3 * band + column][from..from + rows];
        let pairs = window[2 * to..2 * (to + rows)].as_chunks_mut::<2>().0;
        for (((pair, west), middle), east) in pairs.iter_mut().zip(tile(0)).zip(tile(1)).zip(tile(2)) {
            let west = west << (SIDE - west_width) >> (SIDE - MARGIN);
            pair[0] = west | middle << MARGIN | (east & in_first) << ((width + MARGIN) % SIDE);
            pair[1] = middle >> MARGIN | east << up >> down;
        }
    }
}

#[inline(always)]
fn extract(window: &[u64; WORDS], (width, height): (usize, usize), bits: &mut Bits) {
    let inside = u64::MAX >> (SIDE - width);
    for (row, [left, right]) in bits.iter_mut().zip(window[2 * MARGIN..].as_chunks().0) {
        *row = (left >> MARGIN & 0xffff_ffff | right >> MARGIN << 32) & inside;
    }
    bits[height..].fill(0);
}

/// The low and the high bit of a sum of three bits, in each of 64 places.
#[inline(always)]
fn add(a: u64, b: u64, c: u64) -> (u64, u64) {
    (a ^ b ^ c, a & b | c & (a | b))
}

/// `next` is given the cells and the four bits of each one's total: its neighbours and itself.
#[inline(always)]
fn step(window: &mut [u64; WORDS], sums: &mut [Words<{ WORDS + 2 * PAD }>; 2], next: impl Fn(u64, [u64; 4]) -> u64) {
    let [Words(low), Words(high)] = sums;
    for (at, &word) in window.iter().enumerate() {
        (low[PAD + at], high[PAD + at]) = add(word << 1, word, word >> 1);
    }
    for (at, word) in window.iter_mut().enumerate() {
        let (ones, carry) = add(low[PAD + at - 2], low[PAD + at], low[PAD + at + 2]);
        let (twos, fours) = add(high[PAD + at - 2], high[PAD + at], high[PAD + at + 2]);
        *word = next(*word, [ones, twos ^ carry, fours ^ twos & carry, fours & twos & carry]);
    }
}

/// B3/S23: a total of 3, or of 4 in a live cell. No total reaches 11, so the highest bit does not matter.
#[inline(always)]
fn conway(alive: u64, [ones, twos, fours, _]: [u64; 4]) -> u64 {
    ones & twos & !fours | alive & !ones & !twos & fours
}

/// For each total, what becomes of a dead cell and of a live one: all ones or all zeros.
struct Table([(u64, u64); 10]);

impl Table {
    #[inline(always)]
    fn of(rule: Rule) -> Self {
        let spread = |counts: u16, total: usize| u64::from(counts >> total & 1).wrapping_neg();
        Self(std::array::from_fn(|total| (spread(rule.birth, total), spread(rule.survival << 1, total))))
    }

    #[inline(always)]
    fn next(&self, alive: u64, [ones, twos, fours, eights]: [u64; 4]) -> u64 {
        let low = pick(twos, self.pair(0, alive, ones), self.pair(2, alive, ones));
        let high = pick(twos, self.pair(4, alive, ones), self.pair(6, alive, ones));
        pick(eights, pick(fours, low, high), self.pair(8, alive, ones))
    }

    /// What becomes of cells whose total is `even` or one more.
    #[inline(always)]
    fn pair(&self, even: usize, alive: u64, ones: u64) -> u64 {
        let (even, odd) = (self.0[even], self.0[even + 1]);
        pick(ones, pick(alive, even.0, even.1), pick(alive, odd.0, odd.1))
    }
}

#[inline(always)]
fn pick(by: u64, if_clear: u64, if_set: u64) -> u64 {
    if_clear & !by | if_set & by
}
