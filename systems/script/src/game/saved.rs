//! Saved fields, and the game's own records: reads what the store has, through the game's migrations.

use crate::api::{Api, Handle, Session};
use crate::declare::{Blueprint, Slot};
use crate::plain::Plain;
use crate::vm::{self, Handler, Share};
use mlua::Value;
use vivarium_sync::PlayerId;
use vivarium_world::StoredRecord;

enum Reading<'a> {
    Fits(Vec<u8>),
    /// It holds the old value.
    NeedsMigration(&'a Handler, Plain),
}

/// `what` is the name that `game.migrate` knows the slot by.
fn read<'a>(blueprint: &'a Blueprint, what: &str, slot: &Slot, stored: &StoredRecord) -> Result<Reading<'a>, String> {
    if stored.version > slot.version {
        return Err(format!(
            "`{what}` was saved at version {}, and the game has only version {}",
            stored.version, slot.version
        ));
    }
    let old = Plain::from_saved(&stored.json)?;
    match (slot.encode(&old), blueprint.migrations.get(what)) {
        (Ok(bytes), _) if stored.version == slot.version => Ok(Reading::Fits(bytes)),
        (_, Some(Some(handler))) => Ok(Reading::NeedsMigration(handler, old)),
        (Ok(bytes), _) => Ok(Reading::Fits(bytes)),
        (Err(_), Some(None)) => Ok(Reading::Fits(slot.default.clone())),
        (Err(why), None) => Err(format!(
            "the saved `{what}` does not fit its type ({why}): convert it with `game.migrate(\"{what}\", handler)`"
        )),
    }
}

/// Gives a player's saved fields the values of the records that have not been read. A field that has no record begins at its default
/// for a newcomer, and otherwise keeps its value. A record that cannot be read stays as it is.
pub fn load_fields(
    session: &mut Session,
    blueprint: &Blueprint,
    player: PlayerId,
    is_newcomer: bool,
) -> Result<(), String> {
    let holder = Handle::Player(player);
    let mut owed = Vec::new();
    let mut result = Ok(());
    for (number, slot) in blueprint.player_slots.iter().enumerate() {
        let Some(scope) = slot.saved else { continue };
        let mut context = session.context();
        let bytes = match context.persistent().record(player, scope, &slot.name) {
            Some((stored, false)) => match read(blueprint, &format!("player.{}", slot.name), slot, stored) {
                Ok(Reading::Fits(bytes)) => Some(bytes),
                Ok(Reading::NeedsMigration(handler, old)) => {
                    owed.push((number, handler, old, stored.version));
                    context.draft.fields.insert((holder, number), slot.default.clone());
                    continue;
                }
                Err(why) => {
                    result = result.and(Err(why));
                    continue;
                }
            },
            None if is_newcomer => Some(slot.default.clone()),
            _ => None,
        };
        context.draft.fields.extend(bytes.map(|bytes| ((holder, number), bytes)));
        result = result.and(context.save_field(player, number));
    }
    session.context().commit();
    result?;
    for (number, handler, old, version) in owed {
        let ended = session.call(handler, Share::Whole, |lua| Ok((Handle::Room, holder, old.to_lua(lua)?, version)));
        ended.0.map_or(Ok(()), |failed| Err(vm::text_of(&failed.failure)))?;
        let saved = session.context().save_field(player, number);
        session.context().commit();
        saved?;
    }
    Ok(())
}

/// The value of one of the game's own records, within a handler's call.
pub fn record_value(
    lua: &mlua::Lua,
    api: &Api,
    blueprint: &Blueprint,
    name: &str,
    stored: Option<&StoredRecord>,
) -> mlua::Result<Value> {
    let Some(slot) = blueprint.records.get(name) else { fail!("the game no longer has the record `{name}`") };
    let Some(stored) = stored else { return slot.decode(&slot.default).to_lua(lua) };
    let bytes = match read(blueprint, &format!("record.{name}"), slot, stored).map_err(mlua::Error::runtime)? {
        Reading::Fits(bytes) => bytes,
        Reading::NeedsMigration(handler, old) => {
            let new: Value =
                api.function(handler).call((Handle::Room, Value::Nil, old.to_lua(lua)?, stored.version))?;
            slot.encode(&Plain::of(&new)?)
                .or_else(|why| fail!("the migration of `record.{name}` must return its new value: {why}"))?
        }
    };
    slot.decode(&bytes).to_lua(lua)
}
