//! Finds a room's entities by id, kind, owner and time. None of it is state: it is made afresh after a restore.

use super::state::{Record, TheRoom, Timer};
use bevy_ecs::entity::EntityHashMap;
use bevy_ecs::prelude::*;
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};
use vivarium_sim::{Id, Kind, Owner};
use vivarium_sync::{PlayerId, Tick};

/// What a timer counts for beyond its arguments.
pub const TIMER_BYTES: usize = 128;

#[derive(Clone, Copy, PartialEq)]
struct Listing {
    id: Id,
    kind: Option<u8>,
    owner: Option<PlayerId>,
    due: Option<Tick>,
    bytes: usize,
}

#[derive(Resource, Default)]
pub struct Index {
    listings: EntityHashMap<Listing>,
    pub bodies: FxHashMap<Id, (Entity, u8)>,
    kinds: BTreeMap<u8, BTreeMap<Id, Entity>>,
    owned: BTreeSet<(PlayerId, Id)>,
    pub timers: FxHashMap<Id, Entity>,
    pub schedule: BTreeSet<(Tick, Id)>,
    pub room: Option<Entity>,
    /// What all fields and timers take.
    pub bytes: usize,
    /// The events that scripts have raised in this tick.
    pub events: usize,
    pub is_built: bool,
}

impl Index {
    pub fn of(world: &mut World) -> Self {
        let mut index = Self { is_built: true, ..Self::default() };
        for entity in world.query_filtered::<Entity, Or<(With<Kind>, With<Record>, With<Timer>)>>().iter(world) {
            index.note(world, entity);
        }
        index
    }

    /// Takes in an entity as it is now, which may be gone.
    pub fn note(&mut self, world: &World, entity: Entity) {
        let listing = world.get_entity(entity).ok().and_then(|found| {
            let timer = found.get::<Timer>();
            if found.contains::<TheRoom>() {
                self.room = Some(entity);
            }
            Some(Listing {
                id: *found.get::<Id>()?,
                kind: found.get::<Kind>().map(|kind| kind.0),
                owner: found.get::<Owner>().map(|owner| owner.0),
                due: timer.map(|timer| timer.due),
                bytes: found.get::<Record>().map_or(0, Record::bytes)
                    + timer.map_or(0, |timer| TIMER_BYTES + timer.arguments.len()),
            })
        });
        if self.listings.get(&entity) == listing.as_ref() {
            return;
        }
        self.forget(entity);
        let Some(listing @ Listing { id, kind, owner, due, bytes }) = listing else { return };
        self.listings.insert(entity, listing);
        self.bytes += bytes;
        if let Some(kind) = kind {
            self.bodies.insert(id, (entity, kind));
            self.kinds.entry(kind).or_default().insert(id, entity);
            self.owned.extend(owner.map(|owner| (owner, id)));
        }
        if let Some(due) = due {
            self.timers.insert(id, entity);
            self.schedule.insert((due, id));
        }
    }

    pub fn forget(&mut self, entity: Entity) {
        let Some(Listing { id, kind, owner, due, bytes }) = self.listings.remove(&entity) else { return };
        self.bytes -= bytes;
        self.bodies.remove(&id);
        kind.and_then(|kind| self.kinds.get_mut(&kind)?.remove(&id));
        owner.map(|owner| self.owned.remove(&(owner, id)));
        self.timers.remove(&id);
        due.map(|due| self.schedule.remove(&(due, id)));
    }

    /// Oldest first.
    pub fn of_kind(&self, kind: u8) -> impl Iterator<Item = (Id, Entity)> {
        self.kinds.get(&kind).into_iter().flatten().map(|(id, entity)| (*id, *entity))
    }

    pub fn count(&self, kind: u8) -> usize {
        self.kinds.get(&kind).map_or(0, BTreeMap::len)
    }

    /// Oldest first.
    pub fn owned_by(&self, player: PlayerId) -> impl Iterator<Item = Id> {
        self.owned.range((player, Id(0))..=(player, Id(u64::MAX))).map(|(_, id)| *id)
    }
}
