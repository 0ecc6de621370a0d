//! What a bot has printed, the fuel that it owes for the host's work, and its clock. These outlive a bot that is cut off.

use crate::host::lock;
use crate::limits::CALL_FUEL;
use std::mem;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

pub(crate) struct Meter {
    /// Kept apart from the store's fuel: WASI's functions cannot reach that, and setting it starts a new slice, so
    /// that a bot which kept calling the host would never be put aside.
    charged: AtomicU64,
    /// The fuel that the store was given for this call.
    granted: AtomicU64,
    /// What the clock showed when this call began, plus all sleeps since, in nanoseconds.
    earlier: AtomicU64,
    log_limit: usize,
    log: Mutex<Log>,
    /// True while the bot stands still until the budget has memory for it.
    pub is_waiting: AtomicBool,
}

#[derive(Default)]
struct Log {
    kept: Vec<u8>,
    dropped_bytes: usize,
}

impl Meter {
    pub fn new(log_limit: usize) -> Self {
        Self {
            charged: AtomicU64::new(0),
            granted: AtomicU64::new(0),
            earlier: AtomicU64::new(0),
            log_limit,
            log: Mutex::default(),
            is_waiting: AtomicBool::new(false),
        }
    }

    pub fn charge_call(&self) {
        self.charged.fetch_add(CALL_FUEL, Relaxed);
    }

    pub fn charge_bytes(&self, bytes: usize) {
        self.charged.fetch_add(bytes as u64, Relaxed);
    }

    pub fn charged(&self) -> u64 {
        self.charged.load(Relaxed)
    }

    pub fn begin_call(&self, fuel: u64) {
        self.charged.store(0, Relaxed);
        self.granted.store(fuel, Relaxed);
    }

    /// The bot's clock, in nanoseconds. Each unit of fuel takes one, so a loop that waits for the clock ends, and repeats exactly.
    pub fn now(&self, fuel_left: u64) -> u64 {
        let used = self.granted.load(Relaxed).saturating_sub(fuel_left).saturating_add(self.charged());
        self.earlier.load(Relaxed).saturating_add(used)
    }

    pub fn advance_clock(&self, nanoseconds: u64) {
        self.earlier.store(self.earlier.load(Relaxed).saturating_add(nanoseconds), Relaxed);
    }

    pub fn print(&self, bytes: &[u8]) {
        self.charge_bytes(bytes.len());
        let mut log = lock(&self.log);
        let (kept, dropped) = bytes.split_at(bytes.len().min(self.log_limit - log.kept.len()));
        log.kept.extend_from_slice(kept);
        log.dropped_bytes = log.dropped_bytes.saturating_add(dropped.len());
    }

    pub fn take_log(&self) -> String {
        let Log { kept, dropped_bytes } = mem::take(&mut *lock(&self.log));
        let text = String::from_utf8_lossy(&kept);
        if dropped_bytes == 0 {
            return text.into_owned();
        }
        format!("{}\n[{dropped_bytes} more bytes were dropped]\n", text.trim_end_matches('\n'))
    }
}
