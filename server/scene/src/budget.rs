//! The disk budget for logs: which finished files go, and how much the open ones may take. It does no I/O, and serves
//! both a data folder and a cluster's object store.
//!
//! Anyone can fill logs by playing, so unrated logs go first, and rated games' only when those take over nine tenths of
//! the budget by themselves. The last tenth is for the rest: without it, a ladder that has filled the budget would
//! leave no room for any open log, or for the replay of a trial.

use std::cmp::Reverse;
use std::collections::VecDeque;

/// Common file systems give a file whole blocks of this size.
const BLOCK_BYTES: u64 = 4096;

/// What a file of this length takes.
pub fn on_disk(bytes: u64) -> u64 {
    bytes.next_multiple_of(BLOCK_BYTES)
}

/// What the logs of running rooms take. Those count, but cannot be deleted.
#[derive(Debug, Clone, Copy, Default)]
pub struct OpenBytes {
    pub rated: u64,
    pub unrated: u64,
}

/// Finished files with their sizes, oldest first.
struct Queue<F> {
    files: VecDeque<(F, u64)>,
    bytes: u64,
}

impl<F> Queue<F> {
    fn new() -> Self {
        Self { files: VecDeque::new(), bytes: 0 }
    }

    fn pop(&mut self) -> Option<F> {
        let (file, bytes) = self.files.pop_front()?;
        self.bytes -= bytes;
        Some(file)
    }
}

/// `F` is whatever names a file.
pub struct Budget<F> {
    limit_bytes: u64,
    rated: Queue<F>,
    unrated: Queue<F>,
}

impl<F> Budget<F> {
    /// It keeps a sixteenth free, for what is written before the next count.
    pub fn new(budget_bytes: u64) -> Self {
        Self { limit_bytes: budget_bytes - budget_bytes / 16, rated: Queue::new(), unrated: Queue::new() }
    }

    fn queue(&mut self, is_rated: bool) -> &mut Queue<F> {
        if is_rated { &mut self.rated } else { &mut self.unrated }
    }

    pub fn add_newest(&mut self, file: F, length: u64, is_rated: bool) {
        let queue = self.queue(is_rated);
        queue.bytes += on_disk(length);
        queue.files.push_back((file, on_disk(length)));
    }

    pub fn add_oldest(&mut self, file: F, length: u64, is_rated: bool) {
        let queue = self.queue(is_rated);
        queue.bytes += on_disk(length);
        queue.files.push_front((file, on_disk(length)));
    }

    pub fn files(&self) -> impl Iterator<Item = &F> {
        self.rated.files.iter().chain(&self.unrated.files).map(|(file, _)| file)
    }

    /// Stops counting files that were deleted for another reason.
    pub fn forget(&mut self, is_gone: impl Fn(&F) -> bool) {
        for queue in [&mut self.rated, &mut self.unrated] {
            queue.files.retain(|(file, _)| !is_gone(file));
            queue.bytes = queue.files.iter().map(|(_, bytes)| bytes).sum();
        }
    }

    /// What unrated logs may take, open and finished together.
    pub fn unrated_allowance(&self, open: OpenBytes) -> u64 {
        self.limit_bytes.saturating_sub(self.rated.bytes + open.rated).max(self.limit_bytes / 10)
    }

    /// The next file to delete, which no longer counts. `None` if all fit, or if no file that is left may go.
    pub fn next_to_delete(&mut self, open: OpenBytes) -> Option<F> {
        let unrated_bytes = self.unrated.bytes + open.unrated;
        let allowance = self.unrated_allowance(open);
        if unrated_bytes > allowance
            && let Some(file) = self.unrated.pop()
        {
            return Some(file);
        }
        let total_bytes = self.rated.bytes + open.rated + unrated_bytes.min(allowance);
        if total_bytes > self.limit_bytes { self.rated.pop() } else { None }
    }
}

/// The log of a running room that is not rated.
#[derive(Debug, Clone, Copy)]
pub struct OpenLog {
    /// True if a player opened the room, and not the operator.
    pub is_on_demand: bool,
    pub bytes: u64,
    /// What it would take if it began a new segment now.
    pub least_bytes: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Measure {
    Keep,
    /// It begins a new segment, so that the present one can be deleted.
    Roll,
    /// Even a new segment is too large, so the room plays on unrecorded.
    Bar,
}

/// What each log must do, so that together they stay within `allowance`. They are held to half of it, since each may
/// double before it is worth rolling. The largest suffer first, and players' rooms before the operator's.
pub fn ration(logs: &[OpenLog], allowance: u64) -> Vec<Measure> {
    let share = allowance / 2;
    let mut measures = vec![Measure::Keep; logs.len()];
    let mut order = Vec::from_iter(0..logs.len());
    order.sort_by_key(|&at| (logs[at].is_on_demand, logs[at].least_bytes));
    let mut space = share;
    for &at in &order {
        match space.checked_sub(logs[at].least_bytes) {
            Some(left) => space = left,
            None => measures[at] = Measure::Bar,
        }
    }
    order.retain(|&at| measures[at] == Measure::Keep);
    order.sort_by_key(|&at| Reverse(logs[at].bytes));
    let mut total: u64 = order.iter().map(|&at| logs[at].bytes).sum();
    for at in order {
        let OpenLog { bytes, least_bytes, .. } = logs[at];
        if total > share && bytes > 2 * least_bytes {
            measures[at] = Measure::Roll;
            total -= bytes - least_bytes;
        }
    }
    measures
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Its limit is 150 blocks.
    fn budget_with(rated: u64, unrated: u64) -> Budget<(bool, u64)> {
        let mut budget = Budget::new(160 * BLOCK_BYTES);
        (0..rated).for_each(|number| budget.add_newest((true, number), 1, true));
        (0..unrated).for_each(|number| budget.add_newest((false, number), 1, false));
        budget
    }

    fn deleted(mut budget: Budget<(bool, u64)>, open_blocks: u64) -> Vec<(bool, u64)> {
        let open = OpenBytes { rated: 0, unrated: open_blocks * BLOCK_BYTES };
        std::iter::from_fn(|| budget.next_to_delete(open)).collect()
    }

    #[test]
    fn unrated_files_go_first_and_each_counts_as_a_whole_block() {
        assert_eq!(deleted(budget_with(100, 50), 0), []);
        assert_eq!(deleted(budget_with(100, 50), 2), [(false, 0), (false, 1)]);
    }

    #[test]
    fn rated_files_go_only_past_nine_tenths_however_much_is_open() {
        assert_eq!(deleted(budget_with(135, 1), 1000), [(false, 0)]);
        assert_eq!(deleted(budget_with(137, 0), 1000), [(true, 0), (true, 1)]);
        assert_eq!(deleted(budget_with(150, 0), 0), []);
        assert_eq!(deleted(budget_with(150, 1), 0), [(true, 0)]);
    }

    #[test]
    fn the_largest_open_logs_roll_and_players_rooms_are_barred_before_the_operators() {
        let log = |is_on_demand, bytes, least_bytes| OpenLog { is_on_demand, bytes, least_bytes };
        let logs = [log(false, 30, 30), log(true, 20, 5), log(true, 60, 5), log(true, 25, 25)];
        assert_eq!(ration(&logs, 400), [Measure::Keep; 4]);
        assert_eq!(ration(&logs, 200), [Measure::Keep, Measure::Keep, Measure::Roll, Measure::Keep]);
        assert_eq!(ration(&logs, 100), [Measure::Keep, Measure::Roll, Measure::Roll, Measure::Bar]);
    }
}
