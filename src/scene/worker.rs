//! One thread of the scene host: gives its rooms the time, their posts and their bots' answers.

use super::journal::Pen;
use super::log::Book;
use super::troupe::{Cue, Question, Reply};
use super::{Batch, LiveRoom, RoomPlan};
use crate::bus::{Bus, Letter};
use crate::center::{Directory, Hub};
use crate::clock::Clock;
use crate::metrics::RoomMetrics;
use crate::random;
use anyhow::Context;
use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Duration;
use vivarium_bots::{Answer, Pool};
use vivarium_sim::Games;

/// A thread with nothing due looks this often whether it should stop, or open a room.
const IDLE: Duration = Duration::from_millis(100);
/// A room that waits for its log or for the store is looked at this often.
const PAUSED: Duration = Duration::from_millis(20);
/// The most posts taken before the clock is looked at again.
const MAX_POSTS_A_TURN: usize = 256;

pub struct Opening {
    pub plan: RoomPlan,
    pub metrics: RoomMetrics,
}

struct Hosted {
    live: LiveRoom,
    book: Arc<Book>,
    /// Its place in the agenda.
    due: Option<Duration>,
}

type Addressed = (Arc<str>, Cue, Reply);

pub struct Worker {
    games: Games,
    clock: Clock,
    pen: Pen,
    bus: Bus,
    pool: Arc<Pool>,
    directory: Arc<Directory>,
    hub: Arc<Hub>,
    /// Holds at most one reply for each bot.
    replies: (Sender<Addressed>, Receiver<Addressed>),
    rooms: HashMap<Arc<str>, Hosted>,
    /// The room that has waited longest goes first, so overload slows all of them alike.
    agenda: BTreeSet<(Duration, Arc<str>)>,
}

impl Worker {
    pub fn new(
        games: Games,
        clock: Clock,
        pen: Pen,
        bus: Bus,
        pool: Arc<Pool>,
        directory: Arc<Directory>,
        hub: Arc<Hub>,
    ) -> Self {
        let (replies, rooms, agenda) = (mpsc::channel(), HashMap::new(), BTreeSet::new());
        Self { games, clock, pen, bus, pool, directory, hub, replies, rooms, agenda }
    }

    pub fn open(&mut self, Opening { plan, metrics }: Opening) -> anyhow::Result<()> {
        let (name, book) = (plan.name.clone(), Arc::new(Book::of(&plan, metrics)));
        let (live, batch) = LiveRoom::open(self.games.clone(), plan, random::number())
            .with_context(|| format!("cannot open the room {name}"))?;
        book.metrics.open.inc();
        self.pass_on(&book, batch);
        self.rooms.insert(name.clone(), Hosted { live, book, due: None });
        self.schedule(&name);
        Ok(())
    }

    fn open_or_close(&mut self, opening: Opening) {
        let name = opening.plan.name.clone();
        if let Err(error) = self.open(opening) {
            tracing::error!("{error:#}");
            self.close(&name);
        }
    }

    fn close(&self, name: &str) {
        self.bus.unsubscribe_room(name);
        self.directory.close(name);
    }

    fn schedule(&mut self, name: &Arc<str>) {
        if let Some(hosted) = self.rooms.get_mut(name).filter(|hosted| hosted.due.is_none()) {
            let now = self.clock.now();
            hosted.due =
                hosted.live.due(now).map(|due| if hosted.book.is_paused() { due.max(now + PAUSED) } else { due });
            self.agenda.extend(hosted.due.map(|due| (due, name.clone())));
        }
    }

    pub fn run(mut self, letters: &Receiver<Letter>, openings: &Receiver<Opening>, stopping: &AtomicBool) {
        while !stopping.load(Ordering::Relaxed) {
            let wait = self.agenda.first().map_or(IDLE, |(due, _)| due.saturating_sub(self.clock.now()).min(IDLE));
            let first = letters.recv_timeout(wait);
            let posts: Vec<_> = first.into_iter().chain(letters.try_iter().take(MAX_POSTS_A_TURN)).collect();
            openings.try_iter().for_each(|opening| self.open_or_close(opening));
            for letter in posts {
                if let Some(hosted) = self.rooms.get_mut(&letter.room) {
                    hosted.live.take_post(self.clock.now(), &letter.bytes);
                    self.schedule(&letter.room);
                }
            }
            // An answer waits for its room's next tick anyway, so it need not wake the thread.
            for (name, cue, reply) in self.replies.1.try_iter() {
                if let Some(hosted) = self.rooms.get_mut(&name) {
                    hosted.live.take_reply(self.clock.now(), cue, reply);
                }
            }
            if self.agenda.first().is_some_and(|(due, _)| *due <= self.clock.now())
                && let Some((_, name)) = self.agenda.pop_first()
            {
                self.work(&name);
                self.schedule(&name);
            }
        }
    }

    fn work(&mut self, name: &Arc<str>) {
        let Some(hosted) = self.rooms.get_mut(name) else { return };
        let began = self.clock.now();
        hosted.due = None;
        if hosted.book.is_paused() {
            return hosted.live.pause(began);
        }
        let (batch, book) = (hosted.live.work(began), hosted.book.clone());
        if let Some(is_late) = batch.late {
            book.metrics.count_tick(began, self.clock.now() - began, is_late);
        }
        let is_over = batch.is_last;
        self.pass_on(&book, batch);
        if is_over {
            self.end(name);
        }
    }

    fn pass_on(&self, book: &Arc<Book>, mut batch: Batch) {
        // Before the journal, so that both know of a seat by the time its client does.
        batch.seated.take().into_iter().for_each(|seated| self.directory.note(&book.room, seated));
        self.hub.characters.take(&book.spec.game, std::mem::take(&mut batch.saves));
        let questions = std::mem::take(&mut batch.questions);
        self.pen.write(book, batch);
        questions.into_iter().for_each(|question| self.ask(&book.room, question));
    }

    fn ask(&self, room: &Arc<str>, Question { cue, owner, bot, perception }: Question) {
        let (name, replies) = (room.clone(), self.replies.0.clone());
        // A failed bot's memory is freed here, off the tick's thread.
        let done = move |bot, answer: Answer| {
            drop(replies.send((name, cue, Reply::Answered(answer.inputs.is_ok().then_some(bot), answer))));
        };
        if let Err(bot) = self.pool.submit(owner, bot, perception, done) {
            drop(self.replies.0.send((room.clone(), cue, Reply::Unasked(*bot))));
        }
    }

    /// A room that is not on demand begins its next game.
    fn end(&mut self, name: &str) {
        let Some(Hosted { live, book, .. }) = self.rooms.remove(name) else { return };
        book.metrics.open.dec();
        let mut plan = live.into_plan();
        if plan.on_demand {
            return self.close(name);
        }
        plan.spec.seed = plan.spec.seed.wrapping_add(1);
        // A room that was resumed kept the rules that it began with.
        plan.spec.rules_version =
            self.games.spec(&plan.spec.game, &plan.spec.rules).map_or(plan.spec.rules_version, |it| it.rules_version);
        self.open_or_close(Opening { plan, metrics: book.metrics.clone() });
    }
}
