//! A board, or a map with walls, as rows of text.

use std::ops::Range;
use vivarium_sync::{Bitmap, Body, Manifest, PlayerId, Rect, Vec2, Walls};

/// The most cells drawn across and down. Of a larger area, the middle is drawn.
const MAX_BOARD_SIDE: i32 = 128;

/// The width and height of what one glyph stands for: a board's cell, or else a map's tile.
fn cell_of(manifest: &Manifest) -> Option<Vec2> {
    manifest.cell.filter(|&side| side > 0).map(Vec2::splat).or(manifest.walls.as_ref().map(Walls::tile))
}

/// The columns and rows that are drawn of `area`.
fn cells_of(cell: Vec2, area: Rect) -> [Range<i32>; 2] {
    let along = |low: i32, high: i32, side: i32| {
        let first = low.max(0) / side;
        let end = (high.max(0) / side).saturating_add(1);
        let first = first + (end - first - MAX_BOARD_SIDE).max(0) / 2;
        first..end.min(first.saturating_add(MAX_BOARD_SIDE))
    };
    [along(area.min.x, area.max.x, cell.x), along(area.min.y, area.max.y, cell.y)]
}

/// Says which part of the board or the map is drawn of `area`, unless that is all of it.
pub fn place_of_board(manifest: &Manifest, area: Rect) -> Option<String> {
    let cell = cell_of(manifest)?;
    let [columns, rows] = cells_of(cell, area);
    let is_all = (columns.len() as i32, rows.len() as i32) == (manifest.world.x / cell.x, manifest.world.y / cell.y);
    (!is_all)
        .then(|| format!("columns {} to {}, rows {} to {}", columns.start, columns.end - 1, rows.start, rows.end - 1))
}

/// A line for each row, with each body's glyph in its cells. `None` unless the world is a board that is drawn whole.
pub fn board(manifest: &Manifest, bodies: &[Body]) -> Option<Vec<String>> {
    let area = Rect { min: Vec2::ZERO, max: manifest.world - Vec2::splat(1) };
    let is_whole = manifest.cell.is_some() && place_of_board(manifest, area).is_none();
    is_whole.then(|| board_within(manifest, bodies, area))?
}

pub fn board_within(manifest: &Manifest, bodies: &[Body], area: Rect) -> Option<Vec<String>> {
    draw(manifest, bodies.iter().map(|body| (body, glyph(body, manifest))), area)
}

/// The same, but the bodies of the player `me` are `@`, and lie over the others.
pub fn map_within(manifest: &Manifest, bodies: &[Body], area: Rect, me: PlayerId) -> Option<Vec<String>> {
    let own = bodies.iter().filter(|body| body.owner == Some(me)).map(|body| (body, '@'));
    draw(manifest, bodies.iter().map(|body| (body, glyph(body, manifest))).chain(own), area)
}

fn draw<'a>(manifest: &Manifest, bodies: impl Iterator<Item = (&'a Body, char)>, area: Rect) -> Option<Vec<String>> {
    let cell = cell_of(manifest)?;
    let [columns, lines] = cells_of(cell, area);
    let ground = |column: i32, row: i32| {
        let corner = Vec2::new(column.saturating_mul(cell.x), row.saturating_mul(cell.y));
        if is_wall(manifest, corner) { '#' } else { '.' }
    };
    let mut rows = Vec::from_iter(lines.clone().map(|row| Vec::from_iter(columns.clone().map(|x| ground(x, row)))));
    for (body, glyph) in bodies {
        let mut mark = |column: i32, row: i32| {
            if columns.contains(&column) && lines.contains(&row) {
                rows[(row - lines.start) as usize][(column - columns.start) as usize] = glyph;
            }
        };
        match Bitmap::of(body, manifest) {
            Some(bitmap @ Bitmap { corner: (left, top), .. }) => {
                bitmap.lit().for_each(|(x, y, _)| mark(left.saturating_add(x as i32), top.saturating_add(y as i32)));
            }
            None => mark(body.position.x.div_euclid(cell.x), body.position.y.div_euclid(cell.y)),
        }
    }
    // A character is about half as wide as it is tall.
    Some(rows.iter().map(|row| row.iter().flat_map(|&glyph| [' ', glyph]).skip(1).collect()).collect())
}

pub fn is_wall(manifest: &Manifest, point: Vec2) -> bool {
    manifest.walls.as_ref().is_some_and(|walls| walls.blocks(Rect { min: point, max: point }))
}

pub fn glyph(body: &Body, manifest: &Manifest) -> char {
    manifest.kinds.get(usize::from(body.kind)).map(|kind| kind.glyph).filter(|glyph| !glyph.is_control()).unwrap_or('?')
}
