//! Internal to Vivarium: what the snake duel adds to the program, apart from its rules.

pub mod import;
mod record;

pub use record::Imported;
