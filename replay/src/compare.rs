//! Finds where two logs part. Their stored hashes give the tick; only the way there from a snapshot is simulated.

use crate::{Error, Fault, Log, Playback, Record};
use std::collections::{BTreeMap, BTreeSet};
use std::io::{Read, Seek};
use vivarium_sim::{Entry, Games, Room, RoomSpec};
use vivarium_sync::{Body, BodyId, Event, Notice, PlayerId, Tick, Value};

/// How two logs differ. Each pair is in the order that the logs were given.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Comparison {
    pub specs: [RoomSpec; 2],
    /// Each log's first tick and last. Only the ticks that both hold are compared.
    pub spans: [(Tick, Tick); 2],
    /// The first inputs that differ, if that is no later than the state does.
    pub entries: Option<Unshared<Entry>>,
    /// The same for events.
    pub events: Option<Unshared<Event>>,
    pub state: Option<StateDifference>,
}

impl Comparison {
    /// The first tick whose inputs, events or state differ.
    pub fn first_tick(&self) -> Option<Tick> {
        let (entries, events) = (self.entries.as_ref(), self.events.as_ref());
        let ticks = [entries.map(|it| it.tick), events.map(|it| it.tick), self.state.as_ref().map(|it| it.tick)];
        ticks.into_iter().flatten().min()
    }

    /// Wall times, the room's name and the places of snapshots do not count.
    pub fn is_same(&self) -> bool {
        self.specs[0] == self.specs[1] && self.spans[0] == self.spans[1] && self.first_tick().is_none()
    }
}

/// Two lists of one tick, less what they begin and end with alike.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Unshared<T> {
    pub tick: Tick,
    pub items: [Vec<T>; 2],
}

impl<T: PartialEq + Clone> Unshared<T> {
    pub(crate) fn of(tick: Tick, a: &[T], b: &[T]) -> Option<Self> {
        let front = a.iter().zip(b).take_while(|(a, b)| a == b).count();
        let (a, b) = (&a[front..], &b[front..]);
        let back = a.iter().rev().zip(b.iter().rev()).take_while(|(a, b)| a == b).count();
        (a != b).then(|| Self { tick, items: [a, b].map(|side| side[..side.len() - back].to_vec()) })
    }
}

/// The first tick whose hashes differ.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct StateDifference {
    pub tick: Tick,
    pub hashes: [u64; 2],
    /// The body with the lowest id among those that differ.
    pub body: Option<BodyDifference>,
    /// The fields of the room that differ, and then those of seats.
    pub fields: Vec<FieldDifference>,
    /// The names of the parts of the state that differ.
    pub parts: Vec<&'static str>,
    /// Why a log cannot be played to this tick here. With any, `body`, `fields` and `parts` are unknown.
    pub unplayable: Vec<Error>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct BodyDifference {
    pub id: BodyId,
    /// The first field that differs, be it the engine's or the game's, or `exists` if one log has no such body.
    pub field: String,
    pub bodies: [Option<Body>; 2],
    /// How many other bodies differ.
    pub others: usize,
}

#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct FieldDifference {
    /// The player whose seat has the field, or `None` for the room.
    pub player: Option<PlayerId>,
    pub name: String,
    /// A value is `None` if that log lacks the field.
    pub values: [Option<Value>; 2],
}

pub fn compare<R: Read + Seek>(games: &Games, mut a: Log<R>, mut b: Log<R>) -> Result<Comparison, Error> {
    let spans = [a.span()?, b.span()?];
    let specs = [&a, &b].map(|log| log.header().spec.clone());
    let mut comparison = Comparison { specs, spans, entries: None, events: None, state: None };
    let (first, last) = (spans[0].0.max(spans[1].0), spans[0].1.min(spans[1].1));
    if first > last {
        return Ok(comparison);
    }
    let (mut tick, mut hashes) = (first, [hash_at(&mut a, first)?, hash_at(&mut b, first)?]);
    while hashes[0] == hashes[1] {
        let (Some(a), Some(b)) = (next_tick(&mut a)?, next_tick(&mut b)?) else { return Ok(comparison) };
        (tick, hashes) = (tick + 1, [a.hash, b.hash]);
        comparison.entries = comparison.entries.or_else(|| Unshared::of(tick, &a.entries, &b.entries));
        comparison.events = comparison.events.or_else(|| Unshared::of(tick, &a.events, &b.events));
    }
    let mut state =
        StateDifference { tick, hashes, body: None, fields: Vec::new(), parts: Vec::new(), unplayable: Vec::new() };
    let play = |log| Playback::new(games, log).and_then(|mut playback| playback.seek(tick).map(|()| playback));
    match [a, b].map(play) {
        [Ok(a), Ok(b)] => {
            state.body = first_body(a.room(), b.room());
            state.fields = fields(a.room(), b.room());
            state.parts = parts(a.room(), b.room());
        }
        played => state.unplayable.extend(played.into_iter().filter_map(Result::err)),
    }
    Ok(Comparison { state: Some(state), ..comparison })
}

struct Made {
    entries: Vec<Entry>,
    events: Vec<Event>,
    hash: u64,
}

fn next_tick<R: Read + Seek>(log: &mut Log<R>) -> Result<Option<Made>, Error> {
    while let Some(record) = log.next_record()? {
        if let Record::Tick { entries, events, hash, .. } = record {
            return Ok(Some(Made { entries, events, hash }));
        }
    }
    Ok(None)
}

/// Reads up to `wanted`, which the log holds.
fn hash_at<R: Read + Seek>(log: &mut Log<R>, wanted: Tick) -> Result<u64, Error> {
    let mut record = Some(log.snapshot_for(wanted)?);
    loop {
        match record {
            Some(Record::Snapshot { tick, hash, .. } | Record::Tick { tick, hash, .. }) if tick == wanted => {
                return Ok(hash);
            }
            Some(_) => record = log.next_record()?,
            None => return Err(log.error(Fault::from(std::io::Error::other("it changed while being read")))),
        }
    }
}

fn parts(a: &Room, b: &Room) -> Vec<&'static str> {
    let [a, b] = [a, b].map(|room| room.part_hashes().collect::<BTreeSet<_>>());
    let mut names: Vec<_> = a.symmetric_difference(&b).map(|(name, _)| *name).collect();
    names.dedup();
    names
}

fn fields(a: &Room, b: &Room) -> Vec<FieldDifference> {
    let mut pairs = BTreeMap::<_, [Option<Value>; 2]>::new();
    for (side, room) in [a, b].into_iter().enumerate() {
        for notice in room.fields() {
            if let Notice::Field { key, .. } = &notice
                && let Some((field, value)) = room.manifest().read_field(&notice)
            {
                pairs.entry((key.player, field.name.clone())).or_default()[side] = Some(value);
            }
        }
    }
    let differing = pairs.into_iter().filter(|(_, [a, b])| a != b);
    differing.map(|((player, name), values)| FieldDifference { player, name, values }).collect()
}

/// The name of the first of the game's fields in which two bodies differ.
fn first_field(rooms: [&Room; 2], bodies: [&Body; 2]) -> Option<String> {
    let [a, b] = [0, 1].map(|side| bodies[side].fields(rooms[side].manifest()));
    a.keys().chain(b.keys()).find(|name| a.get(*name) != b.get(*name)).cloned()
}

fn first_body(a: &Room, b: &Room) -> Option<BodyDifference> {
    let mut pairs = BTreeMap::<BodyId, [Option<Body>; 2]>::new();
    for (side, room) in [a, b].into_iter().enumerate() {
        for body in room.bodies() {
            let pair = pairs.entry(body.id).or_default();
            pair[side] = Some(body);
        }
    }
    let mut differing = pairs.into_iter().filter(|(_, [a, b])| a != b);
    let (id, bodies) = differing.next()?;
    let field = match &bodies {
        [Some(a), Some(b)] if a.kind != b.kind => "kind",
        [Some(a), Some(b)] if a.owner != b.owner => "owner",
        [Some(a), Some(b)] if a.position != b.position => "position",
        [Some(a), Some(b)] if a.velocity != b.velocity => "velocity",
        [Some(a), Some(b)] if a.size != b.size => "size",
        [Some(a), Some(b)] if a.link != b.link => "link",
        [Some(one), Some(other)] => &first_field([a, b], [one, other]).unwrap_or("data".into()),
        _ => "exists",
    };
    Some(BodyDifference { id, field: field.into(), bodies, others: differing.count() })
}
