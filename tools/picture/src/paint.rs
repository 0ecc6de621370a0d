//! Shapes to pixels.

use crate::{Size, text};
use tiny_skia::{ColorU8, FillRule, LineJoin, Paint, Path, PathBuilder, Pixmap, PixmapPaint, Rect, Stroke, Transform};
use vivarium_draw::{Colour, Point, Shape, palette};

pub fn paint(shapes: &[Shape], size: Size) -> Option<Pixmap> {
    let mut pixmap = Pixmap::new(size.width.into(), size.height.into())?;
    for shape in shapes {
        // tiny-skia makes nothing of a shape with no area.
        paint_one(&mut pixmap, shape);
    }
    Some(pixmap)
}

fn solid([red, green, blue, opacity]: Colour) -> Paint<'static> {
    let mut paint = Paint::default();
    paint.set_color_rgba8(red, green, blue, opacity);
    paint
}

fn paint_one(pixmap: &mut Pixmap, shape: &Shape) -> Option<()> {
    let (path, colour) = match *shape {
        Shape::Disc { centre: [x, y], radius, colour } => (PathBuilder::from_circle(x, y, radius)?, colour),
        Shape::Box { min, max, rounding, colour } => (rounded_box(min, max, rounding)?, colour),
        Shape::Triangle { corners: [[x, y], rest @ ..], colour } => {
            let mut path = PathBuilder::new();
            path.move_to(x, y);
            rest.into_iter().for_each(|[x, y]| path.line_to(x, y));
            (path.finish()?, colour)
        }
        Shape::Label { centre, height, ref text } => {
            let path = text::outline(text, centre, height)?;
            // The font is thin, so a second stroke gives it weight.
            for (width, colour) in [(3.5, palette::VOID), (height / 30.0, palette::TEXT)] {
                let stroke = Stroke { width, line_join: LineJoin::Round, ..Stroke::default() };
                pixmap.stroke_path(&path, &solid(colour), &stroke, Transform::identity(), None);
            }
            (path, palette::TEXT)
        }
        Shape::Ring { centre: [x, y], radius, width, colour } => {
            let stroke = Stroke { width, ..Stroke::default() };
            pixmap.stroke_path(
                &PathBuilder::from_circle(x, y, radius)?,
                &solid(colour),
                &stroke,
                Transform::identity(),
                None,
            );
            return Some(());
        }
        Shape::Sprite(ref sprite) => {
            // The floor is opaque, and so premultiplying changes none of the pixels under a sprite.
            let width = pixmap.width() as usize;
            sprite.paint(pixmap.data_mut().as_chunks_mut().0, width);
            return Some(());
        }
        Shape::Image { min, max, columns, ref pixels } => {
            let rows = pixels.len() / columns;
            let mut image = Pixmap::new(columns as u32, rows as u32)?;
            for (to, &[red, green, blue, opacity]) in image.pixels_mut().iter_mut().zip(pixels) {
                *to = ColorU8::from_rgba(red, green, blue, opacity).premultiply();
            }
            let (across, down) = ((max[0] - min[0]) / columns as f32, (max[1] - min[1]) / rows as f32);
            let place = Transform::from_row(across, 0.0, 0.0, down, min[0], min[1]);
            pixmap.draw_pixmap(0, 0, image.as_ref(), &PixmapPaint::default(), place, None);
            return Some(());
        }
    };
    pixmap.fill_path(&path, &solid(colour), FillRule::Winding, Transform::identity(), None);
    Some(())
}

fn rounded_box([left, top]: Point, [right, bottom]: Point, rounding: f32) -> Option<Path> {
    if rounding == 0.0 {
        return Some(PathBuilder::from_rect(Rect::from_ltrb(left, top, right, bottom)?));
    }
    let mut path = PathBuilder::new();
    path.move_to(left, top + rounding);
    path.quad_to(left, top, left + rounding, top);
    path.line_to(right - rounding, top);
    path.quad_to(right, top, right, top + rounding);
    path.line_to(right, bottom - rounding);
    path.quad_to(right, bottom, right - rounding, bottom);
    path.line_to(left + rounding, bottom);
    path.quad_to(left, bottom, left, bottom - rounding);
    path.close();
    path.finish()
}
