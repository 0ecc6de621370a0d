//! The standard library that a script gets: nothing that reaches outside, nothing that differs between runs, and no free work.

// A library function is wrapped in its own C frame, so that its errors name the script's line and it stays as fast.
#![allow(unsafe_code)]

use super::meter;
use crate::api::Handle;
use mlua::{Function, Lua, LuaOptions, StdLib, Table, Value, ffi};
use std::ffi::{CStr, c_int};
use std::sync::LazyLock;

const REMOVED: [&str; 8] =
    ["_G", "collectgarbage", "gcinfo", "getfenv", "loadstring", "newproxy", "require", "setfenv"];

/// How the steps of a library function follow from its arguments.
#[derive(Clone, Copy)]
enum Cost {
    /// It reads its first argument once.
    Reads,
    /// It moves a list's items if it has more arguments than this.
    Shifts(c_int),
    Sorts,
    /// It goes from its second argument to its third.
    Moves,
    /// It may compare each byte of a text with each of a pattern.
    Searches,
    /// It is free, but must not print addresses.
    Prints,
}

const WRAPPED: [(&str, &CStr, Cost); 17] = [
    ("string", c"find", Cost::Searches),
    ("string", c"gmatch", Cost::Searches),
    ("string", c"gsub", Cost::Searches),
    ("string", c"match", Cost::Searches),
    ("string", c"split", Cost::Searches),
    ("string", c"format", Cost::Prints),
    ("string", c"unpack", Cost::Reads),
    ("table", c"clear", Cost::Reads),
    ("table", c"concat", Cost::Reads),
    ("table", c"find", Cost::Reads),
    ("table", c"insert", Cost::Shifts(2)),
    ("table", c"maxn", Cost::Reads),
    ("table", c"move", Cost::Moves),
    ("table", c"remove", Cost::Shifts(1)),
    ("table", c"sort", Cost::Sorts),
    ("utf8", c"len", Cost::Reads),
    ("_G", c"tostring", Cost::Prints),
];

/// Its upvalues are the function that it wraps, and that function's place in [`WRAPPED`].
unsafe extern "C-unwind" fn wrapper(state: *mut ffi::lua_State) -> c_int {
    // SAFETY: Luau calls it with its arguments on the stack and room for more. `wrap` has set both upvalues, and the wrapped functions
    // have none of their own. Nothing here needs dropping.
    unsafe {
        let count = ffi::lua_gettop(state);
        let length = |index| if index <= count { ffi::lua_objlen(state, index) } else { 0 };
        let steps = match WRAPPED[ffi::lua_tonumber(state, ffi::lua_upvalueindex(2)) as usize].2 {
            Cost::Reads => length(1) / 8,
            Cost::Shifts(plain) if count > plain => length(1) / 16,
            Cost::Shifts(_) => 0,
            Cost::Sorts => length(1) * (1 + length(1).max(1).ilog2() as usize) / 2,
            Cost::Moves if count >= 3 => (ffi::lua_tonumber(state, 3) - ffi::lua_tonumber(state, 2)) as usize / 2,
            Cost::Moves => 0,
            Cost::Searches => length(1).saturating_mul(8 + length(2)) / 256,
            Cost::Prints => {
                (1..=count).for_each(|index| hide_address(state, index));
                0
            }
        };
        meter::pay_or_raise(state, steps);
        ffi::lua_tocfunction(state, ffi::lua_upvalueindex(1)).map_or(0, |function| function(state))
    }
}

/// Puts its type's name in the place of an argument that would be printed as an address.
///
/// # Safety
/// `index` must be that of an argument of the running C function.
unsafe fn hide_address(state: *mut ffi::lua_State, index: c_int) {
    // SAFETY: the index is valid, and at most one value is pushed at a time.
    unsafe {
        let type_ = ffi::lua_type(state, index);
        if ![ffi::LUA_TTABLE, ffi::LUA_TFUNCTION].contains(&type_) {
            return;
        }
        if ffi::luaL_getmetafield(state, index, c"__tostring".as_ptr()) == ffi::LUA_TNIL {
            ffi::lua_pushstring(state, ffi::lua_typename(state, type_));
            ffi::lua_replace(state, index);
        } else {
            ffi::lua_pop(state, 1);
        }
    }
}

fn wrap(lua: &Lua, place: usize) -> mlua::Result<()> {
    let (library, name, _) = WRAPPED[place];
    let library: Table = lua.globals().get(library)?;
    let original: Function = library.get(name)?;
    // SAFETY: the two arguments are on the stack and become the upvalues. The name is static, as Luau keeps its pointer.
    let wrapped: Function = unsafe {
        lua.exec_raw((original, place), |state| ffi::lua_pushcclosurek(state, wrapper, name.as_ptr(), 2, None))?
    };
    library.set(name, wrapped)
}

/// The C library's results differ in their last bits between systems. These are the same everywhere.
fn replace_math(lua: &Lua) -> mlua::Result<()> {
    let math: Table = lua.globals().get("math")?;
    let of_one: [(&str, fn(f64) -> f64); 11] = [
        ("acos", libm::acos),
        ("asin", libm::asin),
        ("atan", libm::atan),
        ("cos", libm::cos),
        ("cosh", libm::cosh),
        ("exp", libm::exp),
        ("log10", libm::log10),
        ("sin", libm::sin),
        ("sinh", libm::sinh),
        ("tan", libm::tan),
        ("tanh", libm::tanh),
    ];
    for (name, function) in of_one {
        math.set(name, lua.create_function(move |_, x: f64| Ok(function(x)))?)?;
    }
    math.set("atan2", lua.create_function(|_, (y, x): (f64, f64)| Ok(libm::atan2(y, x)))?)?;
    math.set("pow", lua.create_function(|_, (x, y): (f64, f64)| Ok(libm::pow(x, y)))?)?;
    let log = |_: &Lua, (x, base): (f64, Option<f64>)| {
        Ok(match base {
            None => libm::log(x),
            Some(2.0) => libm::log2(x),
            Some(10.0) => libm::log10(x),
            Some(base) => libm::log(x) / libm::log(base),
        })
    };
    math.set("log", lua.create_function(log)?)
}

/// A VM with the library, and what its prelude returns.
pub fn open() -> mlua::Result<(Lua, Table)> {
    static PRELUDE: LazyLock<Vec<u8>> = LazyLock::new(|| crate::source::compile_trusted(include_str!("prelude.luau")));
    let libraries = StdLib::TABLE | StdLib::STRING | StdLib::UTF8 | StdLib::BIT | StdLib::MATH | StdLib::VECTOR;
    let lua = Lua::new_with(libraries, LuaOptions::new())?;
    (0..WRAPPED.len()).try_for_each(|place| wrap(&lua, place))?;
    replace_math(&lua)?;
    let engine = lua.create_table()?;
    engine.set(
        "order",
        lua.create_function(|_, value: Value| Ok(Handle::of(&value).map(|handle| handle.number() as f64)))?,
    )?;
    engine.set("caught", lua.create_function(caught)?)?;
    let returned = lua
        .load(&PRELUDE[..])
        .set_mode(mlua::chunk::ChunkMode::Binary)
        .set_name("=prelude")
        .call((lua.globals(), engine))?;
    REMOVED.into_iter().try_for_each(|name| lua.globals().set(name, Value::Nil))?;
    Ok((lua, returned))
}

/// What `pcall` gives for an error: the text of one of the engine's, and any other as it is.
fn caught(lua: &Lua, error: Value) -> mlua::Result<Value> {
    const STEPS: usize = 200;
    let text = match &error {
        Value::Error(error) => super::failure::cause(error),
        Value::String(text) => text.to_string_lossy(),
        _ => String::new(),
    };
    if text == super::failure::NO_MEMORY {
        meter::run_out_of_memory();
    }
    meter::charge(STEPS + text.len() / 64)?;
    if matches!(error, Value::Error(_)) { lua.create_string(text).map(Value::String) } else { Ok(error) }
}
