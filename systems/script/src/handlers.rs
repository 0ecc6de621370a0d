//! Lets a game in Rust hand chosen handlers and content to a script.

use crate::names;
use crate::package::Package;
use crate::plain::Plain;
use crate::script::{SCRIPT_FILE, Script};
use crate::source::{content_as_json, is_content};
use crate::vm::Share;
use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_ecs::system::SystemParam;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};
use vivarium_sim::Files;
use vivarium_sim::dynamic::{Calls, Failure};

impl Script {
    /// The `script.luau` among a game's files, with its modules and all TOML and JSON files. It is read only the first time.
    ///
    /// # Panics
    /// If the script does not load. The message has the file and the line.
    #[track_caller]
    pub fn from_files(files: Files) -> Self {
        static READ: Mutex<BTreeMap<(usize, usize), Script>> = Mutex::new(BTreeMap::new());
        let mut read = READ.lock().unwrap_or_else(PoisonError::into_inner);
        assert!(files.iter().any(|(name, _)| *name == SCRIPT_FILE), "add {SCRIPT_FILE:?} to the game's `FILES`");
        // The list is static, so its address and length stand for its contents.
        let script = read.entry((files.as_ptr().addr(), files.len())).or_insert_with(|| {
            match Package::from_files("script", files) {
                Ok(package) => package.script().clone(),
                Err(error) => panic!("the game's script cannot be used: {error:#}"),
            }
        });
        script.clone()
    }

    /// Lets the room's systems take [`Scripts`]. Call it in `Game::build`.
    pub fn add_to(&self, app: &mut App) {
        app.insert_resource(self.clone());
    }

    /// Reads a TOML or JSON file that lies beside the script. Try it in `Game::resolve` too, so that a reload with wrong content is refused.
    pub fn content<T: DeserializeOwned>(&self, file: &str) -> Result<T, String> {
        let all = || self.0.files.keys().map(String::as_str).filter(|name| is_content(name));
        let found = self
            .0
            .files
            .get(file)
            .filter(|_| is_content(file))
            .ok_or_else(|| names::unknown("content", file, all()))?;
        serde_json::from_value(content_as_json(file, &found.text)?).map_err(|error| format!("{file}: {error}"))
    }
}

/// Calls the functions of the table that the game's `script.luau` returns. They see only their arguments and the content.
#[derive(SystemParam)]
pub struct Scripts<'w> {
    script: Res<'w, Script>,
    calls: ResMut<'w, Calls>,
}

impl Scripts<'_> {
    /// Gives the function one value, and reads what it returns as an `R`. It is `None` if the function is missing, fails, hits a limit or
    /// returns something else; that is reported as any error of a script is. A log counts calls, so make them in a fixed order, such as that of ids.
    pub fn call<R: DeserializeOwned>(&mut self, name: &str, arguments: &impl Serialize) -> Option<R> {
        let handlers = &self.script.0.blueprint.handlers;
        let Some(handler) = handlers.get(name) else {
            let message =
                format!("{SCRIPT_FILE}:1: {}", names::unknown("function", name, handlers.keys().map(String::as_str)));
            self.calls.report(name, Failure { message, stack: String::new() });
            return None;
        };
        let vm = self.script.vm();
        let outcome = vm.call(&mut self.calls, handler, Share::Event, || {
            let arguments =
                Plain::from_json(&serde_json::to_value(arguments).map_err(mlua::Error::runtime)?).to_lua(&vm.lua)?;
            let returned =
                Plain::of(&vm.api.function(handler).call(arguments)?)?.to_json().map_err(mlua::Error::runtime)?;
            // An empty table is a list or a map, whichever is wanted.
            let is_empty = returned.as_array().is_some_and(Vec::is_empty);
            let as_map = |error| if is_empty { serde_json::from_str("{}") } else { Err(error) };
            serde_json::from_value(returned)
                .or_else(as_map)
                .or_else(|error| fail!("`{name}` returned what the game cannot use: {error}"))
        });
        outcome.map_err(|failed| self.calls.report(name, failed.failure)).ok()
    }
}
