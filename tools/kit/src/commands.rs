//! Counts which of a game's commands a check has really tried.

use std::collections::BTreeMap;
use vivarium_sim::{Entry, Inputs, Outcome, Room};
use vivarium_sync::message::Printable;
use vivarium_sync::{Audience, Command, Event, Input, Manifest, PlayerId};

/// What became of one of the game's commands in a check.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct CommandCount {
    pub name: String,
    /// How many were sent with arguments of the declared types.
    pub sent: u64,
    /// How many of those the room passed on to the game, in a tick in which their sender was refused nothing.
    pub accepted: u64,
    pub last_refusal: Option<String>,
}

impl CommandCount {
    /// Tells the game's author that this command went untried, if it did.
    pub fn warning(&self) -> Option<String> {
        let why = match (self.sent, &self.last_refusal) {
            (0, _) => "none was sent".into(),
            (sent, None) => format!("{sent} sent"),
            (sent, Some(reason)) => format!("{sent} sent, and the last refusal was \"{}\"", Printable(reason)),
        };
        let name = &self.name;
        (self.accepted == 0).then(|| format!("the command `{name}` was never accepted, so it is unchecked: {why}"))
    }
}

/// Finds each of the manifest's commands among the `counts`, and adds those that are new, as after a reload.
pub(crate) fn places(counts: &mut Vec<CommandCount>, manifest: &Manifest) -> Vec<usize> {
    let place = |command: &Command| {
        counts.iter().position(|count| count.name == command.name).unwrap_or_else(|| {
            counts.push(CommandCount { name: command.name.clone(), ..CommandCount::default() });
            counts.len() - 1
        })
    };
    manifest.controls.commands.iter().map(place).collect()
}

/// Adds the tick that `room` has just made from these `entries`.
pub(crate) fn count(counts: &mut Vec<CommandCount>, room: &Room, entries: &[Entry], outcome: &Outcome) {
    let places = places(counts, room.manifest());
    if places.is_empty() {
        return;
    }
    let index_of = |input: &Input| match input {
        Input::Game(bytes) => room.manifest().read_command(bytes).ok().map(|(index, _)| places[index]),
        _ => None,
    };
    let refusals = refusals(outcome);
    for entry in entries {
        if let Entry::Input { player, input, .. } = entry
            && let Some(index) = index_of(input)
        {
            counts[index].sent += 1;
            if let Some(&reason) = refusals.get(player) {
                counts[index].last_refusal = Some(reason.into());
            }
        }
    }
    for admitted in room.world().resource::<Inputs>().iter() {
        if let Some(index) = index_of(&admitted.input) {
            counts[index].accepted += u64::from(!refusals.contains_key(&admitted.player));
        }
    }
}

/// The last reason that each player was given in a tick.
fn refusals(outcome: &Outcome) -> BTreeMap<PlayerId, &str> {
    let mut reasons = BTreeMap::new();
    for (_, audience, event) in outcome.frame.iter().flat_map(|frame| &frame.events) {
        if let (Audience::Players(players), Event::Refused { reason }) = (audience, event) {
            reasons.extend(players.iter().map(|&player| (player, reason.as_str())));
        }
    }
    reasons
}
