//! Internal to Vivarium: what the snake duel adds to the program, apart from its rules.

mod bots;
pub mod import;
mod record;

pub use bots::{DUEL, in_process_host};
pub use record::Imported;
