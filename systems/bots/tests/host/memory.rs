//! Bots that share a total of memory wait for it, and cannot tell.

use super::bench::*;
use std::sync::mpsc;
use std::time::Duration;
use vivarium_bots::{Bot, Failure, Host, Instance, Limits, Pool, Program, Usage};
use vivarium_snake_tools::in_process_host;

/// Bots of 16 MB, in the least total that there can be.
fn host() -> Host {
    in_process_host(Limits { total_memory_bytes: 0, ..limits() }).unwrap()
}

/// Takes 15 MB, a page at a time, and answers 1.
fn glutton(host: &Host) -> Program {
    let code = "(loop $again
        (if (i32.lt_s (memory.grow (i32.const 1)) (i32.const 0)) (then (unreachable)))
        (br_if $again (i32.lt_u (memory.size) (i32.const 240))))
        (i32.const 1)";
    host.load(&binary(&text_bot("", code))).unwrap()
}

/// Bots that hold all of the shared part that games of turns can have, and the reserve.
fn crowd(host: &Host) -> [Instance; 2] {
    [false, true].map(|has_turns| {
        let mut bot = glutton(host).instance_in(&host.budget().claim(has_turns), None, 0);
        assert_eq!(action(bot.ask(&duel())), 1);
        bot
    })
}

#[test]
fn a_bot_that_waits_for_memory_holds_no_thread_and_answers_as_it_would_alone() {
    let host = host();
    let program = glutton(&host);
    let pool = Pool::start(1).unwrap();
    let (sender, answers) = mpsc::channel();
    let ask = |owner, bot| {
        let sender = sender.clone();
        pool.submit(owner, bot, duel(), move |_, answer| sender.send((owner, answer)).unwrap()).unwrap();
    };
    let others = crowd(&host);
    (1..=8).for_each(|owner| ask(owner, program.instance_in(&host.budget().claim(true), Some(owner), 0)));
    while host.budget().usage().waiting < 8 {
        std::thread::yield_now();
    }
    ask(0, program.instance(0));
    let (first, alone) = answers.recv().unwrap();
    assert_eq!((first, host.budget().usage().waiting), (0, 8));

    drop(others);
    for _ in 1..=8 {
        assert_eq!(answers.recv_timeout(Duration::from_secs(60)).unwrap().1, alone);
    }
    drop(pool);
    assert_eq!(host.budget().usage(), Usage { bytes: 0, waiting: 0 });
}

#[test]
fn a_bot_that_cannot_or_need_not_wait_any_longer_is_not_blamed() {
    let host = host();
    let _others = crowd(&host);
    let before = host.budget().usage();
    let bot = |has_turns| glutton(&host).instance_in(&host.budget().claim(has_turns), None, 0);
    let in_real_time = bot(false).ask(&duel());
    assert!(
        matches!(&in_real_time.inputs, Err(Failure::Host(why)) if why.contains("total_memory_mb")),
        "{in_real_time:?}"
    );
    let abandoned = bot(true).ask_unless(&duel(), || host.budget().usage().waiting == 1);
    assert!(matches!(abandoned.inputs, Err(Failure::Host(_))), "{abandoned:?}");
    assert_eq!(host.budget().usage(), before);
}

#[test]
fn a_thousand_duels_of_house_bots_play_at_once_in_the_default_total() {
    let host = in_process_host(Limits::default()).unwrap();
    let program = host.house("flood").unwrap().unwrap();
    let claims = Vec::from_iter((0..1000).map(|_| host.budget().claim(true)));
    let mut bots =
        Vec::from_iter(claims.iter().flat_map(|claim| [0, 1].map(|seed| program.instance_in(claim, None, seed))));
    for bot in &mut bots {
        action(bot.ask_unless(&duel(), || host.budget().usage().waiting > 0));
    }
    assert!(host.budget().usage().bytes > 2000 << 16 && !claims.iter().any(|claim| claim.has_reserve()));
}
