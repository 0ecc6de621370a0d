//! A compiled bot, and its life in one game.

use crate::budget::Holding;
use crate::decision::{Decision, MEMORY_RETRY, Session};
use crate::duel::DuelGame;
use crate::sandbox::Sandbox;
use crate::{Answer, Bot, BotFactory, Budget, Claim, Failure, Limits, World};
use std::{fmt, mem, sync::Arc, time::Duration};

use vivarium_sync::{Manifest, Perception};
use wasmtime::component::{Component, ComponentExportIndex, InstancePre, Linker};

/// A bot that is compiled and linked. Cloning is cheap.
#[derive(Clone)]
pub struct Program(pub(crate) Arc<Linked>);

pub(crate) struct Linked {
    pub world: World,
    pub duel: Option<DuelGame>,
    pub limits: Limits,
    pub budget: Budget,
    pub is_house: bool,
    pub component: InstancePre<Sandbox>,
    pub function: ComponentExportIndex,
}

impl Program {
    pub(crate) fn new(
        linker: &Linker<Sandbox>,
        component: &Component,
        world: World,
        duel: Option<DuelGame>,
        limits: Limits,
        budget: Budget,
        is_house: bool,
    ) -> wasmtime::Result<Self> {
        let component = linker.instantiate_pre(component)?;
        let function = world.function(&component)?;
        Ok(Self(Arc::new(Linked { world, duel, limits, budget, is_house, component, function })))
    }

    pub fn world(&self) -> World {
        self.0.world
    }

    /// Whether it can take a seat in this game.
    pub fn plays(&self, manifest: &Manifest) -> bool {
        self.world().plays_any_game() || self.0.duel.is_some_and(|game| game.name == manifest.game)
    }

    /// A fresh bot for one game, whose memory counts against no total. Nothing runs until it is first asked.
    pub fn instance(&self, seed: u64) -> Instance {
        Instance { program: self.clone(), state: State::Fresh { seed, holding: None } }
    }

    /// The same, with its memory charged to a game, and to the share of the user who is its `owner`.
    pub fn instance_in(&self, claim: &Claim, owner: Option<u64>, seed: u64) -> Instance {
        let holding = Some(Holding::new(claim.clone(), owner));
        Instance { program: self.clone(), state: State::Fresh { seed, holding } }
    }

    /// That of the host which loaded it.
    pub fn budget(&self) -> &Budget {
        &self.0.budget
    }

    /// Of its machine code.
    pub fn code_bytes(&self) -> usize {
        let image = self.0.component.component().image_range();
        image.end.addr() - image.start.addr()
    }
}

impl BotFactory for Program {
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
    Fresh { seed: u64, holding: Option<Holding> },
    Playing(Box<Session>),
    Failed(Failure),
}

impl Instance {
    /// Takes the state for the length of a decision. If that is never finished, the instance has failed.
    pub(crate) fn take_state(&mut self) -> State {
        mem::replace(&mut self.state, State::Failed(Failure::Host("a move was abandoned".into())))
    }

    /// Blocks like [`Bot::ask`], but gives up, as a failure of the host, soon after `is_abandoned` says so.
    pub fn ask_unless(&mut self, perception: &Perception, is_abandoned: impl Fn() -> bool) -> Answer {
        let mut decision = Decision::default();
        while !is_abandoned() {
            match decision.run(self, perception, Duration::from_millis(10)) {
                Some(answer) => return answer,
                None if decision.is_waiting() => std::thread::sleep(MEMORY_RETRY),
                None => {}
            }
        }
        decision.abandon(self)
    }
}

impl Bot for Instance {
    fn ask(&mut self, perception: &Perception) -> Answer {
        self.ask_unless(perception, || false)
    }

    fn reads_bodies(&self) -> bool {
        self.program.world().plays_any_game()
    }
}

impl fmt::Debug for Instance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Instance").field("program", &self.program).finish_non_exhaustive()
    }
}
