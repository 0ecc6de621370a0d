//! The program as a user runs it: serving, the text client, and replays of what was played.

use crate::live::program::{Served, run, run_with_input};
use crate::live::{Data, until, wait_for};
use serde_json::Value;
use std::fs;
use vivarium_client::{Client, News, Options, Transport};

fn of_type<'a>(lines: &'a [Value], kind: &str) -> Vec<&'a Value> {
    lines.iter().filter(|line| line["type"] == kind).collect()
}

/// A short game of `classic`, and its log.
fn played() -> (Data, String) {
    let data = Data::new();
    let server = Served::start(&data);
    let finished =
        run_with_input(&["client", &server.url, "--room", "classic", "--name", "ada"], "shift 1 0\nshift 0 1\nstop\n");
    assert_eq!(finished.status, 0, "{finished:?}");
    drop(server);
    let log = data.logs("classic")[0].to_str().unwrap().into();
    (data, log)
}

#[test]
fn every_command_has_help_with_an_example() {
    let commands = ["", "serve", "config", "client", "soak", "replay", "new", "check", "completions"].map(String::from);
    for words in commands
        .into_iter()
        .chain(["info", "verify", "show", "diff", "events", "view", "export"].map(|it| format!("replay {it}")))
    {
        let finished = run(&Vec::from_iter(words.split_whitespace().chain(["--help"])));
        assert!(finished.status == 0 && finished.out.contains("Example"), "{words}");
    }
    assert_eq!(run(&["serv"]).status, 2);
}

#[test]
fn the_text_client_plays_classic_by_its_rules_as_typed_on_any_system() {
    let data = Data::new();
    let server = Served::start(&data);
    assert!(server.ports.starts_with("ports for a firewall: "));
    for transport in ["udp", "quic"] {
        let script = "\u{feff}SHIFT  0.5 0\r\n\r\n# a comment\r\nenter\r\nleave\r\nleave\r\nshift 1 1\r\nenter\r\nlist";
        let finished =
            run_with_input(&["client", &server.url, "--room", "classic", "--transport", transport, "--json"], script);
        assert_eq!(finished.status, 0, "{finished:?}");
        let lines = finished.json();
        let reasons: Vec<_> = of_type(&lines, "refused").iter().map(|line| line["reason"].as_str().unwrap()).collect();
        assert_eq!(reasons, ["you are in classic already", "you are not in a room", "you are not in a room"]);
        let joined = of_type(&lines, "joined");
        assert!(of_type(&lines, "change").iter().any(|line| line["owner"] == joined[0]["player"] && line["vx"] == 0.5));
        assert!(
            of_type(&lines, "body").iter().any(|line| line["owner"] == joined[1]["player"] && line["kind"] == "ball")
        );
    }
}

#[test]
fn the_text_client_names_a_bad_line_goes_on_and_exits_2() {
    let data = Data::new();
    let server = Served::start(&data);
    let script = [&b"shift 1\nshift nan 0\nfly\n\xff\n"[..], &[b'x'; 9000], b"\nshift 1e300 0\nlist\n"].concat();
    let finished = run_with_input(&["client", &server.url, "--room", "balls", "--json"], script);
    let lines = finished.json();
    let errors: Vec<_> = of_type(&lines, "error").iter().map(|line| &line["reason"].as_str().unwrap()[..7]).collect();
    assert_eq!((finished.status, errors), (2, vec!["line 1:", "line 2:", "line 3:", "line 4:", "line 5:"]));
    assert!(of_type(&lines, "body").len() > 100);
    let lost = run(&["client", &server.url, "--room", "nowhere"]);
    assert!(lost.status == 2 && lost.err.contains("try balls, classic"), "{lost:?}");
}

#[cfg(unix)]
#[test]
fn ctrl_c_tells_the_clients_flushes_the_logs_and_exits_0() {
    let data = Data::new();
    let mut server = Served::start(&data);
    let mut clients = [Transport::Udp, Transport::Quic].map(|transport| {
        let mut client = Client::connect(&server.url, Options::default().transport(transport)).unwrap();
        client.join("balls").unwrap();
        client
    });
    server.signal("INT");
    let [udp, quic] = &mut clients;
    until(&mut [udp, quic], |clients| clients.iter().all(|client| !client.is_connected()));
    for client in &mut clients {
        let news = std::iter::from_fn(|| client.next_news()).last();
        assert_eq!(news, Some(News::Reconnecting { reason: "the server is shutting down".into() }));
    }
    wait_for(|| server.child.try_wait().unwrap().is_some());
    assert!(server.child.wait().unwrap().success());
    let verdict = &run(&["replay", "verify", data.logs("balls")[0].to_str().unwrap(), "--json"]).json()[0];
    assert!(verdict["ok"] == true && verdict["warnings"] == serde_json::json!([]), "{verdict}");
    assert!(verdict["ticks"].as_u64().unwrap() >= clients[1].mirror().unwrap().tick());
}

#[test]
fn a_port_or_a_data_folder_in_use_is_named() {
    let data = Data::new();
    let server = Served::start(&data);
    let address = server.url.strip_prefix("http://").unwrap();
    for (http, folder, cause) in [(address, "other", address), ("127.0.0.1:0", "", "another server is using")] {
        let finished = run(&["serve", "--http", http, "--data", &data.path(folder), "--until-stdin-closes"]);
        assert!(finished.status == 2 && finished.err.contains(cause), "{finished:?}");
    }
}

#[test]
fn the_replay_commands_tell_what_was_played() {
    let ((data, log), (_other_data, other)) = (played(), played());
    let info = &run(&["replay", "info", &log, "--json"]).json()[0];
    assert!(
        info["game"] == "balls"
            && info["players"] == 1
            && info["ticks"].as_u64().unwrap() >= 4
            && info["seed"].is_u64(),
        "{info}"
    );
    let shown = &run(&["replay", "show", &log, "--tick", "1", "--json"]).json()[0];
    assert!(shown["bodies"].as_array().unwrap().iter().any(|body| body["kind"] == "ball"), "{shown}");
    let events = run(&["replay", "events", &data.path(""), "--player", "ada", "--since", "1h", "--json"]).json();
    assert_eq!(events[0]["type"], "joined");
    assert_eq!([run(&["replay", "diff", &log, &log]).status, run(&["replay", "diff", &log, &other]).status], [0, 1]);
    let out = data.path("game.jsonl");
    assert_eq!(run(&["replay", "export", &log, "--out", &out, "--from", "1", "--to", "3"]).status, 0);
    let ticks = Vec::from_iter(
        fs::read_to_string(out)
            .unwrap()
            .lines()
            .map(|line| serde_json::from_str::<Value>(line).unwrap()["tick"].clone()),
    );
    assert_eq!(ticks, [1, 2, 3]);
}

#[test]
fn a_damaged_replay_gets_its_cause_named_and_a_torn_one_gives_the_ticks_before() {
    let (data, log) = played();
    let whole = fs::read(&log).unwrap();
    let ticks = run(&["replay", "verify", &log, "--json"]).json()[0]["ticks"].as_u64().unwrap();
    let verify = |bytes: &[u8]| run(&["replay", "verify", &data.write("x.replay", bytes), "--json"]);
    for (bytes, cause) in [(&b""[..], "empty"), (b"\x89PNG and so on, for a while", "not a"), (&whole[..20], "cut")] {
        let finished = verify(bytes);
        assert!(
            finished.status == 2 && finished.err.contains(cause) && finished.err.contains("x.replay"),
            "{finished:?}"
        );
    }
    let torn = verify(&whole[..whole.len() - 3]);
    assert!(torn.status == 0 && torn.json()[0]["ticks"] == ticks - 1 && torn.out.contains("torn"), "{torn:?}");
    let mut flipped = whole.clone();
    flipped[whole.len() - 6] ^= 4;
    let flipped = verify(&flipped);
    assert!(flipped.status == 1 && flipped.json()[0]["first_bad_tick"] == ticks, "{flipped:?}");
}
