//! Internal to Vivarium: what a game's author tests with. [`TestRoom`] is stepped by hand, and [`check`] looks for
//! whatever would keep a room from replaying.

mod check;
mod entries;
mod finding;
mod script;
mod test_room;

pub use check::{CheckReport, check, check_at_random};
pub use finding::{Cause, Finding};
pub use script::Crowd;
pub use test_room::{TestRoom, assert_repeats};
