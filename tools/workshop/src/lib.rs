//! Internal to Vivarium: starts an author's bot, builds it, and loads whatever a command line calls a BOT.
//!
//! A build reads the `source` into memory, finds the language's `tools`, looks in the `cache`, and otherwise runs one
//! job on a copy of the source, in the `sandbox` wherever that works. Java and `exec:` bots are not components but
//! `native` processes.

mod cache;
mod embedded;
mod label;
mod language;
mod native;
mod process;
mod sandbox;
mod source;
mod starters;
mod tools;
mod words;
mod workshop;

pub use language::Language;
pub use process::Bounds;
pub use starters::{Starter, argument_for, starter_games};
pub use workshop::{Built, EDITOR_STARTER, Loaded, Trust, Workshop};
