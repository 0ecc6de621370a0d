//! Reads a layer of tiles, into the walls and the scenery.

use super::layers::{Block, MAX_CELLS, Style};
use super::{Builder, shortened};
use crate::placed::Placed;
use anyhow::{Context, bail, ensure};
use std::collections::HashMap;
use std::collections::hash_map::Entry;
use vivarium_sync::TileRef;

/// The limit on the tiles that are placed one by one to keep their order.
const MAX_ORDERED_TILES: usize = 100_000;

/// The order in which the cells of a layer are drawn. It matters where tiles overlap.
#[derive(Clone, Copy)]
pub struct RenderOrder {
    is_leftwards: bool,
    is_upwards: bool,
}

impl RenderOrder {
    pub fn named(name: Option<&str>) -> anyhow::Result<Self> {
        match name.unwrap_or("right-down") {
            name @ ("right-down" | "right-up" | "left-down" | "left-up") => {
                Ok(Self { is_leftwards: name.starts_with("left"), is_upwards: name.ends_with("up") })
            }
            other => bail!("the render order {:?} is not supported", shortened(other)),
        }
    }
}

impl Builder<'_> {
    /// Fills the `grid`, or else returns the tiles to draw one by one.
    pub(super) fn add_tiles(
        &mut self,
        blocks: &[Block],
        style: Style,
        grid: &mut Vec<TileRef>,
    ) -> anyhow::Result<Vec<Placed>> {
        if style.is_visible {
            self.grid_cells += self.solid.len() as u64;
            ensure!(self.grid_cells <= MAX_CELLS, "the map's layers have over {MAX_CELLS} cells in all");
            *grid = vec![TileRef::default(); self.solid.len()];
        }
        // A wall is a whole cell, so that of a layer with an offset is the cell that its tile mostly covers.
        let shift = [0, 1].map(|axis| (style.offset[axis] / self.tile_pixels(axis)).round() as i64);
        let mut known = HashMap::new();
        for ([column, row], gid) in blocks.iter().flat_map(Block::cells) {
            let (tile, is_solid) = match known.entry(gid) {
                Entry::Occupied(entry) => *entry.get(),
                Entry::Vacant(entry) => {
                    *entry.insert(self.look_up(gid, style).with_context(|| format!("column {column}, row {row}"))?)
                }
            };
            if let Some(cell) = self.index_of(column, row).and_then(|index| grid.get_mut(index)) {
                *cell = tile;
            }
            if let Some(index) = self.index_of(column + shift[0], row + shift[1]) {
                self.solid[index] |= is_solid;
            }
        }
        let cell = [self.scenery.tile_width, self.scenery.tile_height].map(u32::from);
        let may_overlap = known.values().any(|(tile, _)| {
            let is_turned = tile.flips() & TileRef::DIAGONAL != 0 && cell[0] != cell[1];
            self.tilesets.art_of(*tile).is_some_and(|art| is_turned || art.offset != [0, 0] || art.source[2..] != cell)
        });
        if may_overlap && (self.order.is_leftwards || self.order.is_upwards) {
            return self.place_in_order(&std::mem::take(grid));
        }
        Ok(Vec::new())
    }

    /// What to draw for a global id, and whether it is solid.
    fn look_up(&mut self, gid: u32, style: Style) -> anyhow::Result<(TileRef, bool)> {
        let Some(tile) = self.numbering.tile(gid)? else { return Ok(Default::default()) };
        let drawn = if style.is_visible { self.tilesets.draw(&tile, style.tint)? } else { TileRef::default() };
        Ok((drawn, style.is_solid || tile.is_solid()?))
    }

    fn index_of(&self, column: i64, row: i64) -> Option<usize> {
        let [column, row] = [column - self.corner[0], row - self.corner[1]];
        let columns = i64::from(self.scenery.columns);
        let is_inside = (0..columns).contains(&column) && (0..self.scenery.rows.into()).contains(&row);
        is_inside.then(|| (row * columns + column) as usize)
    }

    /// A grid is always drawn rightwards and down, so the tiles of any other order become objects.
    fn place_in_order(&mut self, grid: &[TileRef]) -> anyhow::Result<Vec<Placed>> {
        let [columns, rows] = [self.scenery.columns, self.scenery.rows].map(u32::from);
        let mut placed = Vec::new();
        for index in 0..columns * rows {
            let column = if self.order.is_leftwards { columns - 1 - index % columns } else { index % columns };
            let row = if self.order.is_upwards { rows - 1 - index / columns } else { index / columns };
            let tile = grid[(row * columns + column) as usize];
            placed
                .extend(self.tilesets.art_of(tile).map(|art| Placed::in_cell(&self.scenery, [column, row], tile, art)));
        }
        self.ordered_tiles += placed.len();
        ensure!(
            self.ordered_tiles <= MAX_ORDERED_TILES,
            "over {MAX_ORDERED_TILES} tiles may overlap, which only the render order Right Down supports"
        );
        Ok(placed)
    }
}
