//! Builds a bot from one file of source, in the sandbox.

use std::path::PathBuf;
use std::time::Duration;
use vivarium_api::Language;
use vivarium_base::error::{ErrorKind, Refusal};
use vivarium_bots::Host;
use vivarium_workshop::{Bounds, Workshop};

pub const MAX_SOURCE_BYTES: usize = 256 * 1024;
const BUILD_TIME: Duration = Duration::from_secs(120);
/// A source cannot start a process, so the kernel's limit on the builder's one process is a limit on the whole build.
const BUILD_MEMORY_BYTES: u64 = 1 << 30;
/// Python's builder compiles the interpreter, to run the top level of the source.
const PYTHON_BUILD_MEMORY_BYTES: u64 = 2 << 30;
/// The build's files are held in memory too.
const BUILD_DISK_BYTES: u64 = 128 << 20;

pub fn in_workshop(language: Language) -> vivarium_workshop::Language {
    match language {
        Language::Javascript => vivarium_workshop::Language::JavaScript,
        Language::Python => vivarium_workshop::Language::Python,
        Language::Java => vivarium_workshop::Language::Java,
    }
}

/// A workshop with the server's bounds on a build in this language.
pub fn workshop(host: &Host, cache: PathBuf, language: Language) -> Workshop {
    let memory_bytes = if language == Language::Python { PYTHON_BUILD_MEMORY_BYTES } else { BUILD_MEMORY_BYTES };
    let bounds = Bounds { time: BUILD_TIME, memory_bytes, disk_bytes: BUILD_DISK_BYTES, ..Bounds::default() };
    Workshop::new(host.clone(), cache).with_bounds(bounds)
}

pub fn is_off(language: Language, why: &str) -> Refusal {
    ErrorKind::Conflict.because(format!("the editor is off for {}: {why}", in_workshop(language)))
}

/// If the source itself is at fault, this leaves out the builder's account of its own steps.
pub fn source_error(failure: &anyhow::Error) -> Refusal {
    let failure = format!("{failure:#}");
    ErrorKind::Invalid.because(failure.rsplit_once("JavaScript module: ").map_or(&*failure, |(_, fault)| fault))
}
