//! A bot's answers follow from its seed and its questions.

use super::bench::*;
use vivarium_bots::{Bot, Cause, Limits};
use vivarium_sync::Input;

/// Code that uses 5 fuel for each of `rounds`.
fn busy(rounds: &str) -> String {
    format!(
        "(local $left i32) (local.set $left {rounds})
        (loop $again (br_if $again (local.tee $left (i32.add (local.get $left) (i32.const -1)))))"
    )
}

#[test]
fn memory_is_kept_within_a_game_and_never_between_games() {
    let program = load(&source("count"));
    let (mut first, mut second) = (program.instance(7), program.instance(7));
    assert_eq!([(); 3].map(|()| action(first.ask(&duel()))), [0, 1, 2]);
    assert_eq!(action(second.ask(&duel())), 0);
    drop((first, second));
    assert_eq!(action(program.instance(7).ask(&duel())), 0);
}

#[test]
fn the_seed_fixes_every_source_of_randomness() {
    let program = load(&source("dice"));
    let moves = |seed| {
        let mut bot = program.instance(seed);
        [(); 32].map(|()| action(bot.ask(&duel())))
    };
    assert_eq!(moves(1), moves(1));
    assert_ne!(moves(1), moves(2));
    assert!((0..4).all(|direction| moves(1).contains(&direction)));
}

#[test]
fn saved_fuel_does_not_carry_over() {
    // The longer the question, the more it works.
    let work = busy("(select (i32.const 1500000) (i32.const 1) (i32.gt_u (local.get $length) (i32.const 198)))");
    let mut bot = load(&text_bot("", &format!("{work} (i32.const 0)"))).instance(0);
    assert!((0..5).all(|_| bot.ask(&duel()).fuel < 100));
    assert_fails(&bot.ask(&duel_after(&[], "00", "22")), Cause::Fuel, "fuel");
}

#[test]
fn each_move_has_the_whole_allowance() {
    let mut bot = load(&text_bot("", &format!("{} (i32.const 0)", busy("(i32.const 700000)")))).instance(0);
    let answers = [(); 3].map(|()| bot.ask(&duel()));
    assert!(answers[0].inputs.is_ok() && answers[0].fuel > limits().fuel_per_move / 2, "{answers:?}");
    assert!(answers.iter().all(|answer| *answer == answers[0]), "{answers:?}");
}

#[test]
fn the_hosts_work_counts_against_the_same_allowance() {
    let ask =
        |fuel_per_move| load_with(Limits { fuel_per_move, ..limits() }, &source("stdout")).instance(0).ask(&duel());
    let needed = ask(1_000_000).fuel;
    assert!(needed > 2000 && ask(needed).inputs.is_ok(), "{needed}");
    assert_fails(&ask(needed - 1), Cause::Fuel, "fuel");
}

#[test]
fn start_up_has_a_larger_allowance_of_its_own() {
    let starting = |rounds| {
        let start = format!("(func $start {}) (start $start)", busy(&format!("(i32.const {rounds})")));
        first_answer(&text_bot(&start, "(i32.const 0)"))
    };
    let answer = starting(2_000_000);
    assert!(answer.inputs.is_ok() && answer.fuel < 100, "{answer:?}");
    assert_fails(&starting(5_000_000), Cause::Fuel, "at start-up");
}

#[test]
fn nan_has_the_same_bits_on_every_processor() {
    // x86 would set the sign.
    let zero = "(f32.load (i32.const 0))";
    let code = format!("(i32.eq (i32.reinterpret_f32 (f32.div {zero} {zero})) (i32.const 0x7fc00000))");
    assert_eq!(action(first_answer(&text_bot("", &code))), 1);
}

#[test]
fn a_move_names_its_step_and_none_is_made_out_of_turn() {
    let mut bot = load(&source("count")).instance(0);
    let mut question = duel_after(&[], "00", "22");
    let turn = question.seat.turn.take();
    assert_eq!(bot.ask(&question).inputs, Ok(vec![]));
    question.seat.turn = turn;
    assert_eq!(bot.ask(&question).inputs, Ok(vec![Input::Act { action: 0, step: Some(3) }]));
}
