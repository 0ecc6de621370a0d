//! Takes `body.x`, `body.x = y` and `body:f()` from Luau to the API.

// A handler is mostly these three, and through mlua's callbacks they took half of its time.
#![allow(unsafe_code)]

use super::{Api, Handle};
use mlua::{LightUserData, Lua, Table, Value, Vector, ffi};
use std::ffi::{CStr, c_int};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;

/// The handle, and the most arguments that any method reads, and one more so that it can tell that it has too many.
const MAX_VALUES: c_int = 7 + super::MAX_TIMER_ARGUMENTS as c_int;
/// Nearly all calls have no more values than this, and need no allocation.
const USUAL_VALUES: usize = 4;

/// Fills `values`, which are nil, from the arguments of the running C function, beginning at this index. Each is written in its place,
/// as returning and then moving it stalls the processor.
///
/// # Safety
/// `state` must be running a C function of `lua` that has that many arguments.
#[inline(always)]
unsafe fn read_values(lua: &Lua, state: *mut ffi::lua_State, first: c_int, values: &mut [Value]) {
    for (index, value) in (first..).zip(values) {
        let value = std::ptr::from_mut(value);
        // SAFETY: each value is read as the type that it has, and a nil needs no dropping. A C function has room to push one.
        unsafe {
            match ffi::lua_type(state, index) {
                ffi::LUA_TNONE | ffi::LUA_TNIL => {}
                ffi::LUA_TLIGHTUSERDATA => {
                    value.write(Value::LightUserData(LightUserData(ffi::lua_tolightuserdata(state, index))))
                }
                ffi::LUA_TNUMBER => value.write(Value::Number(ffi::lua_tonumber(state, index))),
                ffi::LUA_TVECTOR => {
                    let [x, y, z] = ffi::lua_tovector(state, index).cast::<[f32; 3]>().read();
                    value.write(Value::Vector(Vector::new(x, y, z)));
                }
                _ => {
                    ffi::lua_pushvalue(state, index);
                    value.write(lua.exec_raw_lua(|raw| raw.pop_value()));
                }
            }
        }
    }
}

/// The key of an index. One that is no string is empty, and so is found nowhere.
///
/// # Safety
/// The bytes last only while the running C function's second argument does.
unsafe fn key<'a>(state: *mut ffi::lua_State) -> &'a [u8] {
    // SAFETY: Luau gives the pointer and the length of a string that is on the stack.
    unsafe {
        if ffi::lua_type(state, 2) != ffi::LUA_TSTRING {
            return b"";
        }
        let mut length = 0;
        std::slice::from_raw_parts(ffi::lua_tolstring(state, 2, &mut length).cast(), length)
    }
}

/// Gives Luau the result of `work` on the handle that is the first argument, or raises its error.
///
/// # Safety
/// `state` must be running one of the functions that [`install`] has made.
#[inline]
unsafe fn answer(state: *mut ffi::lua_State, work: impl FnOnce(&Lua, &Api, Handle) -> mlua::Result<Value>) -> c_int {
    // SAFETY: the upvalue points to the `Api` that the VM itself keeps alive. A script has no coroutines, so `state` is the one that mlua
    // works on. All that needs dropping has been dropped before an error is raised.
    unsafe {
        let lua = Lua::get_or_init_from_ptr(state);
        let api = &*ffi::lua_tolightuserdata(state, ffi::lua_upvalueindex(1)).cast::<Api>();
        let handle = Handle::from_pointer(LightUserData(ffi::lua_tolightuserdata(state, 1)));
        let push = |value: &Value| lua.exec_raw_lua(|raw| raw.push_value(value));
        let has_succeeded = {
            // A panic must not unwind through Luau.
            let result = catch_unwind(AssertUnwindSafe(|| work(lua, api, handle).and_then(|value| push(&value))));
            let result = result.unwrap_or_else(|_| fail!("the engine has a fault here: please report it"));
            let raised =
                |error| lua.create_string(crate::vm::cause(&error)).and_then(|text| push(&Value::String(text)));
            result.map_err(|error| raised(error).unwrap_or_else(|_| crate::vm::meter::run_out_of_memory())).is_ok()
        };
        if has_succeeded { 1 } else { ffi::lua_error(state) }
    }
}

unsafe extern "C-unwind" fn index(state: *mut ffi::lua_State) -> c_int {
    // SAFETY: Luau calls it as `__index`, with the handle and the key.
    unsafe { answer(state, |lua, api, handle| api.get(lua, handle, key(state))) }
}

unsafe extern "C-unwind" fn new_index(state: *mut ffi::lua_State) -> c_int {
    // SAFETY: Luau calls it as `__newindex`, with the handle, the key and the value.
    unsafe {
        answer(state, |lua, api, handle| {
            let mut value = [Value::Nil];
            read_values(lua, state, 3, &mut value);
            api.set(handle, key(state), &value[0]).map(|()| Value::Nil)
        })
    }
}

unsafe extern "C-unwind" fn name_call(state: *mut ffi::lua_State) -> c_int {
    // SAFETY: Luau calls it as `__namecall`, with the handle and the arguments. The method's name is a constant of the calling function.
    unsafe {
        answer(state, |lua, api, handle| {
            let name = ffi::lua_namecallatom(state, std::ptr::null_mut());
            let name = if name.is_null() { &[] } else { CStr::from_ptr(name).to_bytes() };
            let count = ffi::lua_gettop(state).min(MAX_VALUES) as usize;
            let mut usual = [const { Value::Nil }; USUAL_VALUES];
            let mut many = Vec::new();
            let values = usual.get_mut(..count).unwrap_or_else(|| {
                many.resize(count, Value::Nil);
                &mut many
            });
            read_values(lua, state, 1, values);
            api.call(lua, handle, name, values)
        })
    }
}

/// Adds the three to the metatable of handles, which scripts must not be able to read.
pub fn install(lua: &Lua, api: &Rc<Api>, metatable: &Table) -> mlua::Result<()> {
    lua.set_app_data(api.clone());
    let functions: [(&'static CStr, mlua::lua_CFunction); 3] =
        [(c"__index", index), (c"__newindex", new_index), (c"__namecall", name_call)];
    for (name, function) in functions {
        let pointer = LightUserData(Rc::as_ptr(api).cast_mut().cast());
        // SAFETY: the pointer is the one value on the stack, and becomes the upvalue. The name is static, as Luau keeps its pointer.
        let closure: Value =
            unsafe { lua.exec_raw(pointer, |state| ffi::lua_pushcclosurek(state, function, name.as_ptr(), 1, None))? };
        metatable.set(name, closure)?;
    }
    Ok(())
}
