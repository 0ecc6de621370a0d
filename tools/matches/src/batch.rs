//! Plays games on many threads, and hands them over in their own order, so that no result depends on the threads.

use anyhow::Context;
use std::collections::VecDeque;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::sync_channel;

/// How far each thread may get ahead of a slow game. It bounds the replays that wait in memory.
const AHEAD_PER_THREAD: usize = 32;

/// Gives `take` the outcome of `work` for each number below `count`, until it breaks or fails.
pub(crate) fn in_order<T: Send>(
    threads: usize,
    count: u64,
    work: impl Fn(u64) -> T + Sync,
    mut take: impl FnMut(u64, T) -> anyhow::Result<ControlFlow<()>>,
) -> anyhow::Result<()> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).thread_name(|at| format!("match {at}")).build();
    let pool = pool.with_context(|| format!("cannot start {threads} threads"))?;
    let work = &work;
    let stopped = &AtomicBool::new(false);
    pool.in_place_scope_fifo(|scope| {
        let mut started = (0..count).map(|index| {
            let (sender, receiver) = sync_channel(1);
            scope.spawn_fifo(move |_| {
                if !stopped.load(Ordering::Relaxed) {
                    drop(sender.send(work(index)));
                }
            });
            (index, receiver)
        });
        let mut waiting: VecDeque<_> = started.by_ref().take(pool.current_num_threads() * AHEAD_PER_THREAD).collect();
        let mut outcome = Ok(ControlFlow::Continue(()));
        while let (Ok(ControlFlow::Continue(())), Some((index, receiver))) = (&outcome, waiting.pop_front()) {
            waiting.extend(started.next());
            outcome = receiver.recv().context("a game's thread panicked").and_then(|done| take(index, done));
        }
        stopped.store(true, Ordering::Relaxed);
        outcome.map(drop)
    })
}
