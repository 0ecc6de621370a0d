//! The textbook scene: balls have a size and no mass, and eat only pellets.

use crate::bodies::{BALL, Ball, PELLET};
use crate::food::Stock;
use crate::maths::{Ratio, Sweep};
use crate::movement::Helm;
use crate::seats::{ScoreTable, tell};
use crate::settings::{Classic, Field};
use bevy_ecs::prelude::*;
use vivarium_sim::vocabulary::{Score, UNIT};
use vivarium_sim::{Dice, Grid, Id, Near, Owner, Players, Position, Private, Seating, Size, Spawner, Velocity};

/// Only for drawing: it is a pellet's centre that is eaten.
const PELLET_RADIUS: i32 = UNIT / 2;

pub(crate) fn enter(
    field: Res<Field>,
    classic: Res<Classic>,
    seating: Res<Seating>,
    mut dice: ResMut<Dice>,
    mut spawner: Spawner,
    mut commands: Commands,
) {
    for &(player, seat) in &seating.joined {
        let (ball, at) = (Ball { top_speed: field.speed }, dice.point_in(field.area));
        spawner.spawn((BALL, ball, Owner(player), Position(at), Velocity::default(), Size(classic.start_size)));
        commands.entity(seat).insert(Helm::default());
    }
}

pub(crate) fn drop_pellet(
    field: Res<Field>,
    classic: Res<Classic>,
    mut stock: ResMut<Stock>,
    mut dice: ResMut<Dice>,
    mut spawner: Spawner,
) {
    if stock.pellets <= classic.food_limit && dice.chance(classic.food_chance.0 as u64, Ratio::ONE as u64) {
        spawner.spawn((PELLET, Position(dice.point_in(field.area)), Size(PELLET_RADIUS)));
        stock.pellets += 1;
    }
}

pub(crate) fn move_balls(
    field: Res<Field>,
    players: Res<Players>,
    helms: Query<&Helm>,
    mut balls: Query<(&Ball, &Owner, &Position, &mut Velocity)>,
) {
    for (ball, owner, position, mut velocity) in &mut balls {
        if let Some(helm) = players.entity(owner.0).and_then(|seat| helms.get(seat).ok()) {
            velocity.set_if_neq(Velocity(field.within_walls(position.0, field.step(helm.steer, ball.top_speed))));
        }
    }
}

/// Of two balls that reach one pellet, the older gets it.
pub(crate) fn eat(
    classic: Res<Classic>,
    grid: Res<Grid>,
    mut balls: Query<(Entity, &Id, &Position, &Velocity, &mut Size), With<Ball>>,
    positions: Query<&Position>,
    mut stock: ResMut<Stock>,
    mut commands: Commands,
    mut found: Local<Vec<Near>>,
) {
    let mut meals = Vec::new();
    for (ball, &id, position, velocity, size) in &balls {
        let sweep = Sweep::ending_at(position.0, velocity.0, size.0);
        grid.near(sweep.bounds(), &[PELLET], &mut found);
        let reached = found.iter().filter(|near| positions.get(near.entity).is_ok_and(|at| sweep.passes_over(at.0)));
        meals.extend(reached.map(|&pellet| (pellet, id, ball)));
    }
    meals.sort_unstable_by_key(|&(pellet, id, _)| (pellet.id, id));
    meals.dedup_by_key(|(pellet, ..)| pellet.id);
    for (pellet, _, ball) in meals {
        if let Ok((.., mut size)) = balls.get_mut(ball) {
            size.set_if_neq(Size((size.0 + classic.growth).min(classic.max_size)));
        }
        stock.pellets = stock.pellets.saturating_sub(1);
        commands.entity(pellet.entity).despawn();
    }
}

pub(crate) fn tell_players(
    players: Res<Players>,
    balls: Query<(&Ball, &Owner, &Size)>,
    mut seats: Query<&mut Private>,
) {
    for (ball, owner, size) in &balls {
        if let Some(mut private) = players.entity(owner.0).and_then(|seat| seats.get_mut(seat).ok()) {
            tell(&mut private, ball.top_speed, &[(size.0 / UNIT).into()]);
        }
    }
}

pub(crate) fn rank_by_size(mut table: ScoreTable, balls: Query<(&Owner, &Size)>) {
    table.refresh(balls.iter().map(|(owner, size)| Score { player: owner.0, points: (size.0 / UNIT).into() }));
}
