//! A gate's copy of the layers that only a team or a player is sent.

use crate::sector::{PRUNE_TICKS, Sector, Site};
use crate::{Frame, Malformed, SectorGrid, Seer, Tick};
use bytes::Bytes;
use rustc_hash::FxHashMap;

#[derive(Default)]
pub struct Secrets {
    sectors: FxHashMap<(Seer, u16), Sector>,
    /// This tick's changes, in order of seer and then of sector.
    changes: Vec<(Seer, u16, Bytes)>,
}

impl Secrets {
    pub fn apply(&mut self, grid: &SectorGrid, frame: &Frame) -> Result<(), Malformed> {
        let site = |index: u16| Site::new(grid, grid.place(index.into()));
        if !frame.secrets.is_sorted_by(|one, next| (one.0, one.1) < (next.0, next.1)) {
            return Err(Malformed("a frame's secrets are out of order"));
        }
        for (seer, index, change) in &frame.secrets {
            if usize::from(*index) >= grid.count() {
                return Err(Malformed("a frame names a sector that the world lacks"));
            }
            let mut rest = &change[..];
            self.sectors.entry((*seer, *index)).or_default().apply(site(*index), frame.tick, &mut rest)?;
            if !rest.is_empty() {
                return Err(Malformed("a sector's change is not as long as its frame says"));
            }
        }
        self.changes.clone_from(&frame.secrets);
        if frame.tick.is_multiple_of(PRUNE_TICKS) {
            self.sectors.retain(|(_, index), sector| !sector.is_vacant_at(site(*index), frame.tick));
        }
        Ok(())
    }

    pub fn has_changes(&self) -> bool {
        !self.changes.is_empty()
    }

    pub fn sector(&self, seer: Seer, index: u16) -> Option<&Sector> {
        self.sectors.get(&(seer, index))
    }

    /// One layer's changes in this tick, from the sector with the index `first` to that with `last`.
    pub fn changes(&self, seer: Seer, first: u16, last: u16) -> impl Iterator<Item = (u16, &Bytes)> {
        let start = self.changes.partition_point(|(other, index, _)| (*other, *index) < (seer, first));
        let wanted = self.changes[start..].iter().take_while(move |(other, index, _)| *other == seer && *index <= last);
        wanted.map(|(_, index, change)| (*index, change))
    }

    /// The full encoding of a layer's sector, unless that is empty.
    pub fn full(&self, grid: &SectorGrid, tick: Tick, seer: Seer, place: (u16, u16)) -> Option<Bytes> {
        let site = Site::new(grid, place);
        let sector = self.sector(seer, grid.index(place) as u16).filter(|sector| !sector.is_vacant_at(site, tick))?;
        let mut bytes = Vec::new();
        sector.write_full(site, tick, &mut bytes);
        Some(bytes.into())
    }
}
