//! The end of a tick: gives the engine the fields that have changed, and keeps the index up with what the engine has despawned.

use super::Rules;
use super::index::Index;
use super::state::{Record, TheRoom};
use bevy_ecs::prelude::*;
use vivarium_sim::Kind;
use vivarium_sim::dynamic::FieldWriter;

pub fn build_index(world: &mut World) {
    if !world.resource::<Index>().is_built {
        let index = Index::of(world);
        world.insert_resource(index);
    }
}

pub fn encode(
    rules: Res<Rules>,
    mut index: ResMut<Index>,
    mut writer: FieldWriter,
    changed: Query<(Entity, &Record, Option<&Kind>, Has<TheRoom>), Changed<Record>>,
    mut without_fields: RemovedComponents<Record>,
    mut despawned: RemovedComponents<Kind>,
) {
    let blueprint = &rules.script.0.blueprint;
    index.events = 0;
    for entity in without_fields.read().chain(despawned.read()) {
        writer.forget(entity);
        index.forget(entity);
    }
    for (entity, Record(values), kind, is_room) in &changed {
        let Some(kind) = kind else {
            let slots = if is_room { &blueprint.room_slots } else { &blueprint.player_slots };
            for (field, (_, value)) in slots.iter().zip(values).filter(|(slot, _)| slot.seen_by.is_some()).enumerate() {
                writer.set_of_seat((!is_room).then_some(entity), field, value);
            }
            continue;
        };
        let slots = blueprint.kinds.get(usize::from(kind.0)).map_or(&[][..], |kind| &kind.slots);
        for (slot, value) in slots.iter().zip(values).filter(|(slot, _)| slot.seen_by.is_some()) {
            let Some((number, field)) =
                blueprint.body_fields.iter().enumerate().find(|(_, field)| field.name == slot.name)
            else {
                continue;
            };
            if field.type_ == slot.type_ {
                writer.set_of_body(entity, number, value);
                continue;
            }
            // Kinds share the field, so clients know it by a wider type.
            let mut wider = Vec::new();
            if slot.type_.decode(value).is_ok_and(|value| field.type_.encode(&field.name, &value, &mut wider).is_ok()) {
                writer.set_of_body(entity, number, &wider);
            }
        }
    }
}
