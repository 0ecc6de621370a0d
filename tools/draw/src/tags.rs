//! What is written and measured by a body: its bars, its label or its owner's name, and the mark of one's own sprite.

use crate::palette::{self, TEXT, VOID};
use crate::shape::moved;
use crate::{Point, Shape};
use vivarium_sync::fields::{at_path, type_at};
use vivarium_sync::{Bar, Fields, KindStyle, Scene, Type};

/// Longer names and labels end in an ellipsis. The inspector has all of a label.
const MAX_NAME_CHARS: usize = 20;
const MAX_LINE_CHARS: usize = 28;
const MAX_LINES: usize = 4;
const TEXT_HEIGHT: f32 = 13.0;
/// A body whose radius is fewer pixels than this has no tags.
const LEAST_RADIUS: f32 = 2.0;

/// The place of a body on the screen.
#[derive(Clone, Copy)]
pub struct Spot {
    pub centre: Point,
    /// Half of its width and of its height.
    pub half: Point,
    pub is_sprite: bool,
}

impl Spot {
    fn under(self) -> Point {
        [self.centre[0], self.centre[1] + self.half[1] + if self.is_sprite { 8.0 } else { 11.0 }]
    }
}

/// Adds a body's bars, and returns the top of them.
pub fn bars(spot: Spot, style: &KindStyle, fields: &Fields, scene: &Scene, shapes: &mut Vec<Shape>) -> f32 {
    let mut top = (spot.centre[1] - spot.half[1]).round();
    if spot.half[0] < LEAST_RADIUS {
        return top;
    }
    let width = (spot.half[0] * 1.6).clamp(12.0, 64.0).round();
    let height = (width / 9.0).clamp(2.0, 5.0).round();
    let left = (spot.centre[0] - width / 2.0).round();
    for bar in style.bars.iter().rev() {
        let Some(share) = fullness(bar, fields, scene) else { continue };
        top -= height + 3.0;
        let [red, green, blue] = bar.colour;
        let edge = [[left - 1.0, top - 1.0], [left + width + 1.0, top + height + 1.0]];
        shapes.push(Shape::plain_box(edge[0], edge[1], palette::faded(VOID, 0xd0)));
        let end = [left + (width * share).ceil(), top + height];
        shapes.extend((share > 0.0).then(|| Shape::plain_box([left, top], end, [red, green, blue, 0xff])));
    }
    top
}

fn fullness(bar: &Bar, fields: &Fields, scene: &Scene) -> Option<f32> {
    let value = at_path(fields, &bar.field)?.as_i64()?;
    let full = match (&bar.out_of, type_at(&scene.manifest.body_fields, &bar.field)?.required()) {
        (Some(path), _) => at_path(fields, path)?.as_i64()?,
        (None, Type::Int { most, .. }) => *most,
        (None, _) => return None,
    };
    Some((value as f32 / full.max(1) as f32).clamp(0.0, 1.0))
}

/// An arrow that points down at the player's own sprite, which has no ring as a disc has.
pub fn own_mark(spot: Spot, top: f32) -> [Shape; 2] {
    let middle = [spot.centre[0], top - 9.0];
    [(8.0, VOID), (5.0, TEXT)].map(|(size, colour)| {
        let corners = [[-1.0, -0.6], [1.0, -0.6], [0.0, 0.9]].map(|corner| moved(middle, corner, size));
        Shape::Triangle { corners, colour }
    })
}

/// It is on a large disc, and under anything else.
pub fn name(spot: Spot, name: &str) -> Option<Shape> {
    let mut text: String = name.chars().take(MAX_NAME_CHARS).collect();
    text.extend((text.len() < name.len()).then_some('…'));
    let radius = spot.half[0];
    let centre = if radius >= 30.0 && !spot.is_sprite { spot.centre } else { spot.under() };
    let height = if spot.is_sprite { TEXT_HEIGHT } else { (radius * 0.3).round().clamp(TEXT_HEIGHT, 28.0) };
    (radius >= LEAST_RADIUS).then_some(Shape::Label { centre, height, text })
}

/// The text of the field that a kind has for its label, if this body has that field.
pub fn label_text(style: &KindStyle, fields: &Fields, scene: &Scene) -> Option<String> {
    let path = style.label.as_ref()?;
    let value = at_path(fields, path).filter(|value| !value.is_null())?;
    Some(crate::hud::value_text(type_at(&scene.manifest.body_fields, path)?, value, scene))
}

pub fn label(spot: Spot, text: &str, shapes: &mut Vec<Shape>) {
    if spot.half[0] < LEAST_RADIUS {
        return;
    }
    let mut rest = text.trim();
    for line in 0..MAX_LINES {
        let end = match rest.char_indices().nth(MAX_LINE_CHARS) {
            Some((limit, _)) => rest[..limit].rfind(' ').unwrap_or(limit),
            None if rest.is_empty() => return,
            None => rest.len(),
        };
        let mut text = rest[..end].to_owned();
        rest = rest[end..].trim_start();
        text.extend((line == MAX_LINES - 1 && !rest.is_empty()).then_some('…'));
        let centre = moved(spot.under(), [0.0, TEXT_HEIGHT + 2.0], line as f32);
        shapes.push(Shape::Label { centre, height: TEXT_HEIGHT, text });
    }
}
