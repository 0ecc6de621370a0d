#![doc = include_str!("../docs/write-a-game.md")]

/// Under the fault simulator, returns this in place of the rest of the function. It is in no other build.
macro_rules! if_simulated {
    (|$machine:pat_param| $instead:expr) => {
        #[cfg(test)]
        if let Some($machine) = crate::simulator::machine() {
            return $instead;
        }
    };
}

mod agones;
mod allowance;
mod background;
mod bots;
mod bus;
mod center;
mod cli;
mod clock;
mod cluster;
mod config;
mod crowd;
mod files;
mod gate;
mod http;
mod ladder;
mod logging;
mod login;
mod metrics;
mod names;
pub mod prelude;
mod random;
mod refused;
mod replays;
mod scene;
mod server;
mod sheet;
#[cfg(test)]
mod simulator;
mod store;
mod threads;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use cli::run;
/// An allocator for a server's `#[global_allocator]`. It asks for huge pages, and a large room spends much of its tick
/// waiting for memory.
pub use mimalloc::MiMalloc as Allocator;
pub use vivarium_balls::Balls;
pub use vivarium_life::game::Life;
pub use vivarium_sim::Games;
pub use vivarium_snake::Snake;

/// For a game's tests.
pub mod testing {
    pub use vivarium_kit::{TestRoom, assert_repeats};
}

/// For Vivarium's own tests. It may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::bots::compiler::LAZY_ALLOCATOR;
    pub use crate::bus::message::{Ask, Post, open, seal};
    pub use crate::center::{BotSeat, Directory, Hub, InProcess, Wish};
    pub use crate::config::Config;
    pub use crate::gate::{Gate, Outlet, PeerId};
    pub use crate::login::{Pass, TicketCheck, TicketPress, User};
    pub use crate::metrics::{GateMetrics, RoomMetrics};
    pub use crate::scene::{Batch, BotPlan, LiveRoom, Reply, RoomPlan};
    pub use crate::server::Server;
}

/// A panic in one request must not fail all that follow.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
