//! Bit streams, least significant bit first, with Exp-Golomb numbers.
//!
//! `u(k)`: add 2^k to the value; the sum has a top bit at place `k + n`. Write `n` zeros, a one, and then the
//! `k + n` bits below the top bit. `s(k)` is `u(k)` of the zigzag form (0, -1, 1, -2 become 0, 1, 2, 3).

use crate::Malformed;

pub struct BitWriter<'a> {
    out: &'a mut Vec<u8>,
    pending: u128,
    pending_bits: u32,
}

impl<'a> BitWriter<'a> {
    pub fn new(out: &'a mut Vec<u8>) -> Self {
        Self { out, pending: 0, pending_bits: 0 }
    }

    /// The low `count` bits of `value`; at most 64.
    pub fn bits(&mut self, value: u64, count: u32) {
        self.pending |= (u128::from(value) & ((1 << count) - 1)) << self.pending_bits;
        self.pending_bits += count;
        if self.pending_bits >= 64 {
            self.out.extend_from_slice(&(self.pending as u64).to_le_bytes());
            self.pending >>= 64;
            self.pending_bits -= 64;
        }
    }

    pub fn flag(&mut self, set: bool) -> bool {
        self.bits(set.into(), 1);
        set
    }

    pub fn unsigned(&mut self, value: u64, k: u32) {
        let sum = u128::from(value) + (1 << k);
        let top = sum.ilog2();
        self.bits(0, top - k);
        self.bits(1, 1);
        self.bits(sum as u64, top);
    }

    pub fn signed(&mut self, value: i32, k: u32) {
        self.unsigned(u64::from(((value << 1) ^ (value >> 31)) as u32), k);
    }

    /// Pads with zeros to a whole byte.
    pub fn finish(self) {
        self.out.extend_from_slice(&self.pending.to_le_bytes()[..self.pending_bits.div_ceil(8) as usize]);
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

    /// At least the next 120 bits, with zeros past the end.
    fn peek(&self) -> u128 {
        let rest = &self.bytes[self.at_bit / 8..];
        let window = rest.first_chunk().copied().unwrap_or_else(|| {
            let mut padded = [0; 16];
            padded[..rest.len()].copy_from_slice(rest);
            padded
        });
        u128::from_le_bytes(window) >> (self.at_bit % 8)
    }

    fn skip(&mut self, count: u32) -> Result<(), Malformed> {
        let next = self.at_bit + count as usize;
        if next > self.bytes.len() * 8 {
            return Err(Malformed("a sector is cut short"));
        }
        self.at_bit = next;
        Ok(())
    }

    pub fn bits(&mut self, count: u32) -> Result<u64, Malformed> {
        let value = self.peek() & ((1 << count) - 1);
        self.skip(count)?;
        Ok(value as u64)
    }

    pub fn flag(&mut self) -> Result<bool, Malformed> {
        Ok(self.bits(1)? == 1)
    }

    pub fn unsigned<T: TryFrom<u64>>(&mut self, k: u32) -> Result<T, Malformed> {
        const TOO_LARGE: Malformed = Malformed("a number in a sector is too large");
        let zeros = self.peek().trailing_zeros();
        if zeros + k > 64 {
            return Err(TOO_LARGE);
        }
        self.skip(zeros + 1)?;
        let sum = (1 << (zeros + k)) | u128::from(self.bits(zeros + k)?);
        u64::try_from(sum - (1 << k)).ok().and_then(|value| T::try_from(value).ok()).ok_or(TOO_LARGE)
    }

    pub fn signed(&mut self, k: u32) -> Result<i32, Malformed> {
        let zigzag: u32 = self.unsigned(k)?;
        Ok((zigzag >> 1) as i32 ^ -((zigzag & 1) as i32))
    }

    /// The bytes after the last one read from.
    pub fn finish(self) -> &'a [u8] {
        &self.bytes[self.at_bit.div_ceil(8)..]
    }
}
