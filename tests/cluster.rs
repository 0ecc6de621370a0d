//! The roles as separate processes, on real NATS and PostgreSQL. The checks are in tools/bench/service; here they run
//! at small sizes, and none is held to a goal for time.

mod across_nodes;
mod deployment;
mod faults;
mod relay;

use std::path::Path;
use std::sync::{Condvar, Mutex};
use vivarium_checks::Findings;

const PROGRAM: &str = env!("CARGO_BIN_EXE_vivarium");
/// Each is a dozen processes, and a node that is starved of the processor loses its leases.
const CLUSTERS_AT_ONCE: usize = 2;

static RUNNING: Mutex<usize> = Mutex::new(0);
static ENDED: Condvar = Condvar::new();

struct Turn;

impl Turn {
    fn wait() -> Self {
        *ENDED.wait_while(RUNNING.lock().unwrap(), |running| *running == CLUSTERS_AT_ONCE).unwrap() += 1;
        Self
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        *RUNNING.lock().unwrap() -= 1;
        ENDED.notify_one();
    }
}

/// Runs a check that starts a cluster.
#[track_caller]
fn assert_passes(check: impl FnOnce(&Path) -> anyhow::Result<Findings>) {
    let _turn = Turn::wait();
    let findings = check(Path::new(PROGRAM)).unwrap();
    assert!(findings.is_ok(), "{findings}");
    print!("{findings}");
}
