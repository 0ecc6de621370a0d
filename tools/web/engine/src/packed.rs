//! Shapes as numbers, so that a frame crosses into JavaScript in one copy. `page/paint.js` reads them.
//!
//! ```text
//! 0 disc       rgb, opacity, x, y, radius
//! 1 box        rgb, opacity, left, top, right, bottom, rounding
//! 2 triangle   rgb, opacity, three times x, y
//! 3 label      rgb, opacity, x, y, height, rgb of its edge; its text is the next of `labels`
//! 4 image      0, 0, left, top, right, bottom, columns; its RGBA bytes are `pixels`
//! 5 ring       rgb, opacity, x, y, radius, width
//! 6 sprite     its picture's number, opacity, x and y of three corners; then left, top, width and height in the picture
//! ```
//!
//! Each record is nine numbers: its kind, these, and zeros. A sprite has thirteen. `rgb` is 0xRRGGBB, which a float holds
//! exactly.

use vivarium_draw::Pictures;
use vivarium_draw::palette::{TEXT, VOID};
use vivarium_draw::{Colour, Shape};

#[derive(Default)]
pub struct Packed {
    pub labels: Vec<String>,
    pub pixels: Vec<u8>,
}

fn rgb(colour: Colour) -> f32 {
    (u32::from_be_bytes(colour) >> 8) as f32
}

fn record(kind: u8, colour: Colour, [a, b, c, d, e, f]: [f32; 6]) -> [f32; 9] {
    [kind.into(), rgb(colour), colour[3].into(), a, b, c, d, e, f]
}

impl Packed {
    pub fn pack(&mut self, shapes: Vec<Shape>, pictures: &mut Pictures) -> Vec<f32> {
        *self = Self::default();
        let mut numbers = Vec::with_capacity(13 * shapes.len());
        for shape in shapes {
            match shape {
                Shape::Disc { centre: [x, y], radius, colour } => {
                    numbers.extend(record(0, colour, [x, y, radius, 0.0, 0.0, 0.0]));
                }
                Shape::Box { min, max, rounding, colour } => {
                    numbers.extend(record(1, colour, [min[0], min[1], max[0], max[1], rounding, 0.0]));
                }
                Shape::Triangle { corners: [a, b, c], colour } => {
                    numbers.extend(record(2, colour, [a[0], a[1], b[0], b[1], c[0], c[1]]));
                }
                Shape::Label { centre: [x, y], height, text } => {
                    self.labels.push(text);
                    numbers.extend(record(3, TEXT, [x, y, height, rgb(VOID), 0.0, 0.0]));
                }
                Shape::Image { min, max, columns, pixels } => {
                    self.pixels = pixels.into_flattened();
                    numbers.extend(record(4, [0; 4], [min[0], min[1], max[0], max[1], columns as f32, 0.0]));
                }
                Shape::Ring { centre: [x, y], radius, width, colour } => {
                    numbers.extend(record(5, colour, [x, y, radius, width, 0.0, 0.0]));
                }
                Shape::Sprite(sprite) => {
                    numbers.extend([6.0, pictures.number_of(&sprite.picture) as f32, sprite.opacity.into()]);
                    numbers.extend(sprite.corners.as_flattened());
                    numbers.extend(sprite.source.map(|length| length as f32));
                }
            }
        }
        numbers
    }
}
