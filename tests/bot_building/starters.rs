//! Every starter is made, built and played.

use super::*;
use crate::bots_with_fields::bazaar;
use crate::harness::games;
use vivarium_bots::{Limits, World};
use vivarium_sim::vocabulary::{PlayerId, Role, UserId, Vec2};
use vivarium_sim::{Entry, Room};
use vivarium_workshop::{Loaded, Trust, Workshop};

fn duel(language: &str) {
    let author = Author::new();
    author.succeed(&format!("bot new mine --lang {language}"));
    assert_eq!(author.succeed("bot build mine --json").json()[0]["world"], "duel");
    let play = |bot| author.succeed(&format!("match {bot} random --games 100 --seed 1 --json")).json().remove(0);
    let result = play("mine");
    let forfeits = result["forfeits"][0].as_object().unwrap();
    assert!(forfeits.values().all(|count| count == 0) && result["wins"][0].as_u64() > Some(60), "{result}");
    assert_eq!(play("mine.wasm")["digest"], result["digest"]);

    let board = format!("{0}{1}{0}#11#1#()#1#12#()", "1".repeat(14), "10000000000001".repeat(11));
    let asked = author.succeed(&format!("bot ask mine --input {board}"));
    assert!((asked.out + &asked.err).contains("going "));
}

fn load(author: &Author, bot: &Path) -> Loaded {
    let host = vivarium_snake_tools::in_process_host(Limits::default()).unwrap();
    Workshop::new(host, author.path("cache")).load_path(bot, Trust::Stranger).unwrap()
}

/// Builds a game's starter in the sandbox and plays it for 600 ticks. Returns one of its seat's values, and its log.
fn play(language: &str, [starter, game]: [&str; 2], rules: &str, value: &str) -> (i64, String) {
    let author = Author::new();
    author.succeed(&format!("bot new mine --lang {language} --game {starter}"));
    author.succeed("bot build mine --sandbox");
    let loaded = load(&author, &author.path("mine"));
    assert_eq!(loaded.world, World::Room);

    let mut room = Room::new(&games(), &games().spec(game, rules).unwrap(), None).unwrap();
    room.step(&[Entry::Join { user: UserId(1), name: loaded.name, role: Role::Bot }]).unwrap();
    let (mut bot, player, mut log) = (loaded.factory.start(1), PlayerId(1), String::new());
    for number in 1..=200 {
        let answer = bot.ask(&room.perception(player).unwrap());
        log += &answer.log;
        let inputs = (16 * number..).zip(answer.inputs.unwrap());
        let entries = Vec::from_iter(inputs.map(|(number, input)| Entry::Input { player, number, input }));
        for entries in [&entries[..], &[], &[]] {
            room.step(entries).unwrap();
        }
    }
    let place = room.manifest().seat_values.iter().position(|name| name == value).unwrap();
    (room.viewer(player).unwrap().seat.values[place], log)
}

fn balls(language: &str) {
    let (mass, log) = play(language, ["balls"; 2], "world = 200\nrock_area = 0", "mass");
    assert!(mass >= 30 && log.starts_with("tick 1: after pellet "), "mass {mass}: {log}");
}

fn life(language: &str) {
    let (cells, log) = play(language, ["life"; 2], "start = 'empty'", "cells");
    assert!(cells >= 30 && log.starts_with("tick 1: planting at "), "{cells} cells: {log}");
}

/// It knows nothing of Balls, but what is nearest there is mostly a pellet.
fn any(language: &str) {
    let rules = "world = 200\nrock_area = 0\nvirus_area = 0";
    let (mass, log) = play(language, ["any", "balls"], rules, "mass");
    assert!(mass >= 20 && log.starts_with("tick 1: after a pellet"), "mass {mass}: {log}");
}

fn fields(language: &str) {
    let author = Author::new();
    author.succeed(&format!("bot new mine --lang {language} --game any"));
    let played = bazaar::play(load(&author, &author.path("mine")).factory.start(1).as_mut(), 100);
    assert!(played.log.starts_with("tick 1: after a trap\nmy health is 11\n"), "{}", played.log);
    assert_eq!(played.commands["throw"][0], serde_json::json!(Vec2::from_units(18.0, 6.0)));
}

/// The source is that of a released starter.
fn version_1(language: &str) {
    let file = match language {
        "rust" => "bot.rs",
        "python" => "bot.py",
        "javascript" => "bot.js",
        _ => "bot.c",
    };
    let loaded = load(&Author::new(), &Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/scene-1").join(file));
    assert_eq!(loaded.world, World::Scene);
    let played = bazaar::play(loaded.factory.start(1).as_mut(), 3);
    assert!(played.log.starts_with("tick 1: after a ") && played.places[1] != played.places[0], "{}", played.log);
}

macro_rules! starters {
    ($($language:ident: $needs:literal),*) => {$(
        mod $language {
            #[test]
            #[ignore = $needs]
            fn beats_random() {
                super::duel(stringify!($language));
            }

            #[test]
            #[ignore = $needs]
            fn grows_in_balls() {
                super::balls(stringify!($language));
            }

            #[test]
            #[ignore = $needs]
            fn grows_in_life() {
                super::life(stringify!($language));
            }

            #[test]
            #[ignore = $needs]
            fn plays_a_game_that_it_does_not_know() {
                super::any(stringify!($language));
            }

            #[test]
            #[ignore = $needs]
            fn reads_a_field_and_sends_a_command() {
                super::fields(stringify!($language));
            }

            #[test]
            #[ignore = $needs]
            fn source_for_the_world_scene_still_plays() {
                super::version_1(stringify!($language));
            }
        }
    )*};
}

starters!(
    rust: "needs bubblewrap and Rust's wasm target",
    c: "needs bubblewrap and clang",
    javascript: "needs bubblewrap and componentize-qjs",
    python: "needs bubblewrap and componentize-py"
);

#[test]
#[ignore = "needs Rust's wasm target"]
fn rust_takes_one_file_or_a_crate_with_other_crates() {
    let author = Author::new();
    author.succeed("bot new mine --lang rust");
    let source = fs::read_to_string(author.path("mine/src/lib.rs")).unwrap();
    author.write("alone.rs", &source);
    assert_eq!(author.succeed("bot build alone.rs --json").json()[0]["file"], "alone.wasm");
    author.write(
        "wrong.rs",
        "wit_bindgen::generate!({ inline: \"package a:b; world w { export greet: func(); }\" });
        struct B; impl Guest for B { fn greet() {} } export!(B);",
    );
    assert_refused(&author.run("bot build wrong.rs"), "it exports greet, but a bot exports");

    let manifest = fs::read_to_string(author.path("mine/Cargo.toml")).unwrap();
    author.write("mine/Cargo.toml", manifest.replace("[dependencies]", "[dependencies]\nhex = '0.4'"));
    author.write("mine/src/lib.rs", source + "pub fn unused() -> String { hex::encode([1]) }");
    author.succeed("bot build mine");

    // A trusted bot is built where it is, so it can use a crate outside its folder.
    author.write("other/Cargo.toml", "[package]\nname = 'other'\nedition = '2024'");
    author.write("other/src/lib.rs", "compile_error!(\"the other crate was reached\");");
    author.write("own/Cargo.toml", "[package]\nname = 'own'\n[dependencies]\nother.path = '../other'");
    author.write("own/src/lib.rs", "");
    assert_refused(&author.run("bot build own --trust"), "the other crate was reached");
}
