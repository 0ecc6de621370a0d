//! A room that is being played: posts and time in, log records and frames out.

use crate::awaited::Awaited;
use crate::bots::{BotId, Printed, Question, Reply, RoomBots};
use crate::closing::Closing;
use crate::entries::EntryQueue;
use crate::lineup::Lineup;
use crate::saved::Saved;
use crate::tick_clock::TickClock;
use crate::{Pairing, RoomPlan, report};
use bytes::Bytes;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use vivarium_base::lock;
use vivarium_base::metrics::RoomMetrics;
use vivarium_bus::message::PRESENCE_INTERVAL;
use vivarium_bus::message::{self, RoomRequest, RoomRequests};
use vivarium_replay::Record;
use vivarium_sim::{Entry, Games, Panic, Room, RoomError, Save};
use vivarium_store::GameResult;
use vivarium_sync::{Event, Role, Run, Tick, UserId};

/// After a panic a room waits this long, and twice as long after each further one, up to the longest.
const FIRST_BACKOFF: Duration = Duration::from_millis(100);
const LONGEST_BACKOFF: Duration = Duration::from_secs(30);
/// A room that has run this long without a panic starts again from the first backoff.
const FORGIVEN_AFTER: Duration = Duration::from_secs(60);
/// A room that cannot get past one tick in this many tries is given up, and a new one takes its name.
const MAX_TRIES_AT_A_TICK: u32 = 4;

/// What one piece of a room's work gave. The frames must wait until the records are written.
pub struct Batch {
    pub run: Run,
    /// Their times of day are left for the worker to fill in.
    pub records: Vec<Record>,
    pub frames: Vec<Bytes>,
    /// The last tick made.
    pub tick: Tick,
    /// People and bots. Unknown while the room is restarting.
    pub players: Option<(usize, usize)>,
    /// If it has changed: the people who play.
    pub seated: Option<Vec<UserId>>,
    pub finished: Option<GameResult>,
    /// What has changed of characters' progress.
    pub saves: Vec<Save>,
    /// If they may have changed: the rules that differ from the first ones.
    pub rules: Option<String>,
    /// Each is to be put to its bot, and the reply given to [`LiveRoom::take_reply`].
    pub questions: Vec<Question>,
    pub printed: Vec<Printed>,
    /// The room is over, and must be dropped.
    pub is_last: bool,
    /// If this work made a tick: whether it began late.
    pub late: Option<bool>,
    /// Whoever writes the log sets this to have a snapshot in the room's next batch, as only that can begin a segment.
    pub(super) snapshot_wanted: Arc<AtomicBool>,
    panics: u64,
}

impl Batch {
    /// Once its records are written.
    pub fn show_in(&self, metrics: &RoomMetrics) {
        metrics.panics.inc_by(self.panics);
        metrics.tick.set(self.tick);
        if let Some((people, bots)) = self.players {
            metrics.players.set(people as i64);
            metrics.bots.set(bots as i64);
        }
        if let Some(rules) = &self.rules {
            lock(&metrics.recent).changed_rules.clone_from(rules);
        }
    }
}

/// The way back to the last good tick.
#[derive(Default)]
struct Checkpoint {
    snapshot: Bytes,
    entries_since: Vec<Vec<Entry>>,
    tick: Tick,
    hash: u64,
}

#[derive(Clone, Copy)]
struct Setback {
    at: Duration,
    wait: Duration,
    /// The last good tick, and how often the one after it has been tried.
    tick: Tick,
    tries: u32,
}

enum State {
    /// With no metronome, it is asleep.
    Running(Box<Room>, Option<TickClock>),
    /// Until this time.
    Down(Duration),
    /// Restored, and this many ticks on from the snapshot. It takes one tick a turn, so that the other rooms on its
    /// thread keep theirs.
    Recovering(Box<Room>, usize),
}

pub struct LiveRoom {
    games: Games,
    plan: RoomPlan,
    run: Run,
    state: State,
    desk: EntryQueue,
    awaited: Awaited,
    troupe: RoomBots,
    closing: Closing,
    /// By an admin.
    is_dismissed: bool,
    saved: Saved,
    lineup: Lineup,
    checkpoint: Checkpoint,
    snapshot_wanted: Arc<AtomicBool>,
    keyframe_wanted: bool,
    last_panic: Option<Setback>,
}

fn people(room: &Room) -> Vec<UserId> {
    room.roster().filter(|it| it.role.is_person_playing()).map(|it| it.user).collect()
}

/// The first entries of a game between two known sides. `bots` are the joins of those that are bots.
fn seat_sides(stakes: &Pairing, bots: Vec<Entry>) -> Vec<Entry> {
    let mut bots = bots.into_iter();
    let join = |((user, by_bot), name): ((UserId, bool), &String)| match by_bot {
        true => bots.next(),
        false => Some(Entry::Join { user, name: name.clone(), role: Role::Player }),
    };
    stakes.accounts().zip(stakes.sides.iter().map(|side| &side.name)).filter_map(join).collect()
}

impl LiveRoom {
    /// The batch opens the room's log, or its next segment. A room that is resumed keeps its own instance.
    pub fn open(games: Games, mut plan: RoomPlan, instance: u64) -> Result<(Self, Batch), RoomError> {
        let resumed = plan.resumed.take();
        let instance = plan.stakes().map_or(instance, |stakes| stakes.instance);
        let run = resumed.as_ref().map_or(Run { instance, epoch: 0 }, |resumed| resumed.run);
        let room = match &resumed {
            Some(resumed) => Room::restore(&games, &plan.spec, Some(run), &resumed.snapshot)?,
            None => Room::new(&games, &plan.spec, Some(run))?,
        };
        let mut live = Self {
            games,
            troupe: RoomBots::new(run.instance, &plan.bots),
            closing: Closing::default(),
            is_dismissed: false,
            saved: Saved::default(),
            lineup: Lineup::of(&room),
            snapshot_wanted: Arc::default(),
            plan,
            run,
            state: State::Down(Duration::ZERO),
            desk: EntryQueue::default(),
            awaited: Awaited::default(),
            checkpoint: Checkpoint::default(),
            keyframe_wanted: false,
            last_panic: None,
        };
        let mut batch = live.empty_batch();
        if resumed.is_some() {
            tracing::debug!(room = &*live.plan.name, tick = room.tick(), "the room goes on from its log");
            live.desk.adopt(room.roster());
            live.troupe.adopt(&room);
            live.awaited = Awaited::after_restart(&room);
            // Gates that have outlasted its last host need one.
            live.keyframe_wanted = true;
            // The server may have stopped before it had written these.
            batch.saves =
                live.saved.changes(room.progress().map(|it| Save { progress: it.clone(), has_left: false }).collect());
        }
        if let Some(stakes) = live.plan.stakes().filter(|_| room.tick() == 0) {
            live.awaited = Awaited::sides(stakes);
        }
        batch.tick = room.tick();
        live.state = live.begin_run(Box::new(room), &mut batch);
        Ok((live, batch))
    }

    pub fn take_post(&mut self, now: Duration, bytes: &[u8]) {
        let post: RoomRequests = match message::open(bytes) {
            Ok(post) => post,
            Err(error) => return tracing::warn!(room = &*self.plan.name, %error, "dropped a post"),
        };
        let is_asleep = matches!(&self.state, State::Running(room, _) if !self.has_work(room));
        for ask in post.asks {
            match ask {
                RoomRequest::Keyframe => self.keyframe_wanted = true,
                RoomRequest::Close => (self.is_dismissed, self.plan.on_demand) = (true, true),
                RoomRequest::Tune(_) | RoomRequest::Displace(_) => self.desk.take_ask(now, ask),
                RoomRequest::Join { user, .. } => {
                    self.awaited.note(user);
                    self.desk.take_ask(now, ask);
                }
                // The gate has missed the last frame before the room fell asleep, and no other will show the gap.
                RoomRequest::Leave { .. } | RoomRequest::Present(_) if is_asleep => self.keyframe_wanted = true,
                _ if post.run == Some(self.run) => {
                    // Those whose connections have lasted do not join again.
                    if let (RoomRequest::Present(players), State::Running(room, None)) = (&ask, &self.state) {
                        room.roster().filter(|it| players.contains(&it.id)).for_each(|it| self.awaited.note(it.user));
                    }
                    self.desk.take_ask(now, ask);
                }
                // The gate has missed the start of this run.
                _ => self.keyframe_wanted = true,
            }
        }
    }

    pub fn take_reply(&mut self, now: Duration, cue: BotId, reply: Reply) {
        self.troupe.take_reply(now, cue, reply);
    }

    /// In place of [`work`](Self::work): the room stands still, and the time counts against nobody.
    pub fn pause(&mut self, now: Duration) {
        self.desk.excuse_all(now);
        if let State::Running(_, metronome) = &mut self.state {
            *metronome = None;
        }
    }

    /// Stops it for another host to go on, which this snapshot spares from simulating anything.
    pub fn hand_over(self) -> Batch {
        let mut batch = Batch { tick: self.checkpoint.tick, ..self.empty_batch() };
        if let State::Running(room, _) = &self.state {
            batch.records.push(Record::snapshot(room, 0));
        }
        batch
    }

    pub fn into_plan(self) -> RoomPlan {
        self.plan
    }

    /// When [`work`](Self::work) should next be called; `None` while the room sleeps.
    pub fn due(&self, now: Duration) -> Option<Duration> {
        match &self.state {
            _ if self.is_dismissed => Some(now),
            State::Running(_, Some(metronome)) => Some(metronome.due()),
            State::Running(room, None) => {
                let is_asked = self.keyframe_wanted || self.snapshot_wanted.load(Ordering::Relaxed);
                (is_asked || self.has_work(room)).then(|| now + self.awaited.poll())
            }
            State::Down(until) => Some(*until),
            State::Recovering(..) => Some(now),
        }
    }

    fn has_work(&self, room: &Room) -> bool {
        let awaits_closing = self.plan.on_demand || room.result().is_some();
        !self.plan.sleeps
            || awaits_closing
            || room.players().has_clients()
            || self.desk.is_pressing()
            || self.troupe.is_pressing()
    }

    /// Does at most one tick's work.
    pub fn work(&mut self, now: Duration) -> Batch {
        let mut batch = self.empty_batch();
        if self.is_dismissed {
            return Batch { tick: self.checkpoint.tick, players: Some((0, 0)), is_last: true, ..batch };
        }
        let state = match std::mem::replace(&mut self.state, State::Down(now)) {
            State::Running(room, None) if self.awaited.holds(now) => State::Running(room, None),
            State::Running(room, metronome) if self.has_work(&room) => self.tick(now, room, metronome, &mut batch),
            State::Running(room, _) => State::Running(room, None),
            State::Down(_) => self.restore(now, &mut batch),
            State::Recovering(room, done) => self.recover(now, room, done, &mut batch),
        };
        if let State::Running(room, _) = &state {
            if self.snapshot_wanted.load(Ordering::Relaxed) {
                self.take_snapshot(room, &mut batch);
            }
            batch.players = Some((room.players().count(Role::Player), room.players().count(Role::Bot)));
            if std::mem::take(&mut self.keyframe_wanted) {
                batch.frames.extend(room.keyframe().map(|frame| message::seal(&frame)));
            }
        }
        self.state = state;
        batch.printed = self.troupe.take_printed();
        (batch.run, batch.tick) = (self.run, self.checkpoint.tick);
        batch
    }

    fn empty_batch(&self) -> Batch {
        Batch {
            run: self.run,
            records: Vec::new(),
            frames: Vec::new(),
            tick: 0,
            players: None,
            seated: None,
            finished: None,
            saves: Vec::new(),
            rules: None,
            questions: Vec::new(),
            printed: Vec::new(),
            is_last: false,
            late: None,
            snapshot_wanted: self.snapshot_wanted.clone(),
            panics: 0,
        }
    }

    fn tick(&mut self, now: Duration, mut room: Box<Room>, metronome: Option<TickClock>, batch: &mut Batch) -> State {
        let (tick, tick_rate) = (room.tick() + 1, room.manifest().tick_rate);
        let mut metronome = metronome.unwrap_or_else(|| {
            batch.records.push(Record::Clock { tick: room.tick(), unix_ms: 0 });
            TickClock::new(now, tick_rate)
        });
        batch.late = Some(metronome.beat(now));
        // Bots come first, so that their seats are not taken in a room that was opened for them.
        let mut entries = self.troupe.entries(now);
        if let Some(stakes) = self.plan.stakes().filter(|_| tick == 1) {
            entries = seat_sides(stakes, entries);
        }
        entries.extend(self.desk.entries(now, self.plan.grace + PRESENCE_INTERVAL, room.players()));
        let outcome = match room.step(&entries) {
            Ok(outcome) => outcome,
            Err(Panic(message)) => {
                tracing::error!(room = &*self.plan.name, tick, message, "the game panicked; the room will restart");
                self.desk.discard(&entries);
                self.troupe.discard(&entries);
                batch.records.push(Record::Panic { tick, entries, message });
                batch.panics += 1;
                return self.back_off(now);
            }
        };
        self.desk.note(now, &outcome.events);
        self.lineup.note(&entries, &outcome.events);
        batch.questions = self.troupe.questions(now, &room, &self.plan.spec, &outcome.questions);
        batch.is_last = self.closing.is_due(now, &room, &self.plan);
        if outcome.events.iter().any(|event| matches!(event, Event::Result(_))) {
            let RoomPlan { family, origin, .. } = &self.plan;
            batch.finished = report::of(&room, &self.lineup, family, origin.as_ref(), self.run.instance);
        }
        batch.saves = self.saved.changes(outcome.saves);
        if entries.iter().any(|entry| matches!(entry, Entry::Rules { .. })) {
            batch.rules = Some(room.changed_rules().into());
        }
        let changes_seats = |event: &Event| matches!(event, Event::Joined { .. } | Event::Left { .. });
        if outcome.events.iter().any(changes_seats) {
            batch.seated = Some(people(&room));
        }
        self.checkpoint.entries_since.push(entries.clone());
        (self.checkpoint.tick, self.checkpoint.hash) = (tick, outcome.hash);
        batch.records.push(Record::Tick { tick, entries, events: outcome.events, hash: outcome.hash });
        batch.frames.extend(outcome.frame.map(|frame| message::seal(&frame)));
        if self.checkpoint.entries_since.len() as u128 * 1000
            >= self.plan.snapshot_interval.as_millis() * u128::from(tick_rate)
        {
            self.take_snapshot(&room, batch);
        }
        State::Running(room, Some(metronome))
    }

    fn take_snapshot(&mut self, room: &Room, batch: &mut Batch) {
        self.snapshot_wanted.store(false, Ordering::Relaxed);
        let record = Record::snapshot(room, 0);
        if let Record::Snapshot { state, .. } = &record {
            let (tick, hash) = (room.tick(), room.hash());
            self.checkpoint = Checkpoint { snapshot: state.clone(), entries_since: Vec::new(), tick, hash };
        }
        batch.records.push(record);
    }

    fn begin_run(&mut self, room: Box<Room>, batch: &mut Batch) -> State {
        self.take_snapshot(&room, batch);
        (batch.seated, batch.rules) = (Some(people(&room)), Some(room.changed_rules().into()));
        State::Running(room, None)
    }

    fn back_off(&mut self, now: Duration) -> State {
        let tick = self.checkpoint.tick;
        let (wait, tries) = match self.last_panic {
            Some(last) if now < last.at + last.wait + FORGIVEN_AFTER => {
                ((last.wait * 2).min(LONGEST_BACKOFF), if last.tick == tick { last.tries + 1 } else { 1 })
            }
            _ => (FIRST_BACKOFF, 1),
        };
        self.last_panic = Some(Setback { at: now, wait, tick, tries });
        State::Down(now + wait)
    }

    fn restore(&mut self, now: Duration, batch: &mut Batch) -> State {
        if self.last_panic.is_some_and(|last| last.tries >= MAX_TRIES_AT_A_TICK) {
            return self.start_afresh(now, "it panics at the same tick each time", batch);
        }
        self.run.epoch += 1;
        match Room::restore(&self.games, &self.plan.spec, Some(self.run), &self.checkpoint.snapshot) {
            Ok(room) => State::Recovering(Box::new(room), 0),
            Err(error) => self.start_afresh(now, &error.to_string(), batch),
        }
    }

    fn recover(&mut self, now: Duration, mut room: Box<Room>, done: usize, batch: &mut Batch) -> State {
        match self.checkpoint.entries_since.get(done) {
            Some(entries) if room.step(entries).is_ok() => State::Recovering(room, done + 1),
            None if room.hash() == self.checkpoint.hash => {
                tracing::info!(
                    room = &*self.plan.name,
                    tick = room.tick(),
                    epoch = self.run.epoch,
                    "the room has restarted"
                );
                self.desk.excuse_all(now);
                self.begin_run(room, batch)
            }
            _ => self.start_afresh(now, "its game does not play the same inputs the same way twice", batch),
        }
    }

    fn start_afresh(&mut self, now: Duration, why: &str, batch: &mut Batch) -> State {
        if self.plan.on_demand {
            tracing::error!(room = &*self.plan.name, why, "the room cannot go on, so it closes");
            batch.is_last = true;
            return State::Down(now);
        }
        tracing::error!(room = &*self.plan.name, why, "the room cannot go on, so a new one takes its place");
        self.run = Run { instance: self.run.instance.wrapping_add(1), epoch: 0 };
        (self.desk, self.closing, self.saved) = Default::default();
        self.lineup = Lineup::default();
        self.troupe = RoomBots::new(self.run.instance, &self.plan.bots);
        match Room::new(&self.games, &self.plan.spec, Some(self.run)) {
            Ok(room) => {
                self.last_panic.iter_mut().for_each(|last| last.tries = 0);
                self.begin_run(Box::new(room), batch)
            }
            Err(_) => {
                self.last_panic = Some(Setback { at: now, wait: LONGEST_BACKOFF, tick: 0, tries: MAX_TRIES_AT_A_TICK });
                State::Down(now + LONGEST_BACKOFF)
            }
        }
    }
}
