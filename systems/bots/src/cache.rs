//! Compiled components, kept so that each is compiled once.
//!
//! An entry's name is the SHA-256, in hex, of the engine's version and settings and of the component. It is stored as:
//!
//! ```text
//! "VIVCODE1"  machine code  SHA-256 of the name and the machine code
//! ```

use crate::Program;
use ring::digest::{Context, Digest, SHA256, SHA256_OUTPUT_LEN};
use std::collections::VecDeque;
use std::hash::{Hash, Hasher};
use std::path::Path;
use wasmtime::Engine;

const MAGIC: &[u8] = b"VIVCODE1";
const MAX_RECENT: usize = 64;
const MAX_RECENT_BYTES: usize = 512 << 20;

/// Keeps machine code from one run to the next. It may lose or damage an entry, but what it returns is executed, so
/// nobody else may be able to write to it.
pub trait CodeCache: Send + Sync {
    fn get(&self, name: &str) -> Option<Vec<u8>>;
    fn put(&self, name: &str, entry: &[u8]);

    /// Copies machine code to a file that nothing can change, and whose path lasts as long as the result. Code that
    /// runs from a file takes memory only for the pages in use, and the system can take those back.
    fn spill(&self, _code: &[u8]) -> Option<Box<dyn AsRef<Path>>> {
        None
    }
}

struct Sha256(Context);

impl Hasher for Sha256 {
    fn write(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
    }

    fn finish(&self) -> u64 {
        self.0.clone().finish().as_ref()[..8].iter().fold(0, |hash, &byte| hash << 8 | u64::from(byte))
    }
}

pub(crate) fn name_of(engine: &Engine, component: &[u8]) -> String {
    let mut hasher = Sha256(Context::new(&SHA256));
    engine.precompile_compatibility_hash().hash(&mut hasher);
    component.hash(&mut hasher);
    hex::encode(hasher.0.finish())
}

fn checksum(name: &str, code: &[u8]) -> Digest {
    let mut context = Context::new(&SHA256);
    context.update(name.as_bytes());
    context.update(code);
    context.finish()
}

pub(crate) fn seal(name: &str, code: &[u8]) -> Vec<u8> {
    [MAGIC, code, checksum(name, code).as_ref()].concat()
}

/// The machine code in an entry, unless it is damaged or belongs under another name.
pub(crate) fn unseal<'a>(name: &str, entry: &'a [u8]) -> Option<&'a [u8]> {
    let (code, stored) = entry.strip_prefix(MAGIC)?.split_last_chunk::<SHA256_OUTPUT_LEN>()?;
    (checksum(name, code).as_ref() == stored).then_some(code)
}

/// The programs last used, newest first.
#[derive(Default)]
pub(crate) struct Recent(VecDeque<(String, Program)>);

impl Recent {
    pub fn get(&mut self, name: &str) -> Option<Program> {
        let entry = self.0.remove(self.0.iter().position(|(known, _)| known == name)?)?;
        let program = entry.1.clone();
        self.0.push_front(entry);
        Some(program)
    }

    pub fn put(&mut self, name: &str, program: Program) {
        self.0.retain(|(known, _)| known != name);
        self.0.push_front((name.into(), program));
        self.0.truncate(MAX_RECENT);
        while self.0.iter().map(|(_, program)| program.code_bytes()).sum::<usize>() > MAX_RECENT_BYTES {
            self.0.pop_back();
        }
    }
}
