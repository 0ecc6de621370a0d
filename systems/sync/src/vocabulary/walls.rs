//! The solid tiles of a map. The room and each client's prediction move bodies with this same code.

use crate::{Rect, Vec2};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// The most tiles across or down a map.
pub const MAX_MAP_SIDE: u16 = 1024;

/// A grid of tiles from (0, 0), each solid or free. All that is outside it is solid.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Runs", into = "Runs")]
pub struct Walls {
    tile: Vec2,
    columns: u16,
    rows: u16,
    solid: Arc<[bool]>,
}

/// How walls are stored and sent: the lengths of the runs of free and solid tiles in turn, row by row, free first.
#[derive(Serialize, Deserialize)]
struct Runs {
    tile: Vec2,
    columns: u16,
    rows: u16,
    runs: Vec<u32>,
}

impl From<Walls> for Runs {
    fn from(Walls { tile, columns, rows, solid }: Walls) -> Self {
        let mut runs = Vec::from_iter(solid[0].then_some(0));
        runs.extend(solid.chunk_by(|one, next| one == next).map(|run| run.len() as u32));
        Self { tile, columns, rows, runs }
    }
}

impl TryFrom<Runs> for Walls {
    type Error = &'static str;

    fn try_from(Runs { tile, columns, rows, runs }: Runs) -> Result<Self, &'static str> {
        if runs.iter().copied().map(u64::from).sum::<u64>() != u64::from(columns) * u64::from(rows) {
            return Err("the walls do not cover the map");
        }
        let mut tiles =
            runs.iter().enumerate().flat_map(|(index, length)| std::iter::repeat_n(index % 2 == 1, *length as usize));
        Self::new(tile, columns, rows, |_, _| tiles.next().unwrap_or_default())
    }
}

impl Walls {
    /// `tile` is a tile's width and height. `is_solid` is asked for each column and row, row by row.
    pub fn new(
        tile: Vec2,
        columns: u16,
        rows: u16,
        mut is_solid: impl FnMut(i32, i32) -> bool,
    ) -> Result<Self, &'static str> {
        if ![columns, rows].iter().all(|side| (1..=MAX_MAP_SIDE).contains(side)) {
            return Err("a map must be from 1 to 1,024 tiles across and down");
        }
        if ![tile.x, tile.y].iter().all(|side| (16..=1 << 16).contains(side)) {
            return Err("a tile must be from 1/15 of a unit to 273 units across and down");
        }
        let places = (0..rows.into()).flat_map(|row| (0..columns.into()).map(move |column| (column, row)));
        Ok(Self { tile, columns, rows, solid: places.map(|(column, row)| is_solid(column, row)).collect() })
    }

    /// A tile's width and height.
    pub fn tile(&self) -> Vec2 {
        self.tile
    }

    pub fn columns(&self) -> u16 {
        self.columns
    }

    pub fn rows(&self) -> u16 {
        self.rows
    }

    /// The width and height of the whole map.
    pub fn size(&self) -> Vec2 {
        Vec2::new(self.tile.x * i32::from(self.columns), self.tile.y * i32::from(self.rows))
    }

    #[inline]
    pub fn is_solid(&self, column: i32, row: i32) -> bool {
        let is_inside = (0..self.columns.into()).contains(&column) && (0..self.rows.into()).contains(&row);
        !is_inside || self.solid[row as usize * usize::from(self.columns) + column as usize]
    }

    /// The column and row of the tile under a point. Outside the map, it is a tile next to the map's edge.
    #[inline]
    pub fn tile_at(&self, point: Vec2) -> (i32, i32) {
        let column = point.x.div_euclid(self.tile.x).clamp(-1, self.columns.into());
        (column, point.y.div_euclid(self.tile.y).clamp(-1, self.rows.into()))
    }

    #[inline]
    pub fn centre_of(&self, (column, row): (i32, i32)) -> Vec2 {
        Vec2::new(column * self.tile.x + self.tile.x / 2, row * self.tile.y + self.tile.y / 2)
    }

    /// True if any of `area` is solid.
    pub fn blocks(&self, area: Rect) -> bool {
        let (left, top) = self.tile_at(area.min);
        let (right, bottom) = self.tile_at(area.max);
        (top..=bottom).any(|row| (left..=right).any(|column| self.is_solid(column, row)))
    }

    /// How much of `step` a box of this `size` can take from `position`: first across, and then down. So it slides along a wall
    /// that it meets at an angle, and no step is long enough to pass through one. A box that is in a wall can leave it.
    pub fn slide(&self, position: Vec2, size: i32, step: Vec2) -> Vec2 {
        let area = Rect::around(position, size);
        let rows = self.tile_at(area.min).1..=self.tile_at(area.max).1;
        let x = free_length(area.min.x, area.max.x, step.x, self.tile.x, |column| {
            rows.clone().any(|row| self.is_solid(column, row))
        });
        let area = Rect::around(position + Vec2::new(x, 0), size);
        let columns = self.tile_at(area.min).0..=self.tile_at(area.max).0;
        let y = free_length(area.min.y, area.max.y, step.y, self.tile.y, |row| {
            columns.clone().any(|column| self.is_solid(column, row))
        });
        Vec2::new(x, y)
    }

    /// True if the straight line between two points crosses no solid tile. It does not pass between two that touch at a corner.
    pub fn line_of_sight(&self, from: Vec2, to: Vec2) -> bool {
        let (mut column, mut row) = self.tile_at(from);
        let end = self.tile_at(to);
        if self.is_solid(column, row) || self.is_solid(end.0, end.1) {
            return false;
        }
        let way = to - from;
        // These count in halves, from the middle of the point's own square, so that the answer is the same in both directions.
        let to_edge = |at: i32, tile: i32, side: i32, way: i32| {
            (2 * i64::from((tile + i32::from(way > 0)) * side - at) - 1).abs()
        };
        while (column, row) != end {
            let across = to_edge(from.x, column, self.tile.x, way.x) * i64::from(way.y.abs());
            let down = to_edge(from.y, row, self.tile.y, way.y) * i64::from(way.x.abs());
            let next_column = column + if across <= down { way.x.signum() } else { 0 };
            let next_row = row + if down <= across { way.y.signum() } else { 0 };
            if self.is_solid(next_column, next_row)
                || self.is_solid(next_column, row) && self.is_solid(column, next_row)
            {
                return false;
            }
            column = next_column;
            row = next_row;
        }
        true
    }
}

/// How far the stretch from `low` to `high` can move along one axis, before it enters a line of tiles that `is_blocked`.
#[inline]
fn free_length(low: i32, high: i32, step: i32, side: i32, is_blocked: impl Fn(i32) -> bool) -> i32 {
    let front = if step > 0 { high } else { low };
    let mut line = front.div_euclid(side);
    let last = front.saturating_add(step).div_euclid(side);
    while line != last {
        line += step.signum();
        if is_blocked(line) {
            return if step > 0 { line * side - 1 - front } else { (line + 1) * side - front };
        }
    }
    step
}
