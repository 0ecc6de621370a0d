//! Calls a game's handlers for what has come from the store, from the center and of trades.

use super::saved;
use super::systems::hook;
use crate::api::persistent::{self, Tag};
use crate::api::{Handle, Session, unpack_arguments};
use crate::declare::Blueprint;
use crate::vm::Share;
use mlua::IntoLua;
use vivarium_sim::dynamic::Failure;
use vivarium_sim::{News, TradeEnding};
use vivarium_sync::PlayerId;
use vivarium_world::Answer;

pub fn take_news(session: &mut Session, blueprint: &Blueprint) {
    let all = session.context().persistent().news().to_vec();
    for news in all {
        match news {
            News::Answer { player, answer, tag, .. } => {
                take_answer(session, blueprint, player, &answer, serde_json::from_str(&tag).unwrap_or_default());
            }
            News::Trade { player, ending } => {
                let ending = ending.map(|ending| if ending == TradeEnding::Made { "made" } else { "cancelled" });
                hook(session, blueprint, "traded", |_| Ok((Handle::Room, Handle::Player(player), ending)));
            }
            News::Mail(player) => hook(session, blueprint, "mailed", |_| Ok((Handle::Room, Handle::Player(player)))),
            News::Party(player) => {
                hook(session, blueprint, "regrouped", |_| Ok((Handle::Room, Handle::Player(player))))
            }
            _ => {}
        }
    }
}

fn take_answer(session: &mut Session, blueprint: &Blueprint, player: Option<PlayerId>, answer: &Answer, tag: Tag) {
    if player.is_some_and(|player| session.context().persistent().bag(player).is_none()) {
        return;
    }
    let Some(handler) = tag.handler.and_then(|name| blueprint.answers.get(&name)) else {
        match (answer, player) {
            (Answer::Denied(denied), Some(player)) => session.context().refuse(player, &denied.to_string()),
            (Answer::Denied(denied), None) => {
                let message = format!("a record was not written, and `write` named no answer: {denied}");
                session.calls.report("write", Failure { message, stack: String::new() });
            }
            _ => {}
        }
        return;
    };
    let plain = persistent::answer(session.context().persistent(), answer);
    session.transact(handler, Share::Event, |vm| {
        let lua = &vm.lua;
        let table = plain.to_lua(lua)?;
        if let (Answer::Record { record, .. }, Some(name), Some(table)) = (answer, &tag.record, table.as_table()) {
            table.raw_set("value", saved::record_value(lua, &vm.api, blueprint, name, record.as_ref())?)?;
        }
        let first = vec![Handle::Room.to_lua(), player.map(Handle::Player).into_lua(lua)?, table];
        vm.api.function(handler).call(unpack_arguments(lua, first, &tag.arguments)?)
    });
}
