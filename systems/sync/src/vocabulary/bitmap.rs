//! The picture on a body whose shape is [`Shape::Bitmap`].
//!
//! ```text
//! data    up to 9 planes, one after another. Whatever is missing from the end is zeros
//! plane   a bit for each cell of the body's square, row by row, lowest bit first, padded to a byte
//! ```
//!
//! The first plane says which cells are lit. The others hold the bits of each lit cell's colour number, lowest first.
//! Colour 0 is the kind's own, and [`Notice::Colours`](crate::Notice::Colours) says whose the others are.

use crate::{Body, Manifest, Shape};

const COLOUR_PLANES: usize = 8;

#[derive(Debug, Clone, Copy)]
pub struct Bitmap<'a> {
    /// The column and row of its top left cell on the board.
    pub corner: (i32, i32),
    /// In cells.
    pub side: usize,
    data: &'a [u8],
}

impl<'a> Bitmap<'a> {
    /// The most cells across a bitmap. One plane then fills a body's data.
    pub const MAX_SIDE: usize = 724;

    /// `None` unless the body is a bitmap on a board.
    pub fn of(body: &'a Body, manifest: &Manifest) -> Option<Self> {
        manifest.kinds.get(usize::from(body.kind)).filter(|kind| kind.shape == Shape::Bitmap)?;
        let (cell, corner) = (manifest.cell.filter(|&side| side > 0)?, body.bounds().min);
        let side = usize::try_from(2 * i64::from(body.size) / i64::from(cell)).ok();
        Some(Self {
            corner: (corner.x.div_euclid(cell), corner.y.div_euclid(cell)),
            side: side.filter(|side| (1..=Self::MAX_SIDE).contains(side))?,
            data: body.data.as_deref().unwrap_or_default(),
        })
    }

    /// Each lit cell, in reading order: its column and row within the bitmap, and its colour number.
    pub fn lit(self) -> impl Iterator<Item = (usize, usize, u8)> + 'a {
        let (cells, data) = (self.side * self.side, self.data);
        let plane_bytes = cells.div_ceil(8);
        let bit =
            move |plane: usize, at: usize| data.get(plane * plane_bytes + at / 8).map_or(0, |it| it >> (at % 8) & 1);
        let busy_bytes = data.iter().take(plane_bytes).enumerate().filter(|(_, byte)| **byte != 0);
        let lit =
            busy_bytes.flat_map(|(byte, _)| byte * 8..byte * 8 + 8).filter(move |&at| at < cells && bit(0, at) == 1);
        lit.map(move |at| {
            let colour = (0..COLOUR_PLANES).fold(0, |colour, place| colour | bit(1 + place, at) << place);
            (at % self.side, at / self.side, colour)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{BodyId, KindStyle, UNIT, Vec2};

    #[test]
    fn planes_give_lit_cells_and_their_colours_and_may_be_cut_short() {
        let mut manifest = Manifest::new("board", Vec2::splat(8 * UNIT), 1);
        (manifest.cell, manifest.kinds) = (Some(UNIT), vec![KindStyle::new("tile", Shape::Bitmap, [0; 3])]);
        let mut body = Body::new(BodyId(1), 0, Vec2::new(6 * UNIT, 2 * UNIT), 2 * UNIT);
        body.data = Some([0b0010_0001, 0b1000_0000, 0b0010_0000, 0b1000_0000, 0b0010_0010].into());
        let bitmap = Bitmap::of(&body, &manifest).unwrap();
        assert_eq!((bitmap.corner, bitmap.side), ((4, 0), 4));
        assert_eq!(bitmap.lit().collect::<Vec<_>>(), [(0, 0, 0), (1, 1, 3), (3, 3, 1)]);
    }
}
