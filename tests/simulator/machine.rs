//! What a process has in place of an operating system: threads, the time of day, a disk and a way to the database.

use super::database::Database;
use super::luck;
use vivarium_base::error::{ServerResult, ErrorKind};
use vivarium_store::{Profile, GameResult, Store};
use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Write};
use std::panic::resume_unwind;
use std::rc::Rc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, TryRecvError};
use std::time::Duration;
use vivarium_bots::{self as bots, Bot, Instance};
use vivarium_sync::{Perception, UserId};

/// A turn does one room's tick, or writes one batch.
const TURNS_A_STEP: usize = 4;

thread_local! {
    static CURRENT: RefCell<Option<Rc<Machine>>> = const { RefCell::new(None) };
}

/// That of the process which is running now.
pub fn machine() -> Option<Rc<Machine>> {
    CURRENT.with_borrow(Clone::clone)
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Disk {
    #[default]
    Sound,
    /// Takes part of a write now and then.
    Full,
    /// The process dies in the middle of one of its next writes.
    Doomed,
}

/// What a process that dies in a write unwinds with.
pub struct Torn;

#[derive(Default)]
pub struct Machine {
    pub name: String,
    /// The run's own time, and the time of day at its start as this machine has it.
    pub now: Cell<Duration>,
    pub midnight: Cell<Duration>,
    pub disk: Cell<Disk>,
    pub has_failed_a_write: Cell<bool>,
    pub lacks_database: Cell<bool>,
    pub threads: RefCell<VecDeque<Box<dyn FnMut() -> bool>>>,
}

impl Machine {
    pub fn run<T>(self: &Rc<Self>, work: impl FnOnce() -> T) -> T {
        struct Leaving;
        impl Drop for Leaving {
            fn drop(&mut self) {
                CURRENT.take();
            }
        }
        let _leaving = (CURRENT.replace(Some(self.clone())), Leaving);
        work()
    }

    pub fn wall_time(&self) -> Duration {
        self.midnight.get() + self.now.get()
    }

    pub fn add_thread(&self, turn: impl FnMut() -> bool + 'static) -> io::Result<()> {
        self.threads.borrow_mut().push_back(Box::new(turn));
        Ok(())
    }

    /// A turn may call this too, by waiting for another thread to end.
    pub fn run_threads(&self) {
        let count = if std::thread::panicking() { 0 } else { self.threads.borrow().len() };
        for _ in 0..TURNS_A_STEP * count {
            let Some(mut turn) = self.threads.borrow_mut().pop_front() else { return };
            if turn() {
                self.threads.borrow_mut().push_back(turn);
            }
        }
    }

    pub fn receive<T>(&self, from: &Receiver<T>) -> Result<T, RecvTimeoutError> {
        from.try_recv().map_err(|error| match error {
            TryRecvError::Empty => RecvTimeoutError::Timeout,
            TryRecvError::Disconnected => RecvTimeoutError::Disconnected,
        })
    }

    pub fn ask(&self, mut bot: Instance, perception: &Perception, done: impl FnOnce(Instance, bots::ServerResult)) {
        let answer = bot.ask(perception);
        done(bot, answer);
    }

    pub fn write(&self, mut file: &File, bytes: &[u8]) -> io::Result<usize> {
        let part = || &bytes[..luck::below(bytes.len() + 1)];
        match self.disk.get() {
            Disk::Full => {
                self.has_failed_a_write.set(true);
                if luck::one_in(3) { file.write(part()) } else { Err(io::ErrorKind::StorageFull.into()) }
            }
            // The opening of a log is a rare write, and a long one.
            Disk::Doomed if luck::below(400) < bytes.len() => {
                file.write_all(part())?;
                self.disk.set(Disk::Sound);
                resume_unwind(Box::new(Torn))
            }
            _ => file.write(bytes),
        }
    }

    pub fn record(&self, store: &Store, reports: &[GameResult]) -> ServerResult<()> {
        self.query(async || store.record(reports).await)
    }

    pub fn profile(&self, store: &Store, user: UserId) -> ServerResult<Profile> {
        self.query(async || store.profile(user).await)
    }

    /// A query that fails may have counted.
    fn query<T: Send>(&self, query: impl AsyncFnOnce() -> ServerResult<T> + Send) -> ServerResult<T> {
        if !self.lacks_database.get() {
            return Database::wait_for(query);
        }
        if luck::one_in(4) {
            drop(Database::wait_for(query));
        }
        Err(ErrorKind::Unavailable.because("the database is away"))
    }
}
