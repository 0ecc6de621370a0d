//! Internal to Vivarium: what the snake duel adds to the program, apart from its rules.

mod bots;
pub mod import;
mod recall;
mod record;

pub use bots::{DUEL, in_process_host};
pub use recall::{Moment, Recall};
pub use record::Imported;
