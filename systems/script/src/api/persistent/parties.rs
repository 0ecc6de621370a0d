//! A player's methods for their party.

use crate::api::{Arguments, Context};
use mlua::{Lua, Value};
use vivarium_sim::Player;
use vivarium_sync::{PlayerId, UserId};
use vivarium_world::PartyRequest;

fn ask(context: &mut Context, player: PlayerId, request: PartyRequest) -> mlua::Result<Value> {
    context.act(player, |persistent| persistent.ask_for_party(player, request)).map(|()| Value::Nil)
}

/// The member of the player's party whom the first argument names.
fn member(context: &mut Context, player: PlayerId, arguments: &Arguments) -> mlua::Result<UserId> {
    let name = arguments.get(1, "name").text()?;
    let mut members = context.persistent().party(player).into_iter().flat_map(|party| &party.members);
    match members.find(|member| member.name == *name).map(|member| member.user) {
        Some(user) => Ok(user),
        None => context.deny(player, "your party has nobody of that name".into()),
    }
}

pub fn invite(_: &Lua, context: &mut Context, player: PlayerId, arguments: &Arguments) -> mlua::Result<Value> {
    let seat = context.seat(arguments.get(1, "other").player()?)?;
    match context.world.get::<Player>(seat).filter(|other| other.role.is_person_playing()).map(|other| other.user) {
        Some(user) => ask(context, player, PartyRequest::Invite(user)),
        None => context.deny(player, "a bot joins no party".into()),
    }
}

pub fn accept(_: &Lua, context: &mut Context, player: PlayerId, arguments: &Arguments) -> mlua::Result<Value> {
    ask(context, player, PartyRequest::Accept(arguments.get(1, "name").text()?.to_owned()))
}

pub fn decline(_: &Lua, context: &mut Context, player: PlayerId, arguments: &Arguments) -> mlua::Result<Value> {
    ask(context, player, PartyRequest::Decline(arguments.get(1, "name").text()?.to_owned()))
}

pub fn leave(_: &Lua, context: &mut Context, player: PlayerId, _: &Arguments) -> mlua::Result<Value> {
    ask(context, player, PartyRequest::Leave)
}

pub fn expel(_: &Lua, context: &mut Context, player: PlayerId, arguments: &Arguments) -> mlua::Result<Value> {
    let user = member(context, player, arguments)?;
    ask(context, player, PartyRequest::Expel(user))
}

pub fn hand_over(_: &Lua, context: &mut Context, player: PlayerId, arguments: &Arguments) -> mlua::Result<Value> {
    let user = member(context, player, arguments)?;
    ask(context, player, PartyRequest::HandOver(user))
}
