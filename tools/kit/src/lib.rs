//! Internal to Vivarium: what a game's author tests with. [`TestRoom`] is stepped by hand, and [`check`] looks for
//! whatever would keep a room from replaying.

mod check;
mod commands;
mod entries;
mod finding;
mod script;
mod test_room;

pub use check::{CheckReport, check, check_at_random};
pub use commands::CommandCount;
pub use finding::{Cause, Finding};
pub use script::Crowd;
pub use test_room::{TestRoom, assert_repeats, commands_never_accepted};
