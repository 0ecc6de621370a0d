//! A virus bursts the ball that swallows it.

use crate::actions::Thrower;
use crate::eating::Aftermath;
use crate::pieces::Pieces;
use crate::settings::Arena;
use bevy_ecs::prelude::*;
use std::collections::BTreeMap;
use vivarium_sim::vocabulary::Vec2;

/// The ball becomes as many equal pieces as its player has room for, none lighter than a split could make.
pub(crate) fn burst(arena: Res<Arena>, pieces: Res<Pieces>, mut aftermath: ResMut<Aftermath>, mut thrower: Thrower) {
    let mut counts = BTreeMap::new();
    for (id, player) in std::mem::take(&mut aftermath.bursting) {
        let pieces = pieces.of(player);
        let Some(piece) = pieces.iter().find(|piece| piece.id == id) else { continue };
        let count = counts.entry(player).or_insert(pieces.len());
        let parts = (thrower.mass(piece).unwrap_or(0) / (arena.split_from / 2)) as usize;
        let thrown = parts.saturating_sub(1).min(arena.max_pieces.saturating_sub(*count));
        if thrown > 0 {
            *count += thrown;
            let steps: Vec<_> = (0..thrown).map(|nth| spoke(nth, thrown).with_length(arena.split_step / 2)).collect();
            thrower.divide(piece, &steps);
        }
    }
}

/// The `nth` of `count` directions, spaced evenly round a diamond.
fn spoke(nth: usize, count: usize) -> Vec2 {
    let side = count as i32;
    let (quarter, along) = (4 * nth / count, (4 * nth % count) as i32);
    (0..quarter).fold(Vec2::new(side - along, along), |spoke, _| Vec2::new(-spoke.y, spoke.x))
}
