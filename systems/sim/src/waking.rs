//! Lets creatures sleep while no player is near, so that a large world costs only what is being played in.

use crate::paths::Destination;
use crate::{AppState, FixedTick, Grid, Id, Kind, Owner, Position, Step, Velocity, interest};
use bevy_app::App;
use bevy_ecs::entity::EntityHashMap;
use bevy_ecs::prelude::*;
use serde::{Deserialize, Serialize};
use vivarium_sync::{PlayerId, Rect, Vec2};

/// On a body of a kind that [wakes](crate::Schema::wakes), while a player's body is in range. It names the nearest one, and is
/// brought up to date just before [`Step::Bots`]. A body that falls asleep stops, and loses its [`Destination`].
///
/// The engine does not know what hides a player from a creature: look at [`Hidden`](crate::Hidden) and the walls for that.
#[derive(Component, Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Awake {
    pub player: PlayerId,
    pub body: Id,
    pub position: Vec2,
}

/// Each kind that wakes, with its range.
#[derive(Resource)]
struct Wakings(Vec<(Kind, i32)>);

/// A square of the world, and a player's body whose range, in that box, reaches into it.
type Reach = ((i32, i32), Rect, Awake);

/// With the square of its distance. The `reaches` are in order of id, so of two that are as near, the older wins.
fn nearest_waker(reaches: &[Reach], creature: Id, place: Vec2, range: i32) -> Option<(u64, Awake)> {
    let square = |one: i32, other| u64::from(one.abs_diff(other)).pow(2);
    let mut least = square(range, 0) + 1;
    let mut nearest = None;
    for (.., waker) in reaches {
        let distance = square(place.x, waker.position.x).saturating_add(square(place.y, waker.position.y));
        if distance < least && waker.body != creature {
            least = distance;
            nearest = Some(waker);
        }
    }
    nearest.map(|waker| (least, *waker))
}

fn wake(
    wakings: Res<Wakings>,
    grid: Res<Grid>,
    owned: Query<(&Id, &Owner, &Position), With<Kind>>,
    places: Query<(&Position, &Kind)>,
    mut awake: Query<(Entity, &mut Awake, Option<&mut Velocity>)>,
    mut commands: Commands,
) {
    let mut nearest = EntityHashMap::with_capacity(awake.iter().len());
    let wakers = Vec::from_iter(owned.iter().map(|(&body, &Owner(player), &Position(position))| Awake {
        player,
        body,
        position,
    }));
    for &(kind, range) in &wakings.0 {
        // The world is cut into squares, so that a creature is looked up once, however many players are in range of it.
        let side = range.saturating_mul(2).max(1);
        let square_of = |point: Vec2| (point.x.div_euclid(side), point.y.div_euclid(side));
        let mut reaches = Vec::new();
        for waker in &wakers {
            let area = Rect::around(waker.position, range);
            let (left, top) = square_of(area.min);
            let (right, bottom) = square_of(area.max);
            reaches
                .extend((left..=right).flat_map(|column| (top..=bottom).map(move |row| ((column, row), area, *waker))));
        }
        reaches.sort_unstable_by_key(|(square, _, waker)| (*square, waker.body));
        for group in reaches.chunk_by(|one, next| one.0 == next.0) {
            let (square, first_area, _) = group[0];
            let reach = group.iter().map(|(_, area, _)| *area).fold(first_area, Rect::union);
            let corner = Vec2::new(square.0.saturating_mul(side), square.1.saturating_mul(side));
            let area = Rect { min: reach.min.max(corner), max: reach.max.min(corner + Vec2::splat(side - 1)) };
            grid.visit(area, &[kind], |near| {
                let Ok((&Position(place), &kind_now)) = places.get(near.entity) else { return };
                if kind_now == kind
                    && area.contains(place)
                    && let Some((distance, waker)) = nearest_waker(group, near.id, place, range)
                {
                    let best = nearest.entry(near.entity).or_insert((distance, waker));
                    if (distance, waker.body) < (best.0, best.1.body) {
                        *best = (distance, waker);
                    }
                }
            });
        }
    }
    for (entity, mut was, velocity) in &mut awake {
        match nearest.remove(&entity) {
            Some((_, now)) => _ = was.set_if_neq(now),
            None => {
                commands.entity(entity).remove::<(Awake, Destination)>();
                velocity.map(|mut velocity| velocity.set_if_neq(Velocity::default()));
            }
        }
    }
    for (entity, (_, awake)) in nearest {
        commands.entity(entity).insert(awake);
    }
}

pub(crate) fn register(app: &mut App, wakings: Vec<(Kind, i32)>) {
    if !wakings.is_empty() {
        app.insert_resource(Wakings(wakings))
            .state::<Awake>("vivarium: awake")
            .add_systems(FixedTick, wake.after(interest::follow_players).before(Step::Bots));
    }
}
