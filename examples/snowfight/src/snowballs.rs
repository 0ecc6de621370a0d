//! Throwing, and hitting. A snowball meets its rivals where its thrower saw them.

use crate::running::{Runner, Warmth};
use crate::shop::Coins;
use crate::teams::{self, Mark, Points};
use crate::victory::Tally;
use crate::{SECOND, SNOWBALL, SPLASH};
use serde::{Deserialize, Serialize};
use vivarium::prelude::*;

/// The distance that a snowball flies in a tick. It is less than a runner is wide, so that none is passed through.
const STEP: i32 = 2 * UNIT;
const RADIUS: i32 = 3 * PIXEL;
const FLIGHT_TICKS: Tick = 2 * SECOND / 3;
const RELOAD_TICKS: Tick = SECOND / 3;
const POINTS_FOR_A_MARK: u32 = 3;

/// The only argument of this command is a point, so clients aim it with a click or a tap.
#[derive(Deserialize)]
pub struct Throw(Vec2);

/// The snowballs that a runner carries. Only the runner's team sees it, so rivals cannot tell who has run out.
#[derive(Component, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Pouch(pub u8);

impl Pouch {
    pub const FULL: Self = Self(6);
}

/// A snowball has no [`Owner`], or its thrower's camera would follow it.
#[derive(Component, Serialize, Deserialize)]
pub struct Snowball {
    thrower: PlayerId,
    /// The ticks by which its thrower saw the others late.
    lag: Tick,
    melts_at: Tick,
}

/// The room despawns an effect by itself.
pub fn splash_at(point: Vec2) -> impl Bundle {
    (SPLASH, Position(point), Size(UNIT), Effect::default())
}

pub fn throw(
    now: Res<Now>,
    inputs: Res<Inputs>,
    bodies: Res<Bodies>,
    teams: Query<&Team>,
    mut runners: Query<(&Position, &Warmth, &mut Runner, &mut Pouch)>,
    mut events: ResMut<Events>,
    mut spawner: Spawner,
) {
    for (input, &Throw(target)) in inputs.commands() {
        let Ok(&team) = teams.get(input.entity) else { continue };
        let Some(body) = bodies.of(input.player) else { continue };
        let Ok((&position, &warmth, mut runner, mut pouch)) = runners.get_mut(body) else { continue };
        if warmth == Warmth::FROZEN || pouch.0 == 0 {
            events.refuse(input.player, if pouch.0 == 0 { "your pouch is empty" } else { "you are frozen" });
            continue;
        }
        if now.0 < runner.reloaded_at || target == position.0 {
            continue;
        }
        pouch.0 -= 1;
        runner.reloaded_at = now.0 + RELOAD_TICKS;
        let snowball = Snowball { thrower: input.player, lag: now.0 - input.seen, melts_at: now.0 + FLIGHT_TICKS };
        let velocity = Velocity((target - position.0).with_length(STEP));
        spawner.spawn((SNOWBALL, snowball, team, position, Size(RADIUS), velocity));
    }
}

pub fn refill(now: Res<Now>, mut pouches: Query<&mut Pouch>) {
    if now.0.is_multiple_of(2 * SECOND) {
        pouches.iter_mut().filter(|pouch| **pouch != Pouch::FULL).for_each(|mut pouch| pouch.0 += 1);
    }
}

pub fn land(
    now: Res<Now>,
    players: Res<Players>,
    past: Past,
    snowballs: Query<(&Id, Entity, &Snowball, &Team, &Position, Has<Blocked>)>,
    mut runners: Query<(&Owner, &mut Warmth)>,
    mut seats: Query<(&mut Points, &mut Mark, &mut Coins)>,
    mut tally: ResMut<Tally>,
    mut events: ResMut<Events>,
    mut spawner: Spawner,
    mut commands: Commands,
) {
    for (_, entity, snowball, &team, &Position(at), has_met_a_wall) in snowballs.iter().sort::<&Id>() {
        let rivals = past.near(Rect::around(at, RADIUS), &[teams::rivals_of(team)], now.0 - snowball.lag);
        let is_thawed = |was: &Was| runners.get(was.entity).is_ok_and(|(_, warmth)| *warmth != Warmth::FROZEN);
        let hit = rivals.into_iter().find(is_thawed);
        if let Some(Ok((victim, mut warmth))) = hit.map(|was| runners.get_mut(was.entity)) {
            warmth.0 -= 1;
            let thrower = players.entity(snowball.thrower).map(|seat| seats.get_mut(seat));
            if let Some(Ok((mut total, mut mark, mut coins))) = thrower {
                let is_mark = mark.0.take_if(|rival| *rival == victim.0).is_some();
                let points = if is_mark { POINTS_FOR_A_MARK } else { 1 };
                total.0 += points;
                coins.0 += points;
                tally.add(team, points);
                if is_mark {
                    let news = format!("your mark, for {points} points");
                    events.tell(Audience::Players(vec![snowball.thrower]), "Hit", &news);
                }
            }
        }
        if hit.is_some() || has_met_a_wall || now.0 >= snowball.melts_at {
            commands.entity(entity).despawn();
            spawner.spawn(splash_at(at));
        }
    }
}
