//! What can be learnt of a component without compiling it.

use crate::{MAX_COMPONENT_BYTES, World};
use vivarium_sync::message::Printable;
use wasmparser::{ComponentTypeRef, Parser, Payload};

/// The packages of WASI 0.2 that are offered, with nothing behind them.
const WASI: [&str; 6] = ["cli", "clocks", "filesystem", "io", "random", "sockets"];
/// Further imports or exports are not read here. The linker still refuses an import that it lacks.
const MAX_NAMES: usize = 1000;
/// The custom section that holds the name of a bot's game.
pub const GAME_SECTION: &str = "vivarium-game";
const MAX_GAME_BYTES: usize = 100;

/// Why a component cannot be played.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum LoadError {
    #[error("it is {0} bytes, and a bot can be at most {max} MB", max = MAX_COMPONENT_BYTES >> 20)]
    TooLarge(usize),
    #[error("it is precompiled machine code, which is never run: give the WebAssembly component instead")]
    Precompiled,
    #[error("it is not a WebAssembly component: `vivarium bot build` makes one from source")]
    NotWasm,
    #[error("it is a core WebAssembly module, not a component: build its source with `vivarium bot build`")]
    CoreModule,
    #[error("it is not valid WebAssembly: {}", Printable(.0))]
    Invalid(String),
    #[error("it exports {}, but a bot exports exactly one of {}", list(.exports), expected())]
    WrongWorld { exports: Vec<String> },
    #[error("it imports {}, but a bot can import only vivarium:bot/host (1.0.0 or 2.0.0), vivarium:bot/fuel and WASI 0.2 ({})", list(.0), WASI.join(", "))]
    UnknownImports(Vec<String>),
    #[error("it does not fit the world `{world}`: {}. Build it again with the bot.wit of `vivarium bot new`", Printable(.detail))]
    Mismatch { world: World, detail: String },
    #[error("compiling it took more than {0}: make it smaller")]
    TooHardToCompile(String),
    /// Not the component's fault.
    #[error("the bot host failed: {0}")]
    Host(String),
}

fn list(names: &[String]) -> String {
    const SHOWN: usize = 8;
    let short = |name: &String| Printable(&name[..name.floor_char_boundary(100)]).to_string();
    let shown = names.iter().take(SHOWN).map(short).collect::<Vec<_>>().join(", ");
    match names.len() {
        0 => "nothing".into(),
        1..=SHOWN => shown,
        all => format!("{shown} and {} more", all - SHOWN),
    }
}

fn expected() -> String {
    World::ALL.map(|world| format!("{} (world `{world}`)", world.export())).join(", ")
}

/// The world of a component, judged by the names of its exports and imports.
pub fn check(component: &[u8]) -> Result<World, LoadError> {
    if component.len() > MAX_COMPONENT_BYTES {
        return Err(LoadError::TooLarge(component.len()));
    } else if wasmtime::Engine::detect_precompiled(component).is_some() {
        return Err(LoadError::Precompiled);
    } else if Parser::is_core_wasm(component) {
        return Err(LoadError::CoreModule);
    } else if !Parser::is_component(component) {
        return Err(LoadError::NotWasm);
    }
    let (mut imports, exports) = names(component).map_err(|error| LoadError::Invalid(error.to_string()))?;
    let worlds: Vec<_> = World::ALL.into_iter().filter(|world| exports.iter().any(|name| world.has(name))).collect();
    let [world] = worlds[..] else { return Err(LoadError::WrongWorld { exports }) };
    imports.retain(|name| !is_offered(name));
    if imports.is_empty() { Ok(world) } else { Err(LoadError::UnknownImports(imports)) }
}

/// The game that a component says it was written for. The last such section counts.
pub fn game_of(component: &[u8]) -> Option<String> {
    let names = Parser::new(0).parse_all(component).map_while(Result::ok).filter_map(|payload| match payload {
        Payload::CustomSection(section) if section.name() == GAME_SECTION => Some(section.data()),
        _ => None,
    });
    names.last().map(|name| String::from_utf8_lossy(&name[..name.len().min(MAX_GAME_BYTES)]).into())
}

fn is_offered(import: &str) -> bool {
    let wasi = import.strip_prefix("wasi:").and_then(|rest| rest.split_once('/'));
    ["vivarium:bot/host@1.", "vivarium:bot/host@2.", "vivarium:bot/fuel@2."].iter().any(|host| import.starts_with(host))
        || wasi.is_some_and(|(package, rest)| WASI.contains(&package) && rest.contains("@0.2."))
}

/// The imports and the exports of the outermost component.
fn names(component: &[u8]) -> wasmparser::Result<(Vec<String>, Vec<String>)> {
    let mut imports = Vec::new();
    let mut exports = Vec::new();
    let mut depth = 0;
    for payload in Parser::new(0).parse_all(component) {
        match payload? {
            Payload::Version { .. } => depth += 1,
            Payload::End(_) => depth -= 1,
            Payload::ComponentImportSection(section) if depth == 1 => {
                for import in section.into_iter().take(MAX_NAMES - imports.len()) {
                    let import = import?;
                    if !matches!(import.ty, ComponentTypeRef::Type(_)) {
                        imports.push(import.name.name.into());
                    }
                }
            }
            Payload::ComponentExportSection(section) if depth == 1 => {
                for export in section.into_iter().take(MAX_NAMES - exports.len()) {
                    exports.push(export?.name.name.into());
                }
            }
            _ => {}
        }
    }
    Ok((imports, exports))
}
