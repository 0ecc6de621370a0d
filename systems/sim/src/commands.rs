//! Checks each command before the game sees it, and finds bodies by their ids.

use crate::interest::SeatView;
use crate::schedule::{Encoding, Publish};
use crate::seating::Setting;
use crate::{Hidden, Id, Kind, Owner, Player, Players, Position, Showing, Size, Team};
use bevy_app::App;
use bevy_ecs::entity::EntityHashMap;
use bevy_ecs::prelude::*;
use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use std::any::Any;
use std::collections::BTreeMap;
use std::sync::Arc;
use vivarium_sync::fields::as_point;
use vivarium_sync::{Manifest, PlayerId, Rect, Seer, Type, Value, Vec2};

/// A command as the game's own type.
pub(crate) type Decoded = Arc<dyn Any + Send + Sync>;

/// One for each of the manifest's commands.
#[derive(Resource, Default)]
pub(crate) struct Decoders(Vec<fn(Value) -> serde_json::Result<Decoded>>);

impl Decoders {
    pub fn add<T: DeserializeOwned + Send + Sync + 'static>(&mut self) {
        self.0.push(|value| Ok(Arc::new(serde_json::from_value::<T>(value)?)));
    }
}

/// Finds a body by its id or its owner, in a game that declares fields or commands. It is as of the end of the last tick, so it lacks the
/// bodies that have been spawned since, and may give an entity that has been despawned since.
#[derive(Resource, Default)]
pub struct Bodies {
    entities: FxHashMap<Id, Entity>,
    ids: EntityHashMap<Id>,
    owned: BTreeMap<(PlayerId, Id), Entity>,
    owners: EntityHashMap<(PlayerId, Id)>,
}

impl Bodies {
    pub fn entity(&self, id: Id) -> Option<Entity> {
        self.entities.get(&id).copied()
    }

    /// The oldest of the bodies that a player owns.
    pub fn of(&self, player: PlayerId) -> Option<Entity> {
        self.owned
            .range((player, Id(0))..=(player, Id(u64::MAX)))
            .map(|(_, entity)| *entity)
            .find(|entity| self.ids.contains_key(entity))
    }
}

fn list_bodies(
    mut bodies: ResMut<Bodies>,
    added: Query<(Entity, &Id), Added<Kind>>,
    mut removed: RemovedComponents<Kind>,
) {
    for entity in removed.read() {
        if let Some(id) = bodies.ids.remove(&entity) {
            bodies.entities.remove(&id);
        }
    }
    for (entity, id) in &added {
        bodies.entities.insert(*id, entity);
        bodies.ids.insert(entity, *id);
    }
}

fn list_owners(
    mut bodies: ResMut<Bodies>,
    changed: Query<(Entity, &Id, &Owner), Changed<Owner>>,
    mut removed: RemovedComponents<Owner>,
) {
    for entity in removed.read().chain(changed.iter().map(|(entity, ..)| entity)) {
        if let Some(key) = bodies.owners.remove(&entity) {
            bodies.owned.remove(&key);
        }
    }
    for (entity, id, owner) in &changed {
        bodies.owned.insert((owner.0, *id), entity);
        bodies.owners.insert(entity, (owner.0, *id));
    }
}

pub(crate) fn register(app: &mut App, decoders: Decoders) {
    let manifest = &app.world().resource::<Setting>().manifest;
    if !decoders.0.is_empty()
        || [&manifest.body_fields, &manifest.seat_fields, &manifest.room_fields].iter().any(|fields| !fields.is_empty())
    {
        app.insert_resource(decoders)
            .init_resource::<Bodies>()
            .add_systems(Publish, (list_bodies, list_owners).in_set(Encoding));
    }
}

/// A button that sends no valid command is a panic of the game's, so that its author's tests find it.
pub(crate) fn check_buttons(app: &mut App) {
    let check = |setting: Res<Setting>, panels: Query<&Showing, Changed<Showing>>| {
        for button in panels.iter().flat_map(|showing| showing.0.all_buttons()) {
            if let Some(Err(why)) = button.command.as_ref().map(|line| setting.manifest.command_from_text(line)) {
                panic!("the button {:?} of a panel has a wrong command: {why}", button.label);
            }
        }
    };
    app.add_systems(Publish, check.in_set(Encoding));
}

/// True if the player in this `seat` is sent that body.
fn sees(world: &World, seat: EntityRef, id: Id) -> Option<bool> {
    let body = world.get_entity(world.resource::<Bodies>().entity(id)?).ok()?;
    let layers = [seat.get::<Team>().map(|team| Seer::from(*team)), Some(seat.get::<Player>()?.id.into())];
    let is_shown =
        body.get::<Hidden>().is_none_or(|hidden| hidden.lets_see(body.get::<Owner>().map(|owner| owner.0), layers));
    let sectors = world.resource::<Setting>().sectors;
    let view = seat.get::<SeatView>()?.0;
    let area = sectors.bounds((view.left, view.top)).union(sectors.bounds((view.right, view.bottom)));
    Some(is_shown && Rect::around(body.get::<Position>()?.0, body.get::<Size>()?.0).overlaps(area))
}

/// Reads a command from the player in this `seat`, or says why it is refused.
pub(crate) fn admit(world: &World, manifest: &Manifest, seat: Entity, bytes: &[u8]) -> Result<Decoded, String> {
    let (index, arguments) = manifest.read_command(bytes)?;
    let command = &manifest.controls.commands[index];
    let whole_world = Rect { min: Vec2::ZERO, max: manifest.world };
    let mut refusal = None;
    command.arguments.visit(&arguments, &mut |type_, value| {
        let is_seen = || Id::deserialize(value).is_ok_and(|id| sees(world, world.entity(seat), id) == Some(true));
        let is_seated =
            || PlayerId::deserialize(value).is_ok_and(|player| world.resource::<Players>().entity(player).is_some());
        match type_ {
            Type::Point if !as_point(value).is_some_and(|point| whole_world.contains(point)) => {
                refusal = Some("that is outside the world")
            }
            // A body that is hidden gets the same answer as one that is gone, so that asking reveals nothing.
            Type::Body if !is_seen() => refusal = Some("that is not in sight"),
            Type::Player if !is_seated() => refusal = Some("that player is not here"),
            _ => {}
        }
    });
    refusal.map_or(Ok(()), Err)?;
    let decode = world
        .get_resource::<Decoders>()
        .and_then(|decoders| decoders.0.get(index))
        .ok_or("this game has no such command")?;
    let arguments = if command.arguments == Type::Marker { Value::Null } else { arguments };
    decode(arguments).map_err(|error| format!("the arguments of `{}` are wrong: {error}", command.name))
}
