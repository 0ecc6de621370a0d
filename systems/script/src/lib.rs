//! Internal to Vivarium: games and handlers that are written in Luau.
//!
//! ```text
//! a folder --Package--> Script, one of a room's rules --> Program --> a Vm on each thread that needs one
//! ```
//!
//! A script keeps no state: what it made while loading is frozen, and all else is in the room's entities. So the rooms of a thread
//! share one VM for each version. A handler works on a draft, which reaches the room only if the handler ends well.
//!
//! - `source` compiles a file, after rewriting the two parts of the language that differ between runs;
//! - `vm` loads, freezes and calls a script, within limits;
//! - `declare` reads what a game declared while it loaded;
//! - `api` is what handlers see: the room, bodies and players;
//! - `game` is the [`Game`](vivarium_sim::Game) that calls the handlers in each tick, and migrates in a reload.

/// Returns a script's error.
macro_rules! fail {
    ($($message:tt)*) => { return Err(mlua::Error::runtime(format!($($message)*))) };
}

mod api;
mod contest_files;
mod declare;
mod folder;
mod game;
mod handlers;
mod names;
mod package;
mod plain;
mod script;
mod source;
mod testing;
mod unsent;
mod vm;

pub use contest_files::ContestFiles;
pub use handlers::Scripts;
pub use package::{MAX_PACKAGE_BYTES, Package};
pub use script::Script;
pub use testing::{TestResult, run_tests};
pub use unsent::{Holder, unsent_values};

use vivarium_sim::Games;

/// The types of the API, for editors. A game's folder has them as `vivarium.luau`.
pub const DEFINITIONS: &str = include_str!("../vivarium.luau");

/// Lets these games play the log of any game in Luau.
pub fn with_luau(games: Games) -> Games {
    games.with_luau::<game::Luau>()
}
