//! The house bots. How well they play is tested on the whole product.

use crate::bench::*;
use ring::digest::{SHA256, digest};
use std::{fs, path::Path, sync::LazyLock};
use vivarium_bots::{Bot, HOUSE, Host, Limits, Program, World};
use vivarium_sync::{Manifest, Perception, Vec2};

fn house(name: &str) -> Program {
    static HOST: LazyLock<Host> = LazyLock::new(|| Host::in_process(Limits::default()).unwrap());
    HOST.house(name).unwrap().unwrap()
}

fn moves_by_seed(name: &str, question: &Perception) -> Vec<u16> {
    let mut moves: Vec<_> = (0..12).map(|seed| action(house(name).instance(seed).ask(question))).collect();
    moves.sort_unstable();
    moves.dedup();
    moves
}

#[test]
fn the_built_files_are_of_the_present_source() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("house");
    let stored = include_str!("../../built/sources.sha256");
    let advice = "run systems/bots/house/rebuild, and commit what it writes";
    for (hash, name) in stored.lines().map(|line| line.split_once("  ").unwrap()) {
        let text = fs::read_to_string(folder.join(name)).unwrap().replace("\r\n", "\n");
        assert_eq!(hex::encode(digest(&SHA256, text.as_bytes())), hash, "{name} has changed: {advice}");
    }
    for part in ["bots", "src", "wrap/src"] {
        for file in fs::read_dir(folder.join(part)).unwrap() {
            let name = format!("{part}/{}", file.unwrap().file_name().display());
            assert!(!name.ends_with(".rs") || stored.contains(&name), "{name} is new: {advice}");
        }
    }
}

#[test]
fn each_has_its_world_and_only_a_scene_bot_plays_any_game() {
    for &(name, world) in HOUSE {
        let program = house(name);
        assert_eq!(program.world(), world);
        assert!(program.plays(&duel().manifest));
        assert_eq!(program.plays(&Manifest::new("balls", Vec2::splat(100), 30)), world == World::Scene);
    }
    assert!(Host::in_process(limits()).unwrap().house("nobody").is_none());
}

#[test]
fn first_free_takes_the_first_free_cell_and_random_takes_any() {
    let question = duel_after(&[(9, 2), (3, 11)], "10", "32");
    assert_eq!(moves_by_seed("first-free", &question), [1]);
    assert_eq!(moves_by_seed("random", &question), [1, 3]);
}

#[test]
fn flood_and_search_keep_out_of_a_dead_end() {
    let question = duel_after(&[(10, 2), (9, 2), (8, 1), (2, 11), (3, 11), (4, 12)], "", "");
    assert_eq!(moves_by_seed("first-free", &question), [0]);
    assert_eq!(moves_by_seed("flood", &question), [1]);
    assert_eq!(moves_by_seed("search", &question), [1]);
}

#[test]
fn search_stays_well_within_its_fuel() {
    let answer = house("search").instance(0).ask(&duel());
    assert!(answer.inputs.is_ok() && answer.fuel < Limits::default().fuel_per_move / 10, "{answer:?}");
}
