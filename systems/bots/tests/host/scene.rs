//! The answers of the world `scene`, written straight into a bot's memory.

use super::bench::*;
use vivarium_bots::{Answer, Cause, MAX_INPUTS};
use vivarium_sync::{Input, UNIT, Vec2};

/// Where the list of inputs starts, and the bytes for each: its case, then its value from byte 8.
const LIST: usize = 256;
const STRIDE: usize = 24;

fn answer_of(count: usize, inputs: &[(u8, Vec<u8>)]) -> Answer {
    let data = |at: usize, bytes: &[u8]| {
        format!("(data (i32.const {at}) \"{}\")", bytes.iter().map(|byte| format!("\\{byte:02x}")).collect::<String>())
    };
    let mut fields = data(0, &words(&[LIST as i32, count as i32])) + &data(8, &words(&[-3, 5]));
    for (index, (case, value)) in inputs.iter().enumerate() {
        fields += &(data(LIST + index * STRIDE, &[*case]) + &data(LIST + index * STRIDE + 8, value));
    }
    first_answer(&rewritten("scene-loop", &fields, "(i32.const 0)"))
}

fn words(values: &[i32]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

fn vector(x: f64, y: f64) -> Vec<u8> {
    [x.to_le_bytes(), y.to_le_bytes()].concat()
}

#[test]
fn every_kind_of_input_arrives_in_fixed_point_and_acts_name_the_turn() {
    let given = [
        (0, vector(1.5, f64::NAN)),
        (1, words(&[3])),
        (2, words(&[8, 1, 1])),
        (3, vector(f64::INFINITY, -1e300)),
        (4, words(&[12, 2])),
    ];
    let expected = vec![
        Input::Steer(Vec2::new(UNIT * 3 / 2, 0)),
        Input::Act { action: 3, step: Some(1) },
        Input::Paint { cells: vec![(-3, 5)], alive: true },
        Input::Look(Vec2::new(i32::MAX, i32::MIN)),
        Input::Game(vec![5, 0]),
    ];
    assert_eq!(answer_of(given.len(), &given).inputs, Ok(expected));
}

#[test]
fn an_answer_that_is_too_large_or_makes_no_sense_is_a_bad_move() {
    assert_eq!(answer_of(MAX_INPUTS, &[]).inputs.unwrap().len(), MAX_INPUTS);
    assert_fails(&answer_of(MAX_INPUTS + 1, &[]), Cause::BadMove, "17 inputs");
    assert_fails(&answer_of(100_000, &[]), Cause::BadMove, "too much data");
    assert_fails(&answer_of(1 << 30, &[]), Cause::BadMove, "cannot be read");
    assert_fails(&answer_of(1, &[(4, words(&[0, 1000]))]), Cause::BadMove, "limit is 900");
    assert_fails(&answer_of(1, &[(1, words(&[4]))]), Cause::BadMove, "action 4");
    assert_fails(&answer_of(1, &[(1, words(&[65536]))]), Cause::BadMove, "action 65536");
    assert_fails(&answer_of(1, &[(9, vec![])]), Cause::BadMove, "cannot be read");
}

#[test]
fn a_bot_with_no_room_for_its_question_has_trapped() {
    let cramped = edited(&source("scene-loop"), "(memory (export \"memory\") 64)", "(memory (export \"memory\") 1)");
    assert_fails(&first_answer(&cramped), Cause::Trap, "no room");
}
