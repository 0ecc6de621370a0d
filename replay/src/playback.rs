//! Runs a room from its log.

use crate::clock::Clock;
use crate::record::roster_of;
use crate::{Error, Fault, Header, Log, Record};
use std::io::{Read, Seek};
use vivarium_sim::{Entry, Games, Room, RoomError};
use vivarium_sync::{Event, PlayerId, Tick};

/// The panic that ends a log, and what came of trying its tick again.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct RecordedPanic {
    pub tick: Tick,
    pub message: String,
    pub repeated: bool,
}

/// A room that follows a log. After an error, only a seek brings it back.
pub struct Playback<R> {
    games: Games,
    log: Log<R>,
    room: Room,
    clock: Clock,
    entries: Vec<Entry>,
    events: Vec<Event>,
    questions: Vec<PlayerId>,
    panic: Option<RecordedPanic>,
    failure: Option<Error>,
    /// Whether to compare events and snapshots too, and not hashes alone.
    pub(crate) thorough: bool,
}

impl<R: Read + Seek> Playback<R> {
    /// Stands at the opening snapshot.
    pub fn new(games: &Games, mut log: Log<R>) -> Result<Self, Error> {
        log.rewind();
        let snapshot = log.next_record()?.ok_or_else(|| log.error(Fault::NoSnapshot))?;
        let room = restore(games, log.header(), &snapshot).map_err(|fault| log.error(fault))?;
        let mut clock = Clock::new(Some(room.manifest().tick_rate));
        clock.note(&snapshot);
        let games = games.clone();
        Ok(Self {
            games,
            log,
            room,
            clock,
            entries: Vec::new(),
            events: Vec::new(),
            questions: Vec::new(),
            panic: None,
            failure: None,
            thorough: false,
        })
    }

    pub fn header(&self) -> &Header {
        self.log.header()
    }

    pub fn log(&self) -> &Log<R> {
        &self.log
    }

    /// For reading the records again without simulating them. After that, only a seek makes stepping right again.
    pub fn log_from_start(&mut self) -> &mut Log<R> {
        self.log.rewind();
        &mut self.log
    }

    pub fn room(&self) -> &Room {
        &self.room
    }

    /// The wall time of the room's tick.
    pub fn unix_ms(&self) -> u64 {
        self.clock.unix_ms(self.room.tick())
    }

    /// The events of the room's tick, if a step made it. There are none at a snapshot just restored.
    pub fn events(&self) -> &[Event] {
        &self.events
    }

    /// What that tick took in.
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// The panic that stepping has reached. The room stays at the tick before it.
    pub fn panic(&self) -> Option<&RecordedPanic> {
        self.panic.as_ref()
    }

    pub(crate) fn has_failed(&self) -> bool {
        self.failure.is_some()
    }

    /// Goes to `tick`, from the last snapshot before it.
    pub fn seek(&mut self, tick: Tick) -> Result<(), Error> {
        self.approach(tick)?;
        if self.room.tick() == tick {
            return Ok(());
        }
        let (first, last) = self.log.span().inspect_err(|error| self.failure = Some(error.clone()))?;
        // That moved the log away from the room.
        self.approach(tick)?;
        Err(self.log.error(Fault::NoSuchTick { tick, first, last }))
    }

    /// Goes to the last tick that the log holds, from the last snapshot.
    pub fn seek_to_end(&mut self) -> Result<(), Error> {
        self.approach(Tick::MAX)
    }

    /// Goes as near to `tick` as the log allows.
    fn approach(&mut self, tick: Tick) -> Result<(), Error> {
        self.failure = self.jump(tick).err();
        self.failure.clone().map_or(Ok(()), Err)?;
        while self.room.tick() < tick && self.step()? {}
        Ok(())
    }

    fn jump(&mut self, tick: Tick) -> Result<(), Error> {
        let snapshot = self.log.snapshot_for(tick)?;
        self.room = restore(&self.games, self.header(), &snapshot).map_err(|fault| self.log.error(fault))?;
        self.clock.note(&snapshot);
        self.entries.clear();
        self.events.clear();
        self.panic = None;
        Ok(())
    }

    /// Makes the next tick and checks its hash. Gives `false` at the end of the log, a torn tail or a recorded panic.
    pub fn step(&mut self) -> Result<bool, Error> {
        self.failure.clone().map_or(Ok(()), Err)?;
        self.play_to_next_tick().inspect_err(|error| self.failure = Some(error.clone()))
    }

    /// The bots that were asked for their inputs at the end of the last [`step`](Self::step).
    pub fn questions(&self) -> &[PlayerId] {
        &self.questions
    }

    fn play_to_next_tick(&mut self) -> Result<bool, Error> {
        while let Some(record) = self.log.next_record()? {
            self.clock.note(&record);
            let played = match &record {
                Record::Tick { entries, events, hash, .. } => self.make_tick(entries, events, *hash),
                Record::Panic { tick, entries, message } => self.try_panic(*tick, entries, message),
                Record::Snapshot { .. } if self.thorough => self.check_snapshot(&record),
                Record::Snapshot { .. } | Record::Clock { .. } => Ok(()),
            };
            played.map_err(|what| self.log.error(Fault::Diverged { tick: record.tick(), what }))?;
            if let Record::Tick { entries, .. } = record {
                self.entries = entries;
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn make_tick(&mut self, entries: &[Entry], events: &[Event], hash: u64) -> Result<(), String> {
        let outcome = self.room.repeat(entries).map_err(|panic| panic.to_string())?;
        if outcome.hash != hash {
            return Err(format!("the hash is {:016x}, and the log has {hash:016x}", outcome.hash));
        }
        if self.thorough && outcome.events != events {
            let same = outcome.events.iter().zip(events).take_while(|(made, logged)| made == logged).count();
            let say = |events: &[Event]| events.get(same).map_or("no event".into(), |event| format!("{event:?}"));
            return Err(format!("it gives {} where the log has {}", say(&outcome.events), say(events)));
        }
        self.events = outcome.events;
        self.questions = outcome.questions;
        Ok(())
    }

    /// A panic ruins its room, so this uses a copy. The copy makes frames, as the server's room did.
    fn try_panic(&mut self, tick: Tick, entries: &[Entry], message: &str) -> Result<(), String> {
        let Header { spec, run, .. } = self.log.header();
        let mut copy =
            Room::restore(&self.games, spec, Some(*run), &self.room.snapshot()).map_err(|it| it.to_string())?;
        self.panic = Some(RecordedPanic { tick, message: message.into(), repeated: copy.repeat(entries).is_err() });
        Ok(())
    }

    fn check_snapshot(&self, snapshot: &Record) -> Result<(), String> {
        let Record::Snapshot { hash, roster, state, .. } = snapshot else { return Ok(()) };
        let running = self.room.snapshot();
        // Restoring is slow, and needed only if the game has gained parts that the stored state lacks.
        let restores_alike = || restore(&self.games, self.header(), snapshot).is_ok_and(|it| it.snapshot() == running);
        if *hash == self.room.hash() && *roster == roster_of(&self.room) && (*state == running || restores_alike()) {
            Ok(())
        } else {
            Err("the snapshot stored there is not the state that the inputs lead to".into())
        }
    }
}

fn restore(games: &Games, header: &Header, snapshot: &Record) -> Result<Room, Fault> {
    let Record::Snapshot { tick, hash, roster, state, .. } = snapshot else { return Err(Fault::NoSnapshot) };
    let room = Room::restore(games, &header.spec, None, state).map_err(|error| match error {
        RoomError::Game(error) => Fault::Game(error.message),
        other => Fault::Diverged { tick: *tick, what: other.to_string() },
    })?;
    if (room.tick(), room.hash(), &roster_of(&room)) != (*tick, *hash, roster) {
        let what = "the snapshot stored there does not restore to its own hash and players".into();
        return Err(Fault::Diverged { tick: *tick, what });
    }
    Ok(room)
}
