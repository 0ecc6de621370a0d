//! Makes a Luau table of a plain one, such as a bag.

// mlua protects each string and each entry by a call of its own, which took most of the time.
#![allow(unsafe_code)]

use super::Plain;
use crate::vm::meter;
use mlua::{Lua, Value, ffi};
use std::ffi::c_int;

/// A table, a key and a value.
const STACK_OF_A_TABLE: c_int = 3;

pub fn build(lua: &Lua, table: &Plain) -> mlua::Result<Value> {
    meter::charge(2 * entries_in(table))?;
    // SAFETY: `exec_raw` is a protected call, which has room for one value.
    unsafe { lua.exec_raw((), |state| push(state, table)) }
}

fn entries_in(plain: &Plain) -> usize {
    match plain {
        Plain::Table(pairs) => pairs.iter().map(|(key, value)| 1 + entries_in(key) + entries_in(value)).sum(),
        _ => 0,
    }
}

/// # Safety
/// `state` must be in a protected call, and have room for one value. Luau raises an error when it has no memory left, so
/// nothing here may need dropping.
unsafe fn push(state: *mut ffi::lua_State, plain: &Plain) {
    // SAFETY: each arm leaves one value on the stack, and a table first makes room for what it pushes.
    unsafe {
        match plain {
            Plain::Nil | Plain::Function(_) => ffi::lua_pushnil(state),
            Plain::Flag(flag) => ffi::lua_pushboolean(state, c_int::from(*flag)),
            Plain::Number(number) => ffi::lua_pushnumber(state, *number),
            Plain::Text(text) => ffi::lua_pushlstring_(state, text.as_ptr().cast(), text.len()),
            Plain::Point(x, y) => ffi::lua_pushvector(state, *x as f32, *y as f32, 0.0),
            Plain::Handle(handle) => ffi::lua_pushlightuserdata(state, handle.to_pointer()),
            Plain::Table(pairs) => {
                // The length of a table with gaps depends on how it is laid out, so only a whole list gets an array.
                let is_list = (1..).zip(pairs).all(|(index, (key, _))| key.whole() == Some(index));
                let are_named = pairs.first().is_some_and(|(key, _)| key.text().is_some());
                let size = c_int::try_from(pairs.len()).unwrap_or_default();
                ffi::luaL_checkstack(state, STACK_OF_A_TABLE, std::ptr::null());
                ffi::lua_createtable(state, if is_list { size } else { 0 }, if are_named { size } else { 0 });
                for (key, value) in pairs {
                    push(state, key);
                    push(state, value);
                    ffi::lua_rawset(state, -3);
                }
            }
        }
    }
}
