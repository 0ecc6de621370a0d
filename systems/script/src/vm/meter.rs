//! Counts a call's steps and memory, and stops it at a limit. A step is a call, a return, a turn of a loop or of a pattern's match,
//! or a share of the work of a library function. The collector does not run during a call, so all that a call allocates counts.

// Luau reports allocations only to a C callback, and mlua's own interrupt takes several times as long as a step.
#![allow(unsafe_code)]

use cpu_time::ThreadTime;
use mlua::{Lua, ffi};
use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::time::Duration;

const BYTES_A_STEP: usize = 64;
/// The clock is read at least once in this many steps, and more often once a call has something large to work on.
const MOST_UNTIMED_STEPS: usize = 4096;
const UNTIMED_WORK: usize = 1 << 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Limit {
    Steps,
    Memory,
    /// Steps do not see everything, such as comparing two huge strings. This catches the rest.
    Time,
}

#[derive(Clone, Copy)]
pub struct Allowance {
    pub steps: usize,
    pub bytes: usize,
    /// How much processor time may pass from `Usage::began`.
    pub time: Duration,
}

#[derive(Clone, Copy, Default)]
pub struct Usage {
    pub steps: usize,
    pub bytes: usize,
    /// The steps of the largest single charge.
    pub largest: usize,
    /// The thread's processor time when it was first read.
    pub began: Option<Duration>,
    pub exceeded: Option<Limit>,
}

struct Meter {
    steps: Cell<usize>,
    /// The limits are looked at once the steps have reached this.
    next_check: Cell<usize>,
    bytes: Cell<usize>,
    largest: Cell<usize>,
    began: Cell<Option<Duration>>,
    exceeded: Cell<Option<Limit>>,
    allowance: Cell<Allowance>,
}

const UNLIMITED: Allowance = Allowance { steps: usize::MAX, bytes: usize::MAX, time: Duration::MAX };

thread_local! {
    static METER: Meter = const {
        Meter {
            steps: Cell::new(0), next_check: Cell::new(0), bytes: Cell::new(0), largest: Cell::new(0), began: Cell::new(None),
            exceeded: Cell::new(None), allowance: Cell::new(UNLIMITED),
        }
    };
}

impl Meter {
    #[inline]
    fn add(&self, steps: usize) {
        self.steps.set(self.steps.get().saturating_add(steps));
        if steps > self.largest.get() {
            self.largest.set(steps);
            self.next_check.set(self.next_check.get().min(self.untimed_until()));
        }
    }

    fn untimed_until(&self) -> usize {
        self.steps.get().saturating_add((UNTIMED_WORK / self.largest.get().max(1)).min(MOST_UNTIMED_STEPS))
    }

    #[inline]
    fn is_within(&self) -> bool {
        self.steps.get() < self.next_check.get() || self.check()
    }

    #[cold]
    fn check(&self) -> bool {
        let allowance = self.allowance.get();
        if self.steps.get() > allowance.steps {
            self.exceed(Limit::Steps);
        } else if let Ok(now) = ThreadTime::try_now().map(|now| now.as_duration()) {
            let began = self.began.get().unwrap_or(now);
            self.began.set(Some(began));
            if now.saturating_sub(began) > allowance.time {
                self.exceed(Limit::Time);
            }
        }
        self.plan_check();
        self.exceeded.get().is_none()
    }

    fn plan_check(&self) {
        let next = self.untimed_until().min(self.allowance.get().steps.saturating_add(1));
        self.next_check.set(if self.exceeded.get().is_some() { 0 } else { next });
    }

    /// Every later step fails too, so `pcall` cannot catch a limit.
    fn exceed(&self, limit: Limit) {
        self.exceeded.set(self.exceeded.get().or(Some(limit)));
        self.next_check.set(0);
    }

    fn replace(&self, allowance: Allowance, usage: Usage) -> (Allowance, Usage) {
        let old = Usage {
            steps: self.steps.replace(usage.steps),
            bytes: self.bytes.replace(usage.bytes),
            largest: self.largest.replace(usage.largest),
            began: self.began.replace(usage.began),
            exceeded: self.exceeded.replace(usage.exceeded),
        };
        let old_allowance = self.allowance.replace(allowance);
        self.plan_check();
        (old_allowance, old)
    }
}

/// Does `work` under an allowance, counting on from `usage`. What was being counted before goes on afterwards.
pub fn within<T>(allowance: Allowance, usage: Usage, work: impl FnOnce() -> T) -> (T, Usage) {
    struct Outer(Allowance, Usage);
    impl Drop for Outer {
        fn drop(&mut self) {
            METER.with(|meter| meter.replace(self.0, self.1));
        }
    }
    let (outer_allowance, outer_usage) = METER.with(|meter| meter.replace(allowance, usage));
    let _outer = Outer(outer_allowance, outer_usage);
    let result = work();
    (result, METER.with(|meter| meter.replace(UNLIMITED, Usage::default()).1))
}

/// Counts work that the engine does for a script.
#[inline]
pub fn charge(steps: usize) -> mlua::Result<()> {
    if is_paid(steps) { Ok(()) } else { fail!("a limit was reached") }
}

#[inline]
fn is_paid(steps: usize) -> bool {
    METER.with(|meter| {
        meter.add(steps);
        meter.is_within()
    })
}

/// The allocator has refused, or would.
pub fn run_out_of_memory() {
    METER.with(|meter| meter.exceed(Limit::Memory));
}

/// Charges for steps, and raises an error in the script if they are over its limit.
///
/// # Safety
/// `state` must be running a protected call, and no frame between here and Luau may have anything to drop.
#[inline]
pub unsafe fn pay_or_raise(state: *mut ffi::lua_State, steps: usize) {
    if !is_paid(steps) {
        // SAFETY: the caller vouches for the state, and room is made for the one value.
        unsafe {
            ffi::lua_rawcheckstack(state, 1);
            ffi::lua_pushstring(state, c"a limit was reached".as_ptr());
            ffi::lua_error(state);
        }
    }
}

unsafe extern "C-unwind" fn on_interrupt(state: *mut ffi::lua_State, collector: c_int) {
    if collector < 0 {
        // SAFETY: outside its collector, Luau interrupts only running code, and lets the callback raise an error.
        unsafe { pay_or_raise(state, 1) }
    }
}

extern "C-unwind" fn on_allocate(
    _: *mut ffi::lua_State,
    _: *mut c_void,
    old: usize,
    new: usize,
    _: u8,
    _: c_int,
    _: c_int,
) {
    METER.with(|meter| {
        let grown = new.saturating_sub(old);
        meter.add(grown / BYTES_A_STEP);
        meter.bytes.set(meter.bytes.get().saturating_add(grown));
        if meter.bytes.get() > meter.allowance.get().bytes {
            meter.exceed(Limit::Memory);
        }
    });
}

/// Has all that this VM does counted, and stops its collector.
pub fn attach(lua: &Lua) -> mlua::Result<()> {
    lua.gc_stop();
    // SAFETY: the callbacks belong to this VM, and mlua sets neither of these two unless it is asked to.
    unsafe {
        lua.exec_raw((), |state| {
            let callbacks = ffi::lua_callbacks(state);
            (*callbacks).interrupt = Some(on_interrupt);
            (*callbacks).onallocate = Some(on_allocate);
        })
    }
}

/// Does enough of the collector's work to keep up with so many new bytes. Call it only between calls.
pub fn collect(lua: &Lua, bytes: usize) {
    let kilobytes = c_int::try_from(2 * bytes / 1024).unwrap_or(c_int::MAX);
    // SAFETY: `exec_raw` gives a protected state, and the collector touches no stack.
    drop(unsafe { lua.exec_raw::<()>((), |state| _ = ffi::lua_gc(state, ffi::LUA_GCSTEP, kilobytes)) });
    lua.gc_stop();
}
