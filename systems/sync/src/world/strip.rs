//! One tick's changes, laid out as an update has them, so that a row of a view is one copy whatever its sectors.

use crate::{SectorGrid, View, update, varint};

/// Where one sector's change lies in the strip. Before it stands the code that leads to it from the one before.
#[derive(Clone, Copy)]
struct Span {
    sector: u32,
    start: u32,
    end: u32,
}

pub struct Strip {
    bytes: Vec<u8>,
    spans: Vec<Span>,
    /// For each sector, and one past the last: how many before it have a change.
    ranks: Vec<u32>,
}

impl Strip {
    pub fn new(grid: &SectorGrid) -> Self {
        Self { bytes: Vec::new(), spans: Vec::new(), ranks: vec![0; grid.count() + 1] }
    }

    /// `changes` are in rising order of sector, and each sector is in the grid.
    pub fn lay_out<'a>(&mut self, changes: impl Iterator<Item = (usize, &'a [u8])>) {
        self.bytes.clear();
        self.spans.clear();
        self.ranks.fill(0);
        let mut next = 0;
        for (sector, change) in changes {
            varint::put(&mut self.bytes, update::code(sector - next, update::CHANGE));
            let start = self.bytes.len() as u32;
            self.bytes.extend_from_slice(change);
            self.spans.push(Span { sector: sector as u32, start, end: self.bytes.len() as u32 });
            next = sector + 1;
            self.ranks[next] = 1;
        }
        let mut sum = 0;
        for rank in &mut self.ranks {
            sum += *rank;
            *rank = sum;
        }
    }

    pub fn change(&self, sector: usize) -> Option<&[u8]> {
        let spans = &self.spans[self.ranks[sector] as usize..self.ranks[sector + 1] as usize];
        spans.first().map(|span| &self.bytes[span.start as usize..span.end as usize])
    }

    /// Writes the sectors of an update for a client whose whole view is in step.
    pub fn write(&self, grid: &SectorGrid, view: View, out: &mut Vec<u8>) {
        let (width, mut next) = (usize::from(view.right - view.left) + 1, 0);
        for (rows_before, row) in (usize::from(view.top)..usize::from(view.bottom) + 1).enumerate() {
            let leftmost = grid.index((view.left, row as u16));
            let spans = &self.spans[self.ranks[leftmost] as usize..self.ranks[leftmost + width] as usize];
            if let Some((first, last)) = spans.first().zip(spans.last()) {
                let place_in_view = |span: &Span| rows_before * width + span.sector as usize - leftmost;
                varint::put(out, update::code(place_in_view(first) - next, update::CHANGE));
                out.extend_from_slice(&self.bytes[first.start as usize..last.end as usize]);
                next = place_in_view(last) + 1;
            }
        }
    }
}
