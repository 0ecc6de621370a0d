//! A Luau VM that has loaded one script.

mod failure;
mod freeze;
mod library;
mod loader;
pub mod meter;

pub use failure::cause;
pub use loader::{Declaration, Find};

use crate::api::{self, Api};
use crate::plain::Plain;
use crate::source::File;
use loader::Loader;
use meter::{Allowance, Limit, Usage};
use mlua::{Function, Lua, Value};
use std::cell::Cell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;
use vivarium_sim::dynamic::{Calls, Failure};

const LOADING: Allowance = Allowance { steps: 20_000_000, bytes: 64 << 20, time: Duration::from_secs(10) };
const TICK_STEPS: usize = 5_000_000;
const CALL_STEPS: usize = 1_000_000;
/// A call that a player or a timer has caused gets this many, even once its tick's are spent.
const RESERVED_STEPS: usize = 10_000;
const CALL_BYTES: usize = 16 << 20;
const TICK_TIME: Duration = Duration::from_secs(1);
/// A repeat has this many times each limit, as its build of Luau may count otherwise. It still has limits, since a log can lie.
const REPEAT_SLACK: usize = 4;
/// Making the stack of an error takes as long as about this many steps.
const FAILURE_STEPS: usize = 500;
/// The collector works once calls have allocated this much.
const COLLECT_AFTER_BYTES: usize = 64 << 10;

/// How much of its tick's steps a call may take.
#[derive(Clone, Copy, PartialEq)]
pub enum Share {
    /// It comes again in the next tick, so it gets nothing once the steps are spent.
    Routine,
    /// It comes only once.
    Event,
    /// It builds or migrates a whole world.
    Whole,
}

/// A function that a script has given to the engine.
#[derive(Debug, Clone)]
pub struct Handler {
    pub function: usize,
    /// What errors call it, such as `command buy`.
    pub name: String,
    pub place: String,
}

pub struct Failed {
    pub failure: Failure,
    pub is_overrun: bool,
}

pub struct Vm {
    pub lua: Lua,
    pub api: Rc<Api>,
    loader: Rc<Loader>,
    /// The steps of the largest thing that loading made.
    largest: usize,
    garbage_bytes: Cell<usize>,
}

impl Vm {
    /// Runs the `entry` file, and freezes what it has made.
    pub fn load(entry: &str, find: Find) -> Result<Self, String> {
        let mut vm = Self::empty(find).map_err(|error| format!("Luau cannot start: {error}"))?;
        let (outcome, usage) = vm.run(LOADING, Usage::default(), entry, || vm.run_entry(entry));
        outcome.map_err(|failed| text_of(&failed.failure))?;
        vm.loader.is_open.set(false);
        vm.largest = usage.largest;
        vm.freeze(entry).map_err(|error| format!("{entry}: {}", failure::cause(&error)))?.map_or(Ok(()), Err)?;
        Ok(vm)
    }

    fn empty(find: Find) -> mlua::Result<Self> {
        let (lua, prelude) = library::open()?;
        let loader = Loader::new(&lua, find)?;
        let api = api::install(&lua, &prelude)?;
        let tables = [
            Some(lua.globals()),
            Some(prelude),
            lua.type_metatable::<mlua::LuaString>(),
            lua.type_metatable::<mlua::LightUserData>(),
        ];
        for table in tables.into_iter().flatten() {
            loader.frozen.borrow_mut().trust(&Value::Table(table))?;
        }
        // A vector has a metatable too.
        let vectors = lua.globals().get::<Function>("getmetatable")?.call(crate::plain::vector(0.0, 0.0))?;
        loader.frozen.borrow_mut().trust(&vectors)?;
        lua.globals().set_safeenv(true);
        lua.set_memory_limit(2 * LOADING.bytes)?;
        meter::attach(&lua)?;
        Ok(Self { lua, api, loader, largest: 0, garbage_bytes: Cell::new(0) })
    }

    /// A game's own handlers, and what a script for Rust returns, become declarations too.
    fn run_entry(&self, entry: &str) -> mlua::Result<()> {
        let returned = self.loader.require(&self.lua, entry)?;
        let given = self.lua.create_table()?;
        let holder = if entry == crate::script::GAME_FILE { Some(&self.loader.handlers) } else { returned.as_table() };
        let Some(holder) = holder else { fail!("it must return a table of functions") };
        holder.for_each(
            |name: Value, value: Value| {
                if value.is_function() && name.is_string() { given.raw_set(name, value) } else { Ok(()) }
            },
        )?;
        self.loader.declare(&self.lua, "handlers", [Value::Table(given)].into_iter().collect())
    }

    fn freeze(&self, entry: &str) -> mlua::Result<Option<String>> {
        let functions = self.loader.functions.take();
        let roots = functions
            .iter()
            .cloned()
            .map(Value::Function)
            .chain(self.loader.results())
            .chain(self.loader.roots.borrow().clone());
        let fault =
            self.loader.frozen.borrow_mut().freeze(&self.lua, roots.collect(), &self.loader.files.borrow(), entry)?;
        self.api.set_functions(functions);
        self.lua.gc_collect()?;
        self.lua.gc_stop();
        self.lua.set_memory_limit(2 * self.lua.used_memory() + (REPEAT_SLACK + 2) * CALL_BYTES)?;
        Ok(fault)
    }

    pub fn take_declarations(&self) -> Vec<Declaration> {
        self.loader.declarations.take()
    }

    /// The file and the line at which each function of the declarations begins.
    pub fn places(&self) -> Vec<String> {
        self.api.functions().iter().map(loader::place_of).collect()
    }

    pub fn files(&self) -> BTreeMap<String, Arc<File>> {
        self.loader.files.borrow().clone()
    }

    /// Runs a file of tests, which may keep what it likes, and gives each test's name, body and rules.
    pub fn load_tests(&self, file: &str) -> Result<Vec<(String, Function, Plain)>, String> {
        self.loader.is_open.set(true);
        self.loader.tests.replace(Some(Vec::new()));
        let (outcome, _) = self.run(LOADING, Usage::default(), file, || self.loader.require(&self.lua, file));
        self.loader.is_open.set(false);
        let tests = self.loader.tests.take().unwrap_or_default();
        outcome.map(|_| tests).map_err(|failed| text_of(&failed.failure))
    }

    /// Does `work` within an allowance. `place` stands for where an error has no line of its own.
    pub fn run<T>(
        &self,
        allowance: Allowance,
        usage: Usage,
        place: &str,
        work: impl FnOnce() -> mlua::Result<T>,
    ) -> (Result<T, Failed>, Usage) {
        let (result, usage) = meter::within(allowance, usage, work);
        let error = match result {
            Ok(value) if usage.exceeded.is_none() => return (Ok(value), usage),
            Ok(_) => mlua::Error::runtime(""),
            Err(error) => error,
        };
        let limit = usage.exceeded.or((failure::cause(&error) == failure::NO_MEMORY).then_some(Limit::Memory));
        let failure =
            failure::describe(&error, limit.map(|limit| (limit, allowance)), &self.loader.files.borrow(), place);
        (Err(Failed { failure, is_overrun: limit.is_some() }), usage)
    }

    /// Makes one of a tick's calls, unless the log says that it hit a limit. `work` calls the handler.
    pub fn call<T>(
        &self,
        calls: &mut Calls,
        handler: &Handler,
        share: Share,
        work: impl FnOnce() -> mlua::Result<T>,
    ) -> Result<T, Failed> {
        if let Some(failure) = calls.begin() {
            return Err(Failed { failure, is_overrun: true });
        }
        let slack = if calls.is_repeat() { REPEAT_SLACK } else { 1 };
        let left = (slack * TICK_STEPS).saturating_sub(calls.steps as usize);
        let steps = match share {
            Share::Routine => left.min(slack * CALL_STEPS),
            Share::Event => left.clamp(slack * RESERVED_STEPS, slack * CALL_STEPS),
            Share::Whole => left.max(slack * RESERVED_STEPS),
        };
        let allowance = Allowance { steps, bytes: slack * CALL_BYTES, time: TICK_TIME * (slack * slack) as u32 };
        let start = Usage { largest: self.largest, began: calls.began, ..Usage::default() };
        let (outcome, usage) = self.run(allowance, start, &handler.place, || meter::charge(1).and_then(|()| work()));
        calls.steps += (usage.steps.min(steps) + if outcome.is_err() { FAILURE_STEPS } else { 0 }) as u64;
        calls.began = usage.began;
        self.api.take_printed().into_iter().for_each(|line| calls.print(line));
        self.collect(usage.bytes);
        outcome.map_err(|failed| match failed.is_overrun {
            true => Failed { failure: calls.note_overrun(failed.failure), ..failed },
            false => failed,
        })
    }

    pub fn collect(&self, new_bytes: usize) {
        let garbage_bytes = self.garbage_bytes.get() + new_bytes;
        self.garbage_bytes.set(if garbage_bytes > COLLECT_AFTER_BYTES { 0 } else { garbage_bytes });
        if new_bytes > CALL_BYTES / 8 {
            drop(self.lua.gc_collect());
            self.lua.gc_stop();
        } else if garbage_bytes > COLLECT_AFTER_BYTES {
            meter::collect(&self.lua, garbage_bytes);
        }
    }
}

/// The message, and under it the stack if that says more.
pub fn text_of(Failure { message, stack }: &Failure) -> String {
    if stack.contains('\n') { format!("{message}\n  {}", stack.replace('\n', "\n  ")) } else { message.clone() }
}
