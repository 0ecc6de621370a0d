//! From a component's bytes to a program, compiling only when no cache has it.

use crate::cache::{self, CodeCache, Recent};
use crate::duel::DuelGame;
use crate::sandbox::Sandbox;
use crate::{Budget, HOUSE, Limits, LoadError, Program, World, check, engine, house, imports};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use wasmtime::Engine;
use wasmtime::component::{Component, Linker};

/// Less machine code than this is not worth a file.
const SPILLED_BYTES: usize = 512 << 10;

/// Runs [`compile`](crate::compile) on a user's component, somewhere that it can be stopped, with at most that many
/// bytes of memory. What it returns is executed, so it must be that function's output and nothing else.
pub type Compiler = Box<dyn Fn(&[u8], u64) -> Result<Vec<u8>, LoadError> + Send + Sync>;

/// Loads bots. Clones share their caches.
#[derive(Clone)]
pub struct Host(Arc<Shared>);

struct Shared {
    engine: Engine,
    linker: Linker<Sandbox>,
    limits: Limits,
    duel: Option<DuelGame>,
    budget: Budget,
    compiler: Compiler,
    /// Compiling takes every core and much memory, so the components of [`Host::load`] take turns.
    compiling: Mutex<()>,
    code_cache: Option<Box<dyn CodeCache>>,
    recent: Mutex<Recent>,
    house: [Mutex<Option<Program>>; HOUSE.len()],
}

/// What is known of a component before it is compiled.
struct Label {
    /// In the caches.
    name: String,
    world: World,
    is_house: bool,
}

/// Nothing in this crate is left half changed by a panic.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Host {
    /// With no `duel`, bots of the worlds `duel` and `duel-text` can be loaded but play no game.
    pub fn new(
        limits: Limits,
        duel: Option<DuelGame>,
        compiler: Compiler,
        code_cache: Option<Box<dyn CodeCache>>,
    ) -> Result<Self, LoadError> {
        // Not parallel: a caller on one of rayon's threads could steal a task that waits for the lock it holds.
        let engine = engine::engine(false)?;
        let linker = imports::linker(&engine).map_err(|error| LoadError::Host(format!("{error:#}")))?;
        Ok(Self(Arc::new(Shared {
            engine,
            linker,
            budget: Budget::new(&limits),
            limits,
            duel,
            compiler,
            compiling: Mutex::default(),
            code_cache,
            recent: Mutex::default(),
            house: Default::default(),
        })))
    }

    /// A host for components that can be trusted to compile in reasonable time and memory, such as a test's own. It has
    /// no duel.
    pub fn in_process(limits: Limits) -> Result<Self, LoadError> {
        Self::in_process_with(None, limits)
    }

    /// Like [`in_process`](Self::in_process), with the game that duel bots play.
    pub fn in_process_with(duel: Option<DuelGame>, limits: Limits) -> Result<Self, LoadError> {
        let engine = engine::engine(false)?;
        Self::new(limits, duel, Box::new(move |component, _| engine::compile_with(&engine, component)), None)
    }

    pub fn limits(&self) -> &Limits {
        &self.0.limits
    }

    pub fn duel(&self) -> Option<DuelGame> {
        self.0.duel
    }

    pub fn budget(&self) -> &Budget {
        &self.0.budget
    }

    /// Blocks while the component is compiled, which takes many seconds for a large one.
    pub fn load(&self, component: &[u8]) -> Result<Program, LoadError> {
        let label = self.label(component, check(component)?);
        if let Some(program) = self.cached(&label) {
            return Ok(program);
        }
        let _turn = lock(&self.0.compiling);
        // Whoever was ahead may have had the same component, so the caches are tried again.
        self.find_or_compile(&label, || (self.0.compiler)(component, self.0.limits.compile_memory_bytes))
    }

    /// Like [`load`](Self::load), but it waits for no other component and holds up none. The caller bounds how many
    /// are compiled at once, and the compiler's memory.
    pub fn load_at_once(&self, component: &[u8], memory_bytes: u64) -> Result<Program, LoadError> {
        let label = self.label(component, check(component)?);
        self.find_or_compile(&label, || (self.0.compiler)(component, memory_bytes))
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
        let label = self.label(component, world);
        self.find_or_compile(&label, || engine::compile_with(&self.0.engine, component))
    }

    fn label(&self, component: &[u8], world: World) -> Label {
        let is_house = house::COMPONENTS.contains(&component);
        Label { name: cache::name_of(&self.0.engine, component), world, is_house }
    }

    fn cached(&self, label: &Label) -> Option<Program> {
        let name = &label.name;
        let recent = lock(&self.0.recent).get(name);
        recent.or_else(|| self.link(label, cache::unseal(name, &self.0.code_cache.as_ref()?.get(name)?)?).ok())
    }

    fn find_or_compile(
        &self,
        label: &Label,
        compile: impl FnOnce() -> Result<Vec<u8>, LoadError>,
    ) -> Result<Program, LoadError> {
        if let Some(program) = self.cached(label) {
            return Ok(program);
        }
        let code = compile()?;
        let program = self.link(label, &code)?;
        if let Some(code_cache) = &self.0.code_cache {
            code_cache.put(&label.name, &cache::seal(&label.name, &code));
        }
        Ok(program)
    }

    fn link(&self, &Label { ref name, world, is_house }: &Label, code: &[u8]) -> Result<Program, LoadError> {
        let Shared { engine, linker, limits, budget, code_cache, recent, .. } = &*self.0;
        let file =
            code_cache.as_ref().filter(|_| code.len() >= SPILLED_BYTES).and_then(|code_cache| code_cache.spill(code));
        // There is no safe way to take code from a compiling process or a cache, and a Python bot takes some 20 s of
        // processor time to compile.
        // SAFETY: `code` is what wasmtime's compiler wrote: just now, or earlier and unchanged since, by its checksum,
        // in a cache that only we write to. A user's bytes are only ever the compiler's input. The file is a copy of
        // `code` that nothing can change.
        #[allow(unsafe_code)]
        let component = unsafe {
            // Mapping fails on a file system that is mounted `noexec`.
            let mapped = file.and_then(|path| Component::deserialize_file(engine, &*path).ok());
            mapped.map_or_else(|| Component::deserialize(engine, code), Ok)
        };
        let component = component.map_err(|error| LoadError::Host(format!("{error:#}")))?;
        let program = Program::new(linker, &component, world, self.0.duel, limits.clone(), budget.clone(), is_house)
            .map_err(|error| LoadError::Mismatch { world, detail: format!("{error:#}") })?;
        lock(recent).put(name, program.clone());
        Ok(program)
    }
}
