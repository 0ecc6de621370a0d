//! Threads for work that would make a room's neighbours late. A tick cannot be interrupted, but a thread can: so a room
//! whose ticks take long is lent to one of these for each of them.

use std::collections::HashMap;
use vivarium_base::background::{Job, Priority, cores, start_threads};
use vivarium_base::lock;

use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

/// Work that takes more processor time than this is costly. It is a quarter of a tick at 30 a second.
pub const COSTLY: Duration = Duration::from_millis(8);

/// Each room has at most one job at a time, which bounds the queues. Threads are started when they are first needed.
#[derive(Default)]
pub struct CostlyWork {
    /// These threads work for the rooms that the operator chose.
    configured: OnceLock<Sender<Job>>,
    /// These work for the rooms that users opened, at a low priority.
    copies: OnceLock<Sender<Job>>,
    /// What it took to build the last room of each family.
    build_costs: Mutex<HashMap<Arc<str>, Duration>>,
}

fn start(priority: Priority) -> Sender<Job> {
    let (jobs, waiting) = mpsc::channel();
    if let Err(error) = start_threads("costly rooms", cores(), priority, waiting) {
        tracing::warn!(%error, "cannot start a thread for costly rooms");
    }
    jobs
}

impl CostlyWork {
    /// If no thread could be started, the job is done here and now.
    pub fn submit(&self, is_users: bool, job: impl FnOnce() + Send + 'static) {
        let (lane, priority) =
            if is_users { (&self.copies, Priority::Low) } else { (&self.configured, Priority::Usual) };
        if let Err(unsent) = lane.get_or_init(|| start(priority)).send(Box::new(job)) {
            (unsent.0)();
        }
    }

    pub fn is_costly_to_build(&self, family: &str) -> bool {
        lock(&self.build_costs).get(family).is_some_and(|cost| *cost > COSTLY)
    }

    pub fn note_build(&self, family: &Arc<str>, cost: Duration) {
        lock(&self.build_costs).insert(family.clone(), cost);
    }
}
