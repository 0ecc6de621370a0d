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

fn wake(
    wakings: Res<Wakings>,
    grid: Res<Grid>,
    owned: Query<(&Id, &Owner, &Position), With<Kind>>,
    places: Query<(&Position, &Kind)>,
    mut awake: Query<(Entity, &mut Awake, Option<&mut Velocity>)>,
    mut commands: Commands,
) {
    let mut nearest = EntityHashMap::<(u64, Awake)>::default();
    let wakers = Vec::from_iter(owned.iter().map(|(&body, &Owner(player), &Position(position))| Awake {
        player,
        body,
        position,
    }));
    let mut consider = |entity: Entity, (distance, waker): (u64, Awake)| {
        let best = nearest.entry(entity).or_insert((distance, waker));
        if (distance, waker.body) < (best.0, best.1.body) {
            *best = (distance, waker);
        }
    };
    for &(kind, range) in &wakings.0 {
        // Players who stand together share one search, and each creature there is looked up once for them all.
        let square = |waker: &Awake| [waker.position.x, waker.position.y].map(|along| along.div_euclid(range.max(1)));
        let mut wakers = wakers.clone();
        wakers.sort_unstable_by_key(square);
        for group in wakers.chunk_by(|one, next| square(one) == square(next)) {
            let area = group
                .iter()
                .map(|waker| Rect::around(waker.position, range))
                .fold(Rect::around(group[0].position, range), Rect::union);
            grid.visit(area, &[kind], |near| {
                let Ok((place, &kind_now)) = places.get(near.entity) else { return };
                let others = group.iter().filter(|waker| waker.body != near.id && kind_now == kind);
                let best = others
                    .map(|waker| ((place.0 - waker.position).length_squared(), *waker))
                    .min_by_key(|(distance, waker)| (*distance, waker.body));
                if let Some(best) = best.filter(|(_, waker)| place.0.is_within(range, waker.position)) {
                    consider(near.entity, best);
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
