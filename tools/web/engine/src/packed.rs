//! Shapes as numbers, so that a frame crosses into JavaScript in one copy. `page/paint.js` reads them.
//!
//! ```text
//! 0 disc       rgb, opacity, x, y, radius
//! 1 box        rgb, opacity, left, top, right, bottom, rounding
//! 2 triangle   rgb, opacity, three times x, y
//! 3 label      rgb, opacity, x, y, height, rgb of its edge; its text is the next of `labels`
//! 4 image      0, 0, left, top, right, bottom, columns; its RGBA bytes are `pixels`
//! ```
//!
//! Each record is nine numbers: its kind, these, and zeros. `rgb` is 0xRRGGBB, which a float holds exactly.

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
    pub fn pack(&mut self, shapes: Vec<Shape>) -> Vec<f32> {
        *self = Self::default();
        let records = shapes.into_iter().map(|shape| match shape {
            Shape::Disc { centre: [x, y], radius, colour } => record(0, colour, [x, y, radius, 0.0, 0.0, 0.0]),
            Shape::Box { min, max, rounding, colour } => {
                record(1, colour, [min[0], min[1], max[0], max[1], rounding, 0.0])
            }
            Shape::Triangle { corners: [a, b, c], colour } => record(2, colour, [a[0], a[1], b[0], b[1], c[0], c[1]]),
            Shape::Label { centre: [x, y], height, text } => {
                self.labels.push(text);
                record(3, TEXT, [x, y, height, rgb(VOID), 0.0, 0.0])
            }
            Shape::Image { min, max, columns, pixels } => {
                self.pixels = pixels.into_flattened();
                record(4, [0; 4], [min[0], min[1], max[0], max[1], columns as f32, 0.0])
            }
        });
        Vec::from_iter(records).into_flattened()
    }
}
