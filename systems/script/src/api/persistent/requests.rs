//! The methods that ask the store for something. Its answer calls a named handler in a later tick.

use super::goods::{Are, id, lots, new_lots};
use crate::api::arguments::Given;
use crate::api::player::ANY_WHOLE;
use crate::api::room::kept_arguments;
use crate::api::{Arguments, Context};
use crate::declare::{Slot, Spec};
use crate::names;
use crate::plain::Plain;
use crate::vm::meter;
use mlua::{Lua, Value};
use serde::{Deserialize, Serialize};
use vivarium_sim::{Persistent, RequestId};
use vivarium_sync::PlayerId;
use vivarium_world::{Around, Denied, Search, SortBy, WorldSchema};

/// What a request remembers until it is answered.
#[derive(Default, Serialize, Deserialize)]
pub struct Tag {
    /// The name of a `game.answer`.
    pub handler: Option<String>,
    /// A table in its stored form.
    pub arguments: String,
    /// The name of the `game.record` that is being read.
    pub record: Option<String>,
}

impl Tag {
    /// The argument at `place` names the handler, and those after it are kept for that.
    fn of(context: &Context, arguments: &Arguments, place: usize) -> mlua::Result<Self> {
        let handler = arguments.get(place, "answer").optional(|name| {
            name.text().or_else(|_| {
                fail!("`{}` takes the name of a `game.answer`, as a function cannot be kept", arguments.method)
            })
        })?;
        let answers = &context.blueprint.answers;
        if let Some(name) = handler.as_deref().filter(|name| !answers.contains_key(*name)) {
            fail!("{}", names::unknown("answer", name, answers.keys().map(String::as_str)));
        }
        Ok(Self {
            handler: handler.map(|name| name.to_owned()),
            arguments: kept_arguments(arguments, place + 1)?,
            record: None,
        })
    }

    /// The same for a request that is made only for its answer.
    fn required(context: &Context, arguments: &Arguments, place: usize) -> mlua::Result<Self> {
        let tag = Self::of(context, arguments, place)?;
        if tag.handler.is_some() {
            Ok(tag)
        } else {
            arguments.get(place, "answer").wrong("the name of a `game.answer`")
        }
    }

    fn attach(&self, context: &mut Context, request: RequestId) -> mlua::Result<Value> {
        context.persistent_mut().set_tag(request, serde_json::to_string(self).map_err(mlua::Error::runtime)?);
        Ok(Value::Nil)
    }
}

fn ask(
    context: &mut Context,
    player: PlayerId,
    tag: Tag,
    work: impl FnOnce(&mut Persistent) -> Result<RequestId, Denied>,
) -> mlua::Result<Value> {
    let request = context.act(player, work)?;
    tag.attach(context, request)
}

pub fn send_mail(_: &Lua, context: &mut Context, player: PlayerId, arguments: &Arguments) -> mlua::Result<Value> {
    let to = arguments.get(1, "to").text()?;
    let text = arguments.get(2, "text").text()?;
    let lots = arguments.get(3, "goods").optional(|goods| lots(goods, Are::Held))?.unwrap_or_default();
    let tag = Tag::of(context, arguments, 4)?;
    ask(context, player, tag, |persistent| persistent.send_mail(player, &to, &text, &lots))
}

pub fn list(_: &Lua, context: &mut Context, player: PlayerId, arguments: &Arguments) -> mlua::Result<Value> {
    let goods = arguments.get(1, "goods");
    let Ok([lot]) = <[_; 1]>::try_from(lots(goods, Are::Held)?) else { return goods.wrong("one stack or one item") };
    let price = arguments.get(2, "price").whole(ANY_WHOLE)?;
    let tag = Tag::of(context, arguments, 3)?;
    ask(context, player, tag, |persistent| persistent.list(player, lot, price))
}

fn count(spec: Spec, usual: u32) -> Result<u32, String> {
    spec.or(usual, |count| Ok(count.whole(0..=u32::MAX.into())? as u32))
}

fn read_search(spec: Spec, world: &WorldSchema) -> Result<Search, String> {
    spec.with_keys(&["text", "assets", "own", "sort_by", "after", "count"])?;
    let named: Option<Vec<String>> =
        spec.get("assets").optional(|assets| assets.items()?.into_iter().map(Spec::string).collect())?;
    let text = spec.get("text").optional(Spec::text)?.filter(|text| !text.trim().is_empty());
    let assets = match (text.map(|text| world.assets_matching(text)), named) {
        (Some(matching), Some(named)) => Some(named.into_iter().filter(|asset| matching.contains(asset)).collect()),
        (matching, named) => matching.or(named),
    };
    let orders = [("cheapest", SortBy::Cheapest), ("newest", SortBy::Newest)];
    Ok(Search {
        assets,
        is_own: spec.get("own").or(false, Spec::flag)?,
        sort_by: spec.get("sort_by").or(SortBy::default(), |order| order.one_of(&orders))?,
        after: spec.get("after").optional(Spec::string)?.filter(|after| !after.is_empty()),
        count: count(spec.get("count"), Search::default().count)?,
    })
}

pub fn search(_: &Lua, context: &mut Context, player: PlayerId, arguments: &Arguments) -> mlua::Result<Value> {
    let plain = Plain::of(arguments.get(1, "search").value)?;
    meter::charge(4 * context.blueprint.world.assets.len().min(1000))?;
    let search =
        read_search(Spec::new("search", Some(&plain)), &context.blueprint.world).map_err(mlua::Error::runtime)?;
    let tag = Tag::required(context, arguments, 2)?;
    ask(context, player, tag, |persistent| persistent.search(player, search))
}

pub fn buy(_: &Lua, context: &mut Context, player: PlayerId, arguments: &Arguments) -> mlua::Result<Value> {
    let listing = id(arguments.get(1, "listing"))?;
    let price = arguments.get(2, "price").whole(ANY_WHOLE)?;
    let tag = Tag::of(context, arguments, 3)?;
    ask(context, player, tag, |persistent| persistent.buy(player, listing, price))
}

pub fn withdraw(_: &Lua, context: &mut Context, player: PlayerId, arguments: &Arguments) -> mlua::Result<Value> {
    let listing = id(arguments.get(1, "listing"))?;
    let tag = Tag::of(context, arguments, 2)?;
    ask(context, player, tag, |persistent| persistent.withdraw(player, listing))
}

pub fn purchase(_: &Lua, context: &mut Context, player: PlayerId, arguments: &Arguments) -> mlua::Result<Value> {
    let product = arguments.get(1, "product").text()?;
    let tokens = arguments.get(2, "tokens").whole(ANY_WHOLE)?;
    let lots = new_lots(context, arguments.get(3, "goods"))?;
    let tag = Tag::of(context, arguments, 4)?;
    ask(context, player, tag, |persistent| persistent.purchase(player, &product, tokens, &lots))
}

/// Gives the part of the board, its size, and how many seasons ago.
fn read_part(spec: Spec) -> Result<(Around, u32, u32), String> {
    spec.with_keys(&["around", "count", "seasons_ago"])?;
    let parts = [("top", Around::Top), ("me", Around::Me), ("friends", Around::Friends)];
    let around = spec.get("around").or(Around::Top, |around| around.one_of(&parts))?;
    Ok((around, count(spec.get("count"), 10)?, count(spec.get("seasons_ago"), 0)?))
}

pub fn ranking(_: &Lua, context: &mut Context, player: PlayerId, arguments: &Arguments) -> mlua::Result<Value> {
    let board = arguments.get(1, "board").text()?;
    let plain = Plain::of(arguments.get(2, "part").value)?;
    let (around, count, seasons_ago) = read_part(Spec::new("part", Some(&plain))).map_err(mlua::Error::runtime)?;
    let tag = Tag::required(context, arguments, 3)?;
    ask(context, player, tag, |persistent| persistent.ranking(player, &board, around, count, seasons_ago))
}

pub fn submit(_: &Lua, context: &mut Context, player: PlayerId, arguments: &Arguments) -> mlua::Result<Value> {
    let board = arguments.get(1, "board").text()?;
    let score = arguments.get(2, "score").whole(ANY_WHOLE)?;
    context.act(player, |persistent| persistent.submit(player, &board, score)).map(|()| Value::Nil)
}

fn record<'a>(context: &'a Context, name: Given) -> mlua::Result<&'a Slot> {
    let name = name.text()?;
    let records = &context.blueprint.records;
    records
        .get(&*name)
        .map_or_else(|| fail!("{}", names::unknown("record", &name, records.keys().map(String::as_str))), Ok)
}

pub fn read(_: &Lua, context: &mut Context, (): (), arguments: &Arguments) -> mlua::Result<Value> {
    let name = record(context, arguments.get(1, "name"))?.name.clone();
    let key = arguments.get(2, "key").text()?;
    let tag = Tag::required(context, arguments, 3)?;
    let request = context.persistent_mut().read_stored(&name, &key).map_err(mlua::Error::runtime)?;
    Tag { record: Some(name), ..tag }.attach(context, request)
}

pub fn write(_: &Lua, context: &mut Context, (): (), arguments: &Arguments) -> mlua::Result<Value> {
    let slot = record(context, arguments.get(1, "name"))?;
    let key = arguments.get(2, "key").text()?;
    let stored = arguments.get(3, "value").optional(|value| {
        slot.encode(&Plain::of(value.value)?).and_then(|bytes| slot.to_stored(&bytes)).map_err(mlua::Error::runtime)
    })?;
    let name = slot.name.clone();
    let revision = arguments.get(4, "revision").optional(id)?;
    let tag = Tag::of(context, arguments, 5)?;
    let request = context.persistent_mut().write_stored(&name, &key, stored, revision).map_err(mlua::Error::runtime)?;
    tag.attach(context, request)
}
