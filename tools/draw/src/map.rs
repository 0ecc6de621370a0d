//! The layers of a map. From near, each tile in sight is a sprite. From far, all are one picture, which is made once.

use crate::picture::{Picture, Sprite};
use crate::{Camera, Point, Shape};
use std::ops::Range;
use std::sync::{Arc, OnceLock};
use vivarium_sync::{ArtId, MAX_MAP_SIDE, Scene, Scenery, SceneryLayer, TileArt, TileRef, Vec2, Walls};

/// With more cells than this in sight, a map is drawn as one picture.
pub const MAX_CELLS_IN_SIGHT: usize = 10_000;
/// The most pixels across or down such a picture.
const MAX_OVERVIEW_SIDE: u32 = 2048;
/// A cell of such a picture is 1, 2, 4, 8 or 16 pixels across.
const LEVELS: usize = 5;

pub struct Map {
    id: ArtId,
    pub scenery: Scenery,
    /// How many of the map's pixels a tile can reach past its cell.
    overhang: f64,
    /// For each level: the layers under the bodies, and those over them.
    overviews: [[OnceLock<Arc<Picture>>; 2]; LEVELS],
}

/// Where the map's pixels are on a screen.
struct View {
    origin: [f64; 2],
    scale: [f64; 2],
    screen: Point,
}

impl View {
    /// It is rounded, so that neighbouring tiles share their edge exactly.
    fn place(&self, at: [f64; 2]) -> Point {
        [0, 1].map(|axis| (self.origin[axis] + at[axis] * self.scale[axis] + 0.501).floor() as f32)
    }

    fn shows(&self, sprite: &Sprite) -> bool {
        let [min, max] = sprite.bounds();
        (0..2).all(|axis| max[axis] > 0.0 && min[axis] < self.screen[axis])
    }
}

impl Map {
    pub fn new(id: ArtId, scenery: Scenery) -> Result<Self, String> {
        let has_cells = [scenery.columns, scenery.rows].iter().all(|side| (1..=MAX_MAP_SIDE).contains(side));
        if !has_cells || scenery.tile_width == 0 || scenery.tile_height == 0 {
            return Err(format!(
                "a map must be from 1 to {MAX_MAP_SIDE} tiles each way, and its tiles must have a size"
            ));
        }
        let cell = f64::from(scenery.tile_width.min(scenery.tile_height));
        let reach = |tile: &TileArt| {
            let offset = tile.offset[0].unsigned_abs().max(tile.offset[1].unsigned_abs());
            (f64::from(tile.source[2].max(tile.source[3])) - cell).max(0.0) + f64::from(offset)
        };
        let overhang = scenery.tiles.iter().map(reach).fold(0.0, f64::max);
        Ok(Self { id, scenery, overhang, overviews: Default::default() })
    }

    fn cell(&self) -> [f64; 2] {
        [self.scenery.tile_width, self.scenery.tile_height].map(f64::from)
    }

    fn cells(&self) -> [u16; 2] {
        [self.scenery.columns, self.scenery.rows]
    }

    /// Adds the layers that are over the bodies, or those under them. `pictures` are those that the scenery names.
    pub fn draw(
        &self,
        pictures: &[&Arc<Picture>],
        scene: &Scene,
        camera: &Camera,
        is_over: bool,
        shapes: &mut Vec<Shape>,
    ) {
        let size = scene.manifest.walls.as_ref().map_or(scene.manifest.world, Walls::size);
        let extent = [0, 1].map(|axis| f64::from(self.cells()[axis]) * self.cell()[axis]);
        let view = View {
            origin: [0, 1].map(|axis| f64::from(camera.screen[axis]) / 2.0 - camera.centre[axis] * camera.scale),
            scale: [0, 1].map(|axis| size.to_units()[axis] * camera.scale / extent[axis]),
            screen: camera.screen,
        };
        if let Some(colour) = self.scenery.background.filter(|_| !is_over) {
            let [min, max] = camera.clipped(Vec2::ZERO, size).map(|corner| corner.map(f32::round));
            shapes.push(Shape::plain_box(min, max, colour));
        }
        let [columns, rows] = self.cells_in_sight(&view, [0.0; 2], 0.0);
        if columns.len() * rows.len() <= MAX_CELLS_IN_SIGHT {
            let milliseconds = scene.shown_tick.saturating_mul(1000) / u64::from(scene.manifest.tick_rate.max(1));
            self.each_tile(pictures, &view, is_over, milliseconds, |sprite| shapes.push(Shape::Sprite(sprite)));
        } else if self.scenery.layers.iter().any(|layer| layer.is_over == is_over) {
            let picture = self.overview(pictures, view.scale[0] * self.cell()[0], is_over);
            shapes.push(Shape::Sprite(Sprite::whole(picture, view.place([0.0; 2]), view.place(extent))));
        }
    }

    fn overview(&self, pictures: &[&Arc<Picture>], cell_pixels: f64, is_over: bool) -> Arc<Picture> {
        let finest = (MAX_OVERVIEW_SIDE / u32::from(self.scenery.columns.max(self.scenery.rows))).ilog2();
        let level = (cell_pixels.log2().ceil() as usize).min(finest as usize).min(LEVELS - 1);
        let make = || {
            let [width, height] = self.cells().map(|cells| u32::from(cells) << level);
            let scale = self.cell().map(|side| f64::from(1 << level) / side);
            let view = View { origin: [0.0; 2], scale, screen: [width as f32, height as f32] };
            let mut pixels = vec![[0; 4]; (width * height) as usize];
            self.each_tile(pictures, &view, is_over, 0, |sprite| sprite.paint(&mut pixels, width as usize));
            let id = ArtId::of(format!("{} {level} {is_over}", self.id).as_bytes());
            Arc::new(Picture { id, width, height, pixels })
        };
        self.overviews[level][usize::from(is_over)].get_or_init(make).clone()
    }

    /// The columns and the rows within `margin` of the screen, in a layer that is moved by `offset`.
    fn cells_in_sight(&self, view: &View, offset: [f64; 2], margin: f64) -> [Range<usize>; 2] {
        [0, 1].map(|axis| {
            let cell_at = |pixel: f32, margin: f64| {
                let at = (f64::from(pixel) - view.origin[axis]) / view.scale[axis] - offset[axis] + margin;
                (at / self.cell()[axis]).clamp(0.0, self.cells()[axis].into())
            };
            cell_at(0.0, -margin) as usize..cell_at(view.screen[axis], margin).ceil() as usize
        })
    }

    fn each_tile(
        &self,
        pictures: &[&Arc<Picture>],
        view: &View,
        is_over: bool,
        milliseconds: u64,
        mut take: impl FnMut(Sprite),
    ) {
        let cell = self.cell();
        for layer in self.scenery.layers.iter().filter(|layer| layer.is_over == is_over) {
            let offset = layer.offset.map(f64::from);
            let mut place = |tile: &TileArt, corners: [[f64; 2]; 3]| {
                let corners = corners.map(|[x, y]| view.place([x + offset[0], y + offset[1]]));
                sprite(pictures, layer, tile, corners).filter(|sprite| view.shows(sprite)).map(&mut take)
            };
            let [columns, rows] = self.cells_in_sight(view, offset, self.overhang);
            for (row, tiles) in
                layer.grid.chunks(self.scenery.columns.into()).enumerate().take(rows.end).skip(rows.start)
            {
                for (column, &reference) in tiles.iter().enumerate().take(columns.end).skip(columns.start) {
                    let Some(tile) = self.tile(reference, milliseconds) else { continue };
                    let mut size = [tile.source[2], tile.source[3]].map(f64::from);
                    if reference.flips() & TileRef::DIAGONAL != 0 {
                        size.reverse();
                    }
                    let left = column as f64 * cell[0] + f64::from(tile.offset[0]);
                    let top = (row + 1) as f64 * cell[1] + f64::from(tile.offset[1]) - size[1];
                    place(tile, flipped(reference).map(|[x, y]| [left + x * size[0], top + y * size[1]]));
                }
            }
            for object in &layer.objects {
                let Some(tile) = self.tile(object.tile, milliseconds) else { continue };
                let (sine, cosine) = f64::from(object.degrees).to_radians().sin_cos();
                let centre = object.centre.map(f64::from);
                let turned = |corner: [f64; 2]| {
                    let [x, y] = [0, 1].map(|axis| (corner[axis] - 0.5) * f64::from(object.size[axis]));
                    [centre[0] + x * cosine - y * sine, centre[1] + x * sine + y * cosine]
                };
                place(tile, flipped(object.tile).map(turned));
            }
        }
    }

    /// The tile, or the frame that it shows at this time.
    fn tile(&self, reference: TileRef, milliseconds: u64) -> Option<&TileArt> {
        let tile = self.scenery.tiles.get(reference.index()?)?;
        let whole: u64 = tile.frames.iter().map(|(_, length)| u64::from(*length)).sum();
        let Some(now) = milliseconds.checked_rem(whole) else { return Some(tile) };
        let mut end = 0;
        let (frame, _) = tile.frames.iter().find(|(_, length)| {
            end += u64::from(*length);
            now < end
        })?;
        self.scenery.tiles.get(*frame as usize)
    }
}

fn sprite(pictures: &[&Arc<Picture>], layer: &SceneryLayer, tile: &TileArt, corners: [Point; 3]) -> Option<Sprite> {
    let picture = *pictures.get(tile.picture as usize)?;
    let is_sound = picture.has(tile.source) && corners.as_flattened().iter().all(|number| number.is_finite());
    let opacity = (layer.opacity * 255.0).round() as u8;
    is_sound.then(|| Sprite { picture: picture.clone(), source: tile.source, corners, opacity })
}

/// Where a tile's top left, top right and bottom left corners go, in a square from 0 to 1.
fn flipped(reference: TileRef) -> [[f64; 2]; 3] {
    let has = |flip| reference.flips() & flip != 0;
    [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0]].map(|[x, y]| {
        let [x, y] = if has(TileRef::DIAGONAL) { [y, x] } else { [x, y] };
        [if has(TileRef::HORIZONTAL) { 1.0 - x } else { x }, if has(TileRef::VERTICAL) { 1.0 - y } else { y }]
    })
}
