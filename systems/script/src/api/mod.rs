//! What a handler sees: the room, its bodies and its players.
//!
//! Each of those is a light userdata that holds only an id. So it costs nothing to make, equals itself, and can be a table's key.

mod arguments;
mod body;
mod commit;
mod context;
mod dispatch;
mod fields;
mod map;
pub mod persistent;
mod player;
mod room;
mod search;
mod session;
mod transfers;

pub use arguments::Arguments;
pub use commit::check_sizes;
pub use context::Context;
pub use room::unpack_arguments;
pub use search::Place;
pub use session::Session;

use crate::vm::Handler;
use mlua::{Function, IntoLua, LightUserData, Lua, LuaString, MultiValue, Table, Value};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use std::cell::{OnceCell, RefCell};
use std::rc::Rc;
use vivarium_sim::Id;
use vivarium_sync::PlayerId;

/// These limits are in units and seconds.
pub const MAX_COORDINATE: f64 = 65_536.0;
pub const MAX_SIZE: f64 = 32.0;
pub const MAX_SPEED: f64 = 4096.0;
/// The most for `wakes` and `game.near`, which are searched in every tick.
pub const MAX_RANGE: f64 = 256.0;
pub const MAX_SECONDS: f64 = 1e9;
pub const MAX_TIMER_ARGUMENTS: usize = 16;
const MAX_PRINTED_BYTES: usize = 1024;
const MAX_PRINTED_LINES: usize = 128;

/// The names that no field of a body, a player or the room can have: the properties, and the methods.
pub const BODY_NAMES: [&[&str]; 2] = [&body::PROPERTIES, &names(&body::METHODS)];
pub const PLAYER_NAMES: [&[&str]; 3] = [&player::PROPERTIES, &names(&player::METHODS), &["panel"]];
/// These are everyday words, such as `bag` and `count`, so a player's field can have one. It then hides the property.
const PERSISTENT_NAMES: [&[&str]; 2] = [&persistent::PROPERTIES, &names(&persistent::METHODS)];
pub const ROOM_NAMES: [&[&str]; 2] = [&room::PROPERTIES, &names(&room::METHODS)];

/// It is given the handle that it was called on.
type Method<H> = fn(&Lua, &mut Context, H, &Arguments) -> mlua::Result<Value>;

const fn names<H, const N: usize>(methods: &[(&'static str, Method<H>); N]) -> [&'static str; N] {
    let mut names = [""; N];
    let mut at = 0;
    while at < N {
        names[at] = methods[at].0;
        at += 1;
    }
    names
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Handle {
    Room,
    Player(PlayerId),
    Body(Id),
}

impl Handle {
    /// What its pointer holds. The low two bits say which sort it is.
    pub fn number(self) -> usize {
        match self {
            Self::Room => 1,
            Self::Player(player) => (player.0 as usize) << 2 | 2,
            Self::Body(id) => (id.0 as usize) << 2 | 3,
        }
    }

    fn from_pointer(pointer: LightUserData) -> Self {
        let number = pointer.0.addr();
        match number & 3 {
            2 => Self::Player(PlayerId((number >> 2) as u32)),
            3 => Self::Body(Id((number >> 2) as u64)),
            _ => Self::Room,
        }
    }

    pub fn of(value: &Value) -> Option<Self> {
        if let Value::LightUserData(pointer) = value { Some(Self::from_pointer(*pointer)) } else { None }
    }

    pub fn to_lua(self) -> Value {
        Value::LightUserData(LightUserData(self.to_pointer()))
    }

    pub fn to_pointer(self) -> *mut std::ffi::c_void {
        std::ptr::without_provenance_mut(self.number())
    }

    pub fn type_name(self) -> &'static str {
        ["room", "player", "body"][self.sort()]
    }

    fn sort(self) -> usize {
        (self.number() & 3) - 1
    }
}

impl IntoLua for Handle {
    fn into_lua(self, _: &Lua) -> mlua::Result<Value> {
        Ok(self.to_lua())
    }
}

/// A method of one sort of handle.
struct Bound {
    work: Rc<dyn Fn(&Lua, &Api, Handle, &[Value]) -> mlua::Result<Value>>,
    /// The same as a value, for a script that says `room.spawn`.
    function: Function,
}

/// One VM's side of the API.
pub struct Api {
    /// It is `None` while no handler of a game can run.
    context: RefCell<Option<Context>>,
    /// A world with nothing in it, which stands in a room's place while the context has the room's own.
    spare_world: RefCell<Option<bevy_ecs::world::World>>,
    /// For the room, players and bodies.
    methods: RefCell<[FxHashMap<&'static [u8], Bound>; 3]>,
    functions: OnceCell<Vec<Function>>,
    progress_metatable: Table,
    printed: RefCell<Vec<String>>,
}

impl Api {
    pub fn set_functions(&self, functions: Vec<Function>) {
        self.functions.get_or_init(|| functions);
    }

    pub fn functions(&self) -> &[Function] {
        self.functions.get().map_or(&[], Vec::as_slice)
    }

    /// Every VM of a script has loaded the same functions in the same order.
    pub fn function(&self, handler: &Handler) -> &Function {
        &self.functions()[handler.function]
    }

    pub fn take_printed(&self) -> Vec<String> {
        self.printed.take()
    }

    /// No script runs within `work`, so the context is never borrowed twice.
    #[inline]
    pub fn with<T>(&self, work: impl FnOnce(&mut Context) -> mlua::Result<T>) -> mlua::Result<T> {
        match &mut *self.context.borrow_mut() {
            Some(context) => work(context),
            None => fail!("this needs a room, so it works only in a handler of a game in Luau"),
        }
    }

    /// Gives a method to handles of the same sort as `like`.
    pub fn add_method(
        self: &Rc<Self>,
        lua: &Lua,
        like: Handle,
        name: &'static str,
        work: impl Fn(&Lua, &Self, Handle, &Arguments) -> mlua::Result<Value> + 'static,
    ) -> mlua::Result<()> {
        let api = self.clone();
        let function =
            lua.create_function(move |lua, values: MultiValue| match values.front().and_then(Handle::of) {
                Some(handle) if handle.sort() == like.sort() => {
                    api.call(lua, handle, name.as_bytes(), &values.into_vec())
                }
                _ => fail!("write `{}:{name}(...)`, with a colon", like.type_name()),
            })?;
        let work = Rc::new(move |lua: &Lua, api: &Self, handle, values: &[Value]| {
            work(lua, api, handle, &Arguments { method: name, values })
        });
        self.methods.borrow_mut()[like.sort()].insert(name.as_bytes(), Bound { work, function });
        Ok(())
    }

    fn add_methods<H: 'static>(
        self: &Rc<Self>,
        lua: &Lua,
        like: Handle,
        methods: &[(&'static str, Method<H>)],
        unwrap: fn(Handle) -> Option<H>,
    ) -> mlua::Result<()> {
        for &(name, method) in methods {
            self.add_method(lua, like, name, move |lua, api, handle, arguments| {
                api.with(|context| unwrap(handle).map_or(Ok(Value::Nil), |own| method(lua, context, own, arguments)))
            })?;
        }
        Ok(())
    }

    /// The first of the `values` is the handle.
    fn call(&self, lua: &Lua, handle: Handle, name: &[u8], values: &[Value]) -> mlua::Result<Value> {
        let Some(work) = self.methods.borrow()[handle.sort()].get(name).map(|method| method.work.clone()) else {
            self.get(lua, handle, name)?;
            fail!("`{}` is a value, not a method: write it with a dot, and no brackets", String::from_utf8_lossy(name))
        };
        work(lua, self, handle, values)
    }

    fn set(&self, handle: Handle, key: &[u8], value: &Value) -> mlua::Result<()> {
        self.with(|context| match handle {
            Handle::Room => context.set_field(Handle::Room, key, value),
            Handle::Player(player) => player::set(context, player, key, value),
            Handle::Body(id) => body::set(context, id, key, value),
        })
    }

    fn get(&self, lua: &Lua, handle: Handle, key: &[u8]) -> mlua::Result<Value> {
        let is_field = || {
            matches!(handle, Handle::Player(_))
                && self.with(|context| Ok(context.is_player_field(key))).unwrap_or(false)
        };
        if let Some(method) = self.methods.borrow()[handle.sort()].get(key).filter(|_| !is_field()) {
            return Ok(Value::Function(method.function.clone()));
        }
        self.with(|context| match handle {
            Handle::Room => room::get(lua, context, key),
            Handle::Player(player) => player::get(lua, context, player, key, &self.progress_metatable),
            Handle::Body(id) => body::get(lua, context, id, key),
        })
    }
}

/// Gives handles their properties and methods, and adds `print` and `math.random`.
pub fn install(lua: &Lua, prelude: &Table) -> mlua::Result<Rc<Api>> {
    let api = Rc::new(Api {
        context: RefCell::default(),
        spare_world: RefCell::default(),
        methods: RefCell::default(),
        functions: OnceCell::new(),
        progress_metatable: prelude.get("progress")?,
        printed: RefCell::default(),
    });
    api.add_methods(lua, Handle::Room, &room::METHODS, |handle| (handle == Handle::Room).then_some(()))?;
    let of_players = [&player::METHODS[..], &persistent::METHODS].concat();
    api.add_methods(lua, Handle::Player(PlayerId(0)), &of_players, |handle| {
        if let Handle::Player(player) = handle { Some(player) } else { None }
    })?;
    api.add_methods(lua, Handle::Body(Id(0)), &body::METHODS, |handle| {
        if let Handle::Body(id) = handle { Some(id) } else { None }
    })?;

    let metatable = lua.create_table()?;
    metatable.set("__metatable", "locked")?;
    dispatch::install(lua, &api, &metatable)?;
    let own = api.clone();
    metatable.set(
        "__tostring",
        lua.create_function(move |_, handle| own.with(|context| Ok(context.title(Handle::from_pointer(handle)))))?,
    )?;
    lua.set_type_metatable::<LightUserData>(Some(metatable));

    let own = api.clone();
    let write = lua.create_function(move |_, line: LuaString| {
        let mut printed = own.printed.borrow_mut();
        if printed.len() < MAX_PRINTED_LINES {
            let bytes = line.as_bytes();
            printed.push(String::from_utf8_lossy(&bytes[..bytes.len().min(MAX_PRINTED_BYTES)]).into_owned());
        }
        Ok(())
    })?;
    lua.globals().set("print", prelude.get::<Function>("printer")?.call::<Function>(write)?)?;
    let own = api.clone();
    let random = lua.create_function(move |_, bounds| own.with(|context| room::random(context, bounds)))?;
    lua.globals().get::<Table>("math")?.set("random", random)?;
    Ok(api)
}
