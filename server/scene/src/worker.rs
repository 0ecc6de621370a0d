//! One thread of the scene host: gives its rooms the time, their posts and their bots' answers.

use crate::bots::{BotId, Question, Reply};
use crate::costly::{COSTLY, CostlyWork};
use crate::log::RoomInfo;
use crate::scheduler::{Group, Scheduler};
use crate::{Batch, LiveRoom, RoomPlan, TickSink};
use anyhow::Context;
use bytes::Bytes;
use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Duration;
use vivarium_base::clock::{Clock, wall_time};
use vivarium_base::metrics::RoomMetrics;
use vivarium_base::platform::Platform;
use vivarium_base::random;
use vivarium_bots::{Answer, Pool, Stopwatch};
use vivarium_bus::{Delivered, Mailbox, Subscription};
use vivarium_replay::Record;
use vivarium_sim::{Games, RoomError};

/// A thread with nothing due looks this often whether it should stop.
const IDLE: Duration = Duration::from_millis(100);
/// A room that waits for its log or for the store is looked at this often.
const PAUSED: Duration = Duration::from_millis(20);
/// The most posts taken before the clock is looked at again.
const MAX_POSTS_A_TURN: usize = 256;
/// The most posts kept for a room that is on another thread. Gates repeat what is dropped.
const MAX_HELD_POSTS: usize = 1024;
/// A room counts as costly for this long after its last costly work, which may be a snapshot that comes now and then.
const COSTLY_FOR: Duration = Duration::from_secs(30);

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
    /// `None` while another thread builds it or works on it.
    live: Option<Box<LiveRoom>>,
    book: Arc<RoomInfo>,
    posts: Subscription,
    group: Group,
    /// What came for it while it was on another thread.
    held_posts: Vec<Bytes>,
    held_replies: Vec<(BotId, Reply)>,
    is_leaving: bool,
    /// The processor time that its last work took.
    cost: Duration,
    costly_until: Duration,
}

/// A piece of a room's work that is done: its building, or a turn.
struct Done {
    outcome: Result<(Box<LiveRoom>, Batch), RoomError>,
    began: Duration,
    took: Duration,
    cost: Duration,
}

impl Done {
    fn measure(clock: Clock, work: impl FnOnce(Duration) -> Result<(Box<LiveRoom>, Batch), RoomError>) -> Self {
        let (began, stopwatch) = (clock.now(), Stopwatch::start());
        let outcome = work(began);
        let took = clock.now() - began;
        // Processor time leaves out what a busy machine adds. The clock that was given still bounds it.
        Self { outcome, began, took, cost: stopwatch.elapsed().min(took) }
    }
}

type Addressed = (Arc<str>, BotId, Reply);
type Returned = (Arc<str>, std::thread::Result<Done>);

/// What all the workers of one host share.
#[derive(Clone)]
pub struct Tools {
    pub games: Games,
    pub clock: Clock,
    pub pen: Arc<dyn TickSink>,
    pub pool: Arc<Pool>,
    pub costly: Arc<CostlyWork>,
}

pub struct Worker {
    tools: Tools,
    /// Its own, by which other threads wake it.
    address: Mailbox,
    /// Holds at most one reply for each bot.
    replies: (Sender<Addressed>, Receiver<Addressed>),
    /// The rooms that come back from other threads.
    returns: (Sender<Returned>, Receiver<Returned>),
    rooms: HashMap<Arc<str>, Hosted>,
    agenda: Scheduler,
}

impl Worker {
    pub fn new(tools: Tools, address: Mailbox) -> Self {
        let (replies, returns) = (mpsc::channel(), mpsc::channel());
        Self { tools, address, replies, returns, rooms: HashMap::new(), agenda: Scheduler::default() }
    }

    pub fn take(&mut self, task: Task) -> anyhow::Result<()> {
        match task {
            Task::Open(opening) => self.open(*opening)?,
            Task::HandOver(name) => self.hand_over(&name),
        }
        Ok(())
    }

    fn hand_over(&mut self, name: &Arc<str>) {
        if let Some(away) = self.rooms.get_mut(name).filter(|hosted| hosted.live.is_none()) {
            away.is_leaving = true;
        } else if let Some(Hosted { live: Some(live), book, .. }) = self.remove(name) {
            self.pass_on(&book, live.hand_over());
            self.tools.pen.close(name);
        }
    }

    fn open(&mut self, Opening { plan, metrics, posts }: Opening) -> anyhow::Result<()> {
        let name = plan.name.clone();
        let is_users = plan.origin.as_ref().is_some_and(|origin| origin.opener.is_some());
        // Nothing is known yet of the ticks of a room that is costly to build, so it starts out as costly.
        let is_costly = self.tools.costly.is_costly_to_build(&plan.family) && (is_users || !self.agenda.is_empty());
        let hosted = Hosted {
            live: None,
            book: Arc::new(RoomInfo::of(&plan, metrics)),
            posts,
            group: (plan.family.clone(), is_users),
            held_posts: Vec::new(),
            held_replies: Vec::new(),
            is_leaving: false,
            cost: Duration::ZERO,
            costly_until: Duration::ZERO,
        };
        hosted.book.metrics.open.inc();
        self.rooms.insert(name.clone(), hosted);
        let (games, costly, instance) = (self.tools.games.clone(), self.tools.costly.clone(), random::number());
        self.run(&name, is_costly, move |clock| {
            let family = plan.family.clone();
            let open = |_| LiveRoom::open(games, plan, instance).map(|(live, batch)| (Box::new(live), batch));
            let done = Done::measure(clock, open);
            costly.note_build(&family, done.cost);
            done
        })
    }

    /// Does a piece of a room's work: here and now, or on another thread if it `is_costly`.
    fn run(
        &mut self,
        name: &Arc<str>,
        is_costly: bool,
        work: impl FnOnce(Clock) -> Done + Send + 'static,
    ) -> anyhow::Result<()> {
        let clock = self.tools.clock;
        if !is_costly {
            return self.finish(name, work(clock));
        }
        let (name, returns, address) = (name.clone(), self.returns.0.clone(), self.address.clone());
        self.tools.costly.submit(self.rooms[&name].group.1, move || {
            drop(returns.send((name, catch_unwind(AssertUnwindSafe(|| work(clock))))));
            address.wake();
        });
        Ok(())
    }

    fn finish(&mut self, name: &Arc<str>, Done { outcome, began, took, cost }: Done) -> anyhow::Result<()> {
        let opened = outcome.inspect_err(|_| {
            self.remove(name);
            self.tools.pen.close(name);
        });
        let (mut live, batch) = opened.with_context(|| format!("cannot open the room {name}"))?;
        let Some(hosted) = self.rooms.get_mut(name) else { return Ok(()) };
        let now = self.tools.clock.now();
        hosted.held_posts.drain(..).for_each(|post| live.take_post(now, &post));
        hosted.held_replies.drain(..).for_each(|(cue, reply)| live.take_reply(now, cue, reply));
        hosted.live = Some(live);
        hosted.cost = cost;
        if cost > COSTLY {
            hosted.costly_until = now + COSTLY_FOR;
        }
        if let Some(is_late) = batch.late {
            hosted.book.metrics.count_tick(began, took, is_late);
        }
        let (book, is_leaving, is_over) = (hosted.book.clone(), hosted.is_leaving, batch.is_last);
        self.pass_on(&book, batch);
        if is_over {
            self.end(name)?;
        }
        if is_leaving {
            self.hand_over(name);
        }
        self.schedule(name);
        Ok(())
    }

    fn remove(&mut self, name: &Arc<str>) -> Option<Hosted> {
        let hosted = self.rooms.remove(name)?;
        self.agenda.remove(name);
        hosted.book.metrics.open.dec();
        Some(hosted)
    }

    fn schedule(&mut self, name: &Arc<str>) {
        let Some(hosted) = self.rooms.get(name).filter(|_| !self.agenda.has(name)) else { return };
        let now = self.tools.clock.now();
        if let Some(due) = hosted.live.as_ref().and_then(|live| live.due(now)) {
            let due = if hosted.book.is_paused() { due.max(now + PAUSED) } else { due };
            // A costly room's work is done elsewhere.
            self.agenda.add(name, &hosted.group, due, hosted.cost.min(COSTLY));
        }
    }

    /// Waits for posts, and lets at most one room work.
    pub fn turn(&mut self, letters: &Receiver<Delivered>, tasks: &Receiver<Task>) {
        let wait = self.agenda.next_due().map_or(IDLE, |due| due.saturating_sub(self.tools.clock.now()).min(IDLE));
        let first = Platform::OS.receive(letters, wait);
        let posts: Vec<_> = first.into_iter().chain(letters.try_iter().take(MAX_POSTS_A_TURN)).collect();
        tasks.try_iter().for_each(|task| log_failure(self.take(task)));
        while let Ok((name, done)) = self.returns.1.try_recv() {
            // A game's panic is caught in its room. Any other ends this thread, as it would have here.
            log_failure(self.finish(&name, done.unwrap_or_else(|panic| resume_unwind(panic))));
        }
        for letter in posts {
            match self.rooms.get_mut(&letter.room) {
                Some(Hosted { live: Some(live), .. }) => live.take_post(self.tools.clock.now(), &letter.bytes),
                Some(away) if away.held_posts.len() < MAX_HELD_POSTS => away.held_posts.push(letter.bytes),
                _ => continue,
            }
            self.schedule(&letter.room);
        }
        // An answer waits for its room's next tick anyway, so it need not wake the thread.
        for (name, cue, reply) in self.replies.1.try_iter() {
            match self.rooms.get_mut(&name) {
                Some(Hosted { live: Some(live), .. }) => live.take_reply(self.tools.clock.now(), cue, reply),
                Some(away) => away.held_replies.push((cue, reply)),
                None => {}
            }
        }
        if let Some(name) = self.agenda.pop(self.tools.clock.now()) {
            log_failure(self.work(&name));
        }
    }

    fn work(&mut self, name: &Arc<str>) -> anyhow::Result<()> {
        let Some(hosted) = self.rooms.get_mut(name) else { return Ok(()) };
        let now = self.tools.clock.now();
        if hosted.book.is_paused() {
            hosted.live.iter_mut().for_each(|live| live.pause(now));
            self.schedule(name);
            return Ok(());
        }
        let Some(mut live) = hosted.live.take() else { return Ok(()) };
        // A room of the operator's that has the thread to itself holds nobody up.
        let is_costly = now < hosted.costly_until && (hosted.group.1 || !self.agenda.is_empty());
        self.run(name, is_costly, move |clock| {
            Done::measure(clock, |now| {
                let batch = live.work(now);
                Ok((live, batch))
            })
        })
    }

    fn pass_on(&self, book: &Arc<RoomInfo>, mut batch: Batch) {
        for record in &mut batch.records {
            if let Record::Snapshot { unix_ms, .. } | Record::Clock { unix_ms, .. } = record {
                *unix_ms = wall_time().as_millis() as u64;
            }
        }
        let questions = std::mem::take(&mut batch.questions);
        self.tools.pen.write(book, batch);
        questions.into_iter().for_each(|question| self.ask(&book.room, question));
    }

    fn ask(&self, room: &Arc<str>, Question { cue, owner, bot, perception }: Question) {
        let (name, replies) = (room.clone(), self.replies.0.clone());
        // A failed bot's memory is freed here, off the tick's thread.
        let done = move |bot, answer: Answer| {
            drop(replies.send((name, cue, Reply::Answered(answer.inputs.is_ok().then_some(bot), answer))));
        };
        if let Err(bot) = self.tools.pool.submit(owner, bot, perception, done) {
            drop(self.replies.0.send((room.clone(), cue, Reply::Unasked(*bot))));
        }
    }

    /// A room that is not on demand begins its next game.
    fn end(&mut self, name: &Arc<str>) -> anyhow::Result<()> {
        let Some(Hosted { live: Some(live), book, posts, .. }) = self.remove(name) else { return Ok(()) };
        let mut plan = live.into_plan();
        if plan.on_demand {
            self.tools.pen.close(name);
            return Ok(());
        }
        plan.spec.seed = plan.spec.seed.wrapping_add(1);
        // A room that was resumed kept the rules that it began with.
        plan.spec.rules_version = self
            .tools
            .games
            .spec(&plan.spec.game, &plan.spec.rules)
            .map_or(plan.spec.rules_version, |it| it.rules_version);
        self.open(Opening { plan, metrics: book.metrics.clone(), posts })
    }
}

fn log_failure(outcome: anyhow::Result<()>) {
    if let Err(error) = outcome {
        tracing::error!("{error:#}");
    }
}
