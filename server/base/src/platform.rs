//! What the roles need from the operating system: the time of day, random numbers, threads and the disk. They are
//! handed a [`Platform`], so that the fault simulator can give them another.

use crate::{clock, random};
use futures_util::future::BoxFuture;
use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::pin::Pin;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::thread;
use std::time::Duration;
use tokio::sync::oneshot;

/// One turn of a thread's work. The thread ends when it returns false.
pub type Turn = Box<dyn FnMut() -> bool>;

pub trait System: Send + Sync {
    /// The time since 1970. It may step, in either direction.
    fn wall_time(&self) -> Duration;

    fn fill_random(&self, bytes: &mut [u8]);

    /// Runs `prepare` on a new thread, and then repeats the turn that it gives.
    fn start_thread(&self, name: &str, prepare: Box<dyn FnOnce() -> Turn + Send>) -> io::Result<Box<dyn Thread>>;

    /// How long a turn may wait for a message. It is zero where all threads take their turns on one.
    fn longest_wait(&self) -> Duration;

    /// Runs a task that may block for short times, apart from all other tasks. What it spawns runs beside it.
    fn start_task(&self, name: &str, task: Pin<Box<dyn Future<Output = ()> + Send>>) -> io::Result<()>;

    /// Runs work that blocks for long, without holding up any task.
    fn start_blocking(&self, work: Box<dyn FnOnce() + Send>);

    /// Writes at the file's position. It may write only a part.
    fn write(&self, file: &File, bytes: &[u8]) -> io::Result<usize>;

    /// Once this returns, what was written to the file outlasts a loss of power.
    fn sync(&self, file: &File) -> io::Result<()>;

    /// Once this returns, the names in the folder outlast a loss of power.
    fn sync_folder(&self, folder: &Path) -> io::Result<()>;
}

/// Dropping it waits for the thread, so tell the thread to end first.
pub trait Thread: Send + Sync {
    fn is_running(&self) -> bool;
}

#[derive(Clone, Copy)]
pub struct Platform(pub &'static dyn System);

impl Platform {
    /// The real operating system.
    pub const OS: Self = Self(&Os);

    pub fn wall_time(self) -> Duration {
        self.0.wall_time()
    }

    pub fn random_bytes<const N: usize>(self) -> [u8; N] {
        let mut bytes = [0; N];
        self.0.fill_random(&mut bytes);
        bytes
    }

    /// 53 random bits, which JSON carries exactly.
    pub fn random_number(self) -> u64 {
        u64::from_le_bytes(self.random_bytes()) >> 11
    }

    /// `prepare` runs on the new thread. What it gives is called until it returns false.
    pub fn start_thread<T>(
        self,
        name: &str,
        prepare: impl FnOnce() -> T + Send + 'static,
    ) -> io::Result<Box<dyn Thread>>
    where
        T: FnMut() -> bool + 'static,
    {
        self.0.start_thread(name, Box::new(|| Box::new(prepare())))
    }

    /// The one way in which a thread's turn may wait.
    pub fn receive<T>(self, from: &Receiver<T>, patience: Duration) -> Result<T, RecvTimeoutError> {
        from.recv_timeout(patience.min(self.0.longest_wait()))
    }

    /// Lets a task wait for work that blocks. It gives `None` if the work panics.
    pub fn blocking<T: Send + 'static>(
        self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> BoxFuture<'static, Option<T>> {
        let (sender, outcome) = oneshot::channel();
        self.0.start_blocking(Box::new(move || drop(sender.send(work()))));
        Box::pin(async { outcome.await.ok() })
    }

    pub fn writer(self, file: &File) -> impl Write {
        Writer { platform: self, file }
    }
}

struct Writer<'a> {
    platform: Platform,
    file: &'a File,
}

impl Write for Writer<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.platform.0.write(self.file, bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

struct Os;

struct OsThread(Option<thread::JoinHandle<()>>);

impl Thread for OsThread {
    fn is_running(&self) -> bool {
        self.0.as_ref().is_some_and(|thread| !thread.is_finished())
    }
}

impl Drop for OsThread {
    fn drop(&mut self) {
        if let Some(thread) = self.0.take() {
            drop(thread.join());
        }
    }
}

impl System for Os {
    fn wall_time(&self) -> Duration {
        clock::wall_time()
    }

    fn fill_random(&self, bytes: &mut [u8]) {
        random::fill(bytes);
    }

    fn start_thread(&self, name: &str, prepare: Box<dyn FnOnce() -> Turn + Send>) -> io::Result<Box<dyn Thread>> {
        let thread = thread::Builder::new().name(name.into()).spawn(move || {
            let mut turn = prepare();
            while turn() {}
        })?;
        Ok(Box::new(OsThread(Some(thread))))
    }

    fn longest_wait(&self) -> Duration {
        Duration::MAX
    }

    fn start_task(&self, name: &str, task: Pin<Box<dyn Future<Output = ()> + Send>>) -> io::Result<()> {
        let runtime = tokio::runtime::Builder::new_current_thread().thread_name(name).enable_time().build()?;
        thread::Builder::new().name(name.into()).spawn(move || runtime.block_on(task)).map(drop)
    }

    fn start_blocking(&self, work: Box<dyn FnOnce() + Send>) {
        tokio::task::spawn_blocking(work);
    }

    fn write(&self, mut file: &File, bytes: &[u8]) -> io::Result<usize> {
        file.write(bytes)
    }

    fn sync(&self, file: &File) -> io::Result<()> {
        file.sync_data()
    }

    fn sync_folder(&self, folder: &Path) -> io::Result<()> {
        // Windows cannot open a folder as a file, and its file system journals names by itself.
        if cfg!(unix) { File::open(folder)?.sync_all() } else { Ok(()) }
    }
}
