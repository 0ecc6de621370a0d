//! The fault simulator: a whole server, or a whole cluster, with players, on one thread, in virtual time, from a seed.
//!
//! Each process has a tokio runtime whose clock is stopped, and runs the server's own code through `Node::start`. It is
//! given a simulated operating system, store and bus. `docs/testing.md` says what is modelled and what is checked.

mod admin;
mod books;
mod broker;
mod checks;
mod database;
mod deals;
mod disk;
mod faults;
mod history;
mod jetstream;
mod logs;
mod network;
mod parties;
mod players;
mod power;
mod process;
mod record;
mod recovery;
mod roles;
mod run;

use std::ops::Range;
use std::panic::catch_unwind;
use std::sync::Mutex;
use vivarium_base::background::cores;
use vivarium_base::lock;

const USUAL_SEEDS: Range<u64> = 0..200;
/// A bug that most seeds find would otherwise take long to report.
const MAX_FAILURES: usize = 10;
/// Each of these must be counted at least once for so many seeds.
const SEEDS_A_DEED: usize = 50;
const DEEDS: [&str; 26] = [
    "deals: minted",
    "deals: burnt",
    "deals: altered",
    "deals: gave",
    "deals: traded stacks",
    "deals: traded an item",
    "deals: collected",
    "deals: left a letter for lack of space",
    "deals: moved a party",
    "answers: list",
    "answers: buy",
    "answers: withdraw",
    "answers: send",
    "answers: purchase",
    "answers: write",
    "answers that players saw",
    "buyers who lost a race",
    "listings that expired",
    "credits that were repeated",
    "grants",
    "demands that a room met",
    "bags that were handed back",
    "parties that outlasted a center",
    "instances with a party",
    "strangers who asked for an instance",
    "second lines",
];

fn seeds() -> Range<u64> {
    let Ok(text) = std::env::var("VIVARIUM_TEST_SEED") else { return USUAL_SEEDS };
    let number = |text: &str| text.parse().expect("a seed is a number, or a range such as 0..10000");
    text.split_once("..").map_or_else(|| number(&text)..number(&text) + 1, |(first, end)| number(first)..number(end))
}

#[test]
fn whatever_fails_each_promise_holds_and_all_recovers() {
    let seeds = seeds();
    if seeds.end - seeds.start == 1 {
        process::log_to_the_test();
    }
    let seeds = Mutex::new(seeds);
    let failures = Mutex::new(Vec::new());
    let tally = Mutex::new(checks::Tally::default());
    let next = || lock(&seeds).next().filter(|_| lock(&failures).len() < MAX_FAILURES);
    let work = || {
        while let Some(seed) = next() {
            match catch_unwind(|| run::run(seed)).unwrap_or_else(|_| Err(anyhow::anyhow!("it panicked"))) {
                Ok(found) => lock(&tally).add(&found),
                Err(why) => lock(&failures).push(format!("VIVARIUM_TEST_SEED={seed}: {why:#}")),
            }
        }
    };
    std::thread::scope(|scope| {
        for _ in 0..cores() {
            scope.spawn(work);
        }
    });
    println!("{:#?}", lock(&tally).counts);
    let failures = lock(&failures).join("\n");
    assert!(failures.is_empty(), "{failures}");
    let count = |what| lock(&tally).counts.get(what).copied().unwrap_or_default();
    let least = count("runs") / SEEDS_A_DEED;
    let rare = Vec::from_iter(DEEDS.into_iter().filter(|deed| count(deed) < least));
    assert!(rare.is_empty(), "too few of these were counted: {rare:?}");
}

#[test]
fn a_seed_runs_the_same_way_twice() {
    for seed in 0..6 {
        assert_eq!(run::run(seed).unwrap(), run::run(seed).unwrap(), "seed {seed}");
    }
}
