//! What the author of a game in Luau meets: `new`, `test`, the examples and the manual.

mod guide;
mod reference;

use crate::live::Data;
use crate::live::program::{Finished, run};
use serde_json::json;
use std::fs;
use std::path::Path;
use vivarium_script::Package;
use vivarium_sim::{Entry, Games, Room};
use vivarium_sync::{Event, Role, UserId};

const QUEST: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/luau-quest");

/// Makes the starter in a folder of this name, and gives that folder's path.
fn starter(data: &Data, folder: &str) -> String {
    let made = run(&["new", &data.path(folder), "--lang", "luau"]);
    assert!(made.status == 0 && made.out.contains("vivarium dev"), "{made:?}");
    data.path(folder)
}

#[track_caller]
fn assert_passes(tested: &Finished, tests: usize) {
    assert!(
        tested.status == 0 && tested.out.ends_with(&format!("\n{tests} passed, 0 failed\n")),
        "{}{}",
        tested.out,
        tested.err
    );
}

/// Plays a room with random players. No handler may fail, and the room must replay exactly.
#[track_caller]
fn assert_checks(folder: &str, room: &str) {
    let checked = run(&["check", "--game", folder, "--room", room, "--ticks", "600", "--seed", "1", "--json"]);
    assert!(checked.status == 0 && checked.json()[0]["ok"] == true, "{checked:?}");
}

#[test]
fn the_starter_is_short_passes_its_tests_and_replays() {
    let data = Data::new();
    let folder = starter(&data, "garden");
    let read = |file| fs::read_to_string(Path::new(&folder).join(file)).unwrap();
    assert!(read("game.luau").lines().count() < 60);
    assert_eq!(read("vivarium.luau"), vivarium_script::DEFINITIONS);
    assert_passes(&run(&["test", &folder]), 3);
    assert_checks(&folder, "garden");
}

#[test]
fn a_game_and_its_room_get_a_name_that_works() {
    let data = Data::new();
    assert_checks(&starter(&data, "Coin Rush"), "coin-rush");
    assert_eq!(run(&["new", &data.path("other"), "--lang", "luau", "--name", "9lives"]).status, 0);
    assert_checks(&data.path("other"), "9lives");

    let refusals = [("balls", &[][..], "--name"), ("other", &[], "not empty"), ("far", &["--git", "url"], "--git")];
    for (folder, flags, why) in refusals {
        let refused = run(&[&["new", &data.path(folder), "--lang", "luau"], flags].concat());
        assert!(refused.status == 2 && refused.err.contains(why), "{refused:?}");
    }
    assert!(!Path::new(&data.path("balls")).exists());
}

#[test]
fn test_says_what_failed_and_where() {
    let data = Data::new();
    let folder = starter(&data, "garden");
    data.write(
        "garden/more.test.luau",
        "vivarium.test('sums \\27', function()\nprint('so far')\nassert(1 + 1 == 3, 'no')\nend)",
    );
    let tested = run(&["test", &folder]);
    assert!(tested.status == 1 && tested.out.ends_with("3 passed, 1 failed\n"), "{tested:?}");
    assert!(tested.out.contains("more.test.luau:3") && tested.out.contains("so far"), "{tested:?}");
    assert!(!tested.out.contains('\u{1b}'));

    let tested = run(&["test", &folder, "sums", "--json"]);
    let [line] = &tested.json()[..] else { panic!("{tested:?}") };
    assert_eq!(
        [&line["file"], &line["ok"], &line["printed"]],
        [&json!("more.test.luau"), &json!(false), &json!(["so far"])]
    );
    assert_passes(&run(&["test", &folder, "zap"]), 1);
}

#[test]
fn test_fails_with_no_tests_and_refuses_what_is_no_game() {
    let data = Data::new();
    let folder = starter(&data, "garden");
    let tested = run(&["test", &folder, "dragon"]);
    assert!(tested.status == 1 && tested.err.contains("dragon"), "{tested:?}");
    fs::remove_file(data.path("garden/game.test.luau")).unwrap();
    let tested = run(&["test", &folder, "--json"]);
    assert!(tested.status == 1 && tested.out.is_empty() && tested.err.contains("has no tests"), "{tested:?}");

    data.write("garden/game.luau", "\nlocal = 1");
    for (folder, why) in [(folder, "game.luau:2"), (data.path("nowhere"), "nowhere")] {
        let refused = run(&["test", &folder]);
        assert!(refused.status == 2 && refused.err.contains(why), "{refused:?}");
    }
}

#[test]
fn the_quest_passes_its_tests_and_replays() {
    assert_passes(&run(&["test", QUEST]), 20);
    assert_checks(QUEST, "village");
    assert_checks(QUEST, "ruin");
}

#[test]
fn the_quest_migrates_from_its_earlier_version() {
    let data = Data::new();
    fs::create_dir(data.path("art")).unwrap();
    for folder in ["", "art"] {
        let paths = fs::read_dir(Path::new(QUEST).join(folder)).unwrap().map(|entry| entry.unwrap().path());
        for path in paths.filter(|path| path.is_file()) {
            fs::copy(&path, data.0.path().join(path.strip_prefix(QUEST).unwrap())).unwrap();
        }
    }
    let wizards = fs::read_to_string(data.path("wizards.luau")).unwrap();
    data.write(
        "wizards.luau",
        wizards.replace("health = { record", "hearts = { 'int', default = 2 }, health = { record"),
    );
    let games_with = |folder: &Path| Package::read(folder).unwrap().add_to(Games::new()).unwrap();
    let earlier = games_with(data.0.path());
    let mut room = Room::new(&earlier, &earlier.spec("quest", "").unwrap(), None).unwrap();
    room.step(&[Entry::Join { user: UserId(1), name: "ada".into(), role: Role::Player }]).unwrap();

    let rules = games_with(QUEST.as_ref()).spec("quest", "").unwrap().rules;
    let events = room.step(&[Entry::Reload { rules, may_drop: false }]).unwrap().events;
    let is_news = |event: &Event| matches!(event, Event::Game { name, .. } if name == "The world has changed.");
    assert!(events.iter().any(is_news), "{events:?}");
    let wizard = room.bodies().into_iter().find(|body| body.owner.is_some()).unwrap();
    assert_eq!(wizard.fields(room.manifest())["health"], json!({ "now": 2, "most": 5 }));
}

/// So a part that is added to the API cannot go untried. The persistent world's parts are in its guide, and in the tests of that.
#[test]
fn the_examples_name_every_part_of_the_api() {
    let paths = fs::read_dir(QUEST).unwrap().map(|entry| entry.unwrap().path());
    let scripts = paths.filter(|path| path.extension().is_some_and(|extension| extension == "luau"));
    let world = [
        guide::WORLD_GUIDE,
        include_str!("luau_authors/world.test.luau"),
        include_str!("luau_authors/world-extra.luau"),
    ]
    .map(String::from);
    let source = String::from_iter(scripts.map(|path| fs::read_to_string(path).unwrap()).chain(world));
    let mut unused = Vec::new();
    for definition in reference::definitions() {
        for member in &definition.members {
            let name = member.name;
            let uses = [format!(".{name}"), format!(":{name}"), format!("{name} = ")];
            if !name.starts_with('[') && !uses.iter().any(|written| source.contains(written)) {
                unused.push(format!("{}.{name}", definition.name));
            }
        }
    }
    assert_eq!(unused, [""; 0]);
}
