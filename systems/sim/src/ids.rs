//! Ids that outlive a restore, which bevy's `Entity` does not.

use bevy_ecs::prelude::*;
use bevy_ecs::system::SystemParam;
use serde::{Deserialize, Serialize};
use vivarium_sync::BodyId;

/// Names an entity for good. Ids rise in the order of spawning and are never reused in a room.
#[derive(Component, Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[component(immutable)]
pub struct Id(pub u64);

impl From<Id> for BodyId {
    fn from(id: Id) -> Self {
        Self(id.0)
    }
}

/// The last id given out.
#[derive(Resource, Default, Serialize, Deserialize)]
pub(crate) struct LastId(u64);

impl LastId {
    pub fn get(&self) -> Id {
        Id(self.0)
    }

    pub fn set(&mut self, id: Id) {
        self.0 = id.0;
    }
    pub fn advance(&mut self) -> Id {
        self.0 += 1;
        Id(self.0)
    }
}

/// Spawns entities, each with the next [`Id`].
#[derive(SystemParam)]
pub struct Spawner<'w, 's> {
    last: ResMut<'w, LastId>,
    commands: Commands<'w, 's>,
}

impl Spawner<'_, '_> {
    pub fn spawn(&mut self, bundle: impl Bundle) -> Id {
        let id = self.last.advance();
        self.commands.spawn((id, bundle));
        id
    }
}
