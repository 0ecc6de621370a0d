//! One thread of the scene host: gives its rooms the time, their posts and their bots' answers.

use super::log::Book;
use super::troupe::{Cue, Question, Reply};
use super::{Batch, LiveRoom, Pen, RoomPlan};
use crate::bus::{Letter, Subscription};
use crate::clock::{Clock, wall_time};
use crate::metrics::RoomMetrics;
use crate::{random, threads};
use anyhow::Context;
use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Duration;
use vivarium_bots::{Answer, Pool};
use vivarium_replay::Record;
use vivarium_sim::Games;

/// A thread with nothing due looks this often whether it should stop.
const IDLE: Duration = Duration::from_millis(100);
/// A room that waits for its log or for the store is looked at this often.
const PAUSED: Duration = Duration::from_millis(20);
/// The most posts taken before the clock is looked at again.
const MAX_POSTS_A_TURN: usize = 256;

pub struct Opening {
    pub plan: RoomPlan,
    pub metrics: RoomMetrics,
    pub posts: Subscription,
}

pub enum Task {
    Open(Box<Opening>),
    HandOver(Arc<str>),
}

struct Hosted {
    live: LiveRoom,
    book: Arc<Book>,
    posts: Subscription,
    /// Its place in the agenda.
    due: Option<Duration>,
}

type Addressed = (Arc<str>, Cue, Reply);

pub struct Worker {
    games: Games,
    clock: Clock,
    pen: Arc<dyn Pen>,
    pool: Arc<Pool>,
    /// Holds at most one reply for each bot.
    replies: (Sender<Addressed>, Receiver<Addressed>),
    rooms: HashMap<Arc<str>, Hosted>,
    /// The room that has waited longest goes first, so overload slows all of them alike.
    agenda: BTreeSet<(Duration, Arc<str>)>,
}

impl Worker {
    pub fn new(games: Games, clock: Clock, pen: Arc<dyn Pen>, pool: Arc<Pool>) -> Self {
        let (replies, rooms, agenda) = (mpsc::channel(), HashMap::new(), BTreeSet::new());
        Self { games, clock, pen, pool, replies, rooms, agenda }
    }

    pub fn take(&mut self, task: Task) -> anyhow::Result<()> {
        match task {
            Task::Open(opening) => self.open(*opening)?,
            Task::HandOver(name) => {
                if let Some(Hosted { live, book, .. }) = self.remove(&name) {
                    self.pass_on(&book, live.hand_over());
                    self.pen.close(&name);
                }
            }
        }
        Ok(())
    }

    fn open(&mut self, Opening { plan, metrics, posts }: Opening) -> anyhow::Result<()> {
        let (name, book) = (plan.name.clone(), Arc::new(Book::of(&plan, metrics)));
        let opened = LiveRoom::open(self.games.clone(), plan, random::number()).inspect_err(|_| self.pen.close(&name));
        let (live, batch) = opened.with_context(|| format!("cannot open the room {name}"))?;
        book.metrics.open.inc();
        self.pass_on(&book, batch);
        self.rooms.insert(name.clone(), Hosted { live, book, posts, due: None });
        self.schedule(&name);
        Ok(())
    }

    fn remove(&mut self, name: &Arc<str>) -> Option<Hosted> {
        let hosted = self.rooms.remove(name)?;
        hosted.due.into_iter().for_each(|due| _ = self.agenda.remove(&(due, name.clone())));
        hosted.book.metrics.open.dec();
        Some(hosted)
    }

    fn schedule(&mut self, name: &Arc<str>) {
        if let Some(hosted) = self.rooms.get_mut(name).filter(|hosted| hosted.due.is_none()) {
            let now = self.clock.now();
            hosted.due =
                hosted.live.due(now).map(|due| if hosted.book.is_paused() { due.max(now + PAUSED) } else { due });
            self.agenda.extend(hosted.due.map(|due| (due, name.clone())));
        }
    }

    /// Waits for posts, and lets at most one room work.
    pub fn turn(&mut self, letters: &Receiver<Letter>, tasks: &Receiver<Task>) {
        let wait = self.agenda.first().map_or(IDLE, |(due, _)| due.saturating_sub(self.clock.now()).min(IDLE));
        let first = threads::receive(letters, wait);
        let posts: Vec<_> = first.into_iter().chain(letters.try_iter().take(MAX_POSTS_A_TURN)).collect();
        tasks.try_iter().filter_map(|task| self.take(task).err()).for_each(|error| tracing::error!("{error:#}"));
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
        for record in &mut batch.records {
            if let Record::Snapshot { unix_ms, .. } | Record::Clock { unix_ms, .. } = record {
                *unix_ms = wall_time().as_millis() as u64;
            }
        }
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
        if_simulated!(|machine| machine.ask(bot, &perception, done));
        if let Err(bot) = self.pool.submit(owner, bot, perception, done) {
            drop(self.replies.0.send((room.clone(), cue, Reply::Unasked(*bot))));
        }
    }

    /// A room that is not on demand begins its next game.
    fn end(&mut self, name: &Arc<str>) {
        let Some(Hosted { live, book, posts, .. }) = self.remove(name) else { return };
        let mut plan = live.into_plan();
        if plan.on_demand {
            return self.pen.close(name);
        }
        plan.spec.seed = plan.spec.seed.wrapping_add(1);
        // A room that was resumed kept the rules that it began with.
        plan.spec.rules_version =
            self.games.spec(&plan.spec.game, &plan.spec.rules).map_or(plan.spec.rules_version, |it| it.rules_version);
        self.open(Opening { plan, metrics: book.metrics.clone(), posts })
            .unwrap_or_else(|it| tracing::error!("{it:#}"));
    }
}
