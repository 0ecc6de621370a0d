//! Threads that work in turns, so that the fault simulator can give them all turns on one.

use std::io;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

/// Dropping it waits for the thread, so tell that to end first.
pub struct Thread(Option<JoinHandle<()>>);

impl Thread {
    /// `prepare` runs on the new thread. What it gives is called until it returns false.
    pub fn start<T>(name: &str, prepare: impl FnOnce() -> T + Send + 'static) -> io::Result<Self>
    where
        T: FnMut() -> bool + 'static,
    {
        if_simulated!(|machine| machine.add_thread(prepare()).map(|()| Self(None)));
        let run = move || {
            let mut turn = prepare();
            while turn() {}
        };
        Ok(Self(Some(thread::Builder::new().name(name.into()).spawn(run)?)))
    }

    pub fn is_running(&self) -> bool {
        self.0.as_ref().is_none_or(|thread| !thread.is_finished())
    }
}

impl Drop for Thread {
    fn drop(&mut self) {
        if_simulated!(|machine| machine.run_threads());
        self.0.take().into_iter().for_each(|thread| drop(thread.join()));
    }
}

/// The one way in which a turn may wait.
pub fn receive<T>(from: &Receiver<T>, patience: Duration) -> Result<T, RecvTimeoutError> {
    if_simulated!(|machine| machine.receive(from));
    from.recv_timeout(patience)
}

/// For a task with work that blocks. `None` if that panics.
pub async fn aside<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Option<T> {
    if_simulated!(|_| Some(work()));
    tokio::task::spawn_blocking(work).await.ok()
}
