//! Lends a room's world to a VM, for as long as a system calls handlers.

use super::context::Transition;
use super::{Api, Context, Handle};
use crate::game::Rules;
use crate::vm::{Failed, Handler, Share, Vm, meter};
use bevy_ecs::prelude::*;
use mlua::{IntoLuaMulti, Lua, Value};
use std::cell::RefMut;
use std::rc::Rc;
use vivarium_sim::dynamic::Calls;
use vivarium_sim::{Admission, Id};
use vivarium_sync::{Audience, Event, PlayerId};

/// Dropping it gives the world back.
pub struct Session<'w> {
    world: &'w mut World,
    vm: Rc<Vm>,
    pub calls: Calls,
}

/// How a call ended: with its failure, if it had one. That has been reported.
pub struct Ended(pub Option<Failed>);

impl Ended {
    pub fn has_succeeded(&self) -> bool {
        self.0.is_none()
    }

    pub fn is_overrun(&self) -> bool {
        self.0.as_ref().is_some_and(|failed| failed.is_overrun)
    }
}

impl Api {
    /// Takes a world into the context, and leaves an empty one in its place.
    pub fn borrow_world(&self, world: &mut World) {
        let spare = self.spare_world.take().unwrap_or_default();
        self.context.replace(Some(Context::new(std::mem::replace(world, spare))));
    }

    /// Any draft is dropped.
    pub fn return_world(&self, world: &mut World) {
        if let Some(context) = self.context.take() {
            self.spare_world.replace(Some(std::mem::replace(world, context.into_world())));
        }
    }

    /// The end of a handler: calls `leave` and `enter` for each change of state, and then checks the draft.
    pub fn settle(&self) -> mlua::Result<()> {
        while let Some(Transition { body, from, to }) =
            self.with(|context| Ok(context.draft.transitions.pop_front()))?
        {
            meter::charge(4)?;
            for (state, is_entered) in from.map(|from| (from, false)).into_iter().chain([(to, true)]) {
                let function = self.with(|context| {
                    let machine = context
                        .find_body(body)
                        .and_then(|(_, kind)| context.blueprint.kinds[usize::from(kind)].machine.as_ref());
                    let handler = machine
                        .map(|machine| &machine.states[state])
                        .and_then(|state| if is_entered { state.enter.as_ref() } else { state.leave.as_ref() });
                    Ok(handler.map(|handler| self.function(handler)))
                })?;
                function.map(|function| function.call::<()>((Handle::Room, Handle::Body(body)))).transpose()?;
            }
        }
        self.with(Context::check_draft)
    }
}

impl<'w> Session<'w> {
    pub fn open(world: &'w mut World) -> Self {
        let vm = world.resource::<Rules>().script.vm();
        let calls = std::mem::take(&mut *world.resource_mut::<Calls>());
        vm.api.borrow_world(world);
        Self { world, vm, calls }
    }

    pub fn context(&self) -> RefMut<'_, Context> {
        RefMut::map(self.vm.api.context.borrow_mut(), |context| context.as_mut().expect("a session has a context"))
    }

    pub fn call<A: IntoLuaMulti>(
        &mut self,
        handler: &Handler,
        share: Share,
        arguments: impl FnOnce(&Lua) -> mlua::Result<A>,
    ) -> Ended {
        self.transact(handler, share, |vm| vm.api.function(handler).call(arguments(&vm.lua)?))
    }

    /// Calls a state's `tick`, which can return the next state.
    pub fn call_state(&mut self, handler: &Handler, body: Id) -> Ended {
        self.transact(handler, Share::Routine, |vm| {
            match vm.api.function(handler).call((Handle::Room, Handle::Body(body)))? {
                Value::Nil => Ok(()),
                next => vm.api.with(|context| {
                    if context.exists(Handle::Body(body)) { context.set_state(body, &next) } else { Ok(()) }
                }),
            }
        })
    }

    /// Does `work` as one call of the handler. A denial undoes it as any failure does, but is told to its player, and not reported.
    pub fn transact(&mut self, handler: &Handler, share: Share, work: impl FnOnce(&Vm) -> mlua::Result<()>) -> Ended {
        let vm = &self.vm;
        let mut cause = String::new();
        let whole = || work(vm).and_then(|()| vm.api.settle()).inspect_err(|error| cause = crate::vm::cause(error));
        let Err(failed) = vm.call(&mut self.calls, handler, share, whole) else {
            self.context().commit();
            return Ended(None);
        };
        // The script may have caught a denial, and then have failed in another way.
        let denial =
            self.context().draft.denial.take().filter(|(_, reason)| !failed.is_overrun && cause.ends_with(reason));
        self.context().discard_draft();
        match denial {
            Some((player, reason)) => self.context().refuse(player, &reason),
            None => self.calls.report(&handler.name, failed.failure.clone()),
        }
        Ended(Some(failed))
    }
}

impl Context {
    /// Tells a player why something has not happened. One who is being admitted is turned away.
    pub fn refuse(&mut self, player: PlayerId, reason: &str) {
        if self.admitting == Some(player) {
            self.world.resource_mut::<Admission>().refuse(player, reason);
        } else if self.raise(Audience::Players(vec![player]), Event::Refused { reason: reason.into() }).is_ok() {
            self.commit();
        }
    }
}

impl Drop for Session<'_> {
    fn drop(&mut self) {
        self.vm.api.return_world(self.world);
        *self.world.resource_mut() = std::mem::take(&mut self.calls);
    }
}
