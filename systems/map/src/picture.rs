//! Draws a whole map at its own scale. It rounds as Qt does, so that the picture is the one that Tiled exports.

use crate::image::times;
use crate::{Image, TiledMap};
use anyhow::{Context, ensure};
use vivarium_sync::{PlacedTile, TileArt, TileRef};

const MAX_PIXELS: u64 = 1 << 28;
/// The limit on the pixels that are painted, counting each as often as a tile covers it.
const MAX_PAINTED: u64 = 1 << 32;

impl TiledMap {
    /// The visible layers, in the order of the file, on a clear ground. It has room for the layers' offsets.
    pub fn picture(&self) -> anyhow::Result<Image> {
        let scenery = &self.scenery;
        let [left, top, right, bottom] = self.margins;
        let width = u32::from(scenery.columns) * u32::from(scenery.tile_width) + left + right;
        let height = u32::from(scenery.rows) * u32::from(scenery.tile_height) + top + bottom;
        let pixels = u64::from(width) * u64::from(height);
        ensure!(pixels <= MAX_PIXELS, "its picture would be {width} by {height}, and the limit is {MAX_PIXELS} pixels");
        let decode = |id: &_| Image::from_png(&self.art.get(*id).context("a picture is missing")?);
        let pictures = scenery.pictures.iter().map(decode).collect::<anyhow::Result<Vec<_>>>()?;
        let mut canvas = Image { width, height, pixels: vec![[0; 4]; pixels as usize] };
        let mut painted = 0;
        for layer in &scenery.layers {
            let origin = [f64::from(layer.offset[0]) + f64::from(left), f64::from(layer.offset[1]) + f64::from(top)];
            let opacity = (((layer.opacity * 256.0) as u32 * 255) >> 8) as u8;
            let cells = (0..).zip(&layer.grid).filter_map(|(index, tile)| {
                let columns = u32::from(scenery.columns);
                Some(in_cell(scenery, [index % columns, index / columns], *tile, self.first_frame(*tile)?))
            });
            for placed in cells.chain(layer.objects.iter().cloned()) {
                let Some(art) = self.first_frame(placed.tile) else { continue };
                let picture = pictures.get(art.picture as usize).context("a picture is missing")?;
                painted += paint(&mut canvas, picture, art.source, &placed, origin, opacity);
                ensure!(painted <= MAX_PAINTED, "its tiles cover over {MAX_PAINTED} pixels, which is too many to draw");
            }
        }
        Ok(canvas)
    }

    fn first_frame(&self, tile: TileRef) -> Option<&TileArt> {
        let art = self.scenery.tiles.get(tile.index()?)?;
        art.frames.first().map_or(Some(art), |(frame, _)| self.scenery.tiles.get(*frame as usize))
    }
}

/// Where a tile of a grid is drawn: at its own size, from the bottom left corner of its cell.
pub(crate) fn in_cell(
    scenery: &vivarium_sync::Scenery,
    [column, row]: [u32; 2],
    tile: TileRef,
    art: &TileArt,
) -> PlacedTile {
    let mut size = [art.source[2] as f32, art.source[3] as f32];
    if tile.flips() & TileRef::DIAGONAL != 0 {
        size.reverse();
    }
    let left = (column * u32::from(scenery.tile_width)) as f32 + art.offset[0] as f32;
    let bottom = ((row + 1) * u32::from(scenery.tile_height)) as f32 + art.offset[1] as f32;
    PlacedTile { tile, centre: [left + size[0] / 2.0, bottom - size[1] / 2.0], size, degrees: 0.0 }
}

/// Gives each pixel whose middle is in the tile's box the colour that is there. Returns how many pixels it tried.
fn paint(
    canvas: &mut Image,
    picture: &Image,
    source: [u32; 4],
    placed: &PlacedTile,
    origin: [f64; 2],
    opacity: u8,
) -> u64 {
    let centre = [0, 1].map(|axis| origin[axis] + f64::from(placed.centre[axis]));
    let [width, height] = placed.size.map(f64::from);
    let (sin, cos) = crate::tiled::sin_cos(placed.degrees.into());
    let span = |centre: f64, length: f64, limit: u32| {
        let round = |edge: f64| ((edge + 0.5).floor() as u32).min(limit);
        round(centre - length / 2.0)..round(centre + length / 2.0)
    };
    let columns = span(centre[0], width * cos.abs() + height * sin.abs(), canvas.width);
    let rows = span(centre[1], width * sin.abs() + height * cos.abs(), canvas.height);
    let flips = placed.tile.flips();
    for row in rows.clone() {
        for column in columns.clone() {
            // A middle that is just on the line between two pixels of the picture takes the earlier one.
            let x = f64::from(column) + 0.5 - centre[0] - 1e-6;
            let y = f64::from(row) + 0.5 - centre[1] - 1e-6;
            let mut place = [(x * cos + y * sin) / width, (y * cos - x * sin) / height];
            if !place.iter().all(|part| part.abs() <= 0.5) {
                continue;
            }
            if flips & TileRef::HORIZONTAL != 0 {
                place[0] = -place[0];
            }
            if flips & TileRef::VERTICAL != 0 {
                place[1] = -place[1];
            }
            if flips & TileRef::DIAGONAL != 0 {
                place.reverse();
            }
            let [u, v] = [0, 1].map(|axis| {
                let length = source[axis + 2];
                source[axis] + (((place[axis] + 0.5) * f64::from(length)) as u32).min(length - 1)
            });
            let colour = picture.pixels[(v * picture.width + u) as usize];
            blend(&mut canvas.pixels[(row * canvas.width + column) as usize], colour, opacity);
        }
    }
    columns.len() as u64 * rows.len() as u64
}

/// Lays a colour over a pixel, with 16 bits for each channel on the way.
fn blend(pixel: &mut [u8; 4], colour: [u8; 4], opacity: u8) {
    if colour[3] == 255 && opacity == 255 {
        *pixel = colour;
        return;
    }
    let widen = |channel: u8| u32::from(channel) * 257;
    let scale = |one: u32, other: u32| (one * other + ((one * other) >> 16) + 0x8000) >> 16;
    let over = [times(colour[0], colour[3]), times(colour[1], colour[3]), times(colour[2], colour[3]), colour[3]];
    let over = over.map(|channel| scale(widen(channel), widen(opacity)));
    if over[3] == 0 {
        return;
    }
    let mut under =
        pixel.map(|channel| if pixel[3] == 255 { widen(channel) } else { (widen(channel) * widen(pixel[3])) >> 16 });
    under[3] = widen(pixel[3]);
    let sum = [0, 1, 2, 3].map(|channel| over[channel] + scale(under[channel], 65_535 - over[3]));
    *pixel = sum.map(|channel| (channel as f32 * (255.0 / sum[3] as f32)).round_ties_even() as u8);
    pixel[3] = ((sum[3] + 128) / 257) as u8;
}
