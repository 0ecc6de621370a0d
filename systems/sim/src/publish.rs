//! The end of each tick: what changed goes to the grid and, in a live room, into the frame.

use crate::bodies::BodyParts;
use crate::interest::SeatView;
use crate::players::Applied;
use crate::state::Touched;
use crate::{Events, Grid, Id, Kind, Near, Notices, Player, Private, Turn};
use bevy_ecs::entity::EntityHashMap;
use bevy_ecs::prelude::*;
use vivarium_sync::{PlayerId, Publisher, Seat, SeatState};

/// Absent in a room that nobody watches, such as one being verified.
#[derive(Resource)]
pub(crate) struct Publishing {
    pub publisher: Publisher,
    seats: EntityHashMap<PlayerId>,
}

impl Publishing {
    pub fn new(publisher: Publisher) -> Self {
        Self { publisher, seats: EntityHashMap::default() }
    }
}

fn drain_each_once(entities: &mut Vec<Entity>) -> impl Iterator<Item = Entity> {
    entities.sort_unstable_by_key(|entity| entity.to_bits());
    entities.dedup();
    entities.drain(..)
}

pub(crate) fn bodies(
    mut touched: ResMut<Touched>,
    mut grid: ResMut<Grid>,
    mut publishing: Option<ResMut<Publishing>>,
    bodies: Query<BodyParts>,
) {
    if let Some(publishing) = &publishing {
        publishing.publisher.preload();
    }
    for entity in drain_each_once(&mut touched.bodies) {
        if let Ok(parts) = bodies.get(entity) {
            let body = parts.body();
            grid.set(
                Near { id: Id(body.id.0), entity, kind: Kind(body.kind) },
                body.bounds(),
                parts.velocity.is_some(),
            );
            if let Some(publishing) = &mut publishing {
                publishing.publisher.set_body(body);
            }
        } else if let (Some(id), Some(publishing)) = (grid.remove(entity), &mut publishing) {
            publishing.publisher.remove_body(id.into());
        }
    }
}

pub(crate) fn seat(player: &Player, private: &Private, turn: Option<&Turn>) -> Seat {
    let mut seat = Seat::default();
    (seat.role, seat.top_speed, seat.values) = (player.role, private.top_speed, private.values.clone());
    seat.turn = turn.and_then(|turn| turn.0);
    seat
}

pub(crate) fn seats(
    mut touched: ResMut<Touched>,
    publishing: Option<ResMut<Publishing>>,
    seats: Query<(&Player, &SeatView, &Private, Option<&Turn>, &Applied)>,
) {
    let Some(mut publishing) = publishing else { return touched.seats.clear() };
    for entity in drain_each_once(&mut touched.seats) {
        if let Ok((player, view, private, turn, applied)) = seats.get(entity) {
            let seat = seat(player, private, turn);
            publishing.publisher.set_seat(player.id, SeatState { user: player.user, view: view.0, seat }, applied.0);
            publishing.seats.insert(entity, player.id);
        } else if let Some(player) = publishing.seats.remove(&entity) {
            publishing.publisher.remove_seat(player);
        }
    }
}

pub(crate) fn notices_and_events(
    mut notices: ResMut<Notices>,
    events: Res<Events>,
    publishing: Option<ResMut<Publishing>>,
) {
    let changed = std::mem::take(&mut notices.changed);
    if let Some(mut publishing) = publishing {
        changed.into_iter().for_each(|key| publishing.publisher.set_notice(key, notices.get(key).cloned()));
        events.0.iter().cloned().for_each(|(audience, event)| publishing.publisher.event(audience, event));
    }
}
