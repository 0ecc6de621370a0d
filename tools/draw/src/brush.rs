//! Drawing on a board. A stroke is sent when it ends, as cells sent one by one would die before the next came.

use crate::hud::is_paused;
use crate::{Camera, Point, Shape, palette};
use serde::Deserialize;
use std::collections::BTreeSet;
use vivarium_sync::{Bitmap, Input, Manifest, Rect, Role, Scene, Vec2};

/// The most cells in a stamp or a stroke.
pub const MAX_STAMP_CELLS: usize = 10_000;
/// So many fit one input on any board.
const CELLS_AN_INPUT: usize = 80;

type Cell = (i32, i32);

/// What a press on a board does.
#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Tool {
    /// A stroke that begins on a live cell erases, so a click toggles.
    #[default]
    Draw,
    Erase,
    Move,
    Stamp(Vec<Cell>),
}

#[derive(Default)]
pub struct Brush {
    pub tool: Tool,
    stroke: Option<Stroke>,
}

struct Stroke {
    cells: BTreeSet<Cell>,
    last: Cell,
    alive: bool,
}

fn cell_under(scene: &Scene, camera: &Camera, point: Point) -> Option<Cell> {
    let (at, side) = (camera.to_world(point), scene.manifest.cell.filter(|&side| side > 0)?);
    (at == at.max(Vec2::ZERO).min(scene.manifest.world - Vec2::splat(1))).then(|| (at.x / side, at.y / side))
}

fn is_alive(scene: &Scene, at: Vec2, (column, row): Cell) -> bool {
    let mut under = scene.bodies.iter().filter(|body| body.bounds().overlaps(Rect::around(at, 0)));
    under.any(|body| {
        Bitmap::of(body, &scene.manifest)
            .is_none_or(|bitmap| bitmap.lit().any(|(x, y, _)| (column - x as i32, row - y as i32) == bitmap.corner))
    })
}

/// With its middle on a cell.
fn placed(stamp: &[Cell], (column, row): Cell) -> impl Iterator<Item = Cell> {
    let middle = |along: fn(&Cell) -> i32| {
        stamp.iter().map(along).min().unwrap_or(0).midpoint(stamp.iter().map(along).max().unwrap_or(0))
    };
    let (left, top) = (column.wrapping_sub(middle(|cell| cell.0)), row.wrapping_sub(middle(|cell| cell.1)));
    stamp.iter().take(MAX_STAMP_CELLS).map(move |(x, y)| (left.wrapping_add(*x), top.wrapping_add(*y)))
}

impl Brush {
    pub fn press(&mut self, scene: &Scene, camera: &Camera, point: Point) {
        self.stroke = cell_under(scene, camera, point).map(|cell| {
            let alive = self.tool != Tool::Erase && !is_alive(scene, camera.to_world(point), cell);
            Stroke { cells: [cell].into(), last: cell, alive }
        });
    }

    pub fn drag(&mut self, scene: &Scene, camera: &Camera, point: Point) {
        let Some((stroke, to)) = self.stroke.as_mut().zip(cell_under(scene, camera, point)) else { return };
        let from = std::mem::replace(&mut stroke.last, to);
        let steps = (to.0 - from.0).abs().max((to.1 - from.1).abs());
        let along = |from: i32, to: i32, step| {
            from + (f64::from(to - from) * f64::from(step) / f64::from(steps)).round() as i32
        };
        let line = (1..=steps).map(|step| (along(from.0, to.0, step), along(from.1, to.1, step)));
        let room = MAX_STAMP_CELLS - stroke.cells.len();
        stroke.cells.extend(line.take(room));
    }

    /// What to send, or why nothing is.
    pub fn release(&mut self, scene: &Scene) -> Result<Vec<Input>, String> {
        let (Some(Stroke { cells, last, alive }), Some((_, seat))) = (self.stroke.take(), &scene.me) else {
            return Ok(Vec::new());
        };
        let (cells, alive) = match &self.tool {
            Tool::Stamp(stamp) => (placed(stamp, last).collect(), true),
            _ => (Vec::from_iter(cells), alive),
        };
        let pieces = cells.chunks(CELLS_AN_INPUT).map(|cells| Input::Paint { cells: cells.into(), alive });
        if pieces.len() < 2 {
            return Ok(pieces.collect());
        }
        // The room judges each piece alone, and may make generations between them.
        if seat.role != Role::Host {
            let bank = scene.manifest.seat_values.iter().zip(&seat.values).find(|(name, _)| *name == Manifest::BANK);
            return match bank.filter(|(_, bank)| alive && **bank < cells.len() as i64) {
                Some((_, bank)) => Err(format!("That has {} cells, and your bank has {bank}", cells.len())),
                None => Ok(pieces.collect()),
            };
        }
        let action = |name| {
            scene
                .manifest
                .controls
                .all_actions()
                .position(|it| it == name)
                .map(|it| Input::Act { action: it as u16, step: None })
        };
        let (pause, resume) = action("pause").zip(action("resume")).filter(|_| !is_paused(scene)).unzip();
        Ok(pause.into_iter().chain(pieces).chain(resume).collect())
    }

    pub fn cancel(&mut self) {
        self.stroke = None;
    }

    /// A quarter turn clockwise.
    pub fn rotate(&mut self) {
        if let Tool::Stamp(cells) = &mut self.tool {
            cells.iter_mut().for_each(|cell| *cell = (cell.1.wrapping_neg(), cell.0));
        }
    }

    /// What a release would paint.
    pub fn preview(&self, scene: &Scene, camera: &Camera, pointer: Option<Point>, shapes: &mut Vec<Shape>) {
        let (Some(side), Some(player)) = (scene.manifest.cell, scene.player()) else { return };
        let hovered = pointer.and_then(|point| cell_under(scene, camera, point));
        let (cells, alive): (Vec<Cell>, _) = match (&self.tool, &self.stroke) {
            (Tool::Move, _) => return,
            (Tool::Stamp(stamp), _) => (hovered.into_iter().flat_map(|at| placed(stamp, at)).collect(), true),
            (_, Some(stroke)) => (stroke.cells.iter().copied().collect(), stroke.alive),
            (tool, None) => (hovered.into_iter().collect(), *tool == Tool::Draw),
        };
        let colour =
            if alive { palette::faded(palette::of_player(player), 0xa0) } else { palette::faded(palette::VOID, 0xc0) };
        for (column, row) in cells {
            let corner = Vec2::new(column.saturating_mul(side), row.saturating_mul(side));
            shapes.push(Shape::plain_box(
                camera.to_screen(corner),
                camera.to_screen(corner + Vec2::splat(side)),
                colour,
            ));
        }
    }
}
