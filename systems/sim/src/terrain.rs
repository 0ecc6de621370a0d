//! The walls of a room that has a map, and how they stop bodies.

use crate::hashes::Concern;
use crate::seating::Setting;
use crate::state::Watch;
use crate::{Dice, Kind, Position, Size, Velocity};
use bevy_app::App;
use bevy_ecs::prelude::*;
use serde::{Deserialize, Serialize};
use vivarium_sync::{Rect, Vec2, Walls};

/// The manifest's walls. Only a room that has some has this resource.
#[derive(Resource)]
pub struct Terrain(Walls);

impl std::ops::Deref for Terrain {
    type Target = Walls;

    fn deref(&self) -> &Walls {
        &self.0
    }
}

impl Terrain {
    /// A random point of `area` at which a body of this size is clear of the walls. It is `None` if a hundred tries find none.
    pub fn free_spot(&self, area: Rect, size: i32, dice: &mut Dice) -> Option<Vec2> {
        (0..100).map(|_| dice.point_in(area)).find(|point| !self.blocks(Rect::around(*point, size)))
    }
}

/// On a body of a solid kind that a wall has held back in this tick: the step that it did take. Its [`Velocity`] stays as the
/// game set it, so the body goes on once the way is free.
#[derive(Component, Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Blocked(pub Vec2);

/// Takes the place of [`advance`](crate::bodies::advance).
pub(crate) fn advance(
    setting: Res<Setting>,
    mut bodies: Query<(Entity, &mut Position, &Velocity, Option<&Kind>, Option<&Size>, Option<&mut Blocked>)>,
    stopped: Query<Entity, (With<Blocked>, Without<Velocity>)>,
    mut commands: Commands,
) {
    for (entity, mut position, &Velocity(wanted), kind, size, blocked) in &mut bodies {
        let walls = kind.filter(|_| wanted != Vec2::ZERO).and_then(|kind| setting.manifest.walls_for(kind.0));
        let step = walls.map_or(wanted, |walls| walls.slide(position.0, size.map_or(0, |size| size.0), wanted));
        if step != Vec2::ZERO {
            position.0 = position.0 + step;
        }
        match blocked {
            Some(_) if step == wanted => _ = commands.entity(entity).remove::<Blocked>(),
            Some(mut blocked) => _ = blocked.set_if_neq(Blocked(step)),
            None if step != wanted => _ = commands.entity(entity).insert(Blocked(step)),
            None => {}
        }
    }
    for entity in &stopped {
        commands.entity(entity).remove::<Blocked>();
    }
}

pub(crate) fn register(app: &mut App, walls: &Walls) {
    app.insert_resource(Terrain(walls.clone())).watched::<Blocked>("vivarium: blocked", Concern::Body);
}
