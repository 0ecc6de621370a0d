//! Setting a cluster up: its flags, its services, its first data, and the sidecar of Agones.

use super::{PROGRAM, assert_passes};
use crate::live::Data;
use crate::live::program::run;
use std::path::Path;
use vivarium_checks::cluster::{agones, migration, trust};
use vivarium_sync::PROTOCOL;

#[test]
fn a_role_with_no_bus_is_refused() {
    let data = Data::new();
    let flags = ["--until-stdin-closes", "--http", "127.0.0.1:0", "--data", &data.path("data")];
    let finished = run(&[&["serve", "--role", "gate"], &flags[..]].concat());
    assert!(finished.status == 2 && finished.err.contains("--bus") && finished.out.is_empty(), "{finished:?}");
}

#[test]
fn a_late_agones_sidecar_hears_of_readiness_health_and_shutdown_and_tickets_name_its_ports() {
    let findings = agones::check(Path::new(PROGRAM), PROTOCOL).unwrap();
    assert!(findings.is_ok(), "{findings}");
}

#[test]
#[ignore = "needs nats-server and PostgreSQL"]
fn services_may_ask_for_tls_and_a_password_which_is_never_printed() {
    assert_passes(trust::passwords);
}

#[test]
#[ignore = "needs nats-server and PostgreSQL"]
fn a_node_with_another_store_is_refused() {
    assert_passes(trust::second_store);
}

#[test]
#[ignore = "needs nats-server and PostgreSQL"]
fn a_single_servers_data_is_migrated_whole_and_only_once() {
    assert_passes(migration::check);
}
