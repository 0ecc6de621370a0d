//! A body's properties and methods.

use super::arguments::Given;
use super::{Arguments, Context, Handle, MAX_COORDINATE, MAX_SIZE, MAX_SPEED, Method};
use crate::game::state::Speed;
use crate::plain::{Plain, vector};
use mlua::{IntoLua, Lua, Value};
use vivarium_sim::{Awake, Blocked, Hidden, Id, MAX_SEERS, Owner, Team, Velocity, dynamic};
use vivarium_sync::{Seer, Vec2, to_units};

pub const PROPERTIES: [&str; 14] = [
    "id",
    "kind",
    "exists",
    "position",
    "velocity",
    "size",
    "speed",
    "owner",
    "team",
    "hidden",
    "blocked",
    "woken_by",
    "state",
    "state_time",
];
pub const METHODS: [(&str, Method<Id>); 5] = [
    ("despawn", despawn),
    ("go_to", go_to),
    ("stop", stop),
    ("distance_to", distance_to),
    ("position_at", position_at),
];

pub fn point(point: Vec2) -> Value {
    let [x, y] = point.to_units();
    vector(x, y)
}

/// It is a length in a second.
pub fn speed_of(context: &Context, id: Id) -> mlua::Result<Option<i32>> {
    let usual = context.body(id)?.1.speed;
    context.body_part(id, |draft| draft.speed.map(Some), |own: Option<&Speed>| own.map(|own| own.0).or(usual))
}

pub fn get(lua: &Lua, context: &mut Context, id: Id, key: &[u8]) -> mlua::Result<Value> {
    match key {
        b"position" => Ok(point(context.living_place(id)?.position)),
        b"id" => Ok(Value::Number(id.0 as f64)),
        b"exists" => context.exists(Handle::Body(id)).into_lua(lua),
        b"kind" => context.body(id)?.1.style.name.as_str().into_lua(lua),
        b"size" => to_units(context.living_place(id)?.size).into_lua(lua),
        b"speed" => to_units(speed_of(context, id)?.unwrap_or_default()).into_lua(lua),
        b"velocity" => {
            let step = context.body_part(
                id,
                |draft| draft.velocity,
                |own: Option<&Velocity>| own.copied().unwrap_or_default().0,
            )?;
            Ok(point(step.scaled(context.blueprint.tick_rate.into(), 1)))
        }
        b"owner" => context
            .body_part(id, |draft| draft.owner, |own: Option<&Owner>| own.map(|own| own.0))?
            .map(Handle::Player)
            .into_lua(lua),
        b"team" => context.body_part(id, |draft| draft.team, |own: Option<&Team>| own.map(|own| own.0))?.into_lua(lua),
        b"hidden" => context
            .body_part(id, |draft| draft.hidden.as_ref().map(Option::is_some), |own: Option<&Hidden>| own.is_some())?
            .into_lua(lua),
        b"blocked" => context.body_part(id, |_| None, |own: Option<&Blocked>| own.is_some())?.into_lua(lua),
        b"woken_by" => {
            let waker =
                context.body_part(id, |_| None, |own: Option<&Awake>| own.map(|awake| Handle::Body(awake.body)))?;
            waker.filter(|waker| context.exists(*waker)).into_lua(lua)
        }
        b"state_time" if let Some(machine) = &context.body(id)?.1.machine => {
            let since = context.field_value(Handle::Body(id), machine.slot + 1)?.whole().unwrap_or_default();
            context.seconds(context.now().saturating_sub(since as u64)).into_lua(lua)
        }
        _ => context.get_field(lua, Handle::Body(id), key),
    }
}

fn hidden(given: Given) -> mlua::Result<Option<Hidden>> {
    let seer = |value: &Value| match Handle::of(value) {
        Some(Handle::Player(player)) => Ok(Seer::Player(player)),
        _ => Given::property("hidden", value).team().map(|team| Team(team).into()),
    };
    match given.value {
        Value::Nil | Value::Boolean(false) => Ok(None),
        Value::Boolean(true) => Ok(Some(Hidden::default())),
        Value::Table(_) => {
            Ok(Some(Hidden::except_from(given.items(MAX_SEERS)?.iter().map(seer).collect::<mlua::Result<Vec<_>>>()?)))
        }
        _ => given.wrong("true, false, or a list of players and teams"),
    }
}

pub fn set(context: &mut Context, id: Id, key: &[u8], value: &Value) -> mlua::Result<()> {
    let given = |name| Given::property(name, value);
    match key {
        b"position" => context.body_draft(id)?.position = Some(given("position").place(context)?),
        b"velocity" => {
            let step = given("velocity").vector(MAX_SPEED)?.scaled(1, context.blueprint.tick_rate.into());
            let draft = context.body_draft(id)?;
            draft.velocity = Some(step);
            draft.destination = Some(None);
        }
        b"size" => context.body_draft(id)?.size = Some(given("size").length(MAX_SIZE)?),
        b"speed" => context.body_draft(id)?.speed = Some(given("speed").length(MAX_SPEED)?),
        b"owner" => {
            let owner = given("owner").optional(Given::player)?;
            owner.map(|owner| context.seat(owner)).transpose()?;
            context.body_draft(id)?.owner = Some(owner);
        }
        b"team" => context.body_draft(id)?.team = Some(given("team").optional(Given::team)?),
        b"hidden" => context.body_draft(id)?.hidden = Some(hidden(given("hidden"))?),
        b"state" => context.set_state(id, value)?,
        _ => context.set_field(Handle::Body(id), key, value)?,
    }
    Ok(())
}

/// A body that is gone already stays so.
fn despawn(_: &Lua, context: &mut Context, id: Id, _: &Arguments) -> mlua::Result<Value> {
    context.body_draft(id).into_iter().for_each(|draft| draft.is_despawned = true);
    Ok(Value::Nil)
}

fn go_to(_: &Lua, context: &mut Context, id: Id, arguments: &Arguments) -> mlua::Result<Value> {
    let target = arguments.get(1, "target").place(context)?;
    if speed_of(context, id)?.is_none() {
        fail!("the kind `{}` has no `speed`, so its bodies cannot go anywhere", context.body(id)?.1.style.name);
    }
    context.body_draft(id)?.destination = Some(Some(target));
    Ok(Value::Nil)
}

fn stop(_: &Lua, context: &mut Context, id: Id, _: &Arguments) -> mlua::Result<Value> {
    set(context, id, b"velocity", &vector(0.0, 0.0)).map(|()| Value::Nil)
}

fn distance_to(_: &Lua, context: &mut Context, id: Id, arguments: &Arguments) -> mlua::Result<Value> {
    let way = arguments.get(1, "target").place(context)? - context.living_place(id)?.position;
    Ok(Value::Number((way.length_squared() as f64).sqrt() / f64::from(vivarium_sync::UNIT)))
}

pub fn tick(given: Given) -> mlua::Result<u64> {
    given.whole(i64::MIN..=i64::MAX).map(|tick| tick.max(0) as u64)
}

fn position_at(_: &Lua, context: &mut Context, id: Id, arguments: &Arguments) -> mlua::Result<Value> {
    let tick = tick(arguments.get(1, "tick"))?;
    let (entity, kind) = context.body(id)?;
    if !kind.has_trail {
        fail!("the kind `{}` has no `trail`, so the room does not know where it was", kind.style.name);
    }
    Ok(entity
        .and_then(|entity| dynamic::was(&context.world, entity, tick))
        .map_or(Value::Nil, |(position, _)| point(position)))
}

/// Sets what `room:spawn` was given, in order of name.
pub fn set_all(lua: &Lua, context: &mut Context, id: Id, values: Given) -> mlua::Result<()> {
    let plain = Plain::of(values.value)?;
    let Some(parts) = plain.parts() else { return values.wrong("a table with names for keys") };
    parts.into_iter().try_for_each(|(name, value)| set(context, id, name.as_bytes(), &value.to_lua(lua)?))
}

const _: () = assert!(MAX_COORDINATE * 240.0 < (1 << 24) as f64, "a vector holds every position exactly");
