//! The checks of tools/bench/service whose goals do not depend on the machine's speed, at small sizes.

use std::path::Path;
use vivarium_checks::cluster::world;
use vivarium_checks::{crashes, fuzzing};

const PROGRAM: &str = env!("CARGO_BIN_EXE_vivarium");

#[test]
fn kills_under_every_kind_of_load_lose_nothing() {
    let findings =
        crashes::run(Path::new(PROGRAM), &crashes::Plan { kills: 3, clients: 4, members: 4, seed: 1 }).unwrap();
    assert!(findings.is_ok(), "{findings}");
}

#[test]
#[ignore = "needs schemathesis"]
fn no_request_that_schemathesis_makes_up_is_a_server_error() {
    let findings = fuzzing::run(Path::new(PROGRAM), &fuzzing::Plan { examples: 5, seed: 1 }).unwrap();
    assert!(findings.is_ok(), "{findings}");
}

fn play_vale_through_kills(cluster: bool, kills: u32) {
    let plan = world::CrashPlan { kills, clients: 20, cluster, seed: 1 };
    let findings = world::crashes(Path::new(PROGRAM), &plan).unwrap();
    assert!(findings.is_ok(), "{findings}");
}

#[test]
fn a_crowd_plays_vale_through_kills_and_the_books_balance() {
    play_vale_through_kills(false, 3);
}

#[test]
#[ignore = "needs nats-server and PostgreSQL"]
fn a_crowd_plays_vale_while_each_role_of_a_cluster_is_killed() {
    play_vale_through_kills(true, 6);
}
