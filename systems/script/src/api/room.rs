//! The room's properties and methods.

use super::arguments::Given;
use super::body::{self, point};
use super::context::BodyDraft;
use super::player::{ANY_WHOLE, news};
use super::{
    Arguments, Context, Handle, MAX_COORDINATE, MAX_SECONDS, MAX_TIMER_ARGUMENTS, Method, Place, map, persistent,
    transfers,
};
use crate::game::index::TIMER_BYTES;
use crate::game::state::Timer;
use crate::game::{circle_touches, rules};
use crate::names;
use crate::plain::Plain;
use crate::vm::meter;
use mlua::{IntoLua, Lua, MultiValue, Table, Value};
use vivarium_sim::{Id, Notices, Player, Players, dynamic};
use vivarium_sync::{Audience, Event, Finish, Role};

pub const PROPERTIES: [&str; 7] = ["tick", "time", "size", "rules", "is_over", "name", "line"];
pub const METHODS: [(&str, Method<()>); 22] = [
    ("spawn", spawn),
    ("bodies", bodies),
    ("count", count),
    ("players", players),
    ("near", near),
    ("nearest", nearest),
    ("free_spot", map::free_spot),
    ("is_wall", map::is_wall),
    ("can_see", map::can_see),
    ("objects", map::objects),
    ("object", map::object),
    ("object_at", map::object_at),
    ("after", after),
    ("cancel", cancel),
    ("score", score),
    ("tell", tell),
    ("death", death),
    ("finish", finish),
    ("send", transfers::send),
    ("send_party", transfers::send_party),
    ("read", persistent::read),
    ("write", persistent::write),
];

const MAX_BODIES: usize = 100_000;
const MAX_TIMER_BYTES: usize = 16 << 10;
const MAX_WINNERS: usize = 10_000;
const SPAWN_STEPS: usize = 20;

fn is_over(context: &Context) -> bool {
    context.draft.finish.is_some() || context.world.resource::<Notices>().result().is_some()
}

/// A misspelt rule is an error, as a misspelt field is.
fn rules_table(lua: &Lua, context: &Context) -> mlua::Result<Table> {
    let values = context.rules.values.clone();
    let table = lua.create_table()?;
    values.iter().try_for_each(|(name, value)| table.raw_set(name.as_str(), rules::to_plain(value).to_lua(lua)?))?;
    let hint = move |_: &Lua, (_, name): (Value, String)| match &*name {
        "map" => Ok(()),
        _ => fail!("{}", names::unknown("rule", &name, values.keys().map(String::as_str))),
    };
    let metatable = lua.create_table_from([("__index", lua.create_function(hint)?)])?;
    metatable.set_readonly(true);
    table.set_metatable(Some(metatable))?;
    table.set_readonly(true);
    Ok(table)
}

pub fn get(lua: &Lua, context: &mut Context, key: &[u8]) -> mlua::Result<Value> {
    match key {
        b"tick" => Ok(Value::Number(context.now() as f64)),
        b"time" => Ok(Value::Number(context.seconds(context.now()))),
        b"size" => Ok(point(context.rules.map.size())),
        b"is_over" => Ok(Value::Boolean(is_over(context))),
        b"name" => context.persistent().place().map_or("", |place| &place.room).into_lua(lua),
        b"line" => context.persistent().place().map_or(1, |place| place.line).into_lua(lua),
        b"rules" => {
            let table = context.rules_table.take().map_or_else(|| rules_table(lua, context), Ok)?;
            Ok(Value::Table(context.rules_table.insert(table).clone()))
        }
        _ => context.get_field(lua, Handle::Room, key),
    }
}

/// `math.random`, from the room's dice.
pub fn random(context: &mut Context, (first, second): (Value, Value)) -> mlua::Result<f64> {
    const FRACTIONS: u64 = 1 << 53;
    let bound = |value| Given::property("a bound of math.random", value).optional(|bound| bound.whole(ANY_WHOLE));
    let (low, high) = match (bound(&first)?, bound(&second)?) {
        (None, _) => return Ok(context.dice().below(FRACTIONS) as f64 / FRACTIONS as f64),
        (Some(high), None) => (1, high),
        (Some(low), Some(high)) => (low, high),
    };
    if low > high {
        fail!("math.random has no number from {low} to {high}");
    }
    Ok((low + context.dice().below(high.abs_diff(low) + 1) as i64) as f64)
}

fn list(lua: &Lua, handles: impl IntoIterator<Item = Handle>) -> mlua::Result<Value> {
    lua.create_sequence_from(handles).map(Value::Table)
}

fn spawn(lua: &Lua, context: &mut Context, (): (), arguments: &Arguments) -> mlua::Result<Value> {
    let kind = arguments.get(1, "kind").kind(context)?;
    let position = Some(arguments.get(2, "at").place(context)?);
    if context.index.bodies.len() + context.draft.spawned >= MAX_BODIES {
        fail!("a room can have at most {MAX_BODIES} bodies");
    }
    meter::charge(SPAWN_STEPS)?;
    let blueprint = context.blueprint.clone();
    let plan = &blueprint.kinds[usize::from(kind)];
    context.reserve(plan.slots.iter().map(|slot| slot.default.len()).sum())?;
    let id = context.take_id();
    context.draft.spawned += 1;
    context.draft.bodies.insert(id, BodyDraft { kind, position, size: Some(plan.size), ..BodyDraft::default() });
    let transitions = context.draft.transitions.len();
    arguments.get(3, "values").optional(|values| body::set_all(lua, context, id, values))?;
    if let Some((machine, state)) = plan.machine.as_ref().zip(context.state_of(id)) {
        // A body that is given another state at its birth has never been in the first.
        context.draft.transitions.truncate(transitions);
        context.enter(id, machine.slot, None, state)?;
    }
    Ok(Handle::Body(id).to_lua())
}

fn bodies(lua: &Lua, context: &mut Context, (): (), arguments: &Arguments) -> mlua::Result<Value> {
    list(lua, context.bodies_of(arguments.get(1, "kind").kind(context)?)?.into_iter().map(Handle::Body))
}

fn count(lua: &Lua, context: &mut Context, (): (), arguments: &Arguments) -> mlua::Result<Value> {
    let kind = arguments.get(1, "kind").kind(context)?;
    meter::charge(context.draft.bodies.len() / 4)?;
    let drafts = context.draft.bodies.values().filter(|draft| draft.kind == kind);
    let change: isize = drafts.map(|draft| isize::from(draft.entity.is_none()) - isize::from(draft.is_despawned)).sum();
    context.index.count(kind).saturating_add_signed(change).into_lua(lua)
}

fn players(lua: &Lua, context: &mut Context, (): (), _: &Arguments) -> mlua::Result<Value> {
    let plays = |seat| {
        context.world.get::<Player>(seat).is_some_and(|player| player.role != Role::Spectator)
            && !dynamic::is_redirected(&context.world, seat)
    };
    let seats = Vec::from_iter(context.world.resource::<Players>().iter());
    meter::charge(2 * seats.len())?;
    list(lua, seats.into_iter().filter(|(_, seat)| plays(*seat)).map(|(player, _)| Handle::Player(player)))
}

fn near(lua: &Lua, context: &mut Context, (): (), arguments: &Arguments) -> mlua::Result<Value> {
    let kind = arguments.get(1, "kind").kind(context)?;
    let at = arguments.get(2, "at");
    let circle =
        Place { id: Id(0), position: at.place(context)?, size: arguments.get(3, "range").length(MAX_COORDINATE)? };
    let blueprint = context.blueprint.clone();
    let plan = &blueprint.kinds[usize::from(kind)];
    let mut found = Vec::new();
    let mut visit = |place: Place| {
        if circle_touches(circle, place, plan.style.shape) && Handle::of(at.value) != Some(Handle::Body(place.id)) {
            found.push(((place.position - circle.position).length_squared(), place.id));
        }
    };
    match arguments.get(4, "tick").optional(body::tick)? {
        None => context.search(kind, circle.position, Some(circle.size), visit)?,
        Some(_) if !plan.has_trail => {
            fail!("the kind `{}` has no `trail`, so the room does not know where it was", plan.style.name)
        }
        Some(tick) => {
            for id in context.bodies_of(kind)? {
                let was = context.body(id)?.0.and_then(|entity| dynamic::was(&context.world, entity, tick));
                was.into_iter().for_each(|(position, size)| visit(Place { id, position, size }));
            }
        }
    }
    meter::charge(2 * found.len())?;
    found.sort_unstable();
    list(lua, found.into_iter().map(|(_, id)| Handle::Body(id)))
}

fn nearest(lua: &Lua, context: &mut Context, (): (), arguments: &Arguments) -> mlua::Result<Value> {
    let kind = arguments.get(1, "kind").kind(context)?;
    let at = arguments.get(2, "at");
    let centre = at.place(context)?;

    let range = arguments.get(3, "range").optional(|range| range.length(MAX_COORDINATE))?;
    let own_id = if let Some(Handle::Body(id)) = Handle::of(at.value) { id.0 } else { u64::MAX };
    // The distance and the id are one number, so that finding the least takes no branch.
    let key = |distance: u64, id: u64| u128::from(distance) << 64 | u128::from(id);
    let mut best = key(range.map_or(u64::MAX, |range| (range as u64).pow(2)), u64::MAX);
    context.search(kind, centre, range, |place| {
        let square = |one: i32, other| u64::from(one.abs_diff(other)).pow(2);
        let distance = square(place.position.x, centre.x).saturating_add(square(place.position.y, centre.y));
        best = best.min(if place.id.0 == own_id { u128::MAX } else { key(distance, place.id.0) });
    })?;
    Some(best as u64).filter(|id| *id != u64::MAX).map(|id| Handle::Body(Id(id))).into_lua(lua)
}

/// The arguments from this place on, as a table in its stored form, for a handler that is called later.
pub fn kept_arguments(arguments: &Arguments, first: usize) -> mlua::Result<String> {
    let values = arguments.values.iter().skip(first).take(MAX_TIMER_ARGUMENTS + 1);
    let values = values.map(Plain::of).collect::<mlua::Result<Vec<_>>>()?;
    let count = values.len();
    let stored = Plain::list(values).to_stored();
    if count > MAX_TIMER_ARGUMENTS || stored.len() > MAX_TIMER_BYTES {
        fail!("a timer or an answer can have at most {MAX_TIMER_ARGUMENTS} arguments, of 16 KiB in all");
    }
    Ok(stored)
}

/// The `first` values, and then the arguments that were kept.
pub fn unpack_arguments(lua: &Lua, first: Vec<Value>, stored: &str) -> mlua::Result<MultiValue> {
    let before = first.len();
    let mut values = MultiValue::from_vec(first);
    // A nil among the arguments has left a gap in their numbers.
    if let Plain::Table(pairs) = Plain::from_stored(stored) {
        for (place, value) in pairs {
            let place = place.whole().unwrap_or(1).clamp(1, MAX_TIMER_ARGUMENTS as i64) as usize;
            values.resize(before + place - 1, Value::Nil);
            values.push_back(value.to_lua(lua)?);
        }
    }
    Ok(values)
}

fn after(_: &Lua, context: &mut Context, (): (), arguments: &Arguments) -> mlua::Result<Value> {
    let due =
        context.now().saturating_add(context.blueprint.ticks(arguments.get(1, "seconds").number(0.0..=MAX_SECONDS)?));
    let name = arguments
        .get(2, "name")
        .text()
        .or_else(|_| fail!("`after` takes the name of a `game.timer`, as a function cannot be kept"))?
        .to_owned();
    if !context.blueprint.timers.contains_key(&name) {
        fail!("{}", names::unknown("timer", &name, context.blueprint.timers.keys().map(String::as_str)));
    }
    let stored = kept_arguments(arguments, 3)?;
    context.reserve(TIMER_BYTES + stored.len())?;
    let id = context.take_id();
    context.draft.timers.insert(id, Some(Timer { due, name, arguments: stored }));
    Ok(Value::Number(id.0 as f64))
}

fn cancel(_: &Lua, context: &mut Context, (): (), arguments: &Arguments) -> mlua::Result<Value> {
    let id = Id(arguments.get(1, "timer").whole(0..=i64::MAX)? as u64);
    if context.index.timers.contains_key(&id) || context.draft.timers.contains_key(&id) {
        context.draft.timers.insert(id, None);
    }
    Ok(Value::Nil)
}

fn score(_: &Lua, context: &mut Context, (): (), arguments: &Arguments) -> mlua::Result<Value> {
    context.player_draft(arguments.get(1, "player").player()?)?.score =
        Some(arguments.get(2, "points").whole(ANY_WHOLE)?);
    Ok(Value::Nil)
}

fn tell(_: &Lua, context: &mut Context, (): (), arguments: &Arguments) -> mlua::Result<Value> {
    context.raise(Audience::Everyone, news(arguments)?).map(|()| Value::Nil)
}

fn death(_: &Lua, context: &mut Context, (): (), arguments: &Arguments) -> mlua::Result<Value> {
    let victim = arguments.get(1, "victim").player()?;
    let killer = arguments.get(2, "killer").optional(Given::player)?;
    let audience = Audience::Players([victim].into_iter().chain(killer.filter(|killer| *killer != victim)).collect());
    context
        .raise(audience, Event::Death { victim, killer, cause: arguments.get(3, "cause").news()? })
        .map(|()| Value::Nil)
}

/// The first result stands.
fn finish(_: &Lua, context: &mut Context, (): (), arguments: &Arguments) -> mlua::Result<Value> {
    let winners = arguments.get(1, "winners").items(MAX_WINNERS)?;
    let mut winners =
        winners.iter().map(|winner| Given::property("a winner", winner).player()).collect::<mlua::Result<Vec<_>>>()?;
    winners.sort_unstable();
    winners.dedup();
    let reason = arguments.get(2, "reason").news()?;
    if !is_over(context) {
        context.draft.finish = Some(Finish { winners, reason });
    }
    Ok(Value::Nil)
}
