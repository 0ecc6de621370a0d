use crate::Point;
use vivarium_sync::{Manifest, Rect, Vec2, to_units};

/// Where the screen is in the world.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Camera {
    /// In units.
    pub centre: [f64; 2],
    /// Pixels for each unit.
    pub scale: f64,
    pub screen: Point,
}

impl Camera {
    /// The whole world, with a margin.
    pub fn fitting(manifest: &Manifest, screen: Point) -> Self {
        let world = manifest.world.to_units();
        let scale = |axis: usize| 0.96 * f64::from(screen[axis].max(1.0)) / world[axis];
        Self { centre: world.map(|side| side / 2.0), scale: scale(0).min(scale(1)), screen }.snapped(manifest)
    }

    /// On a board or a map, with its cells on whole pixels, so that all are as large and as sharp.
    pub fn snapped(mut self, manifest: &Manifest) -> Self {
        let cell = manifest.cell.map(to_units).filter(|cell| cell * self.scale >= 3.0);
        let tile =
            manifest.walls.as_ref().map(|walls| to_units(walls.tile().x)).filter(|tile| tile * self.scale >= 8.0);
        if let Some(side) = cell.or(tile) {
            self.scale = (side * self.scale + 1e-6).floor() / side;
            for (centre, pixels) in self.centre.iter_mut().zip(self.screen) {
                let middle = f64::from(pixels) / 2.0;
                // On a map the followed sprite stays on one whole pixel, or it would tremble.
                let anchor = if cell.is_some() { middle } else { middle.floor() };
                *centre = (middle - (anchor - *centre * self.scale).round()) / self.scale;
            }
        }
        self
    }

    pub fn to_screen(&self, at: Vec2) -> Point {
        let at = at.to_units();
        [0, 1].map(|axis| ((at[axis] - self.centre[axis]) * self.scale) as f32 + self.screen[axis] / 2.0)
    }

    /// In units.
    pub fn under(&self, point: Point) -> [f64; 2] {
        [0, 1].map(|axis| self.centre[axis] + f64::from(point[axis] - self.screen[axis] / 2.0) / self.scale)
    }

    pub fn to_world(&self, point: Point) -> Vec2 {
        let [x, y] = self.under(point);
        Vec2::from_units(x, y)
    }

    pub fn pixels(&self, length: i32) -> f32 {
        (to_units(length) * self.scale) as f32
    }

    pub fn area(&self) -> Rect {
        Rect { min: self.to_world([0.0; 2]), max: self.to_world(self.screen) }
    }

    /// The corners of the part of a box that is on the screen. The second is the first point outside it.
    pub(crate) fn clipped(&self, min: Vec2, end: Vec2) -> [Point; 2] {
        [min, end].map(|at| {
            let [x, y] = self.to_screen(at);
            [x.clamp(0.0, self.screen[0]), y.clamp(0.0, self.screen[1])]
        })
    }
}
