//! The configuration file.

use crate::harness::games;
use crate::live::Data;
use crate::live::program::run;
use vivarium::{Balls, Games, Life, Snake, VALE};
use vivarium_config::Config;
use vivarium_script::Package;

fn parse(text: &str) -> Result<Config, String> {
    Config::parse("my.toml", text, &games()).map_err(|error| error.to_string())
}

#[test]
fn the_printed_configuration_gives_the_defaults_with_its_values_commented_out_or_not() {
    let games = Games::new().with::<Balls>().with::<Snake>().with::<Life>();
    let games = Package::from_files("vale", VALE).unwrap().add_to(games).unwrap();
    let parse = |text: &str| Config::parse("printed", text, &games).unwrap();
    let printed = run(&["config"]).out;
    let is_value = |line: &&str| {
        line.split_once(" = ").is_some_and(|(key, _)| key.chars().all(|c| c.is_ascii_lowercase() || c == '_'))
    };
    let lines: Vec<&str> =
        printed.lines().map(|line| line.strip_prefix("# ").filter(is_value).unwrap_or(line)).collect();
    let (default, spelled_out) = (parse(""), parse(&lines.join("\n")));
    assert_eq!(parse(&printed), default);
    assert_eq!((spelled_out.quic, spelled_out.udp), (Some(default.quic_address()), Some(default.udp_address())));
    assert_eq!(Config { quic: None, udp: None, ..spelled_out }, default);
}

#[test]
fn a_wrong_key_or_value_is_named_with_its_line() {
    let room = "[rooms.a]\ngame = \"balls\"\n";
    let cases = [
        ("\n\nhtpp = \"x\"".into(), 3, "unknown key `htpp`"),
        ("[clients]\ntimeot = \"5s\"".into(), 2, "unknown key `timeot`"),
        ("[clients]\ntimeout = \"5 parsecs\"".into(), 2, "duration"),
        ("[clients]\ntimeout = \"1ms\"".into(), 2, "`clients.timeout` must be from 1s to 10m, not 1ms"),
        ("http = \"7700\"".into(), 1, "socket address"),
        ("public = \"a:b\"".into(), 1, "HOST or HOST:PORT"),
        ("\nclients_per_port = 5000".into(), 2, "from 1 to 1024, not 5000"),
        ("udp_ports = -1".into(), 1, "-1"),
        ("data = \"x".into(), 1, "string"),
        ("[rooms.\"../a\"]\ngame = \"balls\"".into(), 1, "a room's name"),
        ("[rooms.a]\nmax_players = 3".into(), 1, "needs a `game`"),
        ("[rooms.a]\ngame = \"chess\"".into(), 2, "no game \"chess\"; this program has: balls"),
        (format!("{room}max_players = 0"), 3, "from 1 to 100000"),
        (format!("{room}[rooms.a.rules]\nworld = 300\nsped = 3"), 5, "unknown key `sped`"),
        (format!("{room}[rooms.a.rules]\n\ntick_rate = 0"), 5, "`tick_rate` must be"),
        (format!("{room}rules = 3"), 3, "invalid type"),
    ];
    for (text, line, cause) in cases {
        let text: String = text;
        let error = parse(&text).unwrap_err();
        assert!(
            error.starts_with(&format!("my.toml, line {line}: ")) && error.contains(cause),
            "{text:?} gave {error}"
        );
    }
}

#[test]
fn the_first_releases_udp_ports_become_a_number_of_clients() {
    let files = [
        "",
        "udp_ports = 3",
        "clients_per_port = 2",
        "udp_ports = 3\nclients_per_port = 2",
        "udp_ports = 3\nudp_clients = 7",
    ];
    assert_eq!(files.map(|text| parse(text).unwrap().udp_clients), [4096, 384, 64, 6, 7]);
}

#[test]
fn a_file_saved_on_windows_reads_the_same() {
    let clean = "udp_ports = 3\n[rooms.a]\ngame = \"balls\"\n[rooms.a.rules]\nworld = 300\n";
    assert_eq!(parse(&format!("\u{feff}{}\r\n\r\n", clean.replace('\n', "  \r\n"))).unwrap(), parse(clean).unwrap());
}

#[test]
fn a_server_with_a_bad_or_missing_file_exits_2_and_says_why() {
    let data = Data::new();
    let files = [
        (data.write("a.toml", "\nprot = 1"), "line 2"),
        (data.write("b.toml", b"\xff\xfeh\0"), "not UTF-8"),
        (data.path("c.toml"), "cannot read"),
    ];
    for (file, cause) in files {
        let finished = run(&["--config", &file, "--data", &data.path("data")]);
        assert!(finished.status == 2 && finished.err.contains(cause) && finished.err.contains(&file), "{finished:?}");
    }
}

#[test]
fn a_configuration_is_bounded() {
    let cases = [
        ("max_players = 100001", "100000"),
        ("max_players = 5000\nbots.grazer = 2001", "2000"),
        ("lines = 101", "100"),
        ("rules.tick_rate = 241", "240"),
        ("rules = { world = 9000, sector = 30 }", "sector"),
    ];
    for (line, limit) in cases {
        let error = parse(&format!("[rooms.a]\ngame = 'balls'\n{line}")).unwrap_err();
        assert!(error.contains(limit), "{error}");
    }
    let data = Data::new();
    let refused = run(&["--config", &data.write("large.toml", "#".repeat(5 << 20))]);
    assert!(refused.status == 2 && refused.err.contains(" 4 M"), "{refused:?}");
}
