//! One fault each, under a soak, sign-ups, uploads, matched games and the ladder.

use super::assert_passes;
use vivarium_checks::cluster::faults::{Fault, Load, check};
use vivarium_checks::cluster::outages;

#[track_caller]
fn assert_survives(fault: Fault) {
    assert_passes(|program| check(program, fault, &Load { clients: 8, members: 4, outage: 4, three_nats: false }));
}

#[test]
#[ignore = "needs nats-server and PostgreSQL"]
fn a_killed_hosts_rooms_go_on_from_their_logs_and_nobody_is_disconnected() {
    assert_survives(Fault::KillHost);
}

#[test]
#[ignore = "needs nats-server and PostgreSQL"]
fn a_host_that_wakes_after_its_lease_stands_down_and_there_is_one_history() {
    assert_survives(Fault::FreezeHost);
}

#[test]
#[ignore = "needs nats-server and PostgreSQL"]
fn a_killed_gates_clients_keep_their_seats_and_the_others_their_connections() {
    assert_survives(Fault::KillGate);
}

#[test]
#[ignore = "needs nats-server and PostgreSQL"]
fn the_standby_follows_a_killed_center_and_each_result_counts_once() {
    assert_survives(Fault::KillCenter);
}

#[test]
#[ignore = "needs nats-server and PostgreSQL"]
fn the_ladder_outlives_a_killed_worker_and_each_result_counts_once() {
    assert_survives(Fault::KillWorker);
}

#[test]
#[ignore = "needs nats-server and PostgreSQL"]
fn a_restart_of_nats_puts_logins_off_and_loses_nothing() {
    assert_survives(Fault::RestartBus);
}

#[test]
#[ignore = "needs nats-server and PostgreSQL"]
fn an_outage_of_postgresql_puts_logins_off_and_loses_nothing() {
    assert_survives(Fault::StopStore);
}

#[test]
#[ignore = "needs nats-server and PostgreSQL"]
fn a_drained_host_hands_its_rooms_over_and_exits_cleanly() {
    assert_survives(Fault::DrainHost);
}

#[test]
#[ignore = "needs nats-server and PostgreSQL"]
fn rooms_begin_anew_and_seat_their_players_when_nats_comes_back_empty() {
    assert_survives(Fault::EmptyBus);
}

#[test]
#[ignore = "needs nats-server and PostgreSQL"]
fn a_node_is_ready_only_while_what_it_needs_is_there() {
    assert_passes(outages::readiness);
}
