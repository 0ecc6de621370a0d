//! Each seat is an entity. A game adds components of its own to it.

use crate::AppState;
use crate::hashes::Concern;
use crate::state::Watch;
use bevy_app::App;
use bevy_ecs::prelude::*;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use vivarium_sync::{PlayerId, Role, UserId};

/// Who sits in a seat. Spectators have seats too.
#[derive(Component, Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[component(immutable)]
#[non_exhaustive]
pub struct Player {
    pub id: PlayerId,
    pub user: UserId,
    pub name: String,
    pub role: Role,
}

/// What this player is told, and nobody else.
#[derive(Component, Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Private {
    /// In 1/`UNIT` units a second.
    pub top_speed: i32,
    /// Named by the manifest's `seat_values`.
    pub values: Vec<i64>,
}

/// In a game of turns, the step that this player has yet to act in. The game adds it to the seat, and only that player
/// is told of it. A bot is asked once for each step.
#[derive(Component, Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Turn(pub Option<u64>);

/// On the seat of a player whose connection is lost. The seat is kept for the grace time, in case they come back.
#[derive(Component, Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Disconnected;

/// The number of the last input applied.
#[derive(Component, Default, Serialize, Deserialize)]
pub(crate) struct Applied(pub u64);

#[derive(Resource, Default, Serialize, Deserialize)]
pub(crate) struct LastPlayer(pub u32);

/// Finds a player's entity. Made afresh from the [`Player`] components on a restore.
#[derive(Resource, Default)]
pub struct Players {
    entities: BTreeMap<PlayerId, Entity>,
    by_user: FxHashMap<UserId, PlayerId>,
    bots: BTreeMap<PlayerId, Entity>,
    spectators: usize,
}

impl Players {
    pub fn entity(&self, player: PlayerId) -> Option<Entity> {
        self.entities.get(&player).copied()
    }

    /// Everyone with a seat, in order of id.
    pub fn iter(&self) -> impl Iterator<Item = (PlayerId, Entity)> {
        self.entities.iter().map(|(player, entity)| (*player, *entity))
    }

    /// The seat that a user has, if any.
    pub fn of_user(&self, user: UserId) -> Option<PlayerId> {
        self.by_user.get(&user).copied()
    }

    pub(crate) fn entity_of_user(&self, user: UserId) -> Option<Entity> {
        self.entity(self.of_user(user)?)
    }

    /// Hosts count as players.
    pub fn count(&self, role: Role) -> usize {
        match role {
            Role::Spectator => self.spectators,
            Role::Bot => self.bots.len(),
            _ => self.entities.len() - self.spectators - self.bots.len(),
        }
    }

    /// Whether any seat is not a bot's.
    pub fn has_clients(&self) -> bool {
        self.entities.len() > self.bots.len()
    }

    pub(crate) fn bots(&self) -> impl Iterator<Item = (PlayerId, Entity)> {
        self.bots.iter().map(|(player, entity)| (*player, *entity))
    }

    pub(crate) fn add(&mut self, player: &Player, entity: Entity) {
        if self.entities.insert(player.id, entity).is_none() {
            self.by_user.insert(player.user, player.id);
            self.bots.extend((player.role == Role::Bot).then_some((player.id, entity)));
            self.spectators += usize::from(player.role == Role::Spectator);
        }
    }

    pub(crate) fn remove(&mut self, player: &Player) {
        self.entities.remove(&player.id);
        self.by_user.remove(&player.user);
        self.bots.remove(&player.id);
        self.spectators -= usize::from(player.role == Role::Spectator);
    }

    pub(crate) fn rebuild(world: &mut World) {
        let mut players = Self::default();
        world.query::<(&Player, Entity)>().iter(world).for_each(|(player, entity)| players.add(player, entity));
        world.insert_resource(players);
    }
}

pub(crate) fn register(app: &mut App) {
    app.init_resource::<Players>()
        .state_resource("last player", LastPlayer::default())
        .watched::<Player>("player", Concern::Seat)
        .watched::<Private>("private", Concern::Seat)
        .watched::<Turn>("turn", Concern::Seat)
        .watched::<Applied>("applied", Concern::Seat)
        .state::<Disconnected>("vivarium: disconnected");
}
