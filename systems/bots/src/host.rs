//! From a component's bytes to a program, compiling only when no cache has it.

use crate::cache::{self, Recent, Shelf};
use crate::sandbox::Sandbox;
use crate::{HOUSE, Limits, LoadError, Program, World, check, engine, house, imports};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use wasmtime::Engine;
use wasmtime::component::{Component, Linker};

/// Runs [`compile`](crate::compile) on a user's component, somewhere that it can be stopped. What it returns is
/// executed, so it must be that function's output and nothing else.
pub type Compiler = Box<dyn Fn(&[u8]) -> Result<Vec<u8>, LoadError> + Send + Sync>;

/// Loads bots. Clones share their caches.
#[derive(Clone)]
pub struct Host(Arc<Shared>);

struct Shared {
    engine: Engine,
    linker: Linker<Sandbox>,
    limits: Limits,
    /// Compiling takes every core and much memory, so users' components take turns.
    compiler: Mutex<Compiler>,
    shelf: Option<Box<dyn Shelf>>,
    recent: Mutex<Recent>,
    house: [Mutex<Option<Program>>; HOUSE.len()],
}

/// Nothing in this crate is left half changed by a panic.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Host {
    pub fn new(limits: Limits, compiler: Compiler, shelf: Option<Box<dyn Shelf>>) -> Result<Self, LoadError> {
        // Not parallel: a caller on one of rayon's threads could steal a task that waits for the lock it holds.
        let engine = engine::engine(false)?;
        let linker = imports::linker(&engine).map_err(|error| LoadError::Host(format!("{error:#}")))?;
        let (compiler, recent, house) = (Mutex::new(compiler), Mutex::default(), Default::default());
        Ok(Self(Arc::new(Shared { engine, linker, limits, compiler, shelf, recent, house })))
    }

    /// A host for components that can be trusted to compile in reasonable time and memory, such as a test's own.
    pub fn in_process(limits: Limits) -> Result<Self, LoadError> {
        let engine = engine::engine(false)?;
        Self::new(limits, Box::new(move |component| engine::compile_with(&engine, component)), None)
    }

    pub fn limits(&self) -> &Limits {
        &self.0.limits
    }

    /// Blocks while the component is compiled, which takes many seconds for a large one.
    pub fn load(&self, component: &[u8]) -> Result<Program, LoadError> {
        let world = check(component)?;
        let name = cache::name_of(&self.0.engine, component);
        if let Some(program) = self.cached(&name, world) {
            return Ok(program);
        }
        let compiler = lock(&self.0.compiler);
        // Whoever was ahead may have had the same component.
        match self.cached(&name, world) {
            Some(program) => Ok(program),
            None => self.keep(&name, world, &compiler(component)?),
        }
    }

    /// The house bot of that name, if there is one. It is compiled in this process when first asked for.
    pub fn house(&self, name: &str) -> Option<Result<Program, LoadError>> {
        let index = HOUSE.iter().position(|&(known, _)| known == name)?;
        let mut slot = lock(&self.0.house[index]);
        let loaded = slot.clone().map_or_else(|| self.load_trusted(house::COMPONENTS[index], HOUSE[index].1), Ok);
        *slot = loaded.as_ref().ok().cloned();
        Some(loaded)
    }

    fn load_trusted(&self, component: &[u8], world: World) -> Result<Program, LoadError> {
        let name = cache::name_of(&self.0.engine, component);
        match self.cached(&name, world) {
            Some(program) => Ok(program),
            None => self.keep(&name, world, &engine::compile_with(&self.0.engine, component)?),
        }
    }

    fn cached(&self, name: &str, world: World) -> Option<Program> {
        let recent = lock(&self.0.recent).get(name);
        recent.or_else(|| self.link(name, world, cache::unseal(name, &self.0.shelf.as_ref()?.get(name)?)?).ok())
    }

    fn keep(&self, name: &str, world: World, code: &[u8]) -> Result<Program, LoadError> {
        let program = self.link(name, world, code)?;
        if let Some(shelf) = &self.0.shelf {
            shelf.put(name, &cache::seal(name, code));
        }
        Ok(program)
    }

    fn link(&self, name: &str, world: World, code: &[u8]) -> Result<Program, LoadError> {
        // There is no safe way to take code from a compiling process or a cache, and a Python bot takes some 20 s of
        // processor time to compile.
        // SAFETY: `code` is what wasmtime's compiler wrote: just now, or earlier and unchanged since, by its checksum,
        // on a shelf that only we write to. A user's bytes are only ever the compiler's input.
        #[allow(unsafe_code)]
        let component = unsafe { Component::deserialize(&self.0.engine, code) };
        let component = component.map_err(|error| LoadError::Host(format!("{error:#}")))?;
        let program = Program::new(&self.0.linker, &component, world, self.0.limits.clone())
            .map_err(|error| LoadError::Mismatch { world, detail: format!("{error:#}") })?;
        lock(&self.0.recent).put(name, program.clone());
        Ok(program)
    }
}
