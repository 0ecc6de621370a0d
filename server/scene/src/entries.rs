//! Gathers what the gates ask between two ticks, and makes of it the next tick's entries.

use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;
use vivarium_bus::message::RoomRequest;
use vivarium_sim::{Entry, Player, Players};
use vivarium_sync::{Event, Input, PlayerId, Role, UserId};

/// What is over these limits waits: gates and clients repeat it.
const MAX_JOINS_A_TICK: usize = 64;
const MAX_INPUTS_A_PLAYER_AND_TICK: usize = 8;
/// Seats are checked for absence this often.
const ROLL_CALL: Duration = Duration::from_millis(250);

struct Seat {
    /// `None` counts as the time of the next roll call.
    heard_at: Option<Duration>,
    /// Inputs up to this number have been taken, so that repeats stay out of the log.
    taken: u64,
}

#[derive(Default)]
pub struct EntryQueue {
    seats: FxHashMap<PlayerId, Seat>,
    inputs: BTreeMap<PlayerId, Vec<(u64, Input)>>,
    leaves: BTreeSet<PlayerId>,
    /// Those who are to give up their seats to others.
    displaced: BTreeSet<UserId>,
    /// Each with the entries that follow it.
    joins: Vec<(UserId, Entry, Vec<Entry>)>,
    rules: Option<String>,
    skips: Vec<Entry>,
    roll_called_at: Duration,
}

impl EntryQueue {
    pub fn take_ask(&mut self, now: Duration, ask: RoomRequest) {
        match ask {
            RoomRequest::Join { user, name, role, progress, luggage } => {
                if self.joins.len() < MAX_JOINS_A_TICK && self.joins.iter().all(|(other, ..)| *other != user) {
                    let progress = progress.filter(|_| role != Role::Spectator);
                    let mut brought = Vec::from_iter(progress.map(|progress| Entry::Progress { user, progress }));
                    brought.extend(luggage.map(|luggage| Entry::Luggage { user, luggage }));
                    self.joins.push((user, Entry::Join { user, name, role }, brought));
                }
            }
            RoomRequest::Leave { player } => self.leaves.extend(self.seats.contains_key(&player).then_some(player)),
            RoomRequest::Inputs { player, inputs } => self.take_inputs(player, inputs),
            RoomRequest::Present(players) => players.iter().for_each(|player| {
                self.seats.entry(*player).and_modify(|seat| seat.heard_at = Some(now));
            }),
            RoomRequest::Displace(user) => _ = self.displaced.insert(user),
            RoomRequest::Tune(changes) => self.rules = Some(changes),
            RoomRequest::Keyframe | RoomRequest::Close => {}
        }
    }

    fn take_inputs(&mut self, player: PlayerId, inputs: Vec<(u64, Input)>) {
        let Some(seat) = self.seats.get_mut(&player) else { return };
        for (number, input) in inputs {
            if number > seat.taken {
                let waiting = self.inputs.entry(player).or_default();
                waiting.pop_if(|(_, last)| input.supersedes(last));
                if waiting.len() == MAX_INPUTS_A_PLAYER_AND_TICK {
                    break;
                }
                waiting.push((number, input));
                seat.taken = number;
            }
        }
    }

    /// Whether it has something that is worth waking the room for.
    pub fn is_pressing(&self) -> bool {
        !self.joins.is_empty() || self.rules.is_some()
    }

    /// The next tick's entries. Whoever has not been heard of for `absence` leaves.
    pub fn entries(&mut self, now: Duration, absence: Duration, players: &Players) -> Vec<Entry> {
        if now >= self.roll_called_at + ROLL_CALL {
            self.roll_called_at = now;
            for (player, seat) in &mut self.seats {
                self.leaves.extend((now > *seat.heard_at.get_or_insert(now) + absence).then_some(*player));
            }
        }
        let mut entries = std::mem::take(&mut self.skips);
        for (player, inputs) in std::mem::take(&mut self.inputs) {
            entries.extend(inputs.into_iter().map(|(number, input)| Entry::Input { player, number, input }));
        }
        let mut leaves = std::mem::take(&mut self.leaves);
        leaves.extend(std::mem::take(&mut self.displaced).into_iter().filter_map(|user| players.of_user(user)));
        entries.extend(leaves.iter().map(|&player| Entry::Leave { player }));
        let needs_seat = |user: &UserId| players.of_user(*user).is_none_or(|player| leaves.contains(&player));
        for (user, join, brought) in self.joins.drain(..) {
            entries.extend(needs_seat(&user).then_some(join));
            entries.extend(brought);
        }
        entries.extend(self.rules.take().map(|changes| Entry::Rules { changes }));
        entries
    }

    /// Takes over the seats of a room that was resumed. Each has its whole grace time.
    pub fn adopt<'a>(&mut self, roster: impl Iterator<Item = &'a Player>) {
        let clients = roster.filter(|player| player.role != Role::Bot);
        self.seats.extend(clients.map(|player| (player.id, Seat { heard_at: None, taken: 0 })));
    }

    /// Learns who has a seat from a tick's events.
    pub fn note(&mut self, now: Duration, events: &[Event]) {
        for event in events {
            match event {
                Event::Joined { role: Role::Bot, .. } => {}
                Event::Joined { player, .. } => _ = self.seats.insert(*player, Seat { heard_at: Some(now), taken: 0 }),
                Event::Left { player } => _ = self.seats.remove(player),
                _ => {}
            }
        }
    }

    /// After a panic: its inputs will count as applied, or their clients would send the same poison again.
    pub fn discard(&mut self, entries: &[Entry]) {
        self.skips.extend(entries.iter().filter_map(|entry| match *entry {
            Entry::Input { player, number, .. } | Entry::Skip { player, number } => {
                Some(Entry::Skip { player, number })
            }
            _ => None,
        }));
    }

    /// Gives everyone their whole grace time again, as after a pause.
    pub fn excuse_all(&mut self, now: Duration) {
        self.seats.values_mut().for_each(|seat| seat.heard_at = Some(now));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tick_takes_only_so_many_inputs_and_joins() {
        let (mut desk, now, player) = (EntryQueue::default(), Duration::ZERO, PlayerId(1));
        desk.seats.insert(player, Seat { heard_at: None, taken: 0 });
        for user in (0..100).map(UserId) {
            desk.take_ask(
                now,
                RoomRequest::Join { user, name: "ada".into(), role: Role::Player, progress: None, luggage: None },
            );
        }
        let inputs = (1..100).map(|number| (number, Input::Act { action: 0, step: None })).collect();
        desk.take_ask(now, RoomRequest::Inputs { player, inputs });
        assert_eq!((desk.joins.len(), desk.inputs[&player].len(), desk.seats[&player].taken), (64, 8, 8));
    }
}
