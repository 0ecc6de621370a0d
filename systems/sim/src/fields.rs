//! Keeps the encoded value of each field, so that only what has changed is encoded again. None of this is state: it is made
//! afresh after a restore.

use crate::schedule::{Encoding, Publish};
use crate::seating::Setting;
use crate::touched::Touched;
use crate::{Id, Player, Room, Team};
use bevy_app::App;
use bevy_ecs::entity::EntityHashMap;
use bevy_ecs::prelude::*;
use serde::Serialize;
use std::collections::BTreeSet;
use vivarium_sync::fields::MAX_FIELD_BYTES;
use vivarium_sync::{Body, Field, FieldKey, Notice, PlayerId, Role, SeenBy, TeamId};

/// By the index of the field.
pub(crate) type Values = Vec<Option<Vec<u8>>>;

#[derive(Resource, Default)]
pub(crate) struct Encoded {
    pub bodies: EntityHashMap<Values>,
    pub seats: EntityHashMap<Values>,
    pub room: Values,
    /// The fields that have changed in this tick: of a seat, or with `None` of the room.
    pub changed: Vec<(Option<Entity>, usize)>,
}

/// # Panics
/// If the value is outside its field's type. Cutting it would show clients a state that the room does not have.
fn encode(field: &Field, value: &impl Serialize) -> Vec<u8> {
    let name = &field.name;
    let value =
        serde_json::to_value(value).unwrap_or_else(|error| panic!("the field `{name}` cannot be sent: {error}"));
    let mut bytes = Vec::new();
    if let Err(why) = field.type_.encode(name, &value, &mut bytes) {
        panic!("the field `{name}` cannot be sent, as {why}: see `Declared::range`");
    }
    assert!(bytes.len() <= MAX_FIELD_BYTES, "the field `{name}` is over 64 KiB");
    bytes
}

/// Returns whether that is a change.
pub(crate) fn set(values: &mut Values, index: usize, value: Option<Vec<u8>>) -> bool {
    if values.len() <= index {
        values.resize(index + 1, None);
    }
    let is_new = values[index] != value;
    values[index] = value;
    is_new
}

/// Brings one field of all entities up to date, and visits those that are still there and whose value is new.
fn update<T: Component + Serialize>(
    all: &mut EntityHashMap<Values>,
    (index, field): (usize, &Field),
    Changes { changed, mut removed, living }: Changes<T>,
    mut visit: impl FnMut(Entity),
) {
    for entity in removed.read() {
        if !living.contains(entity) {
            all.remove(&entity);
        } else if all.get_mut(&entity).is_some_and(|values| set(values, index, None)) {
            visit(entity);
        }
    }
    for (entity, value) in &changed {
        if set(all.entry(entity).or_default(), index, Some(encode(field, value))) {
            visit(entity);
        }
    }
}

#[derive(bevy_ecs::system::SystemParam)]
struct Changes<'w, 's, T: Component> {
    changed: Query<'w, 's, (Entity, &'static T), Changed<T>>,
    removed: RemovedComponents<'w, 's, T>,
    living: Query<'w, 's, (), With<Id>>,
}

pub(crate) fn watch_body_field<T: Component + Serialize>(app: &mut App, index: usize) {
    let system = move |setting: Res<Setting>,
                       mut encoded: ResMut<Encoded>,
                       mut touched: ResMut<Touched>,
                       changes: Changes<T>| {
        let field = &setting.manifest.body_fields[index];
        update(&mut encoded.bodies, (index, field), changes, |entity| touched.bodies.note_change(entity));
    };
    app.add_systems(Publish, system.in_set(Encoding));
}

pub(crate) fn watch_seat_field<T: Component + Serialize>(app: &mut App, index: usize) {
    let system = move |setting: Res<Setting>, encoded: ResMut<Encoded>, changes: Changes<T>| {
        let Encoded { seats, changed, .. } = encoded.into_inner();
        update(seats, (index, &setting.manifest.seat_fields[index]), changes, |seat| changed.push((Some(seat), index)));
    };
    app.add_systems(Publish, system.in_set(Encoding));
}

pub(crate) fn watch_room_field<T: Resource + Serialize>(app: &mut App, index: usize) {
    let system = move |setting: Res<Setting>, mut encoded: ResMut<Encoded>, value: Res<T>| {
        if value.is_changed()
            && set(&mut encoded.room, index, Some(encode(&setting.manifest.room_fields[index], &*value)))
        {
            encoded.changed.push((None, index));
        }
    };
    app.add_systems(Publish, system.in_set(Encoding));
}

/// The key of a field of a seat that is on this `team`.
pub(crate) fn seat_key(fields: &[Field], index: usize, player: PlayerId, team: Option<&Team>) -> FieldKey {
    let team = team.filter(|_| fields[index].seen_by == SeenBy::Team).map(|team| TeamId(team.0));
    FieldKey { player: Some(player), field: index as u16, team }
}

impl Room {
    /// The fields of the room and of every seat, secret or not.
    pub fn fields(&self) -> Vec<Notice> {
        let mut all = self.fields_of(None, |_, _| true);
        for (player, _) in self.players().iter() {
            all.extend(self.fields_of(Some(player), |_, _| true));
        }
        all
    }

    fn fields_of(&self, player: Option<PlayerId>, is_wanted: impl Fn(&Field, FieldKey) -> bool) -> Vec<Notice> {
        let encoded = self.world().resource::<Encoded>();
        let declared = self.manifest().fields_of(player);
        let values = player.map_or(Some(&encoded.room), |player| encoded.seats.get(&self.players().entity(player)?));
        let notice = |(index, value): (usize, &Option<Vec<u8>>)| {
            let key = match player {
                Some(player) => seat_key(declared, index, player, self.seat(player)),
                None => FieldKey { player, field: index as u16, team: None },
            };
            Some(Notice::Field { key, value: value.as_ref().filter(|_| is_wanted(&declared[index], key))?.clone() })
        };
        values.into_iter().flatten().enumerate().filter_map(notice).collect()
    }

    /// The fields of the room and of seats that a player may know, who sees these `bodies`.
    pub(crate) fn fields_for(&self, player: PlayerId, bodies: &[Body]) -> Vec<Notice> {
        let mut all = self.fields_of(None, |_, _| true);
        let declared = &self.manifest().seat_fields;
        if declared.is_empty() {
            return all;
        }
        let plays = self.seat::<Player>(player).is_some_and(|player| player.role != Role::Spectator);
        let team = self.seat::<Team>(player).filter(|_| plays);
        let mut known = BTreeSet::from_iter(bodies.iter().filter_map(|body| body.owner).chain([player]));
        if team.is_some() && declared.iter().any(|field| field.seen_by == SeenBy::Team) {
            known.extend(self.players().iter().map(|(other, _)| other).filter(|other| self.seat(*other) == team));
        }
        for other in known {
            all.extend(self.fields_of(Some(other), |field, key| {
                other == player
                    || field.seen_by == SeenBy::All
                    || key.team.is_some() && key.team == team.map(|team| TeamId(team.0))
            }));
        }
        all
    }
}
