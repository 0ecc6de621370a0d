//! Bots in a game that has fields, secrets, commands, a panel and walls.

pub mod bazaar;

use crate::harness::{BOTS, games};
use serde_json::json;
use std::collections::BTreeSet;
use vivarium_bots::{Bot, Instance};
use vivarium_sim::{Entry, Room};
use vivarium_sync::{PlayerId, Role, Run, UNIT, UserId, Vec2};

fn fixture(name: &str, seed: u64) -> Instance {
    let component = std::fs::read(format!("{}/tests/fixtures/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap();
    BOTS.load(&component).unwrap().instance(seed)
}

fn wanderer(seed: u64) -> Instance {
    BOTS.house("wanderer").unwrap().unwrap().instance(seed)
}

/// All that the bot of `room-2.c` logs of the first view of a `player`.
fn told(room: &Room, player: u32) -> BTreeSet<String> {
    let log = fixture("room-2.wasm", 0).ask(&room.perception(PlayerId(player)).unwrap()).log;
    log.lines().filter(|line| !line.starts_with("game ")).map(String::from).collect()
}

/// What a `viewer` may know of a `player` in the bazaar.
fn facts(viewer: u32, player: u32) -> Vec<String> {
    let mut facts = vec![
        format!("trader {player} has 2 bytes"),
        format!("trader {player} health={}", 10 + player),
        format!("seat {player} title=sir {player}"),
    ];
    if viewer % 2 == player % 2 {
        facts.push(format!("trader {player} plan={player}.0,{player}.0"));
        facts.push(format!("seat {player} signal=@{player}"));
        facts.push(format!("trap {player} has 0 bytes"));
    }
    if viewer == player {
        facts.push(format!("team {}", player % 2));
        facts.extend([
            format!("trader {player} purse.gold={}", 100 + player),
            format!("trader {player} purse.is_open=yes"),
        ]);
        facts.extend(["hand=1", "hand.0.fruit=pear"].map(|field| format!("seat {player} {field}")));
        facts.extend([format!("seat {player} hand.0.count={player}"), format!("panel Stall: For {player}")]);
        facts.extend(
            ["room 0 day=-3", "row Apple 5", "button 0 Buy: buy apple", "button 1 Dear: grey"].map(String::from),
        );
    }
    facts
}

#[test]
fn a_bot_in_a_room_is_given_all_that_it_may_see_and_no_secret() {
    // With frames and without, as each has its own way to the bodies.
    for run in [Some(Run { instance: 1, epoch: 0 }), None] {
        let room = bazaar::room(run);
        for viewer in 1..=3 {
            assert_eq!(told(&room, viewer), (1..=3).flat_map(|player| facts(viewer, player)).collect());
        }
    }
}

#[test]
fn a_bot_reads_the_schema_and_sends_a_command_in_each_way() {
    let played = bazaar::play(&mut fixture("room-2.wasm", 0), 1);
    for line in [
        "game throw throw type 4\n",
        "game give items 0..32\ngame give items.* type 8\ngame give items.*.fruit up to pear\ngame give items.*.count 1..9\n",
        "game give note? 0..200\n",
        "game buy is for panels\ngame body health 0..255\n",
        "game seat hand.*.count 0..255\ngame room day -32768..32767\n",
        "game walls 10x8 of 4.0, 16 solid\n",
    ] {
        assert!(played.log.contains(line), "{line:?} is not in\n{}", played.log);
    }
    let gift = json!({"to": 1, "items": [{"fruit": "pear", "count": 2}], "note": null, "via": null});
    assert_eq!(
        json!(played.commands),
        json!({"give": [gift], "throw": [Vec2::from_units(6.0, 6.5)], "buy": ["apple"]})
    );
}

#[test]
fn bots_of_version_1_play_a_game_with_fields_and_commands() {
    for file in ["scene-1.wasm", "wanderer-1.wasm"] {
        let played = bazaar::play(&mut fixture(file, 0), 100);
        // The first is the grazer, which moves only a ball.
        let has_moved = played.places.iter().any(|place| *place != played.places[0]);
        assert_eq!(has_moved, file == "wanderer-1.wasm");
        assert!(played.commands.is_empty());
    }
}

#[test]
fn the_wanderer_sends_every_command_and_goes_round_walls() {
    for seed in 0..5 {
        let played = bazaar::play(&mut wanderer(seed), 1200);
        assert_eq!(Vec::from_iter(played.commands.keys()), ["buy", "give", "throw"]);
        assert!(played.commands["buy"].iter().all(|fruit| fruit == "apple"), "the other button is greyed out");
        let has_all =
            |gift: &serde_json::Value| gift["items"][1].is_object() && gift["note"].is_string() && gift["via"].is_u64();
        assert!(played.commands["give"].iter().any(has_all));

        let longest_stop = played.places.chunk_by(|one, next| one == next).map(<[Vec2]>::len).max();
        let tiles = BTreeSet::from_iter(played.places.iter().map(|place| (place.x / (4 * UNIT), place.y / (4 * UNIT))));
        assert!(longest_stop < Some(30) && tiles.len() > 32, "stopped for {longest_stop:?}, on {} tiles", tiles.len());
    }
}

#[test]
fn in_a_game_with_no_commands_or_walls_the_wanderer_plays_as_that_of_version_1() {
    let mut room = Room::new(&games(), &games().spec("balls", "world = 200").unwrap(), None).unwrap();
    room.step(&[Entry::Join { user: UserId(1), name: "wanderer".into(), role: Role::Bot }]).unwrap();
    let mut bots = [wanderer(3), fixture("wanderer-1.wasm", 3)];
    let player = PlayerId(1);
    for question in 1..=300 {
        let perception = room.perception(player).unwrap();
        let [new, old] = bots.each_mut().map(|bot| bot.ask(&perception).inputs.unwrap());
        assert_eq!(new, old);
        let entries = (16 * question..).zip(new).map(|(number, input)| Entry::Input { player, number, input });
        room.step(&Vec::from_iter(entries)).unwrap();
    }
}

#[test]
fn the_game_is_not_copied_at_each_question() {
    let mut perception = bazaar::room(None).perception(PlayerId(1)).unwrap();
    let largest = vivarium_sync::Walls::new(Vec2::splat(UNIT), 1024, 1024, |_, _| false).unwrap();
    std::sync::Arc::make_mut(&mut perception.manifest).walls = Some(largest);
    let mut bot = wanderer(0);
    let [first, second] = [(); 2].map(|()| bot.ask(&perception));
    assert!(first.inputs.is_ok() && first.fuel > 1 << 20 && second.fuel < 200_000, "{first:?}, {second:?}");
}
