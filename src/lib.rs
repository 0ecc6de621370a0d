#![doc = include_str!("../docs/write-a-game.md")]

mod bots;
mod builder;
mod cli;
mod logging;
pub mod prelude;
mod server;

pub use builder::{Builder, compile_bot_if_asked, run};
/// An allocator for a server's `#[global_allocator]`. It asks for huge pages, and a large room spends much of its tick
/// waiting for memory.
pub use mimalloc::MiMalloc as Allocator;
pub use server::RunningServer;
pub use vivarium_balls::Balls;
pub use vivarium_http::{AdminOnly, LoggedIn};
pub use vivarium_life::game::Life;
pub use vivarium_sim::Games;
pub use vivarium_snake::Snake;
/// The files of the game `vale`, for [`Builder::game_files`].
pub use vivarium_vale::FILES as VALE;
pub use {anyhow, axum, clap};

/// Helpers for a game's tests.
pub mod testing {
    pub use vivarium_kit::{TestRoom, assert_repeats, commands_never_accepted};
}

/// Vivarium's own tests use this. It may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::bots::compiler::LAZY_ALLOCATOR;
}

/// The guide's other pages are here so that their samples are tested.
#[cfg(doctest)]
mod guide {
    #[doc = include_str!("../docs/game-art.md")]
    mod art {}
    #[doc = include_str!("../docs/game-commands.md")]
    mod commands {}
    #[doc = include_str!("../docs/game-fields.md")]
    mod fields {}
    #[doc = include_str!("../docs/game-persistence.md")]
    mod persistence {}
    #[doc = include_str!("../docs/game-scripts.md")]
    mod scripts {}
    #[doc = include_str!("../docs/game-world.md")]
    mod world {}
}
