//! Internal to Vivarium: starts an author's bot, builds it, and loads whatever a command line calls a BOT.
//!
//! A build reads the `source` into memory, finds the language's `tools`, looks in the `cache`, and otherwise runs one
//! job on a copy of the source, in the `sandbox` wherever that works. Java and `exec:` bots are not components but
//! `native` processes.

mod bindings;
mod cache;
mod client_types;
mod embedded;
mod label;
mod language;
mod members;
mod native;
mod one_file;
mod process;
mod rules_page;
mod sandbox;
mod source;
mod starters;
mod tools;
mod words;
mod workshop;

pub use client_types::{ClientLanguage, client_types};
pub use language::Language;
pub use members::Member;
pub use one_file::{OneFile, one_file_at};
pub use process::Bounds;
pub use rules_page::rules_page;
pub use starters::{Starter, Subject, argument_for, read_starters};
pub use workshop::{Built, Loaded, Trust, Workshop};
