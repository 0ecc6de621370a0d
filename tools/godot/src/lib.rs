//! The native part of the addon for Godot: one class, `VivariumSession`, which the addon's nodes are built on.

#![cfg(feature = "extension")]
// Godot's bindings make each extension say, with `unsafe`, that it trusts the engine.
#![allow(unsafe_code)]

mod looks;
mod session;
mod variants;

use godot::prelude::*;

struct Extension;

// SAFETY: the class here keeps no reference into Godot, and none of its threads calls Godot.
#[gdextension]
unsafe impl ExtensionLibrary for Extension {}
