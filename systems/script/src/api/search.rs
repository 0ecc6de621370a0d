//! Finds bodies by kind and place, as the running handler has left them.

use super::Context;
use crate::vm::meter;
use bevy_ecs::prelude::*;
use vivarium_sim::{Grid, Id, Kind, Position, Size};
use vivarium_sync::{Rect, UNIT, Vec2};

/// Going through a list of this many is quicker than asking the grid.
const FEW: usize = 256;
/// A wider search would open too many of the grid's buckets.
const MAX_GRID_RANGE: i32 = 128 * UNIT;

#[derive(Clone, Copy)]
pub struct Place {
    pub id: Id,
    pub position: Vec2,
    pub size: i32,
}

impl Context {
    /// Where a body is, leaving aside the draft.
    pub fn stored_place(&self, id: Id, entity: Entity) -> Option<Place> {
        let body = self.world.get_entity(entity).ok()?;
        Some(Place { id, position: body.get::<Position>()?.0, size: body.get::<Size>()?.0 })
    }

    /// A handler mostly asks about the same one or two bodies again and again.
    fn remembered_place(&self, id: Id) -> Option<Place> {
        let [newer, older] = self.last_places.get();
        if let Some(place) = newer.into_iter().chain(older).find(|place| place.id == id) {
            return Some(place);
        }
        let place = self.stored_place(id, self.find_body(id)?.0?);
        self.last_places.set([place, newer]);
        place
    }

    pub fn place(&self, id: Id) -> Option<Place> {
        let stored = self.remembered_place(id);
        let Some(draft) = self.draft.bodies.get(&id) else { return stored };
        if draft.is_despawned {
            return None;
        }
        let position = draft.position.or(stored.map(|stored| stored.position))?;
        Some(Place { id, position, size: draft.size.or(stored.map(|stored| stored.size))? })
    }

    pub fn living_place(&self, id: Id) -> mlua::Result<Place> {
        self.place(id).map_or_else(|| fail!("this body has been despawned: ask its `exists` first"), Ok)
    }

    /// Visits each body of a kind that may be within `range` of a point, and perhaps others, in no fixed order.
    pub fn search(
        &mut self,
        kind: u8,
        around: Vec2,
        range: Option<i32>,
        mut visit: impl FnMut(Place),
    ) -> mlua::Result<()> {
        let is_drafted = self.draft.bodies.values().any(|draft| draft.kind == kind);
        let count = self.index.count(kind);
        let mut found = Vec::new();
        let stored: &[Place] = match range.filter(|range| count > FEW && *range <= MAX_GRID_RANGE) {
            Some(range) => {
                let mut near = Vec::new();
                self.world.resource::<Grid>().near(Rect::around(around, range), &[Kind(kind)], &mut near);
                meter::charge(2 * near.len() + (range / (8 * UNIT)).pow(2) as usize)?;
                found.extend(near.into_iter().filter_map(|near| self.stored_place(near.id, near.entity)));
                &found
            }
            None => {
                if !self.places.contains_key(&kind) {
                    meter::charge(2 * count)?;
                    let places =
                        self.index.of_kind(kind).filter_map(|(id, entity)| self.stored_place(id, entity)).collect();
                    self.places.insert(kind, places);
                }
                &self.places[&kind]
            }
        };
        meter::charge(stored.len() / if is_drafted { 2 } else { 8 } + self.draft.bodies.len())?;
        if !is_drafted {
            stored.iter().copied().for_each(visit);
            return Ok(());
        }
        stored.iter().copied().filter(|place| !self.draft.bodies.contains_key(&place.id)).for_each(&mut visit);
        self.draft
            .bodies
            .iter()
            .filter(|(_, draft)| draft.kind == kind)
            .filter_map(|(id, _)| self.place(*id))
            .for_each(visit);
        Ok(())
    }

    /// Oldest first.
    pub fn bodies_of(&self, kind: u8) -> mlua::Result<Vec<Id>> {
        meter::charge(self.index.count(kind) + self.draft.bodies.len())?;
        let spawned = self
            .draft
            .bodies
            .iter()
            .filter(|(_, draft)| draft.kind == kind && draft.entity.is_none())
            .map(|(id, _)| *id);
        let is_despawned = |id: &Id| self.draft.bodies.get(id).is_some_and(|draft| draft.is_despawned);
        Ok(self.index.of_kind(kind).map(|(id, _)| id).chain(spawned).filter(|id| !is_despawned(id)).collect())
    }
}
