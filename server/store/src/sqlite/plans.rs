//! Has SQLite plan each statement once. By default it plans many again whenever a parameter changes, which takes longer
//! than running them.

// The setting has no pragma, and sqlx's `Any` driver does not give out a connection's handle.
#![allow(unsafe_code)]

use libsqlite3_sys::{
    SQLITE_DBCONFIG_ENABLE_QPSG, sqlite3, sqlite3_api_routines, sqlite3_auto_extension, sqlite3_db_config,
};
use std::ffi::{c_char, c_int};

/// Turns on the query planner stability guarantee, for each connection that this process opens from now on.
pub fn keep_plans() {
    // SAFETY: `on_open` has the signature of an extension. SQLite locks its list of them, and adds each only once.
    unsafe { sqlite3_auto_extension(Some(on_open)) };
}

unsafe extern "C" fn on_open(db: *mut sqlite3, _: *mut *mut c_char, _: *const sqlite3_api_routines) -> c_int {
    let turn_on: c_int = 1;
    // SAFETY: SQLite gives the connection that it is opening. This option takes an `int`, and a pointer that may be null.
    unsafe { sqlite3_db_config(db, SQLITE_DBCONFIG_ENABLE_QPSG, turn_on, std::ptr::null_mut::<c_int>()) }
}
