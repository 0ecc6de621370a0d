//! Bit streams, least significant bit first, with Exp-Golomb numbers.
//!
//! `u(k)`: add 2^k to the value; the sum has a top bit at place `k + n`. Write `n` zeros, a one, and then the
//! `k + n` bits below the top bit. `s(k)` is `u(k)` of the zigzag form (0, -1, 1, -2 become 0, 1, 2, 3).

use crate::Malformed;

/// The most bits that are written or read at once.
const WORD: u32 = 32;

pub fn zigzag(value: i32) -> u32 {
    ((value << 1) ^ (value >> 31)) as u32
}

pub fn unzigzag(value: u32) -> i32 {
    (value >> 1) as i32 ^ -((value & 1) as i32)
}

fn low(value: u64, count: u32) -> u64 {
    value & ((1 << count) - 1)
}

/// Bits that were written once, to be copied into many streams.
#[derive(Debug, Clone, Default)]
pub struct Recorded {
    words: Vec<u8>,
    rest: (u64, u32),
}

impl Recorded {
    pub fn of(write: impl FnOnce(&mut BitWriter)) -> Self {
        let mut words = Vec::new();
        let mut bits = BitWriter::new(&mut words);
        write(&mut bits);
        Self { rest: (bits.pending, bits.pending_bits), words }
    }
}

pub struct BitWriter<'a> {
    out: &'a mut Vec<u8>,
    pending: u64,
    pending_bits: u32,
}

impl<'a> BitWriter<'a> {
    pub fn new(out: &'a mut Vec<u8>) -> Self {
        Self { out, pending: 0, pending_bits: 0 }
    }

    /// The low `count` bits of `value`; at most 32.
    #[inline]
    pub fn bits(&mut self, value: u64, count: u32) {
        self.pending |= low(value, count) << self.pending_bits;
        self.pending_bits += count;
        if self.pending_bits >= WORD {
            self.out.extend_from_slice(&(self.pending as u32).to_le_bytes());
            self.pending >>= WORD;
            self.pending_bits -= WORD;
        }
    }

    #[inline]
    pub fn flag(&mut self, set: bool) -> bool {
        self.bits(set.into(), 1);
        set
    }

    /// `k` is under 16.
    #[inline]
    pub fn unsigned(&mut self, value: u64, k: u32) {
        if value >= 1 << 15 {
            return self.large(value, k);
        }
        let sum = value + (1 << k);
        let top = sum.ilog2();
        self.bits((sum << 1 | 1) << (top - k), 2 * top - k + 1);
    }

    #[inline(never)]
    fn large(&mut self, value: u64, k: u32) {
        let sum = u128::from(value) + (1 << k);
        let top = sum.ilog2();
        for (value, count) in [(0, top - k), (1, 1), (sum as u64, top)] {
            self.bits(value, count.min(WORD));
            self.bits(value >> WORD, count.saturating_sub(WORD));
        }
    }

    #[inline]
    pub fn signed(&mut self, value: i32, k: u32) {
        self.unsigned(zigzag(value).into(), k);
    }

    pub fn replay(&mut self, recorded: &Recorded) {
        recorded.words.as_chunks().0.iter().for_each(|word| self.bits(u32::from_le_bytes(*word).into(), WORD));
        self.bits(recorded.rest.0, recorded.rest.1);
    }

    /// Pads with zeros to a whole byte.
    #[inline]
    pub fn finish(self) {
        let length = self.out.len() + self.pending_bits.div_ceil(8) as usize;
        self.out.extend_from_slice(&(self.pending as u32).to_le_bytes());
        self.out.truncate(length);
    }
}

pub struct BitReader<'a> {
    bytes: &'a [u8],
    at_bit: usize,
}

impl<'a> BitReader<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, at_bit: 0 }
    }

    /// At least the next 57 bits, with zeros past the end.
    #[inline]
    pub fn peek(&self) -> u64 {
        let rest = &self.bytes[self.at_bit / 8..];
        let window = match rest.first_chunk() {
            Some(window) => u64::from_le_bytes(*window),
            None => rest.iter().rfold(0, |window, &byte| window << 8 | u64::from(byte)),
        };
        window >> (self.at_bit % 8)
    }

    #[inline]
    pub fn skip(&mut self, count: u32) -> Result<(), Malformed> {
        let next = self.at_bit + count as usize;
        if next > self.bytes.len() * 8 {
            return Err(Malformed("a sector is cut short"));
        }
        self.at_bit = next;
        Ok(())
    }

    /// At most 32.
    #[inline]
    pub fn bits(&mut self, count: u32) -> Result<u64, Malformed> {
        let value = low(self.peek(), count);
        self.skip(count).map(|()| value)
    }

    #[inline]
    pub fn flag(&mut self) -> Result<bool, Malformed> {
        Ok(self.bits(1)? == 1)
    }

    #[inline]
    pub fn unsigned<T: TryFrom<u64>>(&mut self, k: u32) -> Result<T, Malformed> {
        let window = self.peek();
        let zeros = window.trailing_zeros();
        let value = if zeros < 16 {
            self.skip(2 * zeros + k + 1)?;
            Some(low(window >> (zeros + 1), zeros + k) + (((1 << zeros) - 1) << k))
        } else {
            self.large(k)?
        };
        value.and_then(|value| T::try_from(value).ok()).ok_or(Malformed("a number in a sector is too large"))
    }

    #[inline(never)]
    fn large(&mut self, k: u32) -> Result<Option<u64>, Malformed> {
        let mut top = k;
        while !self.flag()? {
            top += 1;
            if top > 64 {
                return Ok(None);
            }
        }
        let below = self.bits(top.min(WORD))? | self.bits(top.saturating_sub(WORD))? << WORD;
        Ok(u64::try_from((1 << top | u128::from(below)) - (1 << k)).ok())
    }

    #[inline]
    pub fn signed(&mut self, k: u32) -> Result<i32, Malformed> {
        self.unsigned(k).map(unzigzag)
    }

    /// The bytes after the last one read from.
    pub fn finish(self) -> &'a [u8] {
        &self.bytes[self.at_bit.div_ceil(8)..]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_of_every_length_read_back_from_any_place_in_a_byte() {
        let values = Vec::from_iter((0..64).flat_map(|top| [(1 << top) - 1, 1 << top]).chain([u64::MAX]));
        for (k, lead) in (0..16).flat_map(|k| (0..8).map(move |lead| (k, lead))) {
            let mut bytes = Vec::new();
            let mut writer = BitWriter::new(&mut bytes);
            writer.bits(0, lead);
            writer.replay(&Recorded::of(|bits| values.iter().for_each(|&value| bits.unsigned(value, k))));
            writer.finish();
            let mut reader = BitReader::new(&bytes);
            reader.skip(lead).unwrap();
            assert_eq!(Vec::from_iter(values.iter().map(|_| reader.unsigned::<u64>(k).unwrap())), values);
            assert!(reader.finish().is_empty());
        }
    }
}
