//! What a script calls while it loads: `require`, `vivarium.content`, and the declarations of `vivarium.game`.

use super::freeze::Frozen;
use crate::plain::Plain;
use crate::source::{File, Parsed, is_content};
use mlua::chunk::ChunkMode;
use mlua::{Function, Lua, MultiValue, Table, Value};
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

const MAX_FILES: usize = 1024;
const MAX_REQUIRE_DEPTH: usize = 32;
const MAX_DECLARATIONS: usize = 4096;
const DECLARING: [&str; 20] = [
    "asset",
    "economy",
    "leaderboard",
    "record",
    "answer",
    "rules",
    "kind",
    "player_fields",
    "room_fields",
    "command",
    "panel_command",
    "touch",
    "near",
    "contest",
    "think",
    "think_every",
    "states",
    "timer",
    "every",
    "migrate",
];

/// Gives the file of this name in the game's folder, if there is one.
pub type Find = Box<dyn Fn(&str) -> Result<Option<Arc<File>>, String>>;

/// One call of `vivarium.game`, or of a function of the game such as `kind`.
pub struct Declaration {
    /// Its file and line.
    pub place: String,
    pub verb: String,
    pub arguments: Vec<Plain>,
}

pub struct Loader {
    find: Find,
    pub is_open: Cell<bool>,
    /// Each file that has been asked for.
    pub files: RefCell<BTreeMap<String, Arc<File>>>,
    /// What each has returned, once it has.
    results: RefCell<BTreeMap<String, Value>>,
    depth: Cell<usize>,
    pub declarations: RefCell<Vec<Declaration>>,
    /// The functions of the declarations, by the numbers that those have for them.
    pub functions: RefCell<Vec<Function>>,
    pub tests: RefCell<Option<Vec<(String, Function, Plain)>>>,
    pub frozen: RefCell<Frozen>,
    /// The tables that a script can still change while it loads: each file's globals, and the game.
    pub roots: RefCell<Vec<Value>>,
    game: Table,
    /// The functions that have been set on the game, such as `start`. They are kept apart, so that a second is noticed.
    pub handlers: Table,
}

/// The file and the line from which the running function of the engine was called.
pub fn caller(lua: &Lua) -> String {
    let place = |frame: &mlua::debug::Debug| {
        let file = frame.source().source?.strip_prefix('=').filter(|file| *file != "prelude")?.to_owned();
        Some(format!("{file}:{}", frame.current_line()?))
    };
    (1..8).find_map(|level| lua.inspect_stack(level, place)?).unwrap_or_default()
}

/// The file and the line at which a function begins.
pub fn place_of(function: &Function) -> String {
    let info = function.info();
    format!("{}:{}", info.source.unwrap_or_default().trim_start_matches('='), info.line_defined.unwrap_or_default())
}

/// The name within the game's folder of what the file `from` knows as `path`.
fn resolve(from: &str, path: &str) -> mlua::Result<String> {
    let mut parts = Vec::from_iter(from.split('/'));
    parts.pop();
    for part in path.split(['/', '\\']) {
        match part {
            "." => {}
            ".." if parts.pop().is_some() => {}
            _ if part.is_empty() || part.starts_with('.') || part.contains(':') || path.len() > 256 => {
                fail!("{:?} is not the name of a file within the game's folder", crate::names::shortened(path))
            }
            _ => parts.push(part),
        }
    }
    Ok(parts.join("/"))
}

impl Loader {
    /// Adds the global `vivarium`.
    pub fn new(lua: &Lua, find: Find) -> mlua::Result<Rc<Self>> {
        let loader = Rc::new(Self {
            find,
            is_open: Cell::new(true),
            files: RefCell::default(),
            results: RefCell::default(),
            depth: Cell::new(0),
            declarations: RefCell::default(),
            functions: RefCell::default(),
            tests: RefCell::default(),
            frozen: RefCell::default(),
            roots: RefCell::default(),
            game: lua.create_table()?,
            handlers: lua.create_table()?,
        });
        for verb in DECLARING {
            let own = loader.clone();
            let declare = lua.create_function(move |lua, arguments| own.declare(lua, verb, arguments))?;
            loader.frozen.borrow_mut().trust(&Value::Function(declare.clone()))?;
            loader.game.set(verb, declare)?;
        }
        let metatable = lua.create_table()?;
        let own = loader.clone();
        let get = move |_: &Lua, (_, name): (Value, String)| match own.handlers.raw_get::<Option<Function>>(&*name)? {
            Some(handler) => Ok(handler),
            None => fail!("{}", crate::names::unknown("declaration", &name, DECLARING)),
        };
        metatable.set("__index", lua.create_function(get)?)?;
        let own = loader.clone();
        metatable.set(
            "__newindex",
            lua.create_function(move |_, (_, name, value): (Value, String, Value)| own.set_on_game(&name, value))?,
        )?;
        loader.frozen.borrow_mut().trust(&Value::Table(metatable.clone()))?;
        loader.game.set_metatable(Some(metatable))?;
        loader.roots.borrow_mut().push(Value::Table(loader.game.clone()));

        let api = lua.create_table()?;
        let own = loader.clone();
        api.set(
            "game",
            lua.create_function(move |lua, options| own.declare(lua, "game", options).map(|()| own.game.clone()))?,
        )?;
        let own = loader.clone();
        let content = move |lua: &Lua, name: String| match is_content(&name) {
            true => own.require(lua, &resolve("", &name)?),
            false => fail!("content is a file whose name ends in .toml or .json"),
        };
        api.set("content", lua.create_function(content)?)?;
        let own = loader.clone();
        let test = move |_: &Lua, (name, body, rules): (String, Function, Value)| {
            let Some(tests) = &mut *own.tests.borrow_mut() else {
                fail!("a test belongs at the top of a file whose name ends in .test.luau")
            };
            tests.push((name, body, Plain::of(&rules)?));
            Ok(())
        };
        api.set("test", lua.create_function(test)?)?;
        lua.globals().set("vivarium", api)?;
        Ok(loader)
    }

    fn set_on_game(&self, name: &str, value: Value) -> mlua::Result<()> {
        match self.handlers.raw_get::<Option<Function>>(name)? {
            _ if !self.is_open.get() => fail!("{}", super::failure::FROZEN),
            Some(first) => {
                fail!("the game has a handler `{name}` already, at {}: call one from the other", place_of(&first))
            }
            None if value.is_function() => self.handlers.raw_set(name, value),
            None => self.game.raw_set(name, value),
        }
    }

    pub fn declare(&self, lua: &Lua, verb: &str, arguments: MultiValue) -> mlua::Result<()> {
        if !self.is_open.get() {
            fail!("`{verb}` declares a part of the game, so it can be called only while the game loads");
        }
        if self.declarations.borrow().len() == MAX_DECLARATIONS {
            fail!("a game can make at most {MAX_DECLARATIONS} declarations");
        }
        if arguments.front().is_some_and(|first| first.to_pointer() == self.game.to_pointer()) {
            fail!("write `game.{verb}`, with a dot");
        }
        let mut functions = self.functions.borrow_mut();
        let arguments = arguments.iter().map(|argument| Plain::with_functions(argument, Some(&mut functions)));
        let declaration =
            Declaration { place: caller(lua), verb: verb.into(), arguments: arguments.collect::<mlua::Result<_>>()? };
        self.declarations.borrow_mut().push(declaration);
        Ok(())
    }

    pub fn results(&self) -> Vec<Value> {
        self.results.borrow().values().cloned().collect()
    }

    /// Runs a module or reads content, unless that has been done, and gives the result.
    pub fn require(self: &Rc<Self>, lua: &Lua, path: &str) -> mlua::Result<Value> {
        let is_whole = is_content(path) || path.ends_with(".luau");
        let names =
            if is_whole { vec![path.to_owned()] } else { vec![format!("{path}.luau"), format!("{path}/init.luau")] };
        if let Some(result) = names.iter().find_map(|name| self.results.borrow().get(name).cloned()) {
            return Ok(result);
        }
        if !self.is_open.get() {
            fail!("{} was not loaded with the game: ask for it at the top of a file", names[0]);
        }
        for name in &names {
            if self.files.borrow().contains_key(name) {
                fail!("{name} requires itself, by way of this file");
            }
            if let Some(file) = (self.find)(name).map_err(mlua::Error::runtime)? {
                if self.files.borrow().len() == MAX_FILES || self.depth.get() == MAX_REQUIRE_DEPTH {
                    fail!(
                        "a game can have at most {MAX_FILES} files, which require each other at most {MAX_REQUIRE_DEPTH} deep"
                    );
                }
                self.files.borrow_mut().insert(name.clone(), file.clone());
                self.depth.set(self.depth.get() + 1);
                let result = self.run(lua, name, &file);
                self.depth.set(self.depth.get() - 1);
                self.results.borrow_mut().insert(name.clone(), result.clone()?);
                return result;
            }
        }
        fail!("there is no file {} in the game's folder", names[0])
    }

    fn run(self: &Rc<Self>, lua: &Lua, name: &str, file: &File) -> mlua::Result<Value> {
        let module = match &file.parsed {
            Parsed::Content(content) => return content.to_lua(lua),
            Parsed::Module(module) => module,
        };
        let own = self.clone();
        let from = name.to_owned();
        let require = lua.create_function(move |lua, path: String| match path.rsplit('/').next() {
            Some("vivarium" | "vivarium.luau" | "@vivarium") => lua.globals().get("vivarium"),
            _ => own.require(lua, &resolve(&from, &path)?),
        })?;
        self.frozen.borrow_mut().trust(&Value::Function(require.clone()))?;
        // Each file has globals of its own, over the library.
        let globals = lua.create_table_from([("require", require)])?;
        globals.set_metatable(Some(lua.create_table_from([("__index", lua.globals())])?))?;
        globals.set_safeenv(true);
        self.roots.borrow_mut().push(Value::Table(globals.clone()));
        lua.load(&module.bytecode[..])
            .set_mode(ChunkMode::Binary)
            .set_name(format!("={name}"))
            .set_environment(globals)
            .call(())
    }
}
