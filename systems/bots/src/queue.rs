//! Whose turn it is.
//!
//! Jobs wait in two lanes: new ones, and those that one quantum did not finish. Most answers take less than a quantum,
//! so bots that are stuck, however many, take only the slow lane's share of the time from the rest. Within a lane,
//! owners take turns, and so do each owner's jobs. A job whose bot waits for memory rests outside both lanes.

use crate::decision::MEMORY_RETRY;
use std::collections::{HashMap, VecDeque};
use std::time::{Duration, Instant};

/// The most questions that a pool holds, counting those being answered.
pub const MAX_QUEUED: usize = 8192;
/// The most of those that one owner can have.
pub const MAX_QUEUED_PER_OWNER: usize = 2048;

/// The longest that a job runs before the next has a turn.
pub(crate) const QUANTUM: Duration = Duration::from_micros(500);
/// New jobs get this many times as long as slow ones, while both wait.
const NEW_SHARE: u32 = 4;

struct Lane<T> {
    /// Each owner that has a job here, next first.
    order: VecDeque<u64>,
    jobs: HashMap<u64, VecDeque<T>>,
}

impl<T> Lane<T> {
    fn new() -> Self {
        Self { order: VecDeque::new(), jobs: HashMap::new() }
    }

    fn push(&mut self, owner: u64, job: T) {
        let jobs = self.jobs.entry(owner).or_default();
        if jobs.is_empty() {
            self.order.push_back(owner);
        }
        jobs.push_back(job);
    }

    fn pop(&mut self) -> Option<(u64, T)> {
        let owner = self.order.pop_front()?;
        let jobs = self.jobs.get_mut(&owner)?;
        let job = jobs.pop_front()?;
        if jobs.is_empty() {
            self.jobs.remove(&owner);
        } else {
            self.order.push_back(owner);
        }
        Some((owner, job))
    }
}

pub(crate) struct Queue<T> {
    new: Lane<T>,
    slow: Lane<T>,
    /// Each with the time at which it goes back to the slow lane, earliest first, and its owner.
    resting: VecDeque<(Instant, u64, T)>,
    /// How long new jobs may run before a slow one does.
    credit: Duration,
    held: HashMap<u64, usize>,
    total: usize,
}

/// A job that is out of the queue for one quantum. It still counts against the limits.
pub(crate) struct Turn {
    owner: u64,
    is_new: bool,
}

impl<T> Queue<T> {
    pub fn new() -> Self {
        Self {
            new: Lane::new(),
            slow: Lane::new(),
            resting: VecDeque::new(),
            credit: QUANTUM * NEW_SHARE,
            held: HashMap::new(),
            total: 0,
        }
    }

    pub fn has_room_for(&self, owner: u64) -> bool {
        self.total < MAX_QUEUED && self.held.get(&owner).is_none_or(|&held| held < MAX_QUEUED_PER_OWNER)
    }

    pub fn push(&mut self, owner: u64, job: T) {
        *self.held.entry(owner).or_default() += 1;
        self.total += 1;
        self.new.push(owner, job);
    }

    /// Moves the jobs that have rested enough to the slow lane. Returns how long the next has still to rest.
    pub fn wake(&mut self, now: Instant) -> Option<Duration> {
        while let Some((_, owner, job)) = self.resting.pop_front_if(|(until, ..)| *until <= now) {
            self.slow.push(owner, job);
        }
        self.resting.front().map(|(until, ..)| *until - now)
    }

    /// Ends a turn whose bot waits for memory.
    pub fn rest(&mut self, turn: Turn, now: Instant, job: T) {
        self.resting.push_back((now + MEMORY_RETRY, turn.owner, job));
    }

    pub fn pop(&mut self) -> Option<(Turn, T)> {
        let is_new = self.slow.order.is_empty() || !(self.new.order.is_empty() || self.credit.is_zero());
        let (owner, job) = if is_new { self.new.pop() } else { self.slow.pop() }?;
        if !is_new {
            self.credit = QUANTUM * NEW_SHARE;
        }
        Some((Turn { owner, is_new }, job))
    }

    /// Ends a turn that lasted `took`. The job comes back if it is unfinished.
    pub fn end(&mut self, turn: Turn, took: Duration, unfinished: Option<T>) {
        if turn.is_new {
            self.credit = self.credit.saturating_sub(took);
        }
        if let Some(job) = unfinished {
            return self.slow.push(turn.owner, job);
        }
        self.total -= 1;
        match self.held.get_mut(&turn.owner) {
            Some(held @ 2..) => *held -= 1,
            _ => drop(self.held.remove(&turn.owner)),
        }
    }
}
