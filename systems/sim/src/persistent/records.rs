//! Typed, versioned records: of characters, of accounts, and of the game itself.

use super::{Asked, Persistent, RequestId};
use crate::schedule::Publish;
use crate::state::Parts;
use crate::{AppState, Player};
use bevy_app::App;
use bevy_ecs::prelude::*;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use vivarium_sync::{PlayerId, Tick};
use vivarium_world::{Action, Denied, MAX_RECORD_BYTES, MAX_RECORD_KEY_BYTES, Scope, StoredRecord, WorldSchema};

/// A type that is stored as JSON, and outlasts the room.
pub trait SavedRecord: Serialize + DeserializeOwned + Default {
    /// It is stored under this, so it must never change.
    const NAME: &'static str;
    /// Raise it when the meaning or the shape of the type changes.
    const VERSION: u32 = 1;

    /// Converts what was stored under an older version. If it fails, the stored record stays as it is.
    fn migrate(old: &StoredRecord) -> Result<Self, String> {
        old.read()
    }

    /// Reads a record of any version up to this one.
    fn from_stored(stored: &StoredRecord) -> Result<Self, String> {
        match stored.version.cmp(&Self::VERSION) {
            std::cmp::Ordering::Less => Self::migrate(stored),
            std::cmp::Ordering::Equal => stored.read(),
            std::cmp::Ordering::Greater => Err("a newer version of the game has saved it".into()),
        }
    }
}

/// Whose a record is, and its name.
pub type RecordKey = (Scope, String);

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct HeldRecord {
    pub stored: StoredRecord,
    /// False until the game has read it. One that the game does not know, or cannot read, is never written over.
    pub is_read: bool,
}

/// The systems that take in changed records. They run before a departing seat hands its own back.
#[derive(SystemSet, Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Saving;

/// A component of seats that is a record, with its type hidden.
#[derive(Clone, Copy)]
struct RecordType {
    scope: Scope,
    load: fn(&mut World, PlayerId, Entity, Scope) -> Result<(), String>,
    take: fn(&mut World, PlayerId, Entity, Scope),
}

#[derive(Resource, Default, Clone)]
pub(super) struct RecordTypes(Vec<RecordType>);

impl RecordTypes {
    /// Gives a seat the components that it lacks. The error is that of a record which cannot be read.
    pub fn load(world: &mut World, player: PlayerId, seat: Entity) -> Result<(), String> {
        let types = world.resource::<Self>().0.clone();
        types.iter().map(|type_| (type_.load)(world, player, seat, type_.scope)).fold(Ok(()), Result::and)
    }

    /// Takes a seat's components away, and saves what they hold.
    pub fn take(world: &mut World, player: PlayerId, seat: Entity) {
        for type_ in world.resource::<Self>().0.clone() {
            (type_.take)(world, player, seat, type_.scope);
        }
    }
}

fn stored<T: SavedRecord>(value: &T) -> Result<StoredRecord, Denied> {
    let json = serde_json::to_string(value).map_err(|error| Denied::Mistake(error.to_string()))?;
    Ok(StoredRecord { version: T::VERSION, json })
}

fn check_size(name: &str, record: &StoredRecord) -> Result<(), Denied> {
    if record.json.len() > MAX_RECORD_BYTES {
        return Err(Denied::Mistake(format!(
            "the record `{name}` would take more than {} KiB",
            MAX_RECORD_BYTES >> 10
        )));
    }
    Ok(())
}

/// # Panics
/// If the record cannot be stored. The room would otherwise go on with what no save has.
fn save<T: SavedRecord>(persistent: &mut Persistent, player: PlayerId, scope: Scope, value: &T) {
    if let Err(why) = stored(value).and_then(|record| persistent.set_record(player, scope, T::NAME, record)) {
        panic!("the record `{}` cannot be saved: {why}", T::NAME);
    }
}

/// A component that was restored from a snapshot of an older version must not be saved as if it had been migrated.
fn save_if_read<T: SavedRecord>(persistent: &mut Persistent, player: PlayerId, scope: Scope, value: &T) {
    if persistent
        .record(player, scope, T::NAME)
        .is_some_and(|(stored, is_read)| is_read && stored.version == T::VERSION)
    {
        save(persistent, player, scope, value);
    }
}

fn take<T: SavedRecord + Component>(world: &mut World, player: PlayerId, seat: Entity, scope: Scope) {
    if let Some(value) = world.entity_mut(seat).take::<T>() {
        save_if_read(&mut world.resource_mut(), player, scope, &value);
    }
}

fn load<T: SavedRecord + Component>(
    world: &mut World,
    player: PlayerId,
    seat: Entity,
    scope: Scope,
) -> Result<(), String> {
    let has_component = world.get::<T>(seat).is_some();
    let value = match world.resource::<Persistent>().record(player, scope, T::NAME) {
        Some((stored, true)) if has_component && stored.version == T::VERSION => return Ok(()),
        Some((stored, _)) => {
            T::from_stored(stored).map_err(|why| format!("its saved `{}` cannot be read: {why}", T::NAME))?
        }
        None => T::default(),
    };
    save(&mut world.resource_mut(), player, scope, &value);
    world.entity_mut(seat).insert(value);
    Ok(())
}

pub(crate) fn watch_record<T: SavedRecord + Component>(app: &mut App, scope: Scope) {
    let component = app.world_mut().register_component::<T>();
    // It is state already if it is a field too.
    if app.world().resource::<Parts>().0.iter().all(|part| part.component != component) {
        app.state::<T>(T::NAME);
    }
    let type_ = RecordType { scope, load: load::<T>, take: take::<T> };
    app.world_mut().resource_mut::<RecordTypes>().0.push(type_);
    let system = move |mut persistent: ResMut<Persistent>, changed: Query<(&Player, &T), Changed<T>>| {
        for (player, value) in &changed {
            save_if_read(&mut persistent, player.id, scope, value);
        }
    };
    app.add_systems(Publish, system.in_set(Saving));
}

fn check_key(name: &str, key: &str) -> Result<(), Denied> {
    WorldSchema::check_name(name).map_err(Denied::Mistake)?;
    if key.len() > MAX_RECORD_KEY_BYTES || key.contains(char::is_control) {
        return Err(Denied::Invalid(format!("a record's key is one line of up to {MAX_RECORD_KEY_BYTES} bytes")));
    }
    Ok(())
}

impl Persistent {
    /// A player's record, and whether the game has read it.
    #[doc(hidden)]
    pub fn record(&self, player: PlayerId, scope: Scope, name: &str) -> Option<(&StoredRecord, bool)> {
        self.state.records.get(&(player, (scope, name.into()))).map(|held| (&held.stored, held.is_read))
    }

    pub(super) fn records_of(&self, player: PlayerId) -> impl Iterator<Item = (&RecordKey, &StoredRecord)> {
        let from = self.state.records.range((player, (Scope::Character, String::new()))..);
        from.take_while(move |((holder, _), _)| *holder == player).map(|((_, key), held)| (key, &held.stored))
    }

    /// Sets a player's record, which then counts as read.
    #[doc(hidden)]
    pub fn set_record(
        &mut self,
        player: PlayerId,
        scope: Scope,
        name: &str,
        stored: StoredRecord,
    ) -> Result<(), Denied> {
        check_size(name, &stored)?;
        let character = self.bag_of(player)?.character;
        let key = (scope, name.to_owned());
        match (self.record(player, scope, name), character) {
            (Some((old, true)), _) if *old == stored => return Ok(()),
            (Some((old, false)), _) if *old == stored => {}
            (_, Some(character)) => {
                self.state.unsaved_records.insert((character, key.clone()), (self.now, stored.clone()))
            }
            (_, None) => {}
        }
        self.state.records.insert((player, key), HeldRecord { stored, is_read: true });
        Ok(())
    }

    /// After a reload: counts the records as unread that the new version does not keep.
    #[doc(hidden)]
    pub fn keep_using(&mut self, is_kept: impl Fn(&RecordKey) -> bool) {
        let unused = self.state.records.iter().filter(|((_, key), held)| held.is_read && !is_kept(key));
        for (key, stored) in Vec::from_iter(unused.map(|(key, held)| (key.clone(), held.stored.clone()))) {
            self.state.records.insert(key, HeldRecord { stored, is_read: false });
        }
    }

    /// The records that the store may lack, each with its character and the tick of its last change.
    #[doc(hidden)]
    pub fn unsaved_records(&self) -> impl Iterator<Item = (u64, &RecordKey, Tick, &StoredRecord)> {
        self.state.unsaved_records.iter().map(|((character, key), (tick, stored))| (*character, key, *tick, stored))
    }

    /// Asks for the game's own record with this key. It comes as an [`Answer::Record`](vivarium_world::Answer::Record), which
    /// [`SavedRecord::from_stored`] reads.
    pub fn read<T: SavedRecord>(&mut self, key: &str) -> Result<RequestId, Denied> {
        self.read_stored(T::NAME, key)
    }

    /// Sets the game's own record with this key, or with `None` deletes it. With the revision that was read, it is denied with a
    /// [`Conflict`](Denied::Conflict) if another room has written since. The answer is [`Written`](vivarium_world::Answer::Written).
    pub fn write<T: SavedRecord>(
        &mut self,
        key: &str,
        value: Option<&T>,
        if_revision: Option<u64>,
    ) -> Result<RequestId, Denied> {
        self.write_stored(T::NAME, key, value.map(stored).transpose()?, if_revision)
    }

    #[doc(hidden)]
    pub fn read_stored(&mut self, name: &str, key: &str) -> Result<RequestId, Denied> {
        check_key(name, key)?;
        self.ask(None, Asked::Query(vivarium_world::Query::Read { name: name.into(), key: key.into() }))
    }

    #[doc(hidden)]
    pub fn write_stored(
        &mut self,
        name: &str,
        key: &str,
        record: Option<StoredRecord>,
        if_revision: Option<u64>,
    ) -> Result<RequestId, Denied> {
        check_key(name, key)?;
        record.iter().try_for_each(|record| check_size(name, record))?;
        self.ask(None, Asked::Action(Action::Write { name: name.into(), key: key.into(), record, if_revision }))
    }
}
