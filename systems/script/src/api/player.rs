//! A player's properties and methods.

use super::arguments::Given;
use super::body::point;
use super::{Arguments, Context, Handle, Method};
use crate::declare::Spec;
use crate::game::state::{GuestProgress, Heading, Points};
use crate::plain::{Plain, vector};
use crate::vm::meter;
use bevy_ecs::prelude::*;
use mlua::{IntoLua, Lua, Table, Value};
use std::collections::BTreeMap;
use vivarium_sim::{Camera, Disconnected, Player, Progress, Showing, Team, dynamic};
use vivarium_sync::fields::{MAX_FIELD_BYTES, json};
use vivarium_sync::{Audience, Button, Event, Manifest, Panel, PlayerId, Role, Row};

pub const PROPERTIES: [&str; 13] = [
    "id",
    "name",
    "exists",
    "is_bot",
    "is_host",
    "is_connected",
    "body",
    "heading",
    "seen",
    "team",
    "score",
    "progress",
    "camera",
];
pub const METHODS: [(&str, Method<PlayerId>); 4] =
    [("show", show), ("close", close), ("tell", tell), ("refuse", refuse)];

const MAX_PROGRESS_NAMES: usize = 1000;
const MAX_PROGRESS_NAME_BYTES: usize = 64;
pub const ANY_WHOLE: std::ops::RangeInclusive<i64> = i64::MIN..=i64::MAX;

fn stored_progress(world: &World, seat: Entity) -> Option<&BTreeMap<String, i64>> {
    world
        .get::<Progress>(seat)
        .map(|progress| &progress.values)
        .or_else(|| world.get::<GuestProgress>(seat).map(|progress| &progress.0))
}

/// The oldest body that the player owns.
fn body_of(context: &Context, player: PlayerId) -> mlua::Result<Option<Handle>> {
    let drafts = &context.draft.bodies;
    meter::charge(drafts.len() / 4)?;
    let is_kept = |id: &_| drafts.get(id).is_none_or(|draft| !draft.is_despawned && draft.owner.is_none());
    let given =
        drafts.iter().find(|(_, draft)| !draft.is_despawned && draft.owner == Some(Some(player))).map(|(id, _)| *id);
    Ok(context.index.owned_by(player).find(is_kept).into_iter().chain(given).min().map(Handle::Body))
}

pub fn get(
    lua: &Lua,
    context: &mut Context,
    player: PlayerId,
    key: &[u8],
    progress_metatable: &Table,
) -> mlua::Result<Value> {
    match key {
        b"id" => return player.0.into_lua(lua),
        b"exists" => return context.exists(Handle::Player(player)).into_lua(lua),
        b"body" => return body_of(context, player)?.into_lua(lua),
        _ => {}
    }
    let seat = context.world.entity(context.seat(player)?);
    let draft = context.draft.players.get(&player);
    let role = || seat.get::<Player>().map(|player| player.role);
    match key {
        b"name" => seat.get::<Player>().map(|player| player.name.as_str()).into_lua(lua),
        b"is_bot" => (role() == Some(Role::Bot)).into_lua(lua),
        b"is_host" => (role() == Some(Role::Host)).into_lua(lua),
        b"is_connected" => (!seat.contains::<Disconnected>()).into_lua(lua),
        b"team" => {
            draft.and_then(|draft| draft.team).unwrap_or_else(|| seat.get::<Team>().map(|team| team.0)).into_lua(lua)
        }
        b"score" => Ok(Value::Number(
            draft.and_then(|draft| draft.score).or(seat.get::<Points>().map(|points| points.0)).unwrap_or_default()
                as f64,
        )),
        b"camera" => Ok(point(
            draft.and_then(|draft| draft.camera).or(seat.get::<Camera>().map(|camera| camera.0)).unwrap_or_default(),
        )),
        b"seen" => {
            let seen = context.seen.filter(|(sender, _)| *sender == player).map(|(_, tick)| tick);
            Ok(Value::Number(seen.unwrap_or(context.now().saturating_sub(1)) as f64))
        }
        b"heading" => {
            let [x, y] = seat.get::<Heading>().map(|heading| heading.0).unwrap_or_default().to_units();
            let length = (x * x + y * y).sqrt().max(1.0);
            Ok(vector(x / length, y / length))
        }
        b"panel" => {
            let panel = draft
                .and_then(|draft| draft.panel.as_ref())
                .map_or(seat.get::<Showing>().map(|showing| &showing.0), Option::as_ref);
            Plain::from_json(&json!(panel)).to_lua(lua)
        }
        b"progress" if let Some(lent) = draft.and_then(|draft| draft.progress_table.clone()) => Ok(Value::Table(lent)),
        b"progress" => {
            let values = stored_progress(&context.world, seat.id()).into_iter().flatten();
            let table = lua.create_table_from(values.map(|(name, value)| (name.as_str(), *value as f64)))?;
            table.set_metatable(Some(progress_metatable.clone()))?;
            context.player_draft(player)?.progress_table = Some(table.clone());
            Ok(Value::Table(table))
        }
        _ if !context.is_player_field(key)
            && let Some(value) = super::persistent::get(lua, context, player, key) =>
        {
            value
        }
        _ => context.get_field(lua, Handle::Player(player), key),
    }
}

pub fn set(context: &mut Context, player: PlayerId, key: &[u8], value: &Value) -> mlua::Result<()> {
    let given = |name| Given::property(name, value);
    match key {
        b"team" => context.player_draft(player)?.team = Some(given("team").optional(Given::team)?),
        b"score" => context.player_draft(player)?.score = Some(given("score").whole(ANY_WHOLE)?),
        b"camera" => context.player_draft(player)?.camera = Some(given("camera").place(context)?),
        b"progress" => fail!("set the numbers in `progress` one by one, as in `player.progress.gold = 5`"),
        _ => context.set_field(Handle::Player(player), key, value)?,
    }
    Ok(())
}

/// The numbers that differ in the table of progress that a script was lent. One that it has removed is 0.
pub fn changes_of_progress(world: &World, seat: Entity, table: Table) -> mlua::Result<Vec<(String, i64)>> {
    let plain = Plain::of(&Value::Table(table))?;
    let none = BTreeMap::new();
    let old = stored_progress(world, seat).unwrap_or(&none);
    let Some(parts) = plain.parts() else { fail!("`progress` must have names for keys") };
    let mut new = BTreeMap::from_iter(old.keys().map(|name| (name.as_str(), &Plain::Number(0.0))));
    new.extend(parts);
    let mut changes = Vec::new();
    for (name, value) in
        new.iter().filter(|(name, value)| old.get(**name).is_none_or(|old| Plain::Number(*old as f64) != ***value))
    {
        if !old.contains_key(*name) && (name.len() > MAX_PROGRESS_NAME_BYTES || new.len() > MAX_PROGRESS_NAMES) {
            fail!(
                "`progress` holds at most {MAX_PROGRESS_NAMES} numbers, with names of up to {MAX_PROGRESS_NAME_BYTES} bytes"
            );
        }
        let Some(whole) = value.whole() else {
            fail!("`progress.{name}` must be a whole number, not {}", value.description())
        };
        changes.push((name.to_string(), whole));
    }
    Ok(changes)
}

fn buttons(list: Spec, manifest: &Manifest) -> Result<Vec<Button>, String> {
    let button = |spec: Spec| {
        let label = spec.with_keys(&["label", "command"])?.get("label").text()?;
        let line = spec.get("command").optional(Spec::text)?;
        line.map(|line| manifest.command_from_text(line))
            .transpose()
            .map_err(|why| format!("the button {label:?} has a wrong command: {why}"))?;
        Ok(Button::new(label, line.unwrap_or_default()).enabled_if(line.is_some()))
    };
    list.items()?.into_iter().map(button).collect()
}

fn panel(spec: Spec, manifest: &Manifest) -> Result<Panel, String> {
    spec.with_keys(&["title", "text", "rows", "buttons"])?;
    let mut panel = Panel::new(spec.get("title").or("", Spec::text)?, spec.get("text").or("", Spec::text)?);
    panel.buttons = buttons(spec.get("buttons"), manifest)?;
    for spec in spec.get("rows").items()? {
        let mut row = Row::new(spec.with_keys(&["label", "icon", "number", "buttons"])?.get("label").text()?);
        row.icon = spec.get("icon").optional(Spec::small)?;
        row.number = spec.get("number").optional(|number| number.whole(-(1 << 53)..=1 << 53))?;
        row.buttons = buttons(spec.get("buttons"), manifest)?;
        panel.rows.push(row);
    }
    let mut bytes = Vec::new();
    let field = manifest.seat_fields.iter().find(|field| field.name == Panel::FIELD);
    field.map(|field| field.type_.encode(Panel::FIELD, &json!(panel), &mut bytes)).transpose()?;
    if bytes.len() > MAX_FIELD_BYTES { Err("the panel is over the limit of 64 KiB".into()) } else { Ok(panel) }
}

fn show(_: &Lua, context: &mut Context, player: PlayerId, arguments: &Arguments) -> mlua::Result<Value> {
    let plain = Plain::of(arguments.get(1, "panel").value)?;
    meter::charge(200)?;
    let panel =
        panel(Spec::new("panel", Some(&plain)), dynamic::manifest(&context.world)).map_err(mlua::Error::runtime)?;
    context.player_draft(player)?.panel = Some(Some(panel));
    Ok(Value::Nil)
}

fn close(_: &Lua, context: &mut Context, player: PlayerId, _: &Arguments) -> mlua::Result<Value> {
    context.player_draft(player)?.panel = Some(None);
    Ok(Value::Nil)
}

/// Clients show an event's name, and then its text if it has one.
pub fn news(arguments: &Arguments) -> mlua::Result<Event> {
    let name = arguments.get(1, "text").news()?;
    let text = arguments.get(2, "detail").optional(Given::news)?.unwrap_or_default();
    Ok(Event::Game { name, player: None, text })
}

fn tell(_: &Lua, context: &mut Context, player: PlayerId, arguments: &Arguments) -> mlua::Result<Value> {
    context.raise(Audience::Players(vec![player]), news(arguments)?).map(|()| Value::Nil)
}

fn refuse(_: &Lua, context: &mut Context, player: PlayerId, arguments: &Arguments) -> mlua::Result<Value> {
    context
        .raise(Audience::Players(vec![player]), Event::Refused { reason: arguments.get(1, "reason").news()? })
        .map(|()| Value::Nil)
}
