//! One file of a game, made ready for a VM.

mod bytecode;
mod rewrite;

pub use bytecode::Writes;

use crate::plain::Plain;
use mlua::chunk::Compiler;
use std::sync::Arc;

pub const MAX_FILE_BYTES: usize = 2 << 20;
/// Luau's parser goes 1,000 deep, which can be more than a thread's usual stack holds.
const COMPILER_STACK_BYTES: usize = 32 << 20;
/// The compiler must neither work these out itself, nor call its own versions of them.
const REPLACED: [&str; 21] = [
    "math.acos",
    "math.asin",
    "math.atan",
    "math.atan2",
    "math.cos",
    "math.cosh",
    "math.exp",
    "math.lerp",
    "math.log",
    "math.log10",
    "math.pow",
    "math.sin",
    "math.sinh",
    "math.tan",
    "math.tanh",
    "tostring",
    "vector.cross",
    "vector.dot",
    "vector.lerp",
    "vector.magnitude",
    "vector.normalize",
];

pub struct Module {
    pub bytecode: Vec<u8>,
    /// For each of its functions: what that assigns to outside itself.
    pub writes: Vec<Writes>,
}

pub enum Parsed {
    Module(Module),
    Content(Plain),
}

pub struct File {
    pub text: String,
    pub parsed: Parsed,
}

pub fn is_content(name: &str) -> bool {
    let name = name.to_lowercase();
    name.ends_with(".toml") || name.ends_with(".json")
}

/// The text of a file as an editor has saved it, with plain line ends.
pub fn decode(name: &str, bytes: &[u8]) -> Result<String, String> {
    match encoding_rs::UTF_8.decode(bytes) {
        (text, _, false) => Ok(text.replace("\r\n", "\n").replace('\r', "\n")),
        _ => Err(format!("{name}: it is not UTF-8 text: save it as that")),
    }
}

impl File {
    pub fn parse(name: &str, text: String) -> Result<Arc<Self>, String> {
        if text.len() > MAX_FILE_BYTES {
            return Err(format!("{name}: it is over the limit of 2 MiB"));
        }
        // Luau would take it for the end of the file.
        if let Some((before, _)) = text.split_once('\0') {
            return Err(format!(
                "{name}:{}: it has a NUL byte: save it as UTF-8 text",
                1 + before.matches('\n').count()
            ));
        }
        let parsed = if is_content(name) {
            Parsed::Content(read_content(name, &text)?)
        } else {
            Parsed::Module(compile(name, &text)?)
        };
        Ok(Arc::new(Self { text, parsed }))
    }
}

pub fn content_as_json(name: &str, text: &str) -> Result<serde_json::Value, String> {
    if name.to_lowercase().ends_with(".json") {
        return serde_json::from_str(text).map_err(|error| format!("{name}:{}: {error}", error.line()));
    }
    toml::from_str(text).map_err(|error| {
        let before = &text.as_bytes()[..error.span().map_or(0, |span| span.start).min(text.len())];
        format!("{name}:{}: {}", 1 + before.iter().filter(|byte| **byte == b'\n').count(), error.message())
    })
}

fn read_content(name: &str, text: &str) -> Result<Plain, String> {
    content_as_json(name, text).map(|json| Plain::from_json(&json))
}

/// Compiles the engine's own Luau, which is not rewritten.
pub fn compile_trusted(text: &str) -> Vec<u8> {
    Compiler::new().compile(text).expect("the engine's own Luau compiles")
}

fn compile(name: &str, text: &str) -> Result<Module, String> {
    let rewritten = rewrite::rewrite(text).map_err(|(line, why)| format!("{name}:{line}: {why}"))?;
    let work = || {
        let compiler = Compiler::new().set_optimization_level(1).set_debug_level(2);
        let compiler = compiler.set_disabled_builtins(REPLACED).set_mutable_globals(["pcall", "xpcall"]);
        // An error should quote what the author wrote.
        compiler.compile(&rewritten).map_err(|error| match compiler.compile(text).err().unwrap_or(error) {
            mlua::Error::SyntaxError { message, .. } => format!("{name}:{}", message.trim_start_matches(':')),
            other => format!("{name}: {other}"),
        })
    };
    let bytecode = std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(COMPILER_STACK_BYTES).spawn_scoped(scope, work);
        thread
            .ok()
            .and_then(|thread| thread.join().ok())
            .unwrap_or_else(|| Err(format!("{name}: no thread could compile it")))
    })?;
    let writes =
        bytecode::writes(&bytecode).ok_or_else(|| format!("{name}: it uses a part of Luau that games cannot"))?;
    Ok(Module { bytecode, writes })
}
