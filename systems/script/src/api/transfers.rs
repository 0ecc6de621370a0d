//! The room's methods that send players to other rooms.

use super::context::Departure;
use super::{Arguments, Context};
use crate::declare::Spec;
use crate::plain::Plain;
use mlua::{Lua, Value};
use vivarium_sim::{Departing, MAX_LUGGAGE_BYTES, Player, Unsent, dynamic};
use vivarium_sync::{PlayerId, Role, codec};
use vivarium_world::Placement;

fn placement(spec: Spec, usual: Placement) -> Result<Placement, String> {
    spec.with_keys(&["line", "instance"])?;
    let Some(rules) = spec.get("instance").given() else {
        let is_for_party = spec.get("line").optional(|line| line.one_of(&[("emptiest", false), ("party", true)]))?;
        return Ok(is_for_party
            .map_or(usual, |is_for_party| if is_for_party { Placement::WithParty } else { Placement::Emptiest }));
    };
    if spec.get("line").given().is_some() {
        return Err("a placement has a `line` or an `instance`, but not both".into());
    }
    if rules.parts()?.is_empty() {
        return Ok(Placement::Instance(String::new()));
    }
    toml::to_string(&rules.value.to_json()?)
        .map(Placement::Instance)
        .map_err(|error| format!("the rules of `instance` are wrong: {error}"))
}

fn departure(arguments: &Arguments, usual: Placement) -> mlua::Result<Departure> {
    let room = arguments.get(2, "room").text()?.to_owned();
    let luggage = Plain::of(arguments.get(3, "luggage").value)?;
    if luggage.has_handle() {
        fail!("luggage cannot hold a body or a player, as those mean nothing in another room");
    }
    let luggage = codec::encode(&luggage.to_stored());
    if luggage.len() > MAX_LUGGAGE_BYTES {
        fail!("{}", Unsent::TooLarge);
    }
    let plain = Plain::of(arguments.get(4, "placement").value)?;
    let placement = placement(Spec::new("placement", Some(&plain)), usual).map_err(mlua::Error::runtime)?;
    dynamic::check_destination(&room, &placement).map_err(mlua::Error::runtime)?;
    Ok(Departure { room, placement, luggage: luggage.into() })
}

/// It returns false, and does nothing, for a bot and for a player who is on the way already: a door is touched in many ticks.
fn send_one(context: &mut Context, player: PlayerId, departure: Departure) -> mlua::Result<bool> {
    let seat = context.world.entity(context.seat(player)?);
    let stays = seat.contains::<Departing>() || seat.get::<Player>().is_none_or(|player| player.role == Role::Bot);
    let drafted = &mut context.player_draft(player)?.departure;
    let is_sent = !stays && drafted.is_none();
    if is_sent {
        *drafted = Some(departure);
    }
    Ok(is_sent)
}

pub fn send(_: &Lua, context: &mut Context, (): (), arguments: &Arguments) -> mlua::Result<Value> {
    let player = arguments.get(1, "player").player()?;
    if context.admitting == Some(player) && !arguments.get(3, "luggage").value.is_nil() {
        fail!("in `admit`, a player goes on with the luggage that they have brought, so `send` takes none");
    }
    send_one(context, player, departure(arguments, Placement::Any)?).map(Value::Boolean)
}

pub fn send_party(_: &Lua, context: &mut Context, (): (), arguments: &Arguments) -> mlua::Result<Value> {
    let player = arguments.get(1, "player").player()?;
    let departure = departure(arguments, Placement::WithParty)?;
    if !send_one(context, player, departure.clone())? {
        return Ok(Value::Boolean(false));
    }
    for member in context.persistent().party_here(player) {
        send_one(context, member, departure.clone())?;
    }
    Ok(Value::Boolean(true))
}
