//! A player's methods for their bag, their trade and their letters. Each takes effect at once.

use super::views;
use crate::api::arguments::Given;
use crate::api::player::ANY_WHOLE;
use crate::api::{Arguments, Context};
use crate::declare::Spec;
use crate::names;
use crate::plain::Plain;
use mlua::{Lua, Value};
use serde_json::Value as Json;
use vivarium_sync::PlayerId;
use vivarium_world::{Denied, Lot};

/// Whether some goods are to be made, or are in a bag.
#[derive(Clone, Copy, PartialEq)]
pub enum Are {
    New,
    Held,
}

fn properties(value: &Plain) -> Result<Json, String> {
    let is_empty = *value == Plain::Nil || *value == Plain::Table(Vec::new());
    if is_empty { Ok(Json::Object(Default::default())) } else { value.to_saved() }
}

fn lot(key: &Plain, value: &Plain, are: Are) -> Result<Lot, String> {
    let id = |spec: Spec| spec.whole(0..=i64::MAX).map(|id| Lot::Item(id as u64));
    let spec = Spec { name: key.text().unwrap_or("an item of the goods"), value };
    match (key.text(), value) {
        (Some(asset), _) => Ok(Lot::of(asset, spec.whole(ANY_WHOLE)?)),
        (None, Plain::Number(_)) if are == Are::Held => id(spec),
        (None, Plain::Table(_)) if are == Are::Held && spec.get("id").given().is_some() => id(spec.get("id")),
        (None, Plain::Table(_)) if are == Are::New && spec.get("properties").given().is_some() => {
            let properties = properties(spec.get("properties").value)?.to_string();
            Ok(Lot::NewItem { asset: spec.get("asset").string()?, properties })
        }
        (None, Plain::Table(_)) => {
            Ok(Lot::of(spec.get("asset").text()?, spec.get("amount").or(1, |amount| amount.whole(ANY_WHOLE))?))
        }
        _ if are == Are::Held => spec.wrong("an item's id, or a lot"),
        _ => spec.wrong("a table with an `asset`"),
    }
}

pub fn lots(given: Given, are: Are) -> mlua::Result<Vec<Lot>> {
    let Plain::Table(pairs) = Plain::of(given.value)? else { return given.wrong("a table such as { gold = 5 }") };
    if pairs.iter().any(|(key, value)| key.text() == Some("asset") && value.text().is_some()) {
        fail!("goods are a list of lots, so put one lot in braces of its own, as in {{ lot }}");
    }
    pairs.iter().map(|(key, value)| lot(key, value, are)).collect::<Result<_, _>>().map_err(mlua::Error::runtime)
}

pub fn id(given: Given) -> mlua::Result<u64> {
    // No id is below zero, so such a number from a player finds nothing.
    given.whole(ANY_WHOLE).map(|id| u64::try_from(id).unwrap_or_default())
}

pub fn count(_: &Lua, context: &mut Context, player: PlayerId, arguments: &Arguments) -> mlua::Result<Value> {
    context.seat(player)?;
    context.charge_for_bag(player)?;
    Ok(Value::Number(context.persistent().count(player, &arguments.get(1, "asset").text()?) as f64))
}

pub fn item(lua: &Lua, context: &mut Context, player: PlayerId, arguments: &Arguments) -> mlua::Result<Value> {
    context.seat(player)?;
    context.charge_for_bag(player)?;
    let id = id(arguments.get(1, "id"))?;
    let persistent = context.persistent();
    let item = persistent.bag(player).and_then(|bag| bag.item(id));
    Plain::from(item.map(|item| views::item(persistent, item))).to_lua(lua)
}

fn is_possible(context: &Context, player: PlayerId, checked: Result<(), Denied>) -> mlua::Result<Value> {
    context.seat(player)?;
    context.charge_for_bag(player)?;
    match checked {
        Err(Denied::Mistake(why)) => fail!("{why}"),
        checked => Ok(Value::Boolean(checked.is_ok())),
    }
}

pub fn has(_: &Lua, context: &mut Context, player: PlayerId, arguments: &Arguments) -> mlua::Result<Value> {
    let lots = lots(arguments.get(1, "goods"), Are::Held)?;
    is_possible(context, player, context.persistent().find(player, &lots).map(drop))
}

pub fn has_space(_: &Lua, context: &mut Context, player: PlayerId, arguments: &Arguments) -> mlua::Result<Value> {
    let lots = new_lots(context, arguments.get(1, "goods"))?;
    is_possible(context, player, context.persistent().check_space(player, &lots))
}

/// A misspelt asset is an error that names the nearest one.
pub fn new_lots(context: &Context, given: Given) -> mlua::Result<Vec<Lot>> {
    let lots = lots(given, Are::New)?;
    let assets = &context.blueprint.world.assets;
    for lot in &lots {
        if let Lot::Amount { asset, .. } | Lot::NewItem { asset, .. } = lot
            && !assets.contains_key(asset)
        {
            fail!("{}", names::unknown("asset", asset, assets.keys().map(String::as_str)));
        }
    }
    Ok(lots)
}

pub fn mint(lua: &Lua, context: &mut Context, player: PlayerId, arguments: &Arguments) -> mlua::Result<Value> {
    let source = arguments.get(1, "source").text()?;
    let lots = new_lots(context, arguments.get(2, "goods"))?;
    let goods = context.act(player, |persistent| persistent.mint(&source, player, &lots))?;
    views::goods(context.persistent(), &goods).to_lua(lua)
}

pub fn award(_: &Lua, context: &mut Context, player: PlayerId, arguments: &Arguments) -> mlua::Result<Value> {
    let source = arguments.get(1, "source").text()?;
    let lots = new_lots(context, arguments.get(2, "goods"))?;
    let text = arguments.get(3, "text").text()?;
    context.act(player, |persistent| persistent.award(&source, player, &lots, &text)).map(|()| Value::Nil)
}

pub fn burn(_: &Lua, context: &mut Context, player: PlayerId, arguments: &Arguments) -> mlua::Result<Value> {
    let sink = arguments.get(1, "sink").text()?;
    let lots = lots(arguments.get(2, "goods"), Are::Held)?;
    context.act(player, |persistent| persistent.burn(&sink, player, &lots)).map(|_| Value::Nil)
}

pub fn give(_: &Lua, context: &mut Context, player: PlayerId, arguments: &Arguments) -> mlua::Result<Value> {
    let to = arguments.get(1, "to").player()?;
    let lots = lots(arguments.get(2, "goods"), Are::Held)?;
    context.charge_for_bag(to)?;
    context.act(player, |persistent| persistent.give(player, to, &lots)).map(|()| Value::Nil)
}

pub fn alter(_: &Lua, context: &mut Context, player: PlayerId, arguments: &Arguments) -> mlua::Result<Value> {
    let id = id(arguments.get(1, "id"))?;
    let properties = properties(&Plain::of(arguments.get(2, "properties").value)?).map_err(mlua::Error::runtime)?;
    context.act(player, |persistent| persistent.alter(player, id, &properties)).map(|()| Value::Nil)
}

pub fn bind(_: &Lua, context: &mut Context, player: PlayerId, arguments: &Arguments) -> mlua::Result<Value> {
    let id = id(arguments.get(1, "id"))?;
    let given = arguments.get(2, "is_bound");
    let Some(is_bound) = given.value.as_boolean() else { return given.wrong("true or false") };
    context.act(player, |persistent| persistent.bind(player, id, is_bound)).map(|()| Value::Nil)
}

pub fn propose(_: &Lua, context: &mut Context, player: PlayerId, arguments: &Arguments) -> mlua::Result<Value> {
    let to = arguments.get(1, "to").player()?;
    context.act(player, |persistent| persistent.propose(player, to)).map(|()| Value::Nil)
}

pub fn offer(_: &Lua, context: &mut Context, player: PlayerId, arguments: &Arguments) -> mlua::Result<Value> {
    let lots = lots(arguments.get(1, "goods"), Are::Held)?;
    context.act(player, |persistent| persistent.offer(player, &lots)).map(|()| Value::Nil)
}

pub fn confirm(_: &Lua, context: &mut Context, player: PlayerId, arguments: &Arguments) -> mlua::Result<Value> {
    let revision = id(arguments.get(1, "revision"))?;
    context.act(player, |persistent| persistent.confirm(player, revision)).map(|_| Value::Nil)
}

pub fn cancel_trade(_: &Lua, context: &mut Context, player: PlayerId, _: &Arguments) -> mlua::Result<Value> {
    context.persistent_mut().cancel_trade(player);
    Ok(Value::Nil)
}

pub fn collect(_: &Lua, context: &mut Context, player: PlayerId, arguments: &Arguments) -> mlua::Result<Value> {
    let letter = id(arguments.get(1, "letter"))?;
    context.act(player, |persistent| persistent.collect(player, letter)).map(|_| Value::Nil)
}
