//! Fits a room's state to a new version of its game. Kinds, fields and timers are matched by name. A value that has no place in the new
//! version is refused, unless the game has a migration for it. A value that is still its field's default is no loss, and takes the new default.

use super::state::{Record, Speed, TheRoom, Timer};
use super::{Rules, saved};
use crate::api::{Handle, Session};
use crate::declare::{Blueprint, KindPlan, STATE_SINCE, Slot};
use crate::plain::Plain;
use crate::vm::{self, Handler, Share};
use bevy_ecs::prelude::*;
use vivarium_sim::{Data, Destination, Effect, Id, Kind, Player, Position, Showing, Size, Trail, Velocity, dynamic};
use vivarium_sim::{Persistent, Players, RecordKey};

/// The calls that the game's migrations are owed: each with its holder, the old value, and that value's version.
#[derive(Resource, Default)]
struct Owed(Vec<(Handler, Plain, Plain, u32)>);

struct Migration<'a> {
    new: &'a Blueprint,
    may_drop: bool,
    owed: Owed,
}

impl Migration<'_> {
    fn lose(&mut self, what: String, problem: &str, holder: Plain, old: Plain, version: u32) -> Result<(), String> {
        match self.new.migrations.get(&what) {
            Some(Some(handler)) => self.owed.0.push((handler.clone(), holder, old, version)),
            None if !self.may_drop => {
                return Err(format!(
                    "`{what}` {problem}: say what becomes of it with `game.migrate(\"{what}\", handler)`, or drop it with `game.migrate(\"{what}\")`"
                ));
            }
            _ => {}
        }
        Ok(())
    }

    fn record(
        &mut self,
        owner: &str,
        holder: Handle,
        values: Option<&Record>,
        old: &[Slot],
        new: &[Slot],
    ) -> Result<Record, String> {
        let mut record = Record::of(new);
        for (slot, bytes) in old.iter().zip(values.into_iter().flat_map(|record| &record.0)) {
            let place = new.iter().position(|other| other.name == slot.name);
            let what = format!("{owner}.{}", slot.name);
            let new_version =
                place.filter(|place| slot.saved.and(new[*place].saved).is_some()).map(|place| new[place].version);
            match (new_version, self.new.migrations.get(&what)) {
                (Some(version), _) if version < slot.version && !self.may_drop => {
                    return Err(format!(
                        "`{what}` would go back from version {} to {version}, which could not read what has been saved since: give it a higher `version`",
                        slot.version
                    ));
                }
                (Some(version), Some(Some(handler))) if version > slot.version => {
                    self.owed.0.push((handler.clone(), Plain::Handle(holder), slot.decode(bytes), slot.version));
                    continue;
                }
                _ => {}
            }
            if let Some(place) = place.filter(|place| new[*place].type_ == slot.type_) {
                record.0[place] = bytes.clone();
                continue;
            }
            let value = slot.decode(bytes);
            let problem = match place.map(|place| (place, new[place].encode(&value))) {
                Some((place, Ok(bytes))) => {
                    record.0[place] = bytes.into();
                    continue;
                }
                Some((_, Err(why))) => format!("holds a value that its new type cannot ({why})"),
                None => "holds state, and the new version has no such field".into(),
            };
            if slot.name != STATE_SINCE && (**bytes != slot.default || self.new.migrations.contains_key(&what)) {
                self.lose(what, &problem, Plain::Handle(holder), value, slot.version)?;
            }
        }
        Ok(record)
    }

    fn body(&mut self, mut body: EntityWorldMut, id: Id, old: &KindPlan) -> Result<(), String> {
        let name = &old.style.name;
        let Ok(number) = self.new.kind_named(name) else {
            let values = old.slots.iter().zip(body.get::<Record>().into_iter().flat_map(|record| &record.0));
            let [x, y] = body.get::<Position>().copied().unwrap_or_default().0.to_units();
            let fields = Plain::record(
                values
                    .map(|(slot, bytes)| (slot.name.as_str(), slot.decode(bytes)))
                    .chain([("position", Plain::Point(x, y))]),
            );
            if old.style.effect_ticks.is_none() {
                self.lose(name.clone(), "has bodies, and the new version has no such kind", Plain::Nil, fields, 1)?;
            }
            body.despawn();
            return Ok(());
        };
        let new = &self.new.kinds[usize::from(number)];
        let record = self.record(name, Handle::Body(id), body.get(), &old.slots, &new.slots)?;
        body.insert(Kind(number));
        if record.0.is_empty() {
            body.remove::<Record>()
        } else {
            body.insert(record)
        };
        // What a body has only from its kind follows the kind.
        if body.get::<Size>() == Some(&Size(old.size)) {
            body.insert(Size(new.size));
        }
        let speed = body.get::<Speed>().map(|speed| speed.0).or(new.speed);
        if let Some(mut destination) = body.get_mut::<Destination>() {
            destination.speed = speed.unwrap_or_default() / self.new.tick_rate as i32;
        }
        match (old.speed, speed) {
            (_, Some(_)) => _ = body.insert_if_new(Velocity::default()),
            (Some(_), None) => _ = body.insert(Velocity::default()),
            _ => {}
        }
        if new.has_trail {
            body.insert_if_new(Trail::default())
        } else {
            body.remove::<Trail>()
        };
        if new.style.effect_ticks.is_some() {
            body.insert_if_new(Effect::default())
        } else {
            body.remove::<(Effect, Data)>()
        };
        Ok(())
    }
}

pub fn convert(old: &Rules, world: &mut World, may_drop: bool) -> Result<(), String> {
    let old = &old.script.0.blueprint;
    let new = world.resource::<Rules>().script.0.blueprint.clone();
    let mut migration = Migration { new: &new, may_drop, owed: Owed::default() };
    let mut entities = Vec::from_iter(world.query::<(&Id, Entity)>().iter(world).map(|(id, entity)| (*id, entity)));
    entities.sort_unstable_by_key(|(id, _)| *id);
    for (id, entity) in entities {
        // A button of the old version may send what is no longer a command.
        let buttons = world.get::<Showing>(entity).into_iter().flat_map(|showing| showing.0.all_buttons());
        let is_stale = buttons
            .filter_map(|button| button.command.as_ref())
            .any(|line| dynamic::manifest(world).command_from_text(line).is_err());
        let mut entity = world.entity_mut(entity);
        if is_stale {
            entity.remove::<Showing>();
        }
        if let Some(kind) = entity.get::<Kind>() {
            let kind = old.kinds.get(usize::from(kind.0)).ok_or("a body is of no kind")?;
            migration.body(entity, id, kind)?;
        } else if let Some(Timer { name, arguments, .. }) =
            entity.get::<Timer>().filter(|timer| !new.timers.contains_key(&timer.name))
        {
            migration.lose(
                format!("timer.{name}"),
                "is waiting to go off, and the new version has no such timer",
                Plain::Nil,
                Plain::from_stored(arguments),
                1,
            )?;
            entity.despawn();
        } else if entity.contains::<TheRoom>() {
            let record = migration.record("room", Handle::Room, entity.get(), &old.room_slots, &new.room_slots)?;
            entity.insert(record);
        } else if let Some(player) = entity.get::<Player>().filter(|_| entity.contains::<Record>()) {
            let record = migration.record(
                "player",
                Handle::Player(player.id),
                entity.get(),
                &old.player_slots,
                &new.player_slots,
            )?;
            entity.insert(record);
        }
    }
    world.insert_resource(migration.owed);
    crate::api::check_sizes(world)
}

/// If any handler fails, the whole reload is refused.
pub fn run_handlers(world: &mut World) -> Result<(), String> {
    let Owed(owed) = world.remove_resource().unwrap_or_default();
    let blueprint = world.resource::<Rules>().script.0.blueprint.clone();
    let is_saved = |(scope, name): &RecordKey| {
        blueprint.player_slots.iter().any(|slot| slot.saved == Some(*scope) && slot.name == *name)
    };
    world.resource_mut::<Persistent>().keep_using(is_saved);
    let seated =
        Vec::from_iter(world.resource::<Players>().iter().filter(|(_, seat)| world.get::<Record>(*seat).is_some()));
    let mut session = Session::open(world);
    for (handler, holder, old, version) in owed {
        if !matches!(holder, Plain::Handle(holder) if !session.context().exists(holder)) {
            let ended = session
                .call(&handler, Share::Whole, |lua| Ok((Handle::Room, holder.to_lua(lua)?, old.to_lua(lua)?, version)));
            ended.0.map_or(Ok(()), |failed| Err(vm::text_of(&failed.failure)))?;
        }
    }
    seated.into_iter().try_for_each(|(player, _)| saved::load_fields(&mut session, &blueprint, player, false))
}
