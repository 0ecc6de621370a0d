//! The pool is bounded and fair, and outlasts whatever runs in it.

use super::bench::*;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Duration;
use vivarium_bots::{Answer, Bot, Cause, Limits, MAX_QUEUED, MAX_QUEUED_PER_OWNER, Pool, Program};

/// A bot that nothing would ever stop.
fn stuck(name: &str) -> Program {
    load_with(Limits { fuel_per_move: u64::MAX, deadline: Duration::MAX, ..limits() }, &source(name))
}

/// A pool of one thread.
struct Desk {
    pool: Pool,
    sender: Sender<(u64, Answer)>,
    answers: Receiver<(u64, Answer)>,
}

impl Desk {
    fn new() -> Self {
        let (sender, answers) = mpsc::channel();
        Self { pool: Pool::start(1).unwrap(), sender, answers }
    }

    fn ask(&self, owner: u64, program: &Program) -> bool {
        let sender = self.sender.clone();
        self.pool
            .submit(owner, program.instance(0), duel(), move |_, answer| drop(sender.send((owner, answer))))
            .is_ok()
    }

    /// Keeps the thread from working until the result is dropped.
    fn pause(&self, program: &Program) -> Sender<()> {
        let ((resume, resumed), (arrive, arrived)) = (mpsc::channel(), mpsc::channel());
        let wait = move |_, _| arrive.send(()).map(|()| resumed.recv().unwrap_or(())).unwrap();
        self.pool.submit(0, program.instance(0), duel(), wait).unwrap();
        arrived.recv().unwrap();
        resume
    }
}

#[test]
fn stuck_bots_hold_up_nobody_on_one_thread_and_do_not_keep_it_from_stopping() {
    let (desk, quick) = (Desk::new(), load(&source("count")));
    for program in [stuck("loop"), stuck("print"), stuck("scene-loop")] {
        assert!((0..4).all(|owner| desk.ask(owner, &program)));
    }
    for owner in (0..8).cycle().take(40) {
        desk.ask(owner, &quick);
        let (answered, answer) = desk.answers.recv().unwrap();
        assert_eq!((answered, action(answer)), (owner, 0));
    }
    let Desk { pool, sender, answers } = desk;
    drop((pool, sender));
    assert!(answers.recv().is_err());
}

#[test]
fn a_long_move_is_the_same_in_a_busy_pool_as_alone() {
    let desk = Desk::new();
    desk.ask(1, &stuck("loop"));
    for name in ["print", "allocate", "dice"] {
        let program = load(&source(name));
        desk.ask(2, &program);
        assert_eq!(desk.answers.recv().unwrap().1, program.instance(0).ask(&duel()), "{name}");
    }
}

#[test]
fn an_owner_with_many_questions_does_not_go_before_one_with_few() {
    let (desk, quick) = (Desk::new(), load(&source("count")));
    let paused = desk.pause(&quick);
    (0..100).for_each(|_| assert!(desk.ask(1, &quick)));
    (0..3).for_each(|_| assert!(desk.ask(2, &quick)));
    drop(paused);
    assert_eq!(desk.answers.iter().take(7).map(|(owner, _)| owner).collect::<Vec<_>>(), [1, 2, 1, 2, 1, 2, 1]);
}

#[test]
fn the_queue_is_bounded_and_one_owner_cannot_fill_it() {
    let (desk, quick) = (Desk::new(), load(&source("count")));
    let paused = desk.pause(&quick);
    let accepted = |owner| (0..=MAX_QUEUED).take_while(|_| desk.ask(owner, &quick)).count();
    assert_eq!(accepted(1), MAX_QUEUED_PER_OWNER);
    assert_eq!((2..10).map(accepted).sum::<usize>(), MAX_QUEUED - MAX_QUEUED_PER_OWNER);
    drop(paused);
    assert_eq!(desk.answers.recv().unwrap().0, 1);
    assert!(desk.ask(1, &quick));
}

#[test]
fn the_instance_comes_back_with_its_memory() {
    let (pool, (sender, answers)) = (Pool::start(2).unwrap(), mpsc::channel());
    let mut bot = load(&source("count")).instance(0);
    for expected in 0..4 {
        let sender = sender.clone();
        pool.submit(1, bot, duel(), move |bot, answer| sender.send((bot, answer)).unwrap()).unwrap();
        let returned = answers.recv().unwrap();
        assert_eq!(action(returned.1), expected);
        bot = returned.0;
    }
    assert_fails(&bot.ask(&duel()), Cause::BadMove, "answered 4");
}

#[test]
fn a_panic_in_done_leaves_the_thread_working() {
    let (desk, quick) = (Desk::new(), load(&source("count")));
    desk.pool.submit(1, quick.instance(0), duel(), |_, _| panic!("on purpose")).unwrap();
    desk.ask(1, &quick);
    assert_eq!(action(desk.answers.recv().unwrap().1), 0);
}
