//! What a check of a game needs to know about a room, beyond its hash.

use crate::hashes::StateHashes;
use crate::state::Parts;
use crate::{Id, Room};
use bevy_ecs::change_detection::Tick;
use bevy_ecs::component::ComponentId;
use bevy_ecs::prelude::*;
use std::collections::{BTreeMap, BTreeSet};

/// When the game had been built, and nothing had run.
#[derive(Resource)]
pub(crate) struct BuiltAt(pub Tick);

/// A part of the state in which two rooms differ.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Difference {
    pub part: &'static str,
    /// Of a component: the first entity whose value differs, or that has it in one room alone.
    pub entity: Option<Id>,
}

/// What a room has that its snapshots lack, by the names of the types.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Unsaved {
    pub components: BTreeSet<String>,
    /// Those that have changed since the game was built. One that is filled afresh in each tick does no harm.
    pub resources: BTreeSet<String>,
    /// The registered components of entities that have no [`Id`].
    pub strays: BTreeSet<String>,
}

fn entities(world: &World) -> BTreeMap<Id, Entity> {
    world.iter_entities().filter_map(|entity| Some((*entity.get::<Id>()?, entity.id()))).collect()
}

impl Room {
    /// In the order that the parts were registered.
    pub fn differences(&self, other: &Self) -> Vec<Difference> {
        let theirs: BTreeMap<_, _> = other.part_hashes().collect();
        let rooms = [self, other].map(|room| (room.world().resource::<StateHashes>(), entities(room.world())));
        let ids: BTreeSet<Id> = rooms.iter().flat_map(|(_, entities)| entities.keys().copied()).collect();
        let differing = self.part_hashes().filter(|(part, hash)| theirs.get(part) != Some(hash));
        let difference = |(part, _)| {
            let hash = |side: usize, id| rooms[side].1.get(&id).map_or(0, |&it| rooms[side].0.hash_of(part, it));
            Difference { part, entity: ids.iter().copied().find(|&id| hash(0, id) != hash(1, id)) }
        };
        differing.map(difference).collect()
    }

    /// The parts that changed with nothing noting it, so that the hash is out of date.
    pub fn stale_parts(&self) -> Vec<&'static str> {
        let (world, kept) = (self.world(), self.part_hashes().collect::<BTreeMap<_, _>>());
        let parts = world.resource::<Parts>().0.iter();
        parts.filter(|it| kept[it.name] != (it.hash_afresh)(world, it.name)).map(|it| it.name).collect()
    }

    pub fn unsaved(&self) -> Unsaved {
        let (world, mut unsaved) = (self.world(), Unsaved::default());
        let id = world.component_id::<Id>().expect("it is registered");
        let saved: Vec<ComponentId> = world.resource::<Parts>().0.iter().map(|part| part.component).collect();
        let name = |component| world.components().get_name(component).map(|name| name.to_string());
        let resources: Vec<ComponentId> = world.iter_resources().map(|(resource, ..)| resource).collect();
        for archetype in world.archetypes().iter().filter(|archetype| !archetype.is_empty()) {
            let components = archetype.iter_components().filter(|it| *it != id && !resources.contains(it));
            match archetype.contains(id) {
                true => unsaved.components.extend(components.filter(|it| !saved.contains(it)).filter_map(name)),
                false => unsaved.strays.extend(components.filter(|it| saved.contains(it)).filter_map(name)),
            }
        }
        let (built_at, now) = (world.resource::<BuiltAt>().0, world.read_change_tick());
        let has_changed = |resource: &ComponentId| {
            world.get_resource_change_ticks_by_id(*resource).is_some_and(|ticks| ticks.is_changed(built_at, now))
        };
        let changed = resources.into_iter().filter(|it| !saved.contains(it)).filter(has_changed).filter_map(name);
        unsaved
            .resources
            .extend(changed.filter(|name| !name.starts_with("vivarium_sim::") && !name.starts_with("bevy_")));
        unsaved
    }
}
