//! Reads and sets the fields of a body, a player or the room.

use super::context::Transition;
use super::{BODY_NAMES, Context, Handle, PERSISTENT_NAMES, PLAYER_NAMES, ROOM_NAMES};
use crate::declare::{STATE, STATE_SINCE, Slot, types};
use crate::game::state::Record;
use crate::names;
use crate::plain::Plain;
use crate::vm::meter;
use bevy_ecs::prelude::*;
use mlua::{Lua, Value};
use vivarium_sim::Id;
use vivarium_sync::PlayerId;

/// The most that a room's fields and timers take together.
pub const MAX_STATE_BYTES: usize = 32 << 20;

impl Context {
    /// A holder's entity, unless it is being spawned, and its slots.
    pub fn holder(&self, handle: Handle) -> mlua::Result<(Option<Entity>, &[Slot])> {
        Ok(match handle {
            Handle::Room => (self.index.room, &self.blueprint.room_slots),
            Handle::Player(player) => (Some(self.seat(player)?), &self.blueprint.player_slots),
            Handle::Body(id) => self.body(id).map(|(entity, kind)| (entity, &kind.slots[..]))?,
        })
    }

    pub fn is_player_field(&self, name: &[u8]) -> bool {
        self.blueprint.player_slots.iter().any(|slot| slot.name.as_bytes() == name)
    }

    fn slot_named(&self, handle: Handle, name: &[u8]) -> mlua::Result<usize> {
        let (_, slots) = self.holder(handle)?;
        if let Some(slot) = slots.iter().position(|slot| slot.name.as_bytes() == name && slot.name != STATE_SINCE) {
            return Ok(slot);
        }
        let name = String::from_utf8_lossy(&name[..name.len().min(256)]);
        let (owner, built_in) = match handle {
            Handle::Room => ("the room".into(), ROOM_NAMES.concat()),
            Handle::Player(_) => ("a player".into(), [&PLAYER_NAMES[..2], &PERSISTENT_NAMES].concat().concat()),
            Handle::Body(id) => (format!("the kind `{}`", self.body(id)?.1.style.name), BODY_NAMES.concat()),
        };
        if name == STATE || name == "state_time" {
            fail!("{owner} has no states: declare some with `game.states`");
        } else if built_in.contains(&&*name) {
            fail!("`{name}` cannot be set");
        }
        let own = slots.iter().map(|slot| slot.name.as_str()).filter(|name| *name != STATE_SINCE);
        fail!("for {owner}, {}", names::unknown("field", &name, own.chain(built_in)))
    }

    pub fn field_bytes(&self, handle: Handle, slot: usize) -> mlua::Result<(&Slot, &[u8])> {
        let (entity, slots) = self.holder(handle)?;
        let stored = || Some(&self.world.get::<Record>(entity?)?.0.get(slot)?[..]);
        let bytes = self.draft.fields.get(&(handle, slot)).map(Vec::as_slice).or_else(stored);
        Ok((&slots[slot], bytes.unwrap_or(&slots[slot].default)))
    }

    pub fn field_value(&self, handle: Handle, slot: usize) -> mlua::Result<Plain> {
        let (slot, bytes) = self.field_bytes(handle, slot)?;
        meter::charge(bytes.len() / 2)?;
        let value = slot.type_.decode(bytes).or_else(|_| fail!("the field `{}` is damaged", slot.name))?;
        Ok(types::to_plain(&slot.type_, &value, &|handle| {
            self.exists(handle) || self.leaving.map(Handle::Player) == Some(handle)
        }))
    }

    /// A list or a record is lent as one table for the whole call, and is read back at its end.
    pub fn get_field(&mut self, lua: &Lua, handle: Handle, name: &[u8]) -> mlua::Result<Value> {
        let slot = self.slot_named(handle, name)?;
        if let Some(lent) = self.draft.lent.get(&(handle, slot)) {
            return Ok(Value::Table(lent.clone()));
        }
        let value = self.field_value(handle, slot)?.to_lua(lua)?;
        if let Value::Table(table) = &value {
            self.draft.lent.insert((handle, slot), table.clone());
        }
        Ok(value)
    }

    pub fn set_field(&mut self, handle: Handle, name: &[u8], value: &Value) -> mlua::Result<()> {
        let slot = self.slot_named(handle, name)?;
        self.store(handle, slot, &Plain::of(value)?)?;
        // A table that is given back stays lent. Any other has been copied.
        if self.draft.lent.get(&(handle, slot)).is_some_and(|lent| lent.to_pointer() != value.to_pointer()) {
            self.draft.lent.remove(&(handle, slot));
        }
        Ok(())
    }

    pub fn store(&mut self, handle: Handle, slot: usize, value: &Plain) -> mlua::Result<()> {
        let (declared, old) = self.field_bytes(handle, slot)?;
        let bytes = declared.encode(value).map_err(mlua::Error::runtime)?;
        if bytes != old {
            self.reserve(bytes.len().saturating_sub(old.len()))?;
            self.draft.fields.insert((handle, slot), bytes);
        }
        Ok(())
    }

    /// True if a player has a record for this saved field, which must not be written over, as the game has not read it.
    pub fn has_unread_record(&self, player: PlayerId, slot: usize) -> bool {
        let Slot { name, saved, .. } = &self.blueprint.player_slots[slot];
        saved.and_then(|scope| self.persistent().record(player, scope, name)).is_some_and(|(_, is_read)| !is_read)
    }

    /// Makes a saved field's value its record. The record of a player who has been sent on has gone with them.
    pub fn save_field(&mut self, player: PlayerId, slot: usize) -> Result<(), String> {
        let (slot, bytes) = self.field_bytes(Handle::Player(player), slot).map_err(|error| error.to_string())?;
        let Some(scope) = slot.saved.filter(|_| self.persistent().bag(player).is_some()) else { return Ok(()) };
        let name = slot.name.clone();
        let stored = slot.to_stored(bytes)?;
        self.persistent_mut().set_record(player, scope, &name, stored).map_err(|denied| denied.to_string())
    }

    pub fn reserve(&mut self, bytes: usize) -> mlua::Result<()> {
        meter::charge(bytes / 16)?;
        if bytes > 0 && self.index.bytes + self.draft.bytes + bytes > MAX_STATE_BYTES {
            fail!("the room's fields and timers would take more than 32 MiB");
        }
        self.draft.bytes += bytes;
        Ok(())
    }

    /// The place of a body's state among those of its kind. It is `None` if the body is gone, or has no states.
    pub fn state_of(&self, id: Id) -> Option<usize> {
        let (_, kind) = self.find_body(id)?;
        let machine = self.blueprint.kinds[usize::from(kind)].machine.as_ref()?;
        // A choice of up to 256 is one byte.
        let (_, bytes) = self.field_bytes(Handle::Body(id), machine.slot).ok()?;
        bytes.first().map(|state| usize::from(*state)).filter(|state| *state < machine.states.len())
    }

    /// Setting the state that it is in does nothing.
    pub fn set_state(&mut self, id: Id, value: &Value) -> mlua::Result<()> {
        let slot = self.slot_named(Handle::Body(id), STATE.as_bytes())?;
        let name = super::arguments::Given::property(STATE, value).text()?;
        let states = || {
            self.body(id)
                .ok()
                .and_then(|(_, kind)| kind.machine.as_ref())
                .into_iter()
                .flat_map(|machine| &machine.states)
        };
        let Some(to) = states().position(|state| state.name == *name) else {
            fail!("{}", names::unknown("state", &name, states().map(|state| state.name.as_str())))
        };
        let from = self.state_of(id);
        if from != Some(to) {
            self.store(Handle::Body(id), slot, &Plain::from(&*name))?;
            self.enter(id, slot, from, to)?;
        }
        Ok(())
    }

    pub fn enter(&mut self, body: Id, slot: usize, from: Option<usize>, to: usize) -> mlua::Result<()> {
        self.store(Handle::Body(body), slot + 1, &Plain::Number(self.now() as f64))?;
        self.draft.transitions.push_back(Transition { body, from, to });
        Ok(())
    }
}
