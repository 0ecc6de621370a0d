//! The end of each tick: what changed goes to the grid and, in a live room, into the frame.

use crate::bodies::{BodyParts, BodyPartsItem};
use crate::interest::SeatView;
use crate::players::Applied;
use crate::progress::PlaysAs;
use crate::touched::Touched;
use crate::transfers::{self, CameFrom};
use crate::{Departing, Events, Grid, Id, Kind, Near, Notices, Player, Private, Turn, Velocity};
use bevy_ecs::entity::EntityHashMap;
use bevy_ecs::prelude::*;
use vivarium_sync::{Body, PlayerId, Publisher, Seat, SeatState};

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

pub(crate) fn bodies(
    mut touched: ResMut<Touched>,
    grid: ResMut<Grid>,
    publishing: Option<ResMut<Publishing>>,
    bodies: Query<BodyParts>,
    mobile: Query<(Entity, BodyParts), With<Velocity>>,
) {
    let (marks, grid) = (&mut touched.bodies, grid.into_inner());
    let mut publisher = publishing.map(|publishing| &mut publishing.into_inner().publisher);
    let remove = |entity| {
        if let (Some(id), Some(publisher)) = (grid.remove(entity), &mut publisher) {
            publisher.remove_body(id.into());
        }
    };
    marks.take_gone(|entity| bodies.contains(entity), remove);
    let mut batch = Vec::with_capacity(Grid::BATCH);
    let mut publish = |entity, parts: BodyPartsItem| {
        batch.push((entity, parts.body(), parts.velocity.is_some()));
        if batch.len() == Grid::BATCH {
            set_bodies(&mut batch, grid, publisher.as_deref_mut());
        }
    };
    // Nearly all of these have changed, and walking their tables is cheaper than looking each one up.
    mobile.iter().filter(|(entity, _)| marks.take(*entity)).for_each(|(entity, parts)| publish(entity, parts));
    for entity in marks.take_all() {
        bodies.get(entity).into_iter().for_each(|parts| publish(entity, parts));
    }
    set_bodies(&mut batch, grid, publisher);
}

/// Each comes with whether it has a [`Velocity`].
fn set_bodies(batch: &mut Vec<(Entity, Body, bool)>, grid: &mut Grid, mut publisher: Option<&mut Publisher>) {
    grid.warm_listings(batch.iter().map(|(entity, ..)| *entity));
    publisher.iter().for_each(|publisher| publisher.warm(batch.iter().map(|(_, body, _)| body.id)));
    for (entity, body, has_velocity) in batch.drain(..) {
        grid.set(Near { id: Id(body.id.0), entity, kind: Kind(body.kind) }, body.bounds(), has_velocity);
        if let Some(publisher) = &mut publisher {
            publisher.set_body(body);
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
    seats: Query<(
        &Player,
        &SeatView,
        &Private,
        Option<&Turn>,
        &Applied,
        Option<&CameFrom>,
        Option<&Departing>,
        Option<&PlaysAs>,
    )>,
) {
    let Some(mut publishing) = publishing else { return touched.seats = Default::default() };
    let remove = |entity| {
        if let Some(player) = publishing.seats.remove(&entity) {
            publishing.publisher.remove_seat(player);
        }
    };
    touched.seats.take_gone(|entity| seats.contains(entity), remove);
    for entity in touched.seats.take_all() {
        if let Ok((player, view, private, turn, applied, came_from, departing, plays_as)) = seats.get(entity) {
            let (seat, passage) = (seat(player, private, turn), transfers::passage(came_from, departing));
            let character = plays_as.map(|plays_as| plays_as.0);
            let state = SeatState { user: player.user, character, view: view.0, seat, passage };
            publishing.publisher.set_seat(player.id, state, applied.0);
            publishing.seats.insert(entity, player.id);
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
