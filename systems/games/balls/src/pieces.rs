//! Finds a player's balls.

use crate::bodies::Ball;
use bevy_ecs::prelude::*;
use vivarium_sim::vocabulary::PlayerId;
use vivarium_sim::{Id, Owner, Players};

#[derive(Clone, Copy)]
pub(crate) struct Piece {
    pub owner: PlayerId,
    pub id: Id,
    pub entity: Entity,
    /// The entity of the owner's seat.
    pub seat: Entity,
}

/// Every ball, by owner and then by id, as of the last [`index`]. It is not state: it follows from the entities.
#[derive(Resource, Default)]
pub(crate) struct Pieces(Vec<Piece>);

impl Pieces {
    pub fn of(&self, player: PlayerId) -> &[Piece] {
        let rest = &self.0[self.0.partition_point(|piece| piece.owner < player)..];
        &rest[..rest.partition_point(|piece| piece.owner == player)]
    }

    /// The pieces of each player who has any.
    pub fn by_player(&self) -> impl Iterator<Item = &[Piece]> {
        self.0.chunk_by(|a, b| a.owner == b.owner)
    }
}

/// After a restore every ball counts as added, so the list is whole again before it is first read.
pub(crate) fn index(
    mut pieces: ResMut<Pieces>,
    players: Res<Players>,
    added: Query<(Entity, &Id, &Owner), Added<Ball>>,
    balls: Query<(), With<Ball>>,
    mut removed: RemovedComponents<Ball>,
) {
    if removed.read().count() > 0 {
        pieces.0.retain(|piece| balls.contains(piece.entity));
    }
    for (entity, &id, &Owner(owner)) in &added {
        // This system runs at several points of a tick, and each sees the ball as new.
        let place = pieces.0.binary_search_by_key(&(owner, id), |piece| (piece.owner, piece.id));
        if let (Err(at), Some(seat)) = (place, players.entity(owner)) {
            pieces.0.insert(at, Piece { owner, id, entity, seat });
        }
    }
}
