//! The house bots. How well they play is tested on the whole product.

use super::bench::*;
use ring::digest::{SHA256, digest};
use std::{fs, path::Path, sync::LazyLock};
use vivarium_bots::{Bot, HOUSE, Host, Limits, Program, World};
use vivarium_snake_tools::in_process_host;
use vivarium_sync::{Body, BodyId, Input, KindStyle, Manifest, Perception, PlayerId, Shape, UNIT, Vec2};

fn house(name: &str) -> Program {
    static HOST: LazyLock<Host> = LazyLock::new(|| in_process_host(Limits::default()).unwrap());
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
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../systems/bots/house");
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
fn each_has_its_world_and_a_duel_bot_plays_no_other_game() {
    for &(name, world) in HOUSE {
        let program = house(name);
        assert_eq!(program.world(), world);
        assert!(program.plays(&duel().manifest));
        assert_eq!(
            program.plays(&Manifest::new("balls", Vec2::splat(100), 30)),
            matches!(world, World::Scene | World::Room)
        );
    }
    assert!(in_process_host(limits()).unwrap().house("nobody").is_none());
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

/// Where a grazer of radius 8 in the middle of a world steers, among bodies given as kind, offset along x and radius.
fn grazer_steers(others: &[(&str, i32, i32)]) -> Vec2 {
    // Not in the order of Balls, as it must find them by name.
    let kinds = ["rock", "virus", "pellet", "ball"];
    let mut manifest = Manifest::new("balls", Vec2::splat(200 * UNIT), 30);
    manifest.kinds = kinds.map(|name| KindStyle::new(name, Shape::Disc, [0; 3])).into();
    let body = |(&(name, offset, radius), id): (&(&str, i32, i32), u32)| {
        let kind = kinds.iter().position(|&kind| kind == name).unwrap() as u8;
        let mut body = Body::new(BodyId(id.into()), kind, Vec2::new((100 + offset) * UNIT, 100 * UNIT), radius * UNIT);
        body.owner = (name == "ball").then_some(PlayerId(id));
        body
    };
    let bodies = [("ball", 0, 8)].iter().chain(others).zip(1..).map(body).collect();
    let mut question = Perception { manifest: manifest.into(), player: PlayerId(1), bodies, ..duel() };
    question.seat.top_speed = 10 * UNIT;
    match house("grazer").instance(0).ask(&question).inputs.unwrap()[..] {
        [Input::Steer(velocity)] => velocity,
        ref other => panic!("not one steer: {other:?}"),
    }
}

#[test]
fn a_grazer_eats_hunts_flees_and_goes_round() {
    let (left, right) = (Vec2::new(-10 * UNIT, 0), Vec2::new(10 * UNIT, 0));
    let pellet = ("pellet", 40, 1);
    assert_eq!(grazer_steers(&[("pellet", -50, 1), pellet]), right);
    assert_eq!(grazer_steers(&[pellet, ("ball", -45, 4)]), left);
    assert_eq!(grazer_steers(&[pellet, ("ball", 25, 12)]), left);
    assert_eq!(grazer_steers(&[pellet, ("ball", 25, 8)]), right);
    for obstacle in ["rock", "virus"] {
        assert_eq!(grazer_steers(&[pellet, (obstacle, 14, 6)]), Vec2::new(0, 10 * UNIT), "{obstacle}");
    }
}
