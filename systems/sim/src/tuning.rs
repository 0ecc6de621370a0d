//! Rules that were changed while the room ran. They are part of its state, so a snapshot brings them back.

use crate::state::{Part, Watch, hash_value};
use crate::{Events, GameError};
use bevy_app::App;
use bevy_ecs::prelude::*;
use vivarium_sync::codec::{self, LARGE};
use vivarium_sync::{Audience, Malformed};

type RoomEvent = vivarium_sync::Event;

pub(crate) const PART: &str = "changed rules";

/// Takes the room's first rules with these changes, both as TOML, and gives the game the result.
pub(crate) type Retune = Box<dyn Fn(&str, &mut World) -> Result<(), GameError> + Send + Sync>;

#[derive(Resource)]
pub(crate) struct Tuning {
    /// TOML of the keys that differ from the room's first rules.
    pub changes: String,
    retune: std::sync::Arc<Retune>,
}

fn apply(world: &mut World, changes: &str) -> Result<(), GameError> {
    (world.resource::<Tuning>().retune.clone())(changes, world)?;
    world.resource_mut::<Tuning>().changes = changes.into();
    Ok(())
}

/// True if the rules are now others.
pub(crate) fn take(world: &mut World, changes: &str) -> bool {
    let is_new = world.resource::<Tuning>().changes != changes && apply(world, changes).is_ok();
    if is_new {
        let text = if changes.is_empty() { "as at first".into() } else { Vec::from_iter(changes.lines()).join(", ") };
        let event = RoomEvent::Game { name: "rules".into(), player: None, text };
        world.resource_mut::<Events>().send(Audience::Everyone, event);
    }
    is_new
}

/// After a reload: keeps each of the `changes` that the new rules allow, unless the reload itself has changed that key.
pub(crate) fn carry_over(world: &mut World, changes: &str, changed_keys: &[String]) {
    let mut kept = toml::Table::new();
    for (key, value) in changes.parse::<toml::Table>().unwrap_or_default() {
        if !changed_keys.contains(&key) {
            kept.insert(key.clone(), value);
            if apply(world, &kept.to_string()).is_err() {
                kept.remove(&key);
            }
        }
    }
}

/// Rules that never changed add nothing to the room's hash.
fn hash(world: &World, _: &str) -> u64 {
    let changes = &world.resource::<Tuning>().changes;
    if changes.is_empty() { 0 } else { hash_value(0, changes, &mut Vec::new()) }
}

pub(crate) fn register(app: &mut App, retune: Retune) {
    let component = app.world_mut().register_component::<Tuning>();
    app.insert_resource(Tuning { changes: String::new(), retune: retune.into() }).part(Part {
        name: PART,
        component,
        hash: Some(hash),
        hash_afresh: hash,
        save: |world| codec::encode(&world.resource::<Tuning>().changes),
        load: |world, _, bytes| match codec::decode::<String, LARGE>(bytes)? {
            same if same == world.resource::<Tuning>().changes => Ok(()),
            changes => apply(world, &changes).map_err(|_| Malformed("its changed rules cannot be used")),
        },
    });
}
