//! Internal to Vivarium: runs bots, which are WebAssembly components.
//!
//! A [`Host`] compiles a component into a [`Program`], once. A program makes an [`Instance`] for each game. A headless
//! match calls [`Bot::ask`] and waits; a live room hands the instance to a [`Pool`] and takes the answer when it comes.
//! On a server, each game has a [`Claim`] on the host's [`Budget`] of memory.

mod answer;
mod blame;
mod budget;
mod cache;
mod check;
mod decision;
mod engine;
mod host;
mod house;
mod imports;
mod limits;
mod meter;
mod pool;
mod process;
mod program;
mod queue;
mod sandbox;
mod thread;
mod worlds;

pub use answer::{Answer, Bot, BotFactory, Cause, Failure};
pub use budget::{Budget, Claim, Usage};
pub use cache::CodeCache;
pub use check::{GAME_SECTION, LoadError, check, game_of};
pub use engine::compile;
pub use host::{Compiler, Host};
pub use house::{HOUSE, describe_house_bot, game_of_house_bot, house_bots_for};
pub use limits::{Limits, MAX_COMPONENT_BYTES, MAX_INPUTS};
pub use pool::Pool;
pub use process::{ProcessBot, ProcessPermit};
pub use program::{Instance, Program};
pub use queue::{MAX_QUEUED, MAX_QUEUED_PER_OWNER};
pub use thread::Stopwatch;
pub use worlds::{Wit, World, duel};
