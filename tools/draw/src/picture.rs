//! Pictures as pixels, and parts of them placed on the screen.

use crate::{Colour, Point};
use std::fmt;
use std::io::Cursor;
use std::sync::Arc;
use vivarium_sync::ArtId;

/// The most pixels across or down a picture. Common graphics cards take no larger texture.
pub const MAX_PICTURE_SIDE: u32 = 8192;

pub struct Picture {
    /// Pictures with one id have the same pixels, so a painter can keep a texture under it.
    pub id: ArtId,
    pub width: u32,
    pub height: u32,
    /// Row by row.
    pub pixels: Vec<Colour>,
}

impl PartialEq for Picture {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl fmt::Debug for Picture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({} by {})", self.id, self.width, self.height)
    }
}

impl Picture {
    pub(crate) fn from_png(id: ArtId, bytes: &[u8], pixels_left: usize) -> Result<Self, String> {
        let mut decoder = png::Decoder::new(Cursor::new(bytes));
        decoder.set_transformations(png::Transformations::ALPHA | png::Transformations::STRIP_16);
        let mut reader = decoder.read_info().map_err(|error| error.to_string())?;
        let (width, height) = reader.info().size();
        if width.max(height) > MAX_PICTURE_SIDE {
            return Err(format!("it is {width} by {height} pixels, and the limit is {MAX_PICTURE_SIDE} each way"));
        }
        let count = width as usize * height as usize;
        if count > pixels_left {
            return Err(format!("all pictures together would have more than {} pixels", crate::MAX_ART_PIXELS));
        }
        let mut pixels = vec![[0; 4]; count];
        let frame = reader.next_frame(pixels.as_flattened_mut()).map_err(|error| error.to_string())?;
        if frame.color_type == png::ColorType::GrayscaleAlpha {
            let pairs = pixels.as_flattened().as_chunks().0.iter().take(count);
            pixels = pairs.map(|&[grey, opacity]| [grey, grey, grey, opacity]).collect();
        }
        Ok(Self { id, width, height, pixels })
    }

    /// True if a box of this left, top, width and height has some pixels, and lies within the picture.
    pub(crate) fn has(&self, [left, top, width, height]: [u32; 4]) -> bool {
        let is_inside = left.saturating_add(width) <= self.width && top.saturating_add(height) <= self.height;
        is_inside && width > 0 && height > 0
    }
}

/// A part of a picture, stretched with no smoothing.
#[derive(Debug, Clone, PartialEq)]
pub struct Sprite {
    pub picture: Arc<Picture>,
    /// Its left, top, width and height, which lie within the picture.
    pub source: [u32; 4],
    /// Where the top left, top right and bottom left corners of the source are drawn. This says how it is flipped and turned.
    pub corners: [Point; 3],
    pub opacity: u8,
}

impl Sprite {
    pub(crate) fn whole(picture: Arc<Picture>, min: Point, max: Point) -> Self {
        let source = [0, 0, picture.width, picture.height];
        Self { picture, source, corners: [min, [max[0], min[1]], [min[0], max[1]]], opacity: u8::MAX }
    }

    /// Where the bottom right corner of the source is drawn.
    pub fn last_corner(&self) -> Point {
        let [first, right, down] = self.corners;
        [0, 1].map(|axis| right[axis] + down[axis] - first[axis])
    }

    /// The top left and bottom right corners of the box round it.
    pub fn bounds(&self) -> [Point; 2] {
        let last = self.last_corner();
        let extreme = |pick: fn(f32, f32) -> f32| {
            [0, 1].map(|axis| self.corners.iter().fold(last[axis], |so_far, corner| pick(so_far, corner[axis])))
        };
        [extreme(f32::min), extreme(f32::max)]
    }

    /// Paints it over rows of `width` pixels.
    pub fn paint(&self, pixels: &mut [Colour], width: usize) {
        let [origin, right, down] = self.corners;
        let [across, along] = [right, down].map(|corner| [corner[0] - origin[0], corner[1] - origin[1]]);
        let area = across[0] * along[1] - across[1] * along[0];
        let [left, top, columns, rows] = self.source;
        let [min, max] = self.bounds();
        let first_column = min[0] as usize;
        for (y, row) in
            pixels.chunks_exact_mut(width.max(1)).enumerate().take(max[1].ceil() as usize).skip(min[1] as usize)
        {
            for (x, pixel) in row.iter_mut().enumerate().take(max[0].ceil() as usize).skip(first_column) {
                // These are the shares of the way across and down the source, at the middle of the pixel.
                let from = [x as f32 + 0.5 - origin[0], y as f32 + 0.5 - origin[1]];
                let u = (from[0] * along[1] - from[1] * along[0]) / area;
                let v = (from[1] * across[0] - from[0] * across[1]) / area;
                if (0.0..1.0).contains(&u) && (0.0..1.0).contains(&v) {
                    let column = left + ((u * columns as f32) as u32).min(columns - 1);
                    let line = top + ((v * rows as f32) as u32).min(rows - 1);
                    let colour = self.picture.pixels[(line * self.picture.width + column) as usize];
                    *pixel = over(colour, self.opacity, *pixel);
                }
            }
        }
    }
}

fn over(colour: Colour, opacity: u8, under: Colour) -> Colour {
    let share = u32::from(colour[3]) * u32::from(opacity) / 255;
    match share {
        0 => under,
        255 => colour,
        _ => {
            let rest = u32::from(under[3]) * (255 - share) / 255;
            let mix =
                |at: usize| ((u32::from(colour[at]) * share + u32::from(under[at]) * rest) / (share + rest)) as u8;
            [mix(0), mix(1), mix(2), (share + rest) as u8]
        }
    }
}
