//! Gives newcomers their fields, and asks the game whether to let them in.

use super::state::{Heading, Record};
use super::{Rules, saved, systems};
use crate::api::{Handle, Session};
use crate::vm::Share;
use bevy_ecs::prelude::*;
use vivarium_sim::Admission;
use vivarium_sim::dynamic::Failure;
use vivarium_sync::Vec2;

pub fn admit(world: &mut World) {
    let blueprint = world.resource::<Rules>().script.0.blueprint.clone();
    let opened = world.resource::<Admission>().opened();
    let newcomers = world.resource::<Admission>().newcomers();
    for &(_, seat) in &opened {
        world.entity_mut(seat).insert_if_new((Record::of(&blueprint.player_slots), Heading(Vec2::ZERO)));
    }
    let mut session = Session::open(world);
    for &(player, seat) in &opened {
        session.context().note(seat);
        if let Err(message) = saved::load_fields(&mut session, &blueprint, player, true) {
            session.calls.report("migrate", Failure { message, stack: String::new() });
            let reason = "the game cannot read what this character has saved, and has left it as it is";
            session.context().world.resource_mut::<Admission>().refuse(player, reason);
        }
    }
    let Some(handler) = blueprint.handlers.get("admit") else { return };
    systems::start(&mut session, &blueprint, false);
    for newcomer in newcomers {
        let player = newcomer.player;
        if session.context().world.resource::<Admission>().has_verdict(player) {
            continue;
        }
        session.context().admitting = Some(player);
        let ended = session.call(handler, Share::Event, |_| Ok((Handle::Room, Handle::Player(player), newcomer.from)));
        let mut context = session.context();
        // A door whose guard has failed stays shut.
        if !ended.has_succeeded() && !context.world.resource::<Admission>().has_verdict(player) {
            context.refuse(player, "the game has failed while letting you in");
        }
        context.admitting = None;
    }
}
