//! Makes sure that a script keeps no state. It freezes every table that a handler could reach, and refuses a function that assigns to
//! a global, or to a local that outlasts the call.

// mlua has no way to read a function's upvalues, or its number within its module.
#![allow(unsafe_code)]

use crate::source::{File, Parsed};
use mlua::{Function, Lua, Value, ffi};
use rustc_hash::FxHashSet;
use std::collections::BTreeMap;
use std::ffi::{CStr, c_int, c_void};
use std::sync::Arc;

/// The tables and functions that have been dealt with, by address. They are all still reachable, so no address is used again.
#[derive(Default)]
pub struct Frozen(FxHashSet<*const c_void>);

const ADVICE: &str =
    "A script keeps nothing from one call to the next, so that its rooms replay exactly: keep it in a field";

/// The name and the value of an upvalue, counted from 0.
fn upvalue(lua: &Lua, function: &Function, index: u8) -> mlua::Result<(Option<String>, Value)> {
    let mut name = None;
    // SAFETY: the function is the only value on the stack, and the name is copied while the function still holds it.
    let value = unsafe {
        lua.exec_raw(function, |state| {
            let pointer = ffi::lua_getupvalue(state, 1, c_int::from(index) + 1);
            name = (!pointer.is_null()).then(|| CStr::from_ptr(pointer).to_string_lossy().into_owned());
            ffi::lua_remove(state, 1);
        })?
    };
    Ok((name, value))
}

/// A function's number within its module. A C function has none.
fn number_of(lua: &Lua, function: &Function) -> mlua::Result<Option<usize>> {
    let mut number = None;
    // SAFETY: a level of -1 names the function on top of the stack. Zeros are a valid `lua_Debug`, which holds only numbers and pointers.
    unsafe {
        lua.exec_raw::<()>(function, |state| {
            let mut info: ffi::lua_Debug = std::mem::zeroed();
            if ffi::lua_getinfo(state, -1, c"p".as_ptr(), &mut info) != 0 {
                number = usize::try_from(info.bytecodeid).ok();
            }
        })?;
    }
    Ok(number)
}

impl Frozen {
    /// Freezes the engine's own tables, and trusts the functions in them.
    pub fn trust(&mut self, value: &Value) -> mlua::Result<()> {
        if self.0.insert(value.to_pointer())
            && let Value::Table(table) = value
        {
            table.set_readonly(true);
            table.metatable().map_or(Ok(()), |metatable| self.trust(&Value::Table(metatable)))?;
            table.for_each(|_: Value, value: Value| self.trust(&value))?;
        }
        Ok(())
    }

    /// Freezes all that can be reached from the `roots`. It returns the first fault in order of text, whatever the order of the walk.
    pub fn freeze(
        &mut self,
        lua: &Lua,
        roots: Vec<Value>,
        files: &BTreeMap<String, Arc<File>>,
        entry: &str,
    ) -> mlua::Result<Option<String>> {
        // The values that wait are kept in the VM, as mlua can refer to only so many at once.
        let waiting = lua.create_table()?;
        let mut add = |value: Value| match value {
            Value::Table(_) | Value::Function(_) if self.0.insert(value.to_pointer()) => waiting.raw_push(value),
            _ => Ok(()),
        };
        roots.into_iter().try_for_each(&mut add)?;
        let mut faults = Vec::new();
        loop {
            match waiting.raw_pop()? {
                Value::Table(table) => {
                    table.set_readonly(true);
                    if let Some(metatable) = table.metatable() {
                        if !metatable.raw_get::<Value>("__mode")?.is_nil() {
                            faults.push(format!("{entry}: a table is weak (it has a `__mode`), so what is in it would differ between runs"));
                        }
                        add(Value::Table(metatable))?;
                    }
                    table.for_each(|key: Value, value: Value| add(key).and_then(|()| add(value)))?;
                }
                Value::Function(function) => {
                    let info = function.info();
                    let file = info.source.as_deref().unwrap_or_default().trim_start_matches('=');
                    let (Some(Parsed::Module(module)), Some(number)) =
                        (files.get(file).map(|file| &file.parsed), number_of(lua, &function)?)
                    else {
                        if info.num_upvalues > 0 {
                            faults.push(format!(
                                "{entry}: an iterator from `pairs` or `gmatch` is kept after loading. {ADVICE}"
                            ));
                        }
                        continue;
                    };
                    let writes = &module.writes[number];
                    if let Some((name, line)) = &writes.global {
                        faults.push(format!(
                            "{file}:{line}: this changes the global `{name}`. {ADVICE}, or make it `local`"
                        ));
                    }
                    for index in 0..info.num_upvalues {
                        let (name, value) = upvalue(lua, &function, index)?;
                        if let Some((name, line)) = name.zip(writes.upvalues.get(&index)) {
                            faults.push(format!(
                                "{file}:{line}: this changes `{name}`, which was made while the game loaded. {ADVICE}"
                            ));
                        }
                        add(value)?;
                    }
                }
                _ => return Ok(faults.into_iter().min()),
            }
        }
    }
}
