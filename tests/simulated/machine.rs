//! What a process has in place of an operating system: threads, the time of day, random numbers and a disk.

use super::random;
use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Write};
use std::panic::resume_unwind;
use std::path::Path;
use std::pin::Pin;
use std::rc::Rc;
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use vivarium_base::platform::{Platform, System, Thread, Turn};

/// It passes each call to the machine whose process is running.
pub const PLATFORM: Platform = Platform(&Simulated);

/// The time of day at a run's start.
pub const FIRST_MIDNIGHT: Duration = Duration::from_secs(1_800_000_000);
/// A turn makes one room's tick, or does one batch of syncs.
const TURNS_A_STEP: usize = 4;
/// The server makes its syncs on the thread of this name.
const SYNCING_THREAD: &str = "archive";

thread_local! {
    static CURRENT: RefCell<Option<Rc<Machine>>> = const { RefCell::new(None) };
}

/// The machine of the process that is running now, if one is.
pub fn current() -> Option<Rc<Machine>> {
    CURRENT.with_borrow(Clone::clone)
}

pub fn machine() -> Rc<Machine> {
    current().expect("only a process calls this")
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum DiskState {
    #[default]
    Sound,
    /// It takes a part of a write now and then.
    Full,
    /// No sync ends.
    Slow,
    /// The process dies in the middle of one of its next writes.
    Doomed,
}

/// Takes note of what has been synced, so that a loss of power can take the rest.
pub trait Syncs {
    fn sync(&mut self, file: &File) -> io::Result<()>;
    fn sync_folder(&mut self, folder: &Path) -> io::Result<()>;
}

pub struct SimulatedThread {
    name: String,
    turn: Turn,
    /// The thread's handle watches this.
    _running: Arc<()>,
}

pub struct Machine {
    pub name: String,
    /// The run's own time.
    pub now: Cell<Duration>,
    /// The time of day at the run's start, as this machine has it.
    pub midnight: Cell<Duration>,
    /// For how long its processes have been able to sync their logs.
    pub syncing_time: Cell<Duration>,
    pub disk_state: Cell<DiskState>,
    pub lacks_database: Cell<bool>,
    /// These three are of its present process.
    pub has_failed_a_write: Cell<bool>,
    pub has_died: Cell<bool>,
    pub threads: RefCell<VecDeque<SimulatedThread>>,
    /// A machine with none never loses power.
    disk: Option<Arc<Mutex<dyn Syncs>>>,
}

impl Machine {
    pub fn new(name: &str, disk: Option<Arc<Mutex<dyn Syncs>>>) -> Rc<Self> {
        Rc::new(Self {
            name: name.into(),
            now: Cell::default(),
            midnight: FIRST_MIDNIGHT.into(),
            syncing_time: Cell::default(),
            disk_state: Cell::default(),
            lacks_database: Cell::default(),
            has_failed_a_write: Cell::default(),
            has_died: Cell::default(),
            threads: RefCell::default(),
            disk,
        })
    }

    pub fn run<T>(self: &Rc<Self>, work: impl FnOnce() -> T) -> T {
        struct Leave;
        impl Drop for Leave {
            fn drop(&mut self) {
                CURRENT.take();
            }
        }
        CURRENT.set(Some(self.clone()));
        let _leave = Leave;
        work()
    }

    /// Gives one thread so many turns.
    pub fn run_thread(&self, name: &str, turns: usize) {
        let place = self.threads.borrow().iter().position(|thread| thread.name == name);
        let Some(mut thread) = place.and_then(|place| self.threads.borrow_mut().remove(place)) else { return };
        if (0..turns).all(|_| (thread.turn)()) {
            self.threads.borrow_mut().push_back(thread);
        }
    }

    /// Drops a process's threads and whatever else `parts` has, so that nothing which they do meanwhile has any effect.
    pub fn tear_down<T>(self: &Rc<Self>, parts: T) {
        self.has_died.set(true);
        self.run(|| {
            drop(self.threads.take());
            drop(parts);
        });
        self.has_died.set(false);
        self.has_failed_a_write.set(false);
    }

    /// Gives each thread its turns. A turn may call this too, by waiting for another thread to end.
    pub fn run_threads(&self, may_sync: bool) {
        let count = if std::thread::panicking() || self.has_died.get() { 0 } else { self.threads.borrow().len() };
        for _ in 0..TURNS_A_STEP * count {
            let Some(mut thread) = self.threads.borrow_mut().pop_front() else { return };
            if thread.name == SYNCING_THREAD && !may_sync || (thread.turn)() {
                self.threads.borrow_mut().push_back(thread);
            }
        }
    }
}

struct ThreadHandle(Weak<()>);

impl Thread for ThreadHandle {
    fn is_running(&self) -> bool {
        self.0.strong_count() > 0
    }
}

impl Drop for ThreadHandle {
    fn drop(&mut self) {
        machine().run_threads(true);
    }
}

struct Simulated;

impl System for Simulated {
    fn wall_time(&self) -> Duration {
        let machine = machine();
        machine.midnight.get() + machine.now.get()
    }

    fn fill_random(&self, bytes: &mut [u8]) {
        random::fill(bytes);
    }

    fn start_thread(&self, name: &str, prepare: Box<dyn FnOnce() -> Turn + Send>) -> io::Result<Box<dyn Thread>> {
        let running = Arc::new(());
        let handle = ThreadHandle(Arc::downgrade(&running));
        let thread = SimulatedThread { name: name.into(), turn: prepare(), _running: running };
        machine().threads.borrow_mut().push_back(thread);
        Ok(Box::new(handle))
    }

    fn longest_wait(&self) -> Duration {
        Duration::ZERO
    }

    fn start_task(&self, _: &str, task: Pin<Box<dyn Future<Output = ()> + Send>>) -> io::Result<()> {
        tokio::spawn(task);
        Ok(())
    }

    fn start_blocking(&self, work: Box<dyn FnOnce() + Send>) {
        work();
    }

    fn write(&self, mut file: &File, bytes: &[u8]) -> io::Result<usize> {
        let machine = machine();
        let part = || &bytes[..random::below(bytes.len() + 1)];
        match machine.disk_state.get() {
            // The process's other tasks run to the end of the step, but none of them gets past a write or a query.
            _ if machine.has_died.get() => resume_unwind(Box::new(())),
            DiskState::Full => {
                machine.has_failed_a_write.set(true);
                if random::one_in(3) { file.write(part()) } else { Err(io::ErrorKind::StorageFull.into()) }
            }
            // The opening of a log is a rare write, and a long one.
            DiskState::Doomed if random::below(400) < bytes.len() => {
                file.write_all(part())?;
                machine.disk_state.set(DiskState::Sound);
                machine.has_died.set(true);
                resume_unwind(Box::new(()))
            }
            _ => file.write(bytes),
        }
    }

    fn sync(&self, file: &File) -> io::Result<()> {
        machine().disk.as_ref().map_or(Ok(()), |disk| disk.lock().unwrap().sync(file))
    }

    fn sync_folder(&self, folder: &Path) -> io::Result<()> {
        machine().disk.as_ref().map_or(Ok(()), |disk| disk.lock().unwrap().sync_folder(folder))
    }
}
