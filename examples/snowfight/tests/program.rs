//! A program with only a game of its own still has the duel's commands.

use std::process::Command;

#[test]
fn it_plays_a_match_and_reads_the_replays() {
    let folder = tempfile::tempdir().unwrap();
    let run = |arguments: &str| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_snowfight"));
        let output = command.args(arguments.split(' ')).current_dir(&folder).output().unwrap();
        assert!(output.status.success(), "{arguments}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    };
    run("match flood first-free --games 2 --replays games");
    assert!(run("replay verify games").contains("2 of 2 replays are ok"));
    let game = folder.path().join("games").read_dir().unwrap().flatten().map(|entry| entry.file_name());
    let game = game.flat_map(|name| name.into_string()).find(|name| name.ends_with(".replay")).unwrap();
    assert!(run(&format!("bot ask flood --replay games/{game} --side a --step 1 --json")).contains("\"fuel\""));
}

#[test]
fn a_replay_of_the_first_version_verifies_in_that_versions_program() {
    let replay = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/version-1.replay");
    let output = Command::new(env!("CARGO_BIN_EXE_snowfight-1")).args(["replay", "verify", replay]).output().unwrap();
    assert!(output.status.success(), "{output:?}");
}
