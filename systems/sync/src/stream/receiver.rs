use super::{Ack, GOES_ON, MAX_UPDATE_BYTES, REPEAT, WINDOW};
use crate::{Malformed, varint};
use std::collections::BTreeMap;

/// The client's end of a stream.
#[derive(Debug, Default)]
pub struct Receiver {
    next: u64,
    /// Pieces that came before their turn, and whether the update goes on after each.
    early: BTreeMap<u64, (Vec<u8>, bool)>,
    update: Vec<u8>,
    rescued: u64,
}

impl Receiver {
    /// Takes a packet's pieces, and hands over each update that they complete.
    pub fn receive(
        &mut self,
        mut pieces: &[u8],
        mut on_update: impl FnMut(&[u8]) -> Result<(), Malformed>,
    ) -> Result<(), Malformed> {
        while !pieces.is_empty() {
            let (sequence, code) = (varint::take(&mut pieces)?, varint::take(&mut pieces)?);
            let bytes = varint::take_bytes(&mut pieces, code / 4)?;
            if !(self.next..self.next + WINDOW).contains(&sequence) || self.early.contains_key(&sequence) {
                continue;
            }
            self.rescued += u64::from(code & REPEAT != 0);
            if sequence > self.next {
                self.early.insert(sequence, (bytes.to_vec(), code & GOES_ON != 0));
                continue;
            }
            self.take(bytes, code & GOES_ON != 0, &mut on_update)?;
            while let Some((bytes, goes_on)) = self.early.remove(&self.next) {
                self.take(&bytes, goes_on, &mut on_update)?;
            }
        }
        Ok(())
    }

    fn take(
        &mut self,
        bytes: &[u8],
        goes_on: bool,
        on_update: &mut impl FnMut(&[u8]) -> Result<(), Malformed>,
    ) -> Result<(), Malformed> {
        self.next += 1;
        if !goes_on && self.update.is_empty() {
            return on_update(bytes);
        }
        if self.update.len() + bytes.len() > MAX_UPDATE_BYTES {
            return Err(Malformed("an update is too large"));
        }
        self.update.extend_from_slice(bytes);
        if goes_on { Ok(()) } else { on_update(&std::mem::take(&mut self.update)) }
    }

    /// Whether updates are held up behind a missing piece.
    pub fn has_gap(&self) -> bool {
        !self.early.is_empty()
    }

    pub fn ack(&self) -> Ack {
        let later = self.early.keys().fold(0, |bits, sequence| bits | 1 << (sequence - self.next));
        Ack { next: self.next, later, rescued: self.rescued }
    }
}
