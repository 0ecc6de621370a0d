//! A map's solid tiles in one colour, for when its art is missing.

use crate::map::MAX_CELLS_IN_SIGHT;
use crate::palette::WALL;
use crate::picture::{Picture, Sprite};
use crate::{Camera, Shape};
use std::sync::Arc;
use vivarium_sync::{ArtId, Vec2, Walls};

#[derive(Default)]
pub struct PlainWalls {
    /// The walls that were last seen from far, with a pixel for each tile.
    overview: Option<(Walls, Arc<Picture>)>,
}

impl PlainWalls {
    pub fn draw(&mut self, walls: &Walls, camera: &Camera, shapes: &mut Vec<Shape>) {
        let corner = |column: i32, row: i32| {
            camera.to_screen(Vec2::new(column * walls.tile().x, row * walls.tile().y)).map(f32::round)
        };
        let (left, top) = walls.tile_at(camera.area().min);
        let (right, bottom) = walls.tile_at(camera.area().max);
        let columns = left.max(0)..(right + 1).min(walls.columns().into());
        let rows = top.max(0)..(bottom + 1).min(walls.rows().into());
        if columns.len() * rows.len() > MAX_CELLS_IN_SIGHT {
            self.overview.take_if(|(known, _)| known != walls);
            let (_, picture) = self.overview.get_or_insert_with(|| (walls.clone(), overview(walls).into()));
            let end = corner(walls.columns().into(), walls.rows().into());
            return shapes.push(Shape::Sprite(Sprite::whole(picture.clone(), corner(0, 0), end)));
        }
        let columns = Vec::from_iter(columns);
        for row in rows {
            let runs = columns.chunk_by(|&one, &next| walls.is_solid(one, row) == walls.is_solid(next, row));
            for run in runs.filter(|run| walls.is_solid(run[0], row)) {
                shapes.push(Shape::plain_box(corner(run[0], row), corner(run[0] + run.len() as i32, row + 1), WALL));
            }
        }
    }
}

fn overview(walls: &Walls) -> Picture {
    let cells = (0..walls.rows()).flat_map(|row| (0..walls.columns()).map(move |column| (column.into(), row.into())));
    let pixels = Vec::from_iter(cells.map(|(column, row)| if walls.is_solid(column, row) { WALL } else { [0; 4] }));
    let id = ArtId::of(format!("{} {}", ArtId::of(pixels.as_flattened()), walls.columns()).as_bytes());
    Picture { id, width: walls.columns().into(), height: walls.rows().into(), pixels }
}
