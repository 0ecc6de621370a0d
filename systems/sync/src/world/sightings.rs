//! The players who have come to be seen or named in some sector in one tick. Every client's feed asks about its own view.

use crate::{PlayerId, SectorGrid, View};

/// A sighting is a bit in a word, so that those of a view are found by masking, with no search.
const WORD: usize = u64::BITS as usize;

#[derive(Default)]
pub struct Sightings {
    /// In order of row.
    all: Vec<((u16, u16), PlayerId)>,
    /// For each row, and one past the last: how many sightings are in the rows before it.
    before_row: Vec<usize>,
    /// For each word of sightings, and then each column and one past the last: those in the columns before it.
    before_column: Vec<u64>,
    columns: usize,
}

impl Sightings {
    pub fn clear(&mut self) {
        self.all.clear();
    }

    /// Rows must come in order.
    pub fn add(&mut self, place: (u16, u16), player: PlayerId) {
        self.all.push((place, player));
    }

    /// Call it once all have been added.
    pub fn index(&mut self, grid: &SectorGrid) {
        self.columns = usize::from(grid.columns) + 1;
        self.before_row.clear();
        self.before_column.clear();
        if self.all.is_empty() {
            return;
        }
        self.before_row.extend((0..=grid.rows).map(|row| self.all.partition_point(|((_, other), _)| *other < row)));
        self.before_column.resize(self.all.len().div_ceil(WORD) * self.columns, 0);
        for (sightings, masks) in self.all.chunks(WORD).zip(self.before_column.chunks_mut(self.columns)) {
            for (bit, ((column, _), _)) in sightings.iter().enumerate() {
                masks[usize::from(*column) + 1] |= 1 << bit;
            }
            for column in 1..masks.len() {
                masks[column] |= masks[column - 1];
            }
        }
    }

    /// `view` must be within the grid.
    #[inline]
    pub fn visit(&self, view: View, mut visit: impl FnMut(PlayerId)) {
        let Some(&start) = self.before_row.get(usize::from(view.top)) else { return };
        let end = self.before_row[usize::from(view.bottom) + 1];
        for word in start / WORD..end.div_ceil(WORD) {
            let masks = &self.before_column[word * self.columns..];
            let before = |count: usize| !u64::MAX.unbounded_shl(count.saturating_sub(word * WORD).min(WORD) as u32);
            let in_columns = masks[usize::from(view.right) + 1] & !masks[usize::from(view.left)];
            let mut found = in_columns & before(end) & !before(start);
            while found != 0 {
                visit(self.all[word * WORD + found.trailing_zeros() as usize].1);
                found &= found - 1;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Vec2;

    #[test]
    fn every_view_gets_just_the_sightings_within_it() {
        let grid = SectorGrid::covering(Vec2::new(5, 4), 1, 256).unwrap();
        for count in [0, 1, 64, 65, 200] {
            let all = Vec::from_iter((0..count).map(|n| (((n * 7 % 5) as u16, (n * 4 / count) as u16), PlayerId(n))));
            let mut sightings = Sightings::default();
            all.iter().for_each(|(place, player)| sightings.add(*place, *player));
            sightings.index(&grid);
            for (left, top) in (View { left: 0, top: 0, right: 4, bottom: 3 }).sectors() {
                for (right, bottom) in (View { left, top, right: 4, bottom: 3 }).sectors() {
                    let view = View { left, top, right, bottom };
                    let mut found = Vec::new();
                    sightings.visit(view, |player| found.push(player));
                    let within = all.iter().filter(|(place, _)| view.contains(*place));
                    assert_eq!(found, Vec::from_iter(within.map(|(_, player)| *player)));
                }
            }
        }
    }
}
