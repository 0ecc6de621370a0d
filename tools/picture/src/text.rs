//! A line of text as a path. The font has Latin, Greek and Cyrillic; any other letter is drawn as a question mark.

use std::sync::LazyLock;
use tiny_skia::{Path, PathBuilder, Transform};
use ttf_parser::{Face, GlyphId, OutlineBuilder};
use vivarium_draw::Point;

static FONT: LazyLock<Face> =
    LazyLock::new(|| Face::parse(epaint_default_fonts::UBUNTU_LIGHT, 0).expect("the font is built in"));

/// Each with its width, in the font's units.
fn glyphs(text: &str) -> impl Iterator<Item = (GlyphId, f32)> {
    let glyphs = text.chars().filter_map(|letter| FONT.glyph_index(letter).or(FONT.glyph_index('?')));
    glyphs.map(|glyph| (glyph, FONT.glyph_hor_advance(glyph).unwrap_or(0).into()))
}

pub fn width(text: &str, height: f32) -> f32 {
    glyphs(text).map(|(_, width)| width).sum::<f32>() * height / f32::from(FONT.units_per_em())
}

pub fn outline(text: &str, [x, y]: Point, height: f32) -> Option<Path> {
    let mut pen = Pen { path: PathBuilder::new(), left: 0.0 };
    for (glyph, width) in glyphs(text) {
        FONT.outline_glyph(glyph, &mut pen);
        pen.left += width;
    }
    let scale = height / f32::from(FONT.units_per_em());
    let place = Transform::from_row(scale, 0.0, 0.0, -scale, x - pen.left * scale / 2.0, (y + height * 0.35).round());
    pen.path.finish()?.transform(place)
}

struct Pen {
    path: PathBuilder,
    left: f32,
}

impl OutlineBuilder for Pen {
    fn move_to(&mut self, x: f32, y: f32) {
        self.path.move_to(self.left + x, y);
    }

    fn line_to(&mut self, x: f32, y: f32) {
        self.path.line_to(self.left + x, y);
    }

    fn quad_to(&mut self, x1: f32, y1: f32, x: f32, y: f32) {
        self.path.quad_to(self.left + x1, y1, self.left + x, y);
    }

    fn curve_to(&mut self, x1: f32, y1: f32, x2: f32, y2: f32, x: f32, y: f32) {
        self.path.cubic_to(self.left + x1, y1, self.left + x2, y2, self.left + x, y);
    }

    fn close(&mut self) {
        self.path.close();
    }
}
