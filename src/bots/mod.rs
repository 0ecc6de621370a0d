//! Gives the bot host what it may not reach for itself: a folder to keep compiled bots in, and a process to compile in.

pub mod compiler;
mod folder;

use folder::Folder;
use std::io::{self, Write};
use std::path::PathBuf;
use vivarium_bots::{CodeCache, Host, Limits};

/// A host that keeps what it compiles under `cache`. Bots still play if that folder cannot be used.
pub fn host(limits: Limits, cache: Option<PathBuf>) -> anyhow::Result<Host> {
    let code_cache = cache.map(|cache| cache.join("compiled")).and_then(|path| match Folder::open(&path) {
        Ok(folder) => Some(Box::new(folder) as Box<dyn CodeCache>),
        Err(error) => {
            drop(writeln!(io::stderr(), "warning: compiled bots will not be kept in {}: {error}", path.display()));
            None
        }
    });
    let time = limits.compile_time;
    let compiler = move |component: &[u8], memory_bytes| compiler::run_child(component, time, memory_bytes);
    Ok(Host::new(limits, Some(vivarium_snake_tools::DUEL), Box::new(compiler), code_cache)?)
}

/// Where the command line keeps built and compiled bots.
pub fn user_cache() -> PathBuf {
    let chosen = std::env::var_os("VIVARIUM_CACHE").filter(|path| !path.is_empty()).map(PathBuf::from);
    chosen
        .or_else(|| Some(dirs::cache_dir()?.join("vivarium")))
        .unwrap_or_else(|| std::env::temp_dir().join("vivarium"))
}
