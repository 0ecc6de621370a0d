//! What a running server writes to its logs.

mod chains;
#[cfg(target_os = "linux")]
mod full_disk;
#[cfg(unix)]
mod privacy;

use crate::harness::games;
use crate::harness::puppet::{Order, at, orders};
use crate::live::{Data, Running, until, wait_for};
use std::fs;
use std::path::Path;
use vivarium_client::{Client, Transport};
use vivarium_replay::{Log, Playback, Verdict, verify};

const QUICK_SNAPSHOTS: &str = "[rooms.stage]\ngame = \"puppet\"\n[replays]\nsnapshot_interval = \"1s\"\n";

fn verdict(file: &Path) -> Verdict {
    verify(&games(), Log::open(file).unwrap(), |_| {}).unwrap()
}

fn tick(client: &Client) -> u64 {
    client.mirror().unwrap().tick()
}

/// Puts more than a megabyte in each snapshot, out of view.
fn swell(client: &mut Client) {
    client.send(orders(&vec![Order::Spawn(1, at(1, 1)); 20])).unwrap();
    until(&mut [client], |it| it[0].waiting_inputs() == 0);
    client.send(orders(&[Order::Fill { kind: 1, bytes: 60_000 }])).unwrap();
}

/// That the log comes before the frame is for the journal's own test to show, as a client would look too late.
#[test]
fn a_running_rooms_log_can_be_played_up_to_the_tick_that_a_client_sees() {
    let server = Running::start(QUICK_SNAPSHOTS);
    let mut client = server.join("stage", Transport::Udp);
    let file = &server.data.logs("stage")[0];
    until(&mut [&mut client], |it| {
        let mut playback = Playback::new(&games(), Log::open(file).unwrap()).unwrap();
        playback.seek(tick(it[0])).unwrap();
        tick(it[0]) > 40
    });
}

#[test]
fn a_log_rolls_into_segments_and_the_oldest_go_to_keep_the_budget() {
    let data = Data::new();
    fs::create_dir_all(data.path("replays/stage")).unwrap();
    let kept = data.write("replays/stage/a favourite.replay", "renamed by its owner");
    let server = Running::start_in(data, &format!("{QUICK_SNAPSHOTS}segment_mb = 1\ndisk_budget_mb = 3"));
    let mut client = server.join("stage", Transport::Udp);
    swell(&mut client);
    let has = |segment: &str| server.data.logs("stage").iter().any(|file| file.to_str().unwrap().contains(segment));
    until(&mut [&mut client], |_| has("-000002") && !has("-000000"));
    drop(client);
    let data = server.stop();
    fs::remove_file(kept).unwrap();
    assert!(data.logs("stage").iter().map(|file| verdict(file)).all(|it| it.ok && it.warnings.is_empty()));
}

#[test]
fn a_room_whose_log_cannot_be_written_plays_on_and_verify_reports_the_gap() {
    let server = Running::start(&format!("{QUICK_SNAPSHOTS}segment_mb = 1"));
    let mut client = server.join("stage", Transport::Udp);
    // The open segment goes on where it is, and a file stands where the next one's folder should be.
    fs::rename(server.data.path("replays/stage"), server.data.path("replays/moved")).unwrap();
    let obstacle = server.data.write("replays/stage", "");
    swell(&mut client);
    let recorded = || server.get("/api/v1/rooms")[0]["recorded"].as_bool().unwrap();
    until(&mut [&mut client], |_| !recorded());
    let unrecorded_from = tick(&client);
    // At the next snapshot, which is 30 ticks on, the ticks that wait in memory are given up.
    until(&mut [&mut client], |it| tick(it[0]) > unrecorded_from + 70);
    fs::remove_file(obstacle).unwrap();
    until(&mut [&mut client], |_| recorded());
    drop(client);
    let data = server.stop();
    let after = verdict(&data.logs("stage")[0]);
    assert!(after.ok && after.warnings.concat().contains("recorded"), "{after:?}");
}

#[test]
fn a_room_too_large_for_the_budget_plays_on_unrecorded_and_still_outlasts_a_restart() {
    let server = Running::start(&format!("{QUICK_SNAPSHOTS}disk_budget_mb = 1"));
    let mut client = server.join("stage", Transport::Udp);
    swell(&mut client);
    let is_unrecorded = || server.get("/api/v1/rooms")[0]["recorded"] == false;
    until(&mut [&mut client], |_| is_unrecorded() && server.data.logs("stage").is_empty());
    let seen = client.mirror().unwrap().run().instance;
    let seen_tick = tick(&client);
    let server = Running::start_in(server.stop(), QUICK_SNAPSHOTS);
    let client = server.join("stage", Transport::Udp);
    assert!(client.mirror().unwrap().run().instance == seen && tick(&client) > seen_tick);
}

#[test]
fn a_room_sleeps_when_empty_unless_told_otherwise() {
    let server = Running::start("[rooms.a]\ngame = \"puppet\"\n[rooms.b]\ngame = \"puppet\"\nsleeps = false");
    wait_for(|| server.metric("vivarium_room_tick{room=\"b\"}") > 10.0);
    assert_eq!(server.metric("vivarium_room_tick{room=\"a\"}"), 0.0);
}
