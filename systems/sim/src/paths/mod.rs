//! Steers bodies round walls to where their game sends them. Searching has a budget for each tick, which counts tiles and
//! not time, so that a replay makes the same searches.

mod search;

use crate::{AppState, Id, Now, Position, Size, Terrain, Velocity};
use bevy_app::App;
use bevy_ecs::lifecycle::HookContext;
use bevy_ecs::prelude::*;
use bevy_ecs::world::DeferredWorld;
use search::{STEPS, Searcher, Tile};
use serde::{Deserialize, Serialize};
use vivarium_sync::{Rect, Tick, Vec2, Walls};

/// A body goes straight to a point that is within this many tiles, if the box round both is free.
const STRAIGHT_TILES: i32 = 4;
/// A route is hashed at each of its steps, so only this many are kept. The rest is searched for again.
const MAX_STEPS: usize = 512;
/// A route to a point that has moved is kept for at least this many ticks, and for as many as it has steps left.
const LEAST_ROUTE_TICKS: Tick = 6;

/// On a body in a room with a map: the room sets its [`Velocity`], right after [`Step::Movement`](crate::Step::Movement), so that it
/// goes to `point` by a short way round the walls, and stops there. It stands still while there is no way.
///
/// Change it as often as you like, and remove it to stop the body. Paths are for bodies that are no wider than a tile.
#[derive(Component, Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[require(Velocity, Route)]
#[component(on_remove = stop)]
pub struct Destination {
    pub point: Vec2,
    /// The length of its step in a tick.
    pub speed: i32,
}

fn stop(mut world: DeferredWorld, context: HookContext) {
    if let Some(mut velocity) = world.get_mut::<Velocity>(context.entity) {
        velocity.set_if_neq(Velocity::default());
    }
}

#[derive(Component, Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Route {
    /// The tile that it is making for now, if it has a route.
    next: Option<Tile>,
    /// The steps from there on, last first.
    steps: Vec<u8>,
    /// The tile that it was searched for, and when.
    goal: Tile,
    made_at: Tick,
}

/// How many tiles the searches of one tick may look at. A search that runs over is finished, and the ticks after it pay for that.
/// Whoever has gone longest without a search comes first, and the others keep to their old routes meanwhile. Insert your own in
/// [`Game::build`](crate::Game::build) to change it.
#[derive(Resource, Debug, Clone, Copy)]
pub struct PathBudget(pub u32);

impl Default for PathBudget {
    fn default() -> Self {
        Self(6000)
    }
}

/// The tiles that earlier searches have looked at beyond their ticks' budgets.
#[derive(Resource, Default, Serialize, Deserialize)]
pub(crate) struct Debt(u32);

/// It is made at the first search, and holds nothing that lasts from one to the next.
#[derive(Resource, Default)]
pub(crate) struct Scratch(Option<Searcher>);

fn is_straight(walls: &Walls, from: Vec2, size: i32, to: Vec2) -> bool {
    let (here, there) = (walls.tile_at(from), walls.tile_at(to));
    let apart = (here.0 - there.0).abs().max((here.1 - there.1).abs());
    // The body need not fit at its goal: it slides as near as it can.
    apart == 0 || apart <= STRAIGHT_TILES && !walls.blocks(Rect::around(from, size).union(Rect::around(to, 0)))
}

impl Route {
    /// Moves on from the tile that the body has reached. Forgets the route if the body is far from it, as after a jump.
    fn follow(this: &mut Mut<Self>, here: Tile) {
        match this.next {
            Some(next) if next == here => {
                let step = this.steps.pop().and_then(|step| STEPS.get(usize::from(step)));
                this.next = step.map(|(x, y)| (next.0 + x, next.1 + y));
            }
            Some(next) if next.0.abs_diff(here.0).max(next.1.abs_diff(here.1)) > 1 => this.next = None,
            _ => {}
        }
    }

    fn is_stale(&self, now: Tick, goal: Tile) -> bool {
        self.next.is_none()
            || self.goal != goal && now >= self.made_at.saturating_add(LEAST_ROUTE_TICKS.max(self.steps.len() as Tick))
    }
}

pub(crate) fn steer(
    now: Res<Now>,
    terrain: Res<Terrain>,
    budget: Res<PathBudget>,
    mut debt: ResMut<Debt>,
    mut scratch: ResMut<Scratch>,
    mut bodies: Query<(Entity, &Id, &Position, Option<&Size>, &Destination, &mut Route, &mut Velocity)>,
) {
    let aim = |velocity: &mut Mut<Velocity>, from: Vec2, to: Option<Vec2>, speed: i32| {
        let wanted = to.map_or(Vec2::ZERO, |to| (to - from).capped(speed));
        // Rounding alone would change the velocity in most ticks, and each change costs every viewer a byte.
        if wanted == Vec2::ZERO || !(wanted - velocity.0).is_within(speed / 16, Vec2::ZERO) {
            velocity.set_if_neq(Velocity(wanted));
        }
    };
    let mut waiting = Vec::new();
    for (entity, id, &Position(position), size, destination, mut route, mut velocity) in &mut bodies {
        if is_straight(&terrain, position, size.map_or(0, |size| size.0), destination.point) {
            if route.next.is_some() {
                *route = Route { made_at: route.made_at, ..Route::default() };
            }
            aim(&mut velocity, position, Some(destination.point), destination.speed);
            continue;
        }
        Route::follow(&mut route, terrain.tile_at(position));
        if route.is_stale(now.0, terrain.tile_at(destination.point)) {
            waiting.push((route.made_at, *id, entity));
        }
        aim(&mut velocity, position, route.next.map(|tile| terrain.centre_of(tile)), destination.speed);
    }
    waiting.sort_unstable_by_key(|(made_at, id, _)| (*made_at, *id));
    let mut spent = debt.0;
    for (.., entity) in waiting {
        let Some(Ok((_, _, &Position(position), _, destination, mut route, mut velocity))) =
            (spent < budget.0).then(|| bodies.get_mut(entity))
        else {
            break;
        };
        let here = terrain.tile_at(position);
        let goal = terrain.tile_at(destination.point);
        let (mut steps, looked_at) = scratch.0.get_or_insert_with(|| Searcher::new(&terrain)).find(here, goal);
        spent = spent.saturating_add(looked_at);
        steps.drain(..steps.len().saturating_sub(MAX_STEPS));
        *route = Route { next: Some(here), steps, goal, made_at: now.0 };
        Route::follow(&mut route, here);
        aim(&mut velocity, position, route.next.map(|tile| terrain.centre_of(tile)), destination.speed);
    }
    debt.0 = spent.saturating_sub(budget.0);
}

pub(crate) fn register(app: &mut App) {
    app.init_resource::<PathBudget>()
        .init_resource::<Scratch>()
        .state_resource("vivarium: path debt", Debt::default())
        .state::<Destination>("vivarium: destination")
        .state::<Route>("vivarium: route");
}
