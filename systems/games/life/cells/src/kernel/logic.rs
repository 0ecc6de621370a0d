//! The inner loop: one generation of 512 cells in as few as eleven operations. Each number is spread over several
//! vectors, a bit in each.

use crate::pattern::Rule;
use fearless_simd::{Simd, SimdBase, u64x8};

/// Two words from each of four bands of rows. Above the first line of a band lies the last line of the band before.
pub(super) type Line = [u64; 8];

/// Of three bits: its low bit and its high one.
type Sum<S> = (u64x8<S>, u64x8<S>);
/// Each cell and its neighbours, counted: a one, a two, another two and a four.
type Total<S> = [u64x8<S>; 4];

#[inline(always)]
pub(super) fn step<S: Simd>(simd: S, lines: &mut [Line], rule: Rule) {
    if rule == Rule::default() {
        step_by(simd, lines, &Conway);
    } else {
        step_by(simd, lines, &Table::of(rule));
    }
}

#[inline(always)]
fn step_by<S: Simd>(simd: S, lines: &mut [Line], law: &impl Law) {
    let (first, last) = (u64x8::load_array(simd, lines[0]), u64x8::load_array(simd, lines[lines.len() - 1]));
    let (before, beyond) = (last.shift_elements_right::<2>(0), first.shift_elements_left::<2>(0));
    let (mut cells, mut above, mut here) = (first, across(before), across(first));
    for number in 1..lines.len() {
        let next = u64x8::load_array(simd, lines[number]);
        let below = across(next);
        lines[number - 1] = law.next(cells, total(above, here, below)).to_array();
        (cells, above, here) = (next, here, below);
    }
    lines[lines.len() - 1] = law.next(cells, total(above, here, across(beyond))).to_array();
}

#[inline(always)]
fn total<S: Simd>(above: Sum<S>, here: Sum<S>, below: Sum<S>) -> Total<S> {
    let ((ones, carry), (twos, fours)) = (add(above.0, here.0, below.0), add(above.1, here.1, below.1));
    [ones, carry, twos, fours]
}

#[inline(always)]
fn add<S: Simd>(a: u64x8<S>, b: u64x8<S>, c: u64x8<S>) -> Sum<S> {
    (a ^ b ^ c, if let Some(most) = gate::<0xe8, S>(a, b, c) { most } else { a & b | c & (a | b) })
}

/// Any function of three bits, by its truth table, if the processor has one instruction for that. The compiler finds
/// too few of these by itself.
#[inline(always)]
fn gate<const TABLE: i32, S: Simd>(a: u64x8<S>, b: u64x8<S>, c: u64x8<S>) -> Option<u64x8<S>> {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx512) = a.simd.level().as_avx512() {
        use std::arch::x86_64::{__m512i, _mm512_ternarylogic_epi64};
        fearless_simd::kernel!(
            #[inline(always)]
            fn ternary<const TABLE: i32>(avx512: Avx512, a: __m512i, b: __m512i, c: __m512i) -> __m512i {
                _mm512_ternarylogic_epi64::<TABLE>(a, b, c)
            }
        );
        return Some(fearless_simd::SimdFrom::simd_from(
            a.simd,
            ternary::<TABLE>(avx512, a.into(), b.into(), c.into()),
        ));
    }
    let _ = (a, b, c);
    None
}

/// The sum of each cell and the two beside it.
#[inline(always)]
fn across<S: Simd>(cells: u64x8<S>) -> Sum<S> {
    add(cells << 1, cells, cells >> 1)
}

trait Law {
    fn next<S: Simd>(&self, alive: u64x8<S>, total: Total<S>) -> u64x8<S>;
}

/// B3/S23: a total of 3, or of 4 in a live cell.
struct Conway;

impl Law for Conway {
    #[inline(always)]
    fn next<S: Simd>(&self, alive: u64x8<S>, [ones, carry, twos, fours]: Total<S>) -> u64x8<S> {
        // A search through all circuits of three gates gave these.
        if let Some(first) = gate::<0x16, S>(carry, twos, fours)
            && let Some(second) = gate::<0x26, S>(ones, fours, first)
            && let Some(next) = gate::<0xa4, S>(ones, alive, second)
        {
            return next;
        }
        let one_two = carry ^ twos;
        one_two & ones & !fours | (twos ^ fours) & alive & !(one_two | ones)
    }
}

/// For each total, what becomes of a dead cell and of a live one: all ones or all zeros.
struct Table([(u64, u64); 10]);

impl Table {
    #[inline(always)]
    fn of(rule: Rule) -> Self {
        let spread = |counts: u16, total: usize| u64::from(counts >> total & 1).wrapping_neg();
        Self(std::array::from_fn(|total| (spread(rule.birth, total), spread(rule.survival << 1, total))))
    }

    /// What becomes of cells whose total is `even` or one more.
    #[inline(always)]
    fn pair<S: Simd>(&self, even: usize, alive: u64x8<S>, ones: u64x8<S>) -> u64x8<S> {
        let (even, odd) = (self.0[even], self.0[even + 1]);
        pick(ones, !alive & even.0 | alive & even.1, !alive & odd.0 | alive & odd.1)
    }
}

impl Law for Table {
    #[inline(always)]
    fn next<S: Simd>(&self, alive: u64x8<S>, [ones, carry, twos, fours]: Total<S>) -> u64x8<S> {
        let (twos, fours, eights) = (twos ^ carry, fours ^ twos & carry, fours & twos & carry);
        let low = pick(twos, self.pair(0, alive, ones), self.pair(2, alive, ones));
        let high = pick(twos, self.pair(4, alive, ones), self.pair(6, alive, ones));
        pick(eights, pick(fours, low, high), self.pair(8, alive, ones))
    }
}

#[inline(always)]
fn pick<S: Simd>(by: u64x8<S>, if_clear: u64x8<S>, if_set: u64x8<S>) -> u64x8<S> {
    if_clear & !by | if_set & by
}
