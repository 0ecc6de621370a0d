//! Plays a room and keeps its records, as a server would.

use super::game::{COUNT, DIE, PANIC, games};
use std::io::Cursor;
use vivarium_replay::{Encoder, Error, Header, Log, Playback, Record, Verdict, verify};
use vivarium_sim::{Dice, Entry, Room, RoomSpec};
use vivarium_sync::{Input, PlayerId, Role, Run, Tick, UserId, Vec2};

pub const START_MS: u64 = 1_700_000_000_000;

pub struct Recorder {
    pub header: Header,
    pub records: Vec<Record>,
    pub room: Room,
}

impl Recorder {
    pub fn new(seed: u64) -> Self {
        let spec = RoomSpec { seed, ..games().spec("dots", "").unwrap() };
        let room = Room::new(&games(), &spec, None).unwrap();
        let header =
            Header { room: "test".into(), run: Run { instance: 7, epoch: 0 }, segment: 0, spec, follows: None };
        Self { header, records: vec![Record::snapshot(&room, START_MS)], room }
    }

    /// Ada and Bob join at tick 1, and steer now and then.
    pub fn played(ticks: Tick, snapshot_every: Tick) -> Self {
        let (mut recorder, mut dice) = (Self::new(1), Dice::new(2));
        for tick in 1..=ticks {
            match tick {
                1 => recorder.tick([join(1, "Ada"), join(2, "Bob")]),
                _ if dice.chance(1, 2) => recorder.tick([]),
                _ => recorder.tick([steer(dice.between(1, 2) as u32, tick, dice.between(-9, 9))]),
            }
            if tick % snapshot_every == 0 {
                recorder.snapshot();
            }
        }
        recorder
    }

    /// A short log with a record of every kind. It ends in a panic at tick 11.
    pub fn of_every_kind() -> Self {
        let mut recorder = Self::played(6, 4);
        recorder.records.push(Record::Clock { tick: 6, unix_ms: START_MS + 60_000 });
        recorder.tick([act(1, 7, COUNT), act(2, 7, DIE)]);
        recorder.tick([Entry::Leave { player: PlayerId(2) }, Entry::Skip { player: PlayerId(1), number: 8 }]);
        recorder.records.push(Record::snapshot(&recorder.room, START_MS + 60_200));
        recorder.tick([]);
        recorder.tick([]);
        recorder.tick([act(1, 11, PANIC)]);
        recorder
    }

    pub fn tick(&mut self, entries: impl Into<Vec<Entry>>) {
        let (tick, entries) = (self.room.tick() + 1, entries.into());
        self.records.push(match self.room.step(&entries) {
            Ok(outcome) => Record::Tick { tick, entries, events: outcome.events, hash: outcome.hash },
            Err(panic) => Record::Panic { tick, entries, message: panic.0 },
        });
    }

    pub fn snapshot(&mut self) {
        self.records.push(Record::snapshot(&self.room, START_MS + 100 * self.room.tick()));
    }

    /// Drops the records so far, and opens the next segment at the room's tick.
    pub fn roll(&mut self, follows: Tick) {
        (self.header.segment, self.header.follows) = (self.header.segment + 1, Some(follows));
        self.records.clear();
        self.snapshot();
    }

    pub fn hash_at(&self, wanted: Tick) -> u64 {
        let hash = self.records.iter().find_map(|record| match *record {
            Record::Snapshot { tick, hash, .. } | Record::Tick { tick, hash, .. } if tick == wanted => Some(hash),
            _ => None,
        });
        hash.unwrap()
    }

    /// The log, and the offsets at which its header and then each record end.
    pub fn bytes_and_ends(&self) -> (Vec<u8>, Vec<usize>) {
        let mut bytes = Vec::new();
        let mut encoder = Encoder::new(&self.header, &mut bytes);
        let mut ends = vec![bytes.len()];
        for record in &self.records {
            encoder.append(record, &mut bytes).unwrap();
            ends.push(bytes.len());
        }
        (bytes, ends)
    }

    pub fn bytes(&self) -> Vec<u8> {
        self.bytes_and_ends().0
    }
}

pub fn join(user: u64, name: &str) -> Entry {
    Entry::Join { user: UserId(user), name: name.into(), role: Role::Player }
}

pub fn steer(player: u32, number: u64, x: i32) -> Entry {
    Entry::Input { player: PlayerId(player), number, input: Input::Steer(Vec2::new(x, 1)) }
}

pub fn act(player: u32, number: u64, action: u16) -> Entry {
    Entry::Input { player: PlayerId(player), number, input: Input::Act { action, step: None } }
}

pub type Memory = Cursor<Vec<u8>>;

pub fn open(bytes: &[u8]) -> Result<Log<Memory>, Error> {
    Log::new(Cursor::new(bytes.to_vec()))
}

pub fn play(bytes: &[u8]) -> Playback<Memory> {
    Playback::new(&games(), open(bytes).unwrap()).unwrap()
}

pub fn verdict(bytes: &[u8]) -> Verdict {
    verify(&games(), open(bytes).unwrap(), |_| {}).unwrap()
}

/// Every record, and the length of the torn tail.
pub fn read_all(bytes: &[u8]) -> Result<(Vec<Record>, u64), Error> {
    let mut log = open(bytes)?;
    let records = std::iter::from_fn(|| log.next_record().transpose()).collect::<Result<_, _>>()?;
    Ok((records, log.unread_bytes()))
}
