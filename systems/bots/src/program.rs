//! A compiled bot, and its life in one game.

use crate::decision::{Decision, Session};
use crate::sandbox::Sandbox;
use crate::{Answer, Bot, Contestant, Failure, Limits, World};
use std::{fmt, mem, sync::Arc, time::Duration};
use vivarium_sim::Game;
use vivarium_snake::Snake;
use vivarium_sync::{Manifest, Perception};
use wasmtime::component::{Component, ComponentExportIndex, InstancePre, Linker};

/// A bot that is compiled and linked. Cloning is cheap.
#[derive(Clone)]
pub struct Program(pub(crate) Arc<Linked>);

pub(crate) struct Linked {
    pub world: World,
    pub limits: Limits,
    pub component: InstancePre<Sandbox>,
    pub function: ComponentExportIndex,
}

impl Program {
    pub(crate) fn new(
        linker: &Linker<Sandbox>,
        component: &Component,
        world: World,
        limits: Limits,
    ) -> wasmtime::Result<Self> {
        let component = linker.instantiate_pre(component)?;
        let function = world.function(&component)?;
        Ok(Self(Arc::new(Linked { world, limits, component, function })))
    }

    pub fn world(&self) -> World {
        self.0.world
    }

    /// Whether it can take a seat in this game.
    pub fn plays(&self, manifest: &Manifest) -> bool {
        self.world() == World::Scene || manifest.game == Snake::NAME
    }

    /// A fresh bot for one game. Nothing runs until it is first asked.
    pub fn instance(&self, seed: u64) -> Instance {
        Instance { program: self.clone(), state: State::Fresh { seed } }
    }

    /// Of its machine code.
    pub fn code_bytes(&self) -> usize {
        let image = self.0.component.component().image_range();
        image.end.addr() - image.start.addr()
    }
}

impl Contestant for Program {
    fn start(&self, seed: u64) -> Box<dyn Bot> {
        Box::new(self.instance(seed))
    }
}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Program").field("world", &self.world()).finish_non_exhaustive()
    }
}

/// One bot in one game. After a failure it stays failed, and its memory is given back at once.
pub struct Instance {
    pub(crate) program: Program,
    pub(crate) state: State,
}

pub(crate) enum State {
    Fresh { seed: u64 },
    Playing(Box<Session>),
    Failed(Failure),
}

impl Instance {
    /// Takes the state for the length of a decision. If that is never finished, the instance has failed.
    pub(crate) fn take_state(&mut self) -> State {
        mem::replace(&mut self.state, State::Failed(Failure::Host("a move was abandoned".into())))
    }
}

impl Bot for Instance {
    fn ask(&mut self, perception: &Perception) -> Answer {
        let mut decision = Decision::default();
        loop {
            if let Some(answer) = decision.run(self, perception, Duration::from_millis(10)) {
                return answer;
            }
        }
    }
}

impl fmt::Debug for Instance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Instance").field("program", &self.program).finish_non_exhaustive()
    }
}
