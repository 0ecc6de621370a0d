//! Finds the bodies near a place without looking at the others.

use crate::{Id, Kind, Position, Size};
use bevy_ecs::entity::EntityHashMap;
use bevy_ecs::prelude::*;
use vivarium_sync::{MAX_SECTORS_A_SIDE, Manifest, Rect, SectorGrid, View};

/// Buckets across one sector. Views want large squares, and collisions small ones.
const BUCKETS_A_SECTOR: u32 = 4;

/// A body that [`Grid::near`] found.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Near {
    pub id: Id,
    pub entity: Entity,
    pub kind: Kind,
}

/// Every body, by place. It is brought up to date twice a tick: after movement, and at the end. In between it may
/// still list a body that has been despawned, and lacks those just spawned.
#[derive(Resource)]
pub struct Grid {
    layout: SectorGrid,
    buckets: Vec<Vec<Near>>,
    listed: EntityHashMap<(Near, View)>,
}

impl Grid {
    /// `manifest` must have a valid grid of sectors.
    pub(crate) fn new(manifest: &Manifest) -> Self {
        let side = manifest.sector.unsigned_abs().div_ceil(BUCKETS_A_SECTOR) as i32;
        let layout = SectorGrid::covering(manifest.world, side, MAX_SECTORS_A_SIDE * BUCKETS_A_SECTOR)
            .expect("the sectors fit, so their quarters do");
        Self { layout, buckets: vec![Vec::new(); layout.count()], listed: EntityHashMap::default() }
    }

    /// Fills `found` with the bodies that `wanted` accepts and that may overlap `area`, each once, in order of id.
    /// Some may lie a little outside it.
    pub fn near(&self, area: Rect, wanted: impl Fn(&Near) -> bool, found: &mut Vec<Near>) {
        found.clear();
        for place in self.layout.under(area).sectors() {
            found.extend(self.buckets[self.layout.index(place)].iter().filter(|near| wanted(near)));
        }
        found.sort_unstable_by_key(|near| near.id);
        found.dedup();
    }

    pub(crate) fn set(&mut self, near: Near, bounds: Rect) {
        let under = self.layout.under(bounds);
        if self.listed.get(&near.entity) != Some(&(near, under)) {
            self.remove(near.entity);
            under.sectors().for_each(|place| self.buckets[self.layout.index(place)].push(near));
            self.listed.insert(near.entity, (near, under));
        }
    }

    pub(crate) fn remove(&mut self, entity: Entity) -> Option<Id> {
        let (near, under) = self.listed.remove(&entity)?;
        for place in under.sectors() {
            let bucket = &mut self.buckets[self.layout.index(place)];
            if let Some(at) = bucket.iter().position(|other| other.entity == entity) {
                bucket.swap_remove(at);
            }
        }
        Some(near.id)
    }
}

pub(crate) fn follow_movement(
    mut grid: ResMut<Grid>,
    moved: Query<(Entity, &Id, &Kind, &Position, &Size), Or<(Changed<Position>, Changed<Size>, Changed<Kind>)>>,
) {
    moved.iter().for_each(|(entity, &id, &kind, position, size)| {
        grid.set(Near { id, entity, kind }, Rect::around(position.0, size.0));
    });
}
