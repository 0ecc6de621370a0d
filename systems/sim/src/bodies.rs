//! The components that clients see. An entity with a [`Kind`] is a body.
//!
//! Those that every body has keep a summary tick, so that a table of resting bodies is not searched for changes.

use crate::state::Watch;
use crate::{Blocked, Hidden, Id};
use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_ecs::query::QueryData;
use serde::{Deserialize, Serialize};
use std::sync::Arc;
use vivarium_sync::{Body, PlayerId, Vec2};

/// An index into the manifest's kinds.
#[derive(Component, Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[component(summary_tick)]
#[require(Position, Size)]
pub struct Kind(pub u8);

/// The centre.
#[derive(Component, Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[component(summary_tick)]
pub struct Position(pub Vec2);

/// A disc's radius, or half a square's side.
#[derive(Component, Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[component(summary_tick)]
pub struct Size(pub i32);

/// The step taken each tick. While it stays the same, the movement costs no bytes.
#[derive(Component, Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Velocity(pub Vec2);

#[derive(Component, Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Owner(pub PlayerId);

/// Another body, such as a snake's next segment.
#[derive(Component, Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Link(pub Id);

/// Bytes whose meaning is the game's, for a client of its own. They follow the body's fields, and with those are at most 64 KiB.
/// A change travels as a difference.
#[derive(Component, Debug, Clone, PartialEq, Eq, Deserialize)]
pub struct Data(pub Arc<[u8]>);

/// All at once. The derived way gives the same bytes one by one, which took a fifth of a tick of Life.
impl Serialize for Data {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(&self.0)
    }
}

#[derive(QueryData)]
pub(crate) struct BodyParts {
    id: &'static Id,
    kind: &'static Kind,
    position: &'static Position,
    size: &'static Size,
    pub velocity: Option<&'static Velocity>,
    owner: Option<&'static Owner>,
    link: Option<&'static Link>,
    data: Option<&'static Data>,
    blocked: Option<&'static Blocked>,
    pub hidden: Option<&'static Hidden>,
}

impl BodyPartsItem<'_, '_> {
    /// It has no fields yet.
    #[inline]
    pub fn body(&self) -> Body {
        let mut body = Body::new((*self.id).into(), self.kind.0, self.position.0, self.size.0);
        body.velocity =
            self.velocity.map_or(Vec2::ZERO, |velocity| self.blocked.map_or(velocity.0, |blocked| blocked.0));
        body.owner = self.owner.map(|owner| owner.0);
        body.link = self.link.map(|link| link.0.into());
        body.data = self.data.map(|data| data.0.clone());
        body
    }
}

pub(crate) fn register(app: &mut App) {
    app.world_mut().register_component::<Blocked>();
    use crate::hashes::Concern::Body;
    app.watched::<Kind>("kind", Body)
        .watched::<Position>("position", Body)
        .watched::<Size>("size", Body)
        .watched::<Velocity>("velocity", Body)
        .watched::<Owner>("owner", Body)
        .watched::<Link>("link", Body)
        .watched::<Data>("data", Body);
}

/// The same sum that every client makes, so that they need not be told of it.
pub(crate) fn advance(mut bodies: Query<(&mut Position, &Velocity)>) {
    for (mut position, velocity) in &mut bodies {
        if velocity.0 != Vec2::ZERO {
            position.0 = position.0 + velocity.0;
        }
    }
}
