//! A server whose writes fail. A limit on the size of its files stands in for a full disk, as that takes no privilege.

use super::tick;
use crate::live::program::{Served, run};
use crate::live::{Data, until};
use rustix::process::{Pid, Resource, Rlimit, getrlimit, prlimit};
use vivarium_client::{Client, Options};

/// No snapshot falls due during a test.
const CONFIG: &str = "[rooms.balls]\ngame = 'balls'\n[replays]\nsnapshot_interval = '10m'";
/// A marker is smaller than this, and a snapshot larger.
const NO_SPACE: Option<u64> = Some(200);

struct Session {
    server: Served,
    client: Client,
}

impl Session {
    fn start(data: &Data) -> Self {
        let server =
            Served::start_with(data, &["--http", "127.0.0.1:0", "--config", &data.write("config.toml", CONFIG)]);
        let mut client = Client::connect(&server.url, Options::default()).unwrap();
        client.join("balls").unwrap();
        Self { server, client }
    }

    fn limit_files(&self, bytes: Option<u64>) {
        let original = getrlimit(Resource::Fsize);
        let limit = Rlimit { current: bytes.or(original.current), ..original };
        prlimit(Some(Pid::from_child(&self.server.child)), Resource::Fsize, limit).unwrap();
    }

    fn play_until(&mut self, mut done: impl FnMut(&Client) -> bool) {
        until(&mut [&mut self.client], |clients| {
            assert_eq!(self.server.child.try_wait().unwrap(), None, "the server has died");
            done(clients[0])
        });
    }

    /// Returns the last tick that was seen.
    fn play_unrecorded(&mut self) -> u64 {
        self.limit_files(NO_SPACE);
        let end = tick(&self.client) + 30;
        self.play_until(|client| tick(client) > end);
        assert!(!vivarium_client::rooms(&self.server.url).unwrap()[0].recorded);
        tick(&self.client)
    }
}

/// Starts the server again, and gives the tick at which the room went on, and what `replay verify` says.
fn restart(data: &Data) -> (u64, String) {
    drop(Session::start(data));
    let newest = data.logs("balls").pop().unwrap();
    let info = run(&["replay", "info", newest.to_str().unwrap(), "--json"]).json().remove(0);
    assert_eq!(info["epoch"], 1);
    let verified = run(&["replay", "verify", &data.path("replays")]);
    assert_eq!(verified.status, 0, "{verified:?}");
    (info["first_tick"].as_u64().unwrap(), verified.out)
}

#[test]
fn a_room_that_played_unrecorded_loses_no_tick_at_a_restart_once_there_is_space() {
    let data = Data::new();
    let mut session = Session::start(&data);
    let seen = session.play_unrecorded();
    session.limit_files(None);
    drop(session);
    let (resumed_at, verdict) = restart(&data);
    assert!(resumed_at >= seen, "the room went back from tick {seen} to {resumed_at}");
    assert!(verdict.contains("went unrecorded before this segment"), "{verdict}");
}

#[test]
fn a_room_that_stops_with_the_disk_still_full_says_how_far_it_goes_back() {
    let data = Data::new();
    let mut session = Session::start(&data);
    let seen = session.play_unrecorded();
    drop(session);
    let (resumed_at, verdict) = restart(&data);
    let gap = verdict.split_once(&format!("gap: ticks {} to ", resumed_at + 1)).expect(&verdict).1;
    let (reached, rest) = gap.split_once(' ').unwrap();
    assert!(reached.parse::<u64>().unwrap() >= seen && rest.contains("took the room back"), "{verdict}");
}

#[test]
fn under_a_limit_on_the_size_of_a_file_the_log_goes_on_in_new_segments() {
    let data = Data::new();
    let mut session = Session::start(&data);
    session.limit_files(Some(data.logs("balls")[0].metadata().unwrap().len() + 500));
    session.play_until(|_| data.logs("balls").len() > 2);
    drop(session);
    assert_eq!(run(&["replay", "verify", &data.path("replays")]).status, 0);
}
