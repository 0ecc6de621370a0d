//! Where a tile is drawn, in a map's own pixels.

use vivarium_sync::{PlacedTile, Scenery, TileArt, TileRef};

/// A [`PlacedTile`] with all the precision of the map's file, which a picture needs to match Tiled's.
#[derive(Debug, Clone, Copy)]
pub struct Placed {
    pub tile: TileRef,
    pub centre: [f64; 2],
    pub size: [f64; 2],
    pub degrees: f64,
}

/// The parts of a layer that its scenery has with less precision.
#[derive(Debug)]
pub struct ExactLayer {
    pub offset: [f64; 2],
    pub objects: Vec<Placed>,
}

impl Placed {
    /// A tile of a grid is drawn at its own size, from the bottom left corner of its cell.
    pub fn in_cell(scenery: &Scenery, [column, row]: [u32; 2], tile: TileRef, art: &TileArt) -> Self {
        let mut size = [art.source[2], art.source[3]].map(f64::from);
        if tile.flips() & TileRef::DIAGONAL != 0 {
            size.reverse();
        }
        let left = f64::from(column * u32::from(scenery.tile_width)) + f64::from(art.offset[0]);
        let bottom = f64::from((row + 1) * u32::from(scenery.tile_height)) + f64::from(art.offset[1]);
        Self { tile, centre: [left + size[0] / 2.0, bottom - size[1] / 2.0], size, degrees: 0.0 }
    }

    pub fn rounded(&self) -> PlacedTile {
        PlacedTile {
            tile: self.tile,
            centre: self.centre.map(|length| length as f32),
            size: self.size.map(|length| length as f32),
            degrees: self.degrees as f32,
        }
    }
}

/// Turns a vector clockwise. A right angle is exact.
pub fn turned([x, y]: [f64; 2], degrees: f64) -> [f64; 2] {
    let (sin, cos) = degrees.to_radians().sin_cos();
    let [sin, cos] = if degrees % 90.0 == 0.0 { [sin.round(), cos.round()] } else { [sin, cos] };
    [x * cos - y * sin, x * sin + y * cos]
}
