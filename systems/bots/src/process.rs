//! Bots that are processes, in live rooms. The kernel shares the processor between them, so they need no [`Pool`](crate::Pool).

use crate::{Answer, BotFactory, Budget};
use std::io;
use std::sync::Arc;
use std::sync::mpsc::{Sender, channel};
use vivarium_sync::Perception;

type Done = Box<dyn FnOnce(Answer) + Send>;

/// One game's right to run some processes. It ends when the last clone is dropped.
#[derive(Clone)]
pub struct ProcessPermit {
    _held: Arc<Held>,
}

struct Held {
    budget: Budget,
    count: usize,
}

impl Drop for Held {
    fn drop(&mut self) {
        self.budget.give_back_processes(self.count);
    }
}

impl ProcessPermit {
    /// A game takes all that it needs at once, so that no two can wait for each other.
    pub fn take(budget: &Budget, count: usize) -> Option<Self> {
        budget.take_processes(count).then(|| Self { _held: Held { budget: budget.clone(), count }.into() })
    }
}

/// A bot on a thread of its own, since a sandbox ends with the thread that started it. Dropping it ends both.
pub struct ProcessBot(Sender<(Perception, Done)>);

impl ProcessBot {
    pub fn start(factory: Arc<dyn BotFactory>, seed: u64, permit: ProcessPermit) -> io::Result<Self> {
        let (sender, questions) = channel::<(Perception, Done)>();
        std::thread::Builder::new().name("process bot".into()).spawn(move || {
            crate::thread::lower_priority();
            let _permit = permit;
            let mut bot = factory.start(seed);
            for (perception, done) in questions {
                done(bot.ask(&perception));
            }
        })?;
        Ok(Self(sender))
    }

    /// It never blocks. The bot comes back with its answer, so it has one question at a time.
    pub fn ask(self, perception: Perception, done: impl FnOnce(Self, Answer) + Send + 'static) {
        let questions = self.0.clone();
        drop(questions.send((perception, Box::new(move |answer| done(self, answer)))));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Limits;

    #[test]
    fn a_game_takes_all_its_processes_or_none_and_gives_them_back_at_its_end() {
        let budget = Budget::new(&Limits { processes: 3, ..Limits::default() });
        let room = ProcessPermit::take(&budget, 2).unwrap();
        let its_bot = room.clone();
        drop(room);
        assert!(ProcessPermit::take(&budget, 2).is_none() && ProcessPermit::take(&budget, 1).is_some());
        drop(its_bot);
        assert!(ProcessPermit::take(&budget, 3).is_some());
    }
}
