//! Calls a game's handlers, in this order in each tick:
//!
//! ```text
//! leaving, admit, start, changed, left, joined, arrived, disconnected, reconnected
//! traded, mailed, regrouped and answers, as they came; commands, timers
//! (bodies move)   touch and near, every, tick
//! (bodies wake)   states, think
//! ```

use super::state::{Record, TheRoom, Timer};
use super::{Rules, meetings, news, steering};
use crate::api::{Handle, Session, unpack_arguments};
use crate::declare::{Blueprint, State, Thought, types};
use crate::plain::Plain;
use crate::vm::Share;
use bevy_ecs::prelude::*;
use mlua::{IntoLuaMulti, Lua};
use vivarium_sim::{Awake, Id, Inputs, Kind, Now, Persistent, Seating, Spawner};
use vivarium_sync::{Input, PlayerId, Tick, Type};

/// Timers beyond this many go off in later ticks.
const MAX_TIMERS_A_TICK: usize = 2000;

pub fn make_room(rules: Res<Rules>, mut spawner: Spawner) {
    spawner.spawn((TheRoom { has_started: false }, Record::of(&rules.script.0.blueprint.room_slots)));
}

pub fn hook<A: IntoLuaMulti>(
    session: &mut Session,
    blueprint: &Blueprint,
    name: &str,
    arguments: impl FnOnce(&Lua) -> mlua::Result<A>,
) {
    if let Some(handler) = blueprint.handlers.get(name) {
        session.call(handler, Share::Event, arguments);
    }
}

pub fn see_off(world: &mut World) {
    let blueprint = world.resource::<Rules>().script.0.blueprint.clone();
    let leavers = world.resource::<Persistent>().leavers().to_vec();
    let mut session = Session::open(world);
    for player in leavers {
        hook(&mut session, &blueprint, "leaving", |_| Ok((Handle::Room, Handle::Player(player))));
    }
}

pub fn take_inputs(world: &mut World) {
    let blueprint = world.resource::<Rules>().script.0.blueprint.clone();
    let seating = std::mem::take(&mut *world.resource_mut::<Seating>());
    steering::note_headings(world);
    let inputs = std::mem::take(&mut *world.resource_mut::<Inputs>());
    let mut session = Session::open(world);
    start(&mut session, &blueprint, seating.retuned);
    take_seating(&mut session, &blueprint, &seating);
    news::take_news(&mut session, &blueprint);
    for (input, arguments) in inputs.commands::<vivarium_sync::Value>() {
        let Input::Game(bytes) = &input.input else { continue };
        let Some((command, handler)) = bytes.first().and_then(|index| blueprint.commands.get(usize::from(*index)))
        else {
            continue;
        };
        let arguments = match command.arguments {
            Type::Marker => Plain::list([]),
            _ => types::to_plain(&command.arguments, arguments, &|_| true),
        };
        session.context().seen = Some((input.player, input.seen));
        session.call(handler, Share::Event, |lua| {
            Ok((Handle::Room, Handle::Player(input.player), arguments.to_lua(lua)?))
        });
    }
    session.context().seen = None;
    fire_timers(&mut session, &blueprint);
    drop(session);
    // Tools read these after the tick.
    *world.resource_mut() = seating;
    *world.resource_mut() = inputs;
}

pub fn start(session: &mut Session, blueprint: &Blueprint, has_changed: bool) {
    let Some(room) = session.context().index.room else { return };
    let has_started = session.context().world.get::<TheRoom>(room).is_some_and(|room| room.has_started);
    if has_started && has_changed {
        hook(session, blueprint, "changed", |_| Ok(Handle::Room));
    } else if !has_started && (has_changed || session.context().now() == 1) {
        let has_started = blueprint
            .handlers
            .get("start")
            .is_none_or(|start| session.call(start, Share::Whole, |_| Ok(Handle::Room)).has_succeeded());
        session.context().world.entity_mut(room).insert(TheRoom { has_started });
    }
}

fn take_seating(session: &mut Session, blueprint: &Blueprint, seating: &Seating) {
    let tell = |session: &mut Session, name, player: PlayerId| {
        hook(session, blueprint, name, |_| Ok((Handle::Room, Handle::Player(player))))
    };
    for &player in &seating.left {
        session.context().leaving = Some(player);
        tell(session, "left", player);
        session.context().leaving = None;
        session.context().despawn_bodies_of(player);
    }
    if !seating.left.is_empty() && session.context().has_scores() {
        session.context().are_scores_stale = true;
    }
    for &(player, _) in &seating.joined {
        tell(session, "joined", player);
    }
    for arrival in &seating.arrived {
        let luggage = arrival
            .luggage::<String>()
            .map(|stored| Plain::from_stored(&stored))
            .filter(|luggage| !luggage.has_handle());
        hook(session, blueprint, "arrived", |lua| {
            Ok((
                Handle::Room,
                Handle::Player(arrival.player),
                luggage.unwrap_or_default().to_lua(lua)?,
                &*arrival.from,
                arrival.is_returned,
            ))
        });
    }
    for &player in &seating.disconnected {
        tell(session, "disconnected", player);
    }
    for &player in &seating.reconnected {
        tell(session, "reconnected", player);
    }
}

/// A timer goes off once, even if its handler fails.
fn fire_timers(session: &mut Session, blueprint: &Blueprint) {
    for _ in 0..MAX_TIMERS_A_TICK {
        let Some(Timer { name, arguments, .. }) = session.context().take_due_timer() else { return };
        let Some(handler) = blueprint.timers.get(&name) else { continue };
        session.call(handler, Share::Event, |lua| unpack_arguments(lua, vec![Handle::Room.to_lua()], &arguments));
    }
}

pub fn finish_movement(world: &mut World) {
    let blueprint = world.resource::<Rules>().script.0.blueprint.clone();
    let now = world.resource::<Now>().0;
    let mut session = Session::open(world);
    for meeting in &blueprint.meetings {
        meetings::run(&mut session, &blueprint, meeting);
    }
    for (_, handler) in blueprint.repeats.iter().filter(|(period, _)| now.is_multiple_of(*period)) {
        session.call(handler, Share::Event, |_| Ok(Handle::Room));
    }
    hook(&mut session, &blueprint, "tick", |_| Ok(Handle::Room));
}

pub fn think(world: &mut World, awake: &mut QueryState<(&Kind, &Id), With<Awake>>) {
    let blueprint = world.resource::<Rules>().script.0.blueprint.clone();
    let now = world.resource::<Now>().0;
    // Bodies take turns by their ids, so that each tick has about as much to do.
    let has_turn = |id: Id, period: Tick| now.wrapping_add(id.0).is_multiple_of(period);
    let mut awake = Vec::from_iter(awake.iter(world).map(|(kind, id)| (kind.0, *id)));
    awake.sort_unstable();
    let mut session = Session::open(world);
    let bodies = |session: &Session, kind: u8| match blueprint.kinds[usize::from(kind)].wakes {
        Some(_) => Vec::from_iter(awake.iter().filter(|(other, _)| *other == kind).map(|(_, id)| *id)),
        None => Vec::from_iter(session.context().index.of_kind(kind).map(|(id, _)| id)),
    };
    // A handler that has hit a limit is not called again in this tick, as it would likely hit it for each body.
    for (kind, machine) in
        blueprint.kinds.iter().enumerate().filter_map(|(kind, plan)| Some((kind as u8, plan.machine.as_ref()?)))
    {
        let mut is_stopped = vec![false; machine.states.len()];
        for id in bodies(&session, kind) {
            let Some(state) = session.context().state_of(id).filter(|state| !is_stopped[*state]) else { continue };
            let State { tick, period, .. } = &machine.states[state];
            if let Some(handler) = tick.as_ref().filter(|_| has_turn(id, *period)) {
                is_stopped[state] = session.call_state(handler, id).is_overrun();
            }
        }
    }
    for Thought { kind, period, handler } in &blueprint.thoughts {
        for id in bodies(&session, *kind).into_iter().filter(|id| has_turn(*id, *period)) {
            let exists = session.context().index.bodies.contains_key(&id);
            if exists && session.call(handler, Share::Routine, |_| Ok((Handle::Room, Handle::Body(id)))).is_overrun() {
                break;
            }
        }
    }
}
