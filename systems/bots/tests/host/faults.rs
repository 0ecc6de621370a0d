//! Each way of going wrong is stopped, and given its true cause.

use super::bench::*;
use std::time::Duration;
use vivarium_bots::{Bot, Cause, Failure, Limits};

#[test]
fn each_misbehaving_bot_fails_with_its_true_cause_and_stays_failed() {
    for (name, cause, words) in [
        ("loop", Cause::Fuel, "all of its 5000000 fuel"),
        ("scene-loop", Cause::Fuel, "fuel"),
        ("print", Cause::Fuel, "fuel"),
        ("recurse", Cause::Trap, "stack overflow"),
        ("allocate", Cause::Memory, "more than 16 MB"),
        ("trap", Cause::Trap, "(in next-move)"),
        ("four", Cause::BadMove, "answered 4"),
    ] {
        let mut bot = load(&source(name)).instance(0);
        let (first, second) = (bot.ask(&duel()), bot.ask(&duel()));
        assert_fails(&first, cause, words);
        assert_eq!((second.inputs, second.fuel), (first.inputs, 0), "{name}");
    }
}

#[test]
fn no_number_outside_0_to_3_is_a_move() {
    for number in [-1, 256, 65536, i32::MIN] {
        assert_fails(
            &first_answer(&text_bot("", &format!("(i32.const {number})"))),
            Cause::BadMove,
            &number.to_string(),
        );
    }
}

#[test]
fn endless_printing_leaves_a_bounded_log() {
    let log = first_answer(&source("print")).log;
    assert!(log.starts_with("again and again\nagain and again\n"), "{log}");
    assert!(log.ends_with("more bytes were dropped]\n") && log.len() < limits().log_bytes_per_move + 50, "{log}");
}

#[test]
fn printing_huge_lines_is_paid_for_by_the_byte() {
    let answer = first_answer(&edited(&source("print"), "(i32.const 15)", "(i32.const 60000)"));
    assert_fails(&answer, Cause::Fuel, "fuel");
    let dropped: u64 = answer.log.rsplit_once('[').unwrap().1.split(' ').next().unwrap().parse().unwrap();
    assert!(dropped < limits().fuel_per_move, "{dropped}");
}

#[test]
fn standard_output_is_logged_with_the_move_that_wrote_it() {
    let mut bot = load(&source("stdout")).instance(0);
    assert_eq!([bot.ask(&duel()).log, bot.ask(&duel()).log], ["hello\n", "hello\n"]);
}

#[test]
fn a_sleep_is_over_at_once() {
    assert_eq!(action(first_answer(&source("sleep"))), 0);
}

#[test]
fn handles_that_are_never_dropped_run_out() {
    let leaking =
        edited(&source("stdout"), "(call $write", "(loop $again (drop (call $stdout)) (br $again)) (call $write");
    assert_fails(&first_answer(&leaking), Cause::Memory, "handles");
}

#[test]
fn the_memory_limit_is_shared_by_all_memories() {
    let with_pages = |pages| first_answer(&text_bot(&format!("(memory 128) (memory {pages})"), "(i32.const 0)"));
    assert_eq!(action(with_pages(127)), 0);
    assert_fails(&with_pages(128), Cause::Memory, "at start-up");
}

#[test]
fn tables_and_instances_are_bounded() {
    let growing = "(loop $again (br_if $again (i32.ge_s (table.grow (ref.null func) (i32.const 9999)) (i32.const 0))))";
    assert_fails(
        &first_answer(&text_bot("(table 1 funcref)", &format!("{growing} (unreachable)"))),
        Cause::Memory,
        "tables",
    );
    let crowd = format!("(core module $none) {} (core module $bot", "(core instance (instantiate $none))".repeat(300));
    assert_fails(&first_answer(&edited(&source("trap"), "(core module $bot", &crowd)), Cause::Memory, "instance count");
}

#[test]
fn a_refusal_that_the_bot_survived_does_not_explain_a_later_trap() {
    let code = "(if (global.get $asked) (then (unreachable))) (global.set $asked (memory.grow (i32.const 9999))) (i32.const 0)";
    let mut bot = load(&text_bot("(global $asked (mut i32) (i32.const 0))", code)).instance(0);
    assert_eq!(action(bot.ask(&duel())), 0);
    assert_fails(&bot.ask(&duel()), Cause::Trap, "unreachable");
}

#[test]
#[cfg(target_os = "linux")]
fn a_failed_bots_memory_returns_even_while_its_instance_is_kept() {
    let resident_mb = || {
        let status = std::fs::read_to_string("/proc/self/status").unwrap();
        status.split_once("VmRSS:").unwrap().1.split_whitespace().next().unwrap().parse::<usize>().unwrap() >> 10
    };
    let (program, before) = (load(&source("allocate")), resident_mb());
    let mut bots: Vec<_> = (0..32).map(|seed| program.instance(seed)).collect();
    bots.iter_mut().for_each(|bot| assert_fails(&bot.ask(&duel()), Cause::Memory, "16 MB"));
    // Together they touched 500 MB. The margin is for the tests that run beside this one.
    assert!(resident_mb() < before + 200, "from {before} MB to {} MB", resident_mb());
}

#[test]
fn the_deadline_stops_a_bot_that_fuel_does_not() {
    let limits = Limits { fuel_per_move: u64::MAX, deadline: Duration::from_millis(20), ..limits() };
    assert_fails(&load_with(limits, &source("loop")).instance(0).ask(&duel()), Cause::Timeout, "20ms");
}

#[test]
fn a_question_that_makes_no_sense_is_not_the_bots_fault() {
    let mut question = duel();
    question.notices.clear();
    assert!(matches!(load(&source("count")).instance(0).ask(&question).inputs, Err(Failure::Host(_))));
}
