//! Draws a whole map at its own scale. It rounds as Qt does, so that the picture is the one that Tiled exports.

use crate::image::times;
use crate::placed::{Placed, turned};
use crate::{Image, TiledMap};
use anyhow::{Context, ensure};
use std::ops::Range;
use vivarium_sync::{TileArt, TileRef};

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
        for (layer, exact) in scenery.layers.iter().zip(&self.exact) {
            let opacity = (((layer.opacity * 256.0) as u32 * 255) >> 8) as u8;
            let cells = (0..).zip(&layer.grid).filter_map(|(index, tile)| {
                let columns = u32::from(scenery.columns);
                Some(Placed::in_cell(scenery, [index % columns, index / columns], *tile, self.first_frame(*tile)?))
            });
            for mut placed in cells.chain(exact.objects.iter().copied()) {
                placed.centre[0] += exact.offset[0] + f64::from(left);
                placed.centre[1] += exact.offset[1] + f64::from(top);
                let Some(art) = self.first_frame(placed.tile) else { continue };
                let picture = pictures.get(art.picture as usize).context("a picture is missing")?;
                painted += paint(&mut canvas, picture, art.source, &placed, opacity);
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

/// Qt steps through a picture in these fractions of a pixel.
const FIXED: f64 = 65_536.0;

/// Gives each pixel whose middle is in the tile's box the colour that is there. Returns how much work that was.
fn paint(canvas: &mut Image, picture: &Image, source: [u32; 4], placed: &Placed, opacity: u8) -> u64 {
    let size = [source[2], source[3]].map(f64::from);
    // This is the vector in the tile's picture for one on the canvas.
    let in_picture = |vector: [f64; 2]| {
        let [x, y] = turned(vector, -placed.degrees);
        let sign = |flip: u32| if placed.tile.flips() & flip == 0 { 1.0 } else { -1.0 };
        let mut along =
            [(x * sign(TileRef::HORIZONTAL), placed.size[0]), (y * sign(TileRef::VERTICAL), placed.size[1])];
        if placed.tile.flips() & TileRef::DIAGONAL != 0 {
            along.reverse();
        }
        [0, 1].map(|axis| along[axis].0 * (size[axis] / along[axis].1))
    };
    let step = in_picture([1.0, 0.0]).map(|length| i64::from((length * FIXED) as i32));
    let corners = corners(placed);
    let mut work = 0;
    for row in covered(corners.iter().map(|corner| corner[1]), canvas.height) {
        let y = f64::from(row) + 0.5;
        let columns = covered(crossings(corners, y), canvas.width);
        work += 1 + columns.len() as u64;
        let first = in_picture([f64::from(columns.start) + 0.5 - placed.centre[0], y - placed.centre[1]]);
        // A middle that is just on the line between two pixels of the picture takes the earlier one.
        let first = [0, 1].map(|axis| i64::from(((first[axis] + size[axis] / 2.0) * FIXED - 1.0) as i32));
        for (steps, column) in (0..).zip(columns) {
            let [x, y] = [0, 1].map(|axis| {
                let within = (first[axis] + steps * step[axis]) >> 16;
                source[axis] + within.clamp(0, i64::from(source[axis + 2]) - 1) as u32
            });
            let colour = picture.pixels[(y * picture.width + x) as usize];
            blend(&mut canvas.pixels[(row * canvas.width + column) as usize], colour, opacity);
        }
    }
    work
}

/// The corners of a tile's box, in order round it. Qt rounds those of a slanted box down to 64ths.
fn corners(placed: &Placed) -> [[f64; 2]; 4] {
    let snap = |length: f64| if placed.degrees % 90.0 == 0.0 { length } else { (length * 64.0).floor() / 64.0 };
    [[-0.5, -0.5], [0.5, -0.5], [0.5, 0.5], [-0.5, 0.5]].map(|[x, y]| {
        let corner = turned([x * placed.size[0], y * placed.size[1]], placed.degrees);
        [0, 1].map(|axis| snap(placed.centre[axis] + corner[axis]))
    })
}

/// Where the box's edges cross a horizontal line.
fn crossings(corners: [[f64; 2]; 4], y: f64) -> impl Iterator<Item = f64> + Clone {
    (0..4).filter_map(move |edge| {
        let [from, to] = [corners[edge], corners[(edge + 1) % 4]];
        ((from[1] < y) != (to[1] < y)).then(|| from[0] + (y - from[1]) * (to[0] - from[0]) / (to[1] - from[1]))
    })
}

/// The pixels below `limit` whose middles are between the least and the greatest of some edges.
fn covered(edges: impl Iterator<Item = f64> + Clone, limit: u32) -> Range<u32> {
    let round = |edge: Option<f64>| ((edge.unwrap_or_default() + 0.5).floor() as u32).min(limit);
    round(edges.clone().reduce(f64::min))..round(edges.reduce(f64::max))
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
    let factor = reciprocal(sum[3] as f32) * 255.0;
    *pixel = sum.map(|channel| (channel as f32 * factor).round_ties_even() as u8);
    pixel[3] = ((sum[3] + 128) / 257) as u8;
}

/// Qt refines the processor's own estimate, whose last bit decides which way a colour that is just halfway is rounded.
#[cfg(all(target_arch = "x86_64", target_feature = "sse"))]
fn reciprocal(value: f32) -> f32 {
    let estimate = safe_arch::reciprocal_m128(safe_arch::set_splat_m128(value)).to_array()[0];
    (estimate + estimate) - estimate * (estimate * value)
}

#[cfg(not(all(target_arch = "x86_64", target_feature = "sse")))]
fn reciprocal(value: f32) -> f32 {
    value.recip()
}
