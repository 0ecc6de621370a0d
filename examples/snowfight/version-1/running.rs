//! Players' bodies, and the forts that are in their way.

use crate::{FORT, Rules, TICK_RATE};
use serde::{Deserialize, Serialize};
use vivarium::prelude::*;

const SPEED: i32 = 22 * UNIT;
const RADIUS: i32 = 2 * UNIT + UNIT / 2;
const FORT_SIZE: i32 = 4 * UNIT;

#[derive(Component, Default, Serialize, Deserialize)]
pub struct Runner {
    course: Vec2,
    /// The last course that was not zero.
    pub facing: Vec2,
    pub thaws_at: Tick,
    pub reloaded_at: Tick,
}

impl Runner {
    pub fn top_speed(&self, now: Tick) -> i32 {
        if now < self.thaws_at { 0 } else { SPEED }
    }
}

/// A body at its team's end of the field, where there are no forts.
pub fn at_home(team: usize, rules: &Rules, dice: &mut Dice) -> impl Bundle + use<> {
    let field = rules.field().grown(-2 * RADIUS);
    let (x, ahead) = if team == 0 { (field.min.x, 1) } else { (field.max.x, -1) };
    let position = Position(Vec2::new(x, dice.between(field.min.y, field.max.y)));
    let runner = Runner { facing: Vec2::new(ahead, 0), ..Runner::default() };
    (runner, position, Size(RADIUS), Velocity::default(), Trail::default())
}

/// Each has its like on the other side.
pub fn build_forts(rules: Res<Rules>, mut dice: ResMut<Dice>, mut spawner: Spawner) {
    let (field, ground) = (rules.field(), rules.field().grown(-4 * FORT_SIZE));
    let half = Rect { max: Vec2::new(field.centre().x - 2 * FORT_SIZE, ground.max.y), ..ground };
    for _ in 0..rules.forts {
        let place = dice.point_in(half);
        for place in [place, field.max - place] {
            spawner.spawn((FORT, Position(place), Size(FORT_SIZE)));
        }
    }
}

/// Whether a box of this size would overlap a fort there.
pub fn is_blocked(grid: &Grid, places: &Query<&Position>, position: Vec2, size: i32) -> bool {
    let (area, mut found) = (Rect::around(position, size), Vec::new());
    grid.near(area, &[FORT], &mut found);
    places
        .iter_many(found.iter().map(|near| near.entity))
        .flatten()
        .any(|fort| Rect::around(fort.0, FORT_SIZE).overlaps(area))
}

pub fn turn(inputs: Res<Inputs>, mut runners: Query<(&Owner, &mut Runner)>) {
    for (owner, mut runner) in &mut runners {
        if let Some(course) = inputs.steer_of(owner.0) {
            runner.course = course.capped(SPEED);
            runner.facing = if runner.course == Vec2::ZERO { runner.facing } else { runner.course };
        }
    }
}

/// One who meets a fort slides along it.
pub fn run(
    now: Res<Now>,
    rules: Res<Rules>,
    grid: Res<Grid>,
    places: Query<&Position>,
    mut runners: Query<(&Runner, &Position, &mut Velocity)>,
) {
    for (runner, position, mut velocity) in &mut runners {
        let wanted = position.0 + runner.course.capped(runner.top_speed(now.0)).scaled(1, TICK_RATE.into());
        let step = rules.field().grown(-RADIUS).nearest(wanted) - position.0;
        let is_free = |step: &Vec2| !is_blocked(&grid, &places, position.0 + *step, RADIUS);
        velocity.0 = [step, Vec2::new(step.x, 0), Vec2::new(0, step.y)].into_iter().find(is_free).unwrap_or_default();
    }
}
