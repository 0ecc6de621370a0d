//! Bots to test with, and questions to ask them.

use vivarium_bots::{Answer, Bot, Cause, Failure, Limits, Program};
use vivarium_snake::Position;
use vivarium_snake_tools::in_process_host;
use vivarium_sync::{Input, Perception};

/// What `loop.wat` and `scene-loop.wat` do, for replacing.
const LOOP: &str = "(loop $again (br $again))\n      (unreachable)";

/// Small, so that running out is quick.
pub fn limits() -> Limits {
    Limits { fuel_per_move: 5_000_000, startup_fuel: 20_000_000, memory_bytes: 16 << 20, ..Limits::default() }
}

pub fn source(name: &str) -> String {
    std::fs::read_to_string(format!("{}/../../systems/bots/tests/bots/{name}.wat", env!("CARGO_MANIFEST_DIR")))
        .unwrap()
        .replace('\r', "")
}

#[track_caller]
pub fn edited(source: &str, from: &str, to: &str) -> String {
    assert!(source.contains(from), "no {from} in {source}");
    source.replace(from, to)
}

/// One of the two looping bots with other code, and with more `fields` in its core module.
pub fn rewritten(name: &str, fields: &str, code: &str) -> String {
    edited(&source(name), &format!("{LOOP})"), &format!("{code}) {fields}"))
}

pub fn text_bot(fields: &str, code: &str) -> String {
    rewritten("loop", fields, code)
}

pub fn binary(source: &str) -> Vec<u8> {
    wat::parse_str(source).unwrap()
}

pub fn load_with(limits: Limits, source: &str) -> Program {
    in_process_host(limits).unwrap().load(&binary(source)).unwrap()
}

pub fn load(source: &str) -> Program {
    load_with(limits(), source)
}

/// Side A's question on the standard board, with no inner walls but these.
pub fn duel_after(walls: &[(usize, usize)], mine: &str, theirs: &str) -> Perception {
    let is_wall = |(row, column)| row % 12 == 0 || column % 13 == 0 || walls.contains(&(row, column));
    let map: String = (0..13 * 14).map(|at| if is_wall((at / 14, at % 14)) { '1' } else { '0' }).collect();
    let (position, side) = Position::from_text(&format!("{map}#11#1#({mine})#1#12#({theirs})")).unwrap();
    position.perception(side)
}

pub fn duel() -> Perception {
    duel_after(&[], "", "")
}

pub fn first_answer(source: &str) -> Answer {
    load(source).instance(0).ask(&duel())
}

#[track_caller]
pub fn action(answer: Answer) -> u16 {
    match answer.inputs.unwrap()[..] {
        [Input::Act { action, .. }] => action,
        ref other => panic!("not one move: {other:?}"),
    }
}

#[track_caller]
pub fn assert_fails(answer: &Answer, expected: Cause, words: &str) {
    let matches =
        matches!(&answer.inputs, Err(Failure::Bot { cause, detail }) if *cause == expected && detail.contains(words));
    assert!(matches, "expected {expected} and {words:?}, got {:?}", answer.inputs);
}
