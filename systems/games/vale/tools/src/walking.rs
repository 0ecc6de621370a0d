//! Steers a hero round the walls.

use crate::sight::Sight;
use pathfinding::directed::bfs::bfs;
use std::time::Duration;
use vivarium_client::{Input, Vec2, Walls, from_units};

type Tile = (i32, i32);

/// A route is found anew this often, since the hero can be pushed off it, or rise somewhere else.
const ROUTE_LIFE: Duration = Duration::from_secs(2);
/// The hero heads for a tile up to so many steps along its route.
const LOOKAHEAD: usize = 3;
/// It keeps its course unless the new one differs by more than about ten degrees.
const LEAST_TURN: f64 = 17.0;
/// This is far above a hero's top speed, which the room then caps it to.
const PACE: f64 = 100.0;

#[derive(Default)]
pub struct Walker {
    /// The last tile is the next.
    route: Vec<Tile>,
    routed_at: Option<Duration>,
    course: Vec2,
}

impl Walker {
    /// With no `goal`, the hero stops. It gives `None` if the course is right as it is.
    pub fn steer(&mut self, now: Duration, sight: &Sight, goal: Option<Vec2>) -> Option<Input> {
        let here = sight.hero.position;
        let walls = sight.mirror.manifest().walls_for(sight.hero.kind);
        let goal = goal.filter(|goal| !sight.is_near(*goal, 2.5));
        let aim = goal.map(|goal| walls.and_then(|walls| self.waypoint(now, walls, here, goal)).unwrap_or(goal));
        let course = aim.map_or(Vec2::ZERO, |aim| (aim - here).with_length(from_units(PACE)));
        if course.is_within(from_units(LEAST_TURN), self.course) {
            return None;
        }
        self.course = course;
        Some(Input::Steer(course))
    }

    /// Gives `None` if the goal is in plain sight, or no route leads to it.
    fn waypoint(&mut self, now: Duration, walls: &Walls, here: Vec2, goal: Vec2) -> Option<Vec2> {
        if walls.line_of_sight(here, goal) {
            return None;
        }
        if self.routed_at.is_none_or(|at| now - at >= ROUTE_LIFE) {
            self.routed_at = Some(now);
            self.route = route(walls, walls.tile_at(goal), walls.tile_at(here)).unwrap_or_default();
        }
        let is_in_sight = |tile: &Tile| walls.line_of_sight(here, walls.centre_of(*tile));
        let reached = self.route.iter().position(|tile| *tile == walls.tile_at(here));
        self.route.truncate(reached.unwrap_or(usize::MAX));
        let ahead = &self.route[self.route.len().saturating_sub(LOOKAHEAD)..];
        ahead.iter().find(|tile| is_in_sight(tile)).or(ahead.last()).map(|tile| walls.centre_of(*tile))
    }
}

fn route(walls: &Walls, from: Tile, to: Tile) -> Option<Vec<Tile>> {
    let is_open = |&(column, row): &Tile| {
        let is_on_the_map = (0..walls.columns().into()).contains(&column) && (0..walls.rows().into()).contains(&row);
        is_on_the_map && !walls.is_solid(column, row)
    };
    let steps = |&(column, row): &Tile| {
        [(column + 1, row), (column - 1, row), (column, row + 1), (column, row - 1)].into_iter().filter(is_open)
    };
    bfs(&from, steps, |tile| *tile == to)
}
