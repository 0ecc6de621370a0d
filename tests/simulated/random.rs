//! The one source of chance in a run.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use std::cell::RefCell;
use std::time::Duration;

thread_local! {
    static GENERATOR: RefCell<ChaCha8Rng> = RefCell::new(ChaCha8Rng::seed_from_u64(0));
}

pub fn seed(seed: u64) {
    GENERATOR.set(ChaCha8Rng::seed_from_u64(seed));
}

pub fn below(end: usize) -> usize {
    GENERATOR.with_borrow_mut(|generator| generator.random_range(0..end))
}

pub fn one_in(count: usize) -> bool {
    below(count) == 0
}

pub fn up_to(longest: Duration) -> Duration {
    Duration::from_millis(below(longest.as_millis() as usize + 1) as u64)
}

pub fn pick<T>(from: impl IntoIterator<Item = T>) -> Option<T> {
    let mut all = Vec::from_iter(from);
    (!all.is_empty()).then(|| all.swap_remove(below(all.len())))
}

pub fn fill(bytes: &mut [u8]) {
    GENERATOR.with_borrow_mut(|generator| generator.fill(bytes));
}
