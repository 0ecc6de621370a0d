//! `vivarium new`, `check` and `completions`. `.ci/release` builds and plays what `new` makes.

use crate::live::Data;
use crate::live::program::{Served, run, run_with_input};
use std::fs;

#[test]
fn new_makes_a_short_game_under_the_folders_name() {
    let data = Data::new();
    let made = run(&["new", &data.path("Coin Rush")]);
    assert!(made.status == 0 && made.out.contains("cargo run --release"), "{made:?}");
    let read = |file: &str| fs::read_to_string(data.path(&format!("Coin Rush/{file}"))).unwrap();
    let (source, manifest) = (read("src/main.rs"), read("Cargo.toml").parse::<toml::Table>().unwrap());
    assert!(source.lines().count() < 150 && source.contains("[rooms.coin-rush]") && !source.contains("my-game"));
    assert_eq!(manifest["package"]["name"].as_str(), Some("coin-rush"));
    assert_eq!(manifest["dependencies"]["vivarium"]["path"].as_str(), Some(env!("CARGO_MANIFEST_DIR")));

    assert_eq!(run(&["new", &data.path("far"), "--git", "https://example.org/\"v\".git"]).status, 0);
    let manifest: toml::Table = fs::read_to_string(data.path("far/Cargo.toml")).unwrap().parse().unwrap();
    assert_eq!(manifest["dependencies"]["vivarium"]["git"].as_str(), Some("https://example.org/\"v\".git"));
}

#[test]
fn new_overwrites_nothing_and_refuses_a_name_that_cannot_work() {
    let data = Data::new();
    let notes = data.write("notes.txt", "mine");
    let folders = [(data.path(""), "is not empty"), (notes.clone(), "is a file")];
    for (folder, why) in &folders {
        let refused = run(&["new", folder, "--name", "game"]);
        assert!(refused.status == 2 && refused.err.contains(why), "{refused:?}");
    }
    for name in ["9lives", "serde", "sn\u{f6}"] {
        let refused = run(&["new", &data.path(name)]);
        assert!(refused.status == 2 && refused.err.contains("--name"), "{refused:?}");
    }
    assert_eq!((fs::read_dir(data.path("")).unwrap().count(), fs::read_to_string(notes).unwrap()), (1, "mine".into()));
}

#[test]
fn check_finds_nothing_in_our_games() {
    let checked = run(&["check", "--ticks", "120", "--seed", "5", "--json"]);
    let lines = checked.json();
    assert_eq!(
        Vec::from_iter(lines.iter().map(|line| &line["room"])),
        ["balls", "classic", "crypt", "duel", "field", "life", "town"]
    );
    assert!(
        checked.status == 0 && lines.iter().all(|it| it["ok"] == true && it["restores"].as_u64() > Some(10)),
        "{checked:?}"
    );
    let refused = run(&["check", "--room", "bals"]);
    assert!(refused.status == 2 && refused.err.contains("balls"), "{refused:?}");
}

#[test]
fn check_takes_the_inputs_of_a_log() {
    let data = Data::new();
    let server = Served::start(&data);
    assert_eq!(run_with_input(&["client", &server.url, "--room", "classic"], "shift 1 0\nshift 0 1\n").status, 0);
    drop(server);
    let checked = run(&["check", "--replay", data.logs("classic")[0].to_str().unwrap()]);
    assert!(checked.status == 0 && checked.out.starts_with("classic: ok"), "{checked:?}");
}

#[test]
fn completions_name_every_command_and_the_version_is_the_crates() {
    for shell in ["bash", "Zsh", "fish", "powershell"] {
        let script = run(&["completions", shell]).out;
        assert!(["tournament", "transport", "verify"].iter().all(|word| script.contains(word)), "{shell}");
    }
    assert_eq!(run(&["--version"]).out.trim(), format!("vivarium {}", env!("CARGO_PKG_VERSION")));
}
