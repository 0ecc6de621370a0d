//! Plays a log's inputs under an edited script, beside the room that the log records. Each pair here has the original first,
//! and then the edited room.

mod errors;
mod values;

pub use errors::{ErrorCount, place_of_error};
pub use values::{Holder, ValueDifference};

use crate::{Error, Fault, Playback, Unshared};
use errors::{Tally, without_line};
use std::collections::BTreeMap;
use std::io::{Read, Seek};
use vivarium_sim::{Entry, Games, Room, RoomSpec};
use vivarium_sync::{Event, Input, Manifest, PlayerId, Tick};

#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Rerun {
    /// The tick that both rooms began from, and the last that both made.
    pub span: (Tick, Tick),
    pub difference: Option<RerunDifference>,
    /// The different errors of each room's script, earliest first.
    pub errors: [Vec<ErrorCount>; 2],
    /// How many errors each list had no room for.
    pub unlisted_errors: [u64; 2],
    /// How often each command was left out, as the edited game lacks it or takes other arguments.
    pub left_out: BTreeMap<String, u64>,
}

/// The first tick after which the two rooms are not alike.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct RerunDifference {
    pub tick: Tick,
    /// Those of the room come first, then those of players, and then those of bodies.
    pub values: Vec<ValueDifference>,
    pub events: Option<Unshared<Event>>,
    /// The players of the original at that tick.
    pub names: BTreeMap<PlayerId, String>,
}

/// Plays on from where the `original` stands, beside a room that has the resolved `rules`. At tick 0 that is a new room, and
/// otherwise a copy that reloads. `on_tick` is given what the edited script printed in each tick.
pub fn rerun<R: Read + Seek>(
    games: &Games,
    mut original: Playback<R>,
    rules: &str,
    mut on_tick: impl FnMut(Tick, &[String]),
) -> Result<Rerun, Error> {
    let first = original.room().tick();
    let spec = original.header().spec.clone();
    let edited_spec = RoomSpec { rules: rules.into(), ..spec.clone() };
    let manifest = games.manifest(&edited_spec).map_err(|error| unplayable(&original, error))?;
    let edited = match first {
        0 => Room::new(games, &edited_spec, None),
        _ => Room::restore(games, &spec, None, &original.room().snapshot()),
    };
    let mut edited = edited.map_err(|error| unplayable(&original, error))?;
    // Only a copy is at stake, so the edit needs no migration for what it drops.
    let mut reload = (edited.rules() != rules).then(|| Entry::Reload { rules: rules.into(), may_drop: true });

    let mut difference = difference_of([original.room(), &edited], [&[], &[]]);
    let mut tallies = [Tally::default(), Tally::default()];
    let mut left_out = BTreeMap::new();
    while original.step()? {
        let tick = original.room().tick();
        let mut entries = Vec::from_iter(reload.take());
        for entry in original.entries() {
            entries.extend(translate(entry, original.room().manifest(), &manifest, &mut left_out));
        }
        let outcome =
            edited.step(&entries).map_err(|panic| unplayable(&original, format!("at tick {tick}, {panic}")))?;
        if let Some(Event::ReloadRefused { reason, .. }) = outcome.events.first() {
            return Err(unplayable(&original, reason));
        }
        tallies[0].add(tick, original.events());
        tallies[1].add(tick, &outcome.events);
        difference =
            difference.or_else(|| difference_of([original.room(), &edited], [original.events(), &outcome.events]));
        on_tick(tick, &outcome.printed);
    }
    let errors = [tallies[0].beside(&tallies[1]), tallies[1].beside(&tallies[0])];
    Ok(Rerun {
        span: (first, edited.tick()),
        difference,
        errors,
        unlisted_errors: tallies.map(|tally| tally.unlisted),
        left_out,
    })
}

fn unplayable<R: Read + Seek>(original: &Playback<R>, why: impl std::fmt::Display) -> Error {
    original.log().error(Fault::Game(format!("under the edited game, {why}")))
}

/// What the edited room takes in place of an entry. A command is stored by its number, which an edit can change.
fn translate(entry: &Entry, from: &Manifest, to: &Manifest, left_out: &mut BTreeMap<String, u64>) -> Option<Entry> {
    match *entry {
        Entry::Reload { .. } | Entry::Overrun { .. } => None,
        Entry::Input { player, number, input: Input::Game(ref bytes) }
            if from.controls.commands != to.controls.commands =>
        {
            let input = match from.read_command(bytes) {
                Ok((index, arguments)) => {
                    let name = &from.controls.commands[index].name;
                    to.command(name, arguments).inspect_err(|_| *left_out.entry(name.clone()).or_default() += 1).ok()
                }
                // Bytes that were no command must not become one.
                Err(_) => to.read_command(bytes).is_err().then(|| Input::Game(bytes.clone())),
            };
            Some(input.map_or(Entry::Skip { player, number }, |input| Entry::Input { player, number, input }))
        }
        _ => Some(entry.clone()),
    }
}

fn difference_of(rooms: [&Room; 2], events: [&[Event]; 2]) -> Option<RerunDifference> {
    let tick = rooms[0].tick();
    let values = values::differences(rooms);
    let [original, edited] = events.map(|events| {
        Vec::from_iter(
            events.iter().filter(|event| !matches!(event, Event::Reload { .. } | Event::ReloadRefused { .. })).cloned(),
        )
    });
    let are_alike =
        original.len() == edited.len() && original.iter().zip(&edited).all(|(one, other)| is_alike(one, other));
    let events = Unshared::of(tick, &original, &edited).filter(|_| !are_alike);
    if values.is_empty() && events.is_none() {
        return None;
    }
    let names = rooms[0].roster().map(|player| (player.id, player.name.clone())).collect();
    Some(RerunDifference { tick, values, events, names })
}

/// An error that an edit has only moved to another line is the same error.
fn is_alike(one: &Event, other: &Event) -> bool {
    match (one, other) {
        (Event::ScriptError { message: one, .. }, Event::ScriptError { message: other, .. }) => {
            without_line(one) == without_line(other)
        }
        _ => one == other,
    }
}
