//! Threads for slow work that must not cost a room its tick.

use crate::error::{ErrorKind, ServerResult};
use crate::lock;
use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::sync::{Arc, Mutex};
use std::{io, thread};
use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;

pub type Job = Box<dyn FnOnce() + Send>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Priority {
    Low,
    Usual,
}

/// Starts threads that do the jobs from this channel, until its senders are gone.
pub fn start_threads(name: &str, count: usize, priority: Priority, jobs: Receiver<Job>) -> io::Result<()> {
    let jobs = Arc::new(Mutex::new(jobs));
    for _ in 0..count {
        let jobs = jobs.clone();
        thread::Builder::new().name(name.into()).spawn(move || {
            if priority == Priority::Low {
                lower_priority();
            }
            let next = || lock(&jobs).recv();
            while let Ok(job) = next() {
                drop(catch_unwind(AssertUnwindSafe(job)));
            }
        })?;
    }
    Ok(())
}

thread_local! {
    /// The token of the job that this thread is running. It is cancelled when nobody waits for the job any more.
    static CANCELLATION: RefCell<Option<CancellationToken>> = const { RefCell::new(None) };
}

/// True if this thread is doing a job that nobody waits for any more. Long work asks now and then, and stops if so.
pub fn is_abandoned() -> bool {
    CANCELLATION.with_borrow(|cancellation| cancellation.as_ref().is_some_and(CancellationToken::is_cancelled))
}

/// A pool of low-priority threads with a bounded queue. When it is dropped, the threads end after their jobs.
pub struct Background {
    what: &'static str,
    jobs: SyncSender<Job>,
}

impl Background {
    /// `what` names the jobs, in the plural.
    pub fn start(what: &'static str, threads: usize, max_waiting: usize) -> io::Result<Self> {
        let (jobs, waiting) = sync_channel::<Job>(max_waiting);
        start_threads(what, threads, Priority::Low, waiting)?;
        Ok(Self { what, jobs })
    }

    /// Refuses at once if the queue is full. Dropping the future abandons the job.
    pub async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> ServerResult<T> + Send + 'static,
    ) -> ServerResult<T> {
        let (sender, answer) = oneshot::channel();
        let cancellation = CancellationToken::new();
        let _waiting = cancellation.clone().drop_guard();
        let job = Box::new(move || {
            CANCELLATION.set(Some(cancellation));
            if !is_abandoned() {
                drop(sender.send(work()));
            }
        });
        let busy = |_| ErrorKind::Busy.because(format!("too many {} are waiting: try again soon", self.what));
        self.jobs.try_send(job).map_err(busy)?;
        answer.await.map_err(|_| ErrorKind::Failed.because("the server failed at this; its log says more"))?
    }
}

/// Lowers this thread's priority, which child processes inherit. The thread still gets a tenth of a busy core, so that
/// logins finish. Only Linux has a priority for each thread.
fn lower_priority() {
    #[cfg(target_os = "linux")]
    let _ = rustix::process::setpriority_process(None, 10);
}

pub fn cores() -> usize {
    thread::available_parallelism().map_or(1, usize::from)
}

#[cfg(test)]
mod tests {
    use super::*;
    use futures_util::FutureExt;

    #[test]
    fn a_full_queue_refuses_at_once() {
        let background = Background::start("naps", 1, 3).unwrap();
        let (_hold, held) = sync_channel::<()>(0);
        let (begin, begun) = sync_channel(0);
        let mut first = Box::pin(background.run(move || Ok((begin.send(()), held.recv()))));
        assert!((&mut first).now_or_never().is_none() && begun.recv().is_ok());
        let answers = [(); 4].map(|()| background.run(|| Ok(())).now_or_never().map(|answer| answer.unwrap_err().kind));
        assert_eq!(answers, [None, None, None, Some(ErrorKind::Busy)]);
    }
}
