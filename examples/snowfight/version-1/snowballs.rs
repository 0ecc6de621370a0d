//! Throwing, and hitting. A snowball meets its rivals where its thrower saw them.

use crate::running::{self, Runner};
use crate::teams::Member;
use crate::victory::Tally;
use crate::{Rules, SNOWBALL, TEAMS, TICK_RATE};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use vivarium::prelude::*;

/// In a tick. It is less than a player is wide, so that none is passed through.
const STEP: i32 = 2 * UNIT;
const RADIUS: i32 = UNIT;
const FLIGHT_TICKS: Tick = TICK_RATE as Tick;
const RELOAD_TICKS: Tick = TICK_RATE as Tick / 2;
const FROZEN_TICKS: Tick = 2 * TICK_RATE as Tick;
const POINTS_FOR_A_MARK: i64 = 3;

/// It has no [`Owner`], or its thrower's camera would follow it.
#[derive(Component, Serialize, Deserialize)]
pub struct Snowball {
    thrower: PlayerId,
    team: usize,
    /// How far behind its thrower saw the others.
    lag: Tick,
    melts_at: Tick,
}

pub fn throw(
    now: Res<Now>,
    inputs: Res<Inputs>,
    members: Query<&Member>,
    mut runners: Query<(&Owner, &Position, &mut Runner)>,
    mut spawner: Spawner,
) {
    let mut runners = BTreeMap::from_iter(runners.iter_mut().map(|(owner, at, runner)| (owner.0, (at.0, runner))));
    for input in inputs.iter().filter(|it| matches!(it.input, Input::Act { .. })) {
        if let (Some((at, runner)), Ok(member)) = (runners.get_mut(&input.player), members.get(input.entity))
            && now.0 >= runner.reloaded_at.max(runner.thaws_at)
        {
            runner.reloaded_at = now.0 + RELOAD_TICKS;
            let (thrower, lag, melts_at) = (input.player, now.0 - input.seen, now.0 + FLIGHT_TICKS);
            let body = (SNOWBALL, Position(*at), Size(RADIUS), Velocity(runner.facing.with_length(STEP)));
            spawner.spawn((body, Snowball { thrower, team: member.team, lag, melts_at }));
        }
    }
}

pub fn land(
    (now, rules, grid, players): (Res<Now>, Res<Rules>, Res<Grid>, Res<Players>),
    past: Past,
    places: Query<&Position>,
    snowballs: Query<(&Id, Entity, &Snowball, &Position)>,
    mut runners: Query<(&Owner, &mut Runner)>,
    mut members: Query<&mut Member>,
    mut tally: ResMut<Tally>,
    mut events: ResMut<Events>,
    mut commands: Commands,
) {
    for (_, entity, snowball, &Position(at)) in snowballs.iter().sort::<&Id>() {
        let rivals = past.near(Rect::around(at, RADIUS), &[TEAMS[1 - snowball.team]], now.0 - snowball.lag);
        let is_thawed = |was: &Was| runners.get(was.entity).is_ok_and(|(_, runner)| now.0 >= runner.thaws_at);
        let hit = rivals.into_iter().find(|was| was.position.is_within(was.size + RADIUS, at) && is_thawed(was));
        if let Some(Ok((victim, mut runner))) = hit.map(|was| runners.get_mut(was.entity)) {
            runner.thaws_at = now.0 + FROZEN_TICKS;
            if let Some(Ok(mut thrower)) = players.entity(snowball.thrower).map(|seat| members.get_mut(seat)) {
                let is_mark = thrower.mark.take_if(|mark| *mark == victim.0).is_some();
                let points = if is_mark { POINTS_FOR_A_MARK } else { 1 };
                thrower.points += points;
                tally.add(snowball.team, points);
                let news = if is_mark { format!("your mark, for {points} points") } else { "1 point".into() };
                events.tell(Audience::Players(vec![snowball.thrower]), "Hit", &news);
            }
        }
        let is_spent = now.0 >= snowball.melts_at || !rules.field().contains(at);
        if hit.is_some() || is_spent || running::is_blocked(&grid, &places, at, RADIUS) {
            commands.entity(entity).despawn();
        }
    }
}
