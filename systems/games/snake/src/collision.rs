//! A snake loses if its head shares a cell with anything. Both have moved by now, so a cell that a tail has just left
//! is free, and heads that swap places each land on the other's neck.

use crate::bodies::{self, KINDS, WALL};
use crate::state::{Driver, Loss, Phase, Status};
use bevy_ecs::prelude::*;
use vivarium_sim::vocabulary::Rect;
use vivarium_sim::{Grid, Kind, Link, Near, Owner, Position};

pub(crate) fn crash(
    phase: Res<Phase>,
    grid: Res<Grid>,
    heads: Query<(Entity, &Owner, &Position), Without<Link>>,
    squares: Query<(&Kind, &Position)>,
    mut snakes: Query<(&Driver, &mut Status)>,
    mut near: Local<Vec<Near>>,
) {
    let Phase::Playing { .. } = *phase else { return };
    for (driver, mut status) in &mut snakes {
        let Some((head, _, at)) = heads.iter().find(|(_, owner, _)| owner.0 == driver.player) else { continue };
        grid.near(Rect::around(at.0, 0), &KINDS, &mut near);
        // The grid may still list a tail that has gone.
        let mut others =
            near.iter().filter(|other| other.entity != head).filter_map(|other| squares.get(other.entity).ok());
        if let Some((&kind, _)) = others.find(|(_, position)| *position == at) {
            *status = Status::Lost(match kind {
                WALL => Loss::Wall,
                _ if kind == bodies::body(driver.side) => Loss::OwnBody,
                _ if kind == bodies::head(driver.side.other()) => Loss::HeadOn,
                _ => Loss::OtherBody,
            });
        }
    }
}
