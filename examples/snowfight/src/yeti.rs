//! A yeti hunts a player who is near and in sight. It then follows round walls, until it catches them or they get away.

use crate::running::Warmth;
use crate::{Rules, SECOND, TICK_RATE, YETI, snowballs};
use serde::{Deserialize, Serialize};
use vivarium::prelude::*;

/// A yeti is [`Awake`] while a player is this near.
pub const HEARING: i32 = 22 * UNIT;
const REACH: i32 = 3 * UNIT;
/// The distance that a yeti goes in a tick. A runner is faster.
const STEP: i32 = 14 * UNIT / TICK_RATE as i32;
const REST_TICKS: Tick = 6 * SECOND;

#[derive(Component, Serialize, Deserialize)]
pub struct Yeti {
    den: Vec2,
    rests_until: Tick,
}

/// This field chooses the yeti's animation.
#[derive(Component, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mood {
    Calm,
    Hunting,
}

pub fn settle(rules: Res<Rules>, mut spawner: Spawner) {
    for den in rules.map.objects_of("yeti").map(|object| object.position) {
        spawner.spawn((YETI, Yeti { den, rests_until: 0 }, Mood::Calm, Position(den), Size(7 * PIXEL)));
    }
}

pub fn hunt(
    now: Res<Now>,
    terrain: Res<Terrain>,
    bodies: Res<Bodies>,
    mut yetis: Query<(&Id, Entity, &Position, &mut Yeti, &mut Mood, Option<&Awake>)>,
    mut runners: Query<&mut Warmth>,
    mut spawner: Spawner,
    mut commands: Commands,
) {
    for (_, entity, &Position(at), mut yeti, mut mood, nearest) in yetis.iter_mut().sort::<&Id>() {
        let Some(prey) = nearest else {
            mood.set_if_neq(Mood::Calm);
            continue;
        };
        let Some(Ok(mut warmth)) = bodies.entity(prey.body).map(|body| runners.get_mut(body)) else { continue };
        let has_noticed = *mood == Mood::Hunting || terrain.line_of_sight(at, prey.position);
        let is_hunting = has_noticed && now.0 >= yeti.rests_until && *warmth != Warmth::FROZEN;
        if is_hunting && at.is_within(REACH, prey.position) {
            *warmth = Warmth::FROZEN;
            yeti.rests_until = now.0 + REST_TICKS;
            spawner.spawn(snowballs::splash_at(prey.position));
        }
        mood.set_if_neq(if is_hunting { Mood::Hunting } else { Mood::Calm });
        let point = if is_hunting { prey.position } else { yeti.den };
        commands.entity(entity).insert(Destination { point, speed: STEP });
    }
}
