use crate::Sprite;

/// Pixels from the top left corner of the screen.
pub type Point = [f32; 2];
/// Red, green, blue and opacity, not premultiplied.
pub type Colour = [u8; 4];

#[derive(Debug, Clone, PartialEq)]
pub enum Shape {
    Disc {
        centre: Point,
        radius: f32,
        colour: Colour,
    },
    Box {
        min: Point,
        max: Point,
        rounding: f32,
        colour: Colour,
    },
    Triangle {
        corners: [Point; 3],
        colour: Colour,
    },
    /// One line in [`TEXT`](crate::palette::TEXT), edged with [`VOID`](crate::palette::VOID).
    Label {
        centre: Point,
        height: f32,
        text: String,
    },
    /// Rows of pixels, stretched with no smoothing. A frame has at most one.
    Image {
        min: Point,
        max: Point,
        columns: usize,
        pixels: Vec<Colour>,
    },
    /// A circle, drawn with a line of this width.
    Ring {
        centre: Point,
        radius: f32,
        width: f32,
        colour: Colour,
    },
    Sprite(Sprite),
}

impl Shape {
    pub fn plain_box(min: Point, max: Point, colour: Colour) -> Self {
        Self::Box { min, max, rounding: 0.0, colour }
    }
}

pub(crate) fn moved([x, y]: Point, [right, down]: Point, times: f32) -> Point {
    [x + right * times, y + down * times]
}
