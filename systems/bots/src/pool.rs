//! The threads on which live rooms' bots run.

use crate::decision::Decision;
use crate::host::lock;
use crate::queue::{QUANTUM, Queue, Turn};
use crate::{Answer, Instance};
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::Instant;
use vivarium_sync::Perception;

/// Shares some threads between all the bots that have been asked, so that none waits for another to finish.
///
/// Dropping it stops the threads within a quantum. Unanswered questions are dropped, and their `done` is not called.
pub struct Pool {
    shared: Arc<Shared>,
    workers: Vec<JoinHandle<()>>,
}

struct Shared {
    /// `None` once the pool is stopping.
    queue: Mutex<Option<Queue<Box<Job>>>>,
    work: Condvar,
}

struct Job {
    instance: Instance,
    perception: Perception,
    decision: Decision,
    done: Box<dyn FnOnce(Instance, Answer) + Send>,
}

impl Pool {
    /// Starts that many threads, and at least one.
    pub fn start(threads: usize) -> io::Result<Self> {
        let shared = Arc::new(Shared { queue: Mutex::new(Some(Queue::new())), work: Condvar::new() });
        let mut pool = Self { shared, workers: Vec::new() };
        for number in 0..threads.max(1) {
            let shared = pool.shared.clone();
            pool.workers.push(thread::Builder::new().name(format!("bots-{number}")).spawn(move || shared.serve())?);
        }
        Ok(pool)
    }

    /// Asks a bot, and never blocks. `done` runs on one of the pool's threads, so it must not block either.
    ///
    /// If the queue, or this owner's part of it, is full, the instance comes back unasked.
    pub fn submit(
        &self,
        owner: u64,
        instance: Instance,
        perception: Perception,
        done: impl FnOnce(Instance, Answer) + Send + 'static,
    ) -> Result<(), Box<Instance>> {
        let job = Box::new(Job { instance, perception, decision: Decision::default(), done: Box::new(done) });
        match lock(&self.shared.queue).as_mut() {
            Some(queue) if queue.has_room_for(owner) => queue.push(owner, job),
            _ => return Err(Box::new(job.instance)),
        }
        self.shared.work.notify_one();
        Ok(())
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        let abandoned = lock(&self.shared.queue).take();
        self.shared.work.notify_all();
        drop(abandoned);
        // A `done` may hold the last reference to the pool.
        for worker in self.workers.drain(..).filter(|worker| worker.thread().id() != thread::current().id()) {
            drop(worker.join());
        }
    }
}

impl Shared {
    fn serve(&self) {
        crate::thread::lower_priority();
        while let Some((turn, mut job)) = self.next() {
            let began = Instant::now();
            match job.decision.run(&mut job.instance, &job.perception, QUANTUM) {
                Some(answer) => {
                    self.end(turn, began, None);
                    // The panic hook has reported it, and the other bots still need this thread.
                    drop(catch_unwind(AssertUnwindSafe(|| (job.done)(job.instance, answer))));
                }
                None if job.decision.is_waiting() => {
                    if let Some(queue) = lock(&self.queue).as_mut() {
                        queue.rest(turn, Instant::now(), job);
                    }
                }
                None => self.end(turn, began, Some(job)),
            }
        }
    }

    fn next(&self) -> Option<(Turn, Box<Job>)> {
        let mut queue = lock(&self.queue);
        loop {
            let rest = queue.as_mut()?.wake(Instant::now());
            if let Some(next) = queue.as_mut()?.pop() {
                return Some(next);
            }
            queue = match rest {
                Some(rest) => self.work.wait_timeout(queue, rest).unwrap_or_else(PoisonError::into_inner).0,
                None => self.work.wait(queue).unwrap_or_else(PoisonError::into_inner),
            };
        }
    }

    fn end(&self, turn: Turn, began: Instant, unfinished: Option<Box<Job>>) {
        let took = began.elapsed();
        if let Some(queue) = lock(&self.queue).as_mut() {
            queue.end(turn, took, unfinished);
        }
    }
}
