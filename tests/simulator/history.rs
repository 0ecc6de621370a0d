//! What the logs say, once a run is over.

use super::checks::Tally;
use super::players::Player;
use super::roles::{GAMES, VAULT, is_puppets};
use super::run::World;
use anyhow::{Context, ensure};
use std::collections::{BTreeMap, BTreeSet};
use std::io::Cursor;
use vivarium_puppet::world::DEAL_EVENT;
use vivarium_replay::{Log, Playback};
use vivarium_sim::{Departing, Progress, Room};
use vivarium_soak::{Oracle, family_of};
use vivarium_sync::{Event, Finish, Role, SeatId, Tick, UserId};

/// One stay of a character in a seat.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Visit {
    pub instance: u64,
    pub character: u64,
    pub number: i64,
}

pub struct Departure {
    pub is_guest: bool,
    /// The last tick in which the room still kept the seat.
    pub last_tick: Tick,
}

#[derive(Default)]
pub struct History {
    /// The hash of each tick, by instance and tick.
    pub hashes: BTreeMap<(u64, Tick), u64>,
    pub last_ticks: BTreeMap<u64, Tick>,
    /// The last values of each seat.
    pub values: BTreeMap<SeatId, Vec<i64>>,
    /// The last tick in which a room had each visit's progress, and what that was.
    pub visits: BTreeMap<Visit, (Tick, Progress)>,
    pub departures: BTreeMap<SeatId, Departure>,
    /// The instances that have taken in each seat's luggage.
    pub arrivals: BTreeMap<SeatId, BTreeSet<u64>>,
    pub results: BTreeMap<u64, Finish>,
    /// By its name, all who have had a seat in each party's instance.
    pub visitors: BTreeMap<String, BTreeSet<UserId>>,
}

impl History {
    /// Plays every log, and shows each tick to the `oracle`.
    pub fn read(world: &World, oracle: &mut Oracle, tally: &mut Tally) -> anyhow::Result<Self> {
        let mut history = Self::default();
        for (name, bytes) in world.environment.segments()? {
            match Log::new(Cursor::new(bytes)).and_then(|log| Playback::new(&GAMES, log)) {
                Err(error) if error.fault.is_unwritten() => {}
                Err(error) => return Err(error).context(name),
                Ok(playback) => history.play(playback, &world.players, oracle, tally).context(name)?,
            }
        }
        Ok(history)
    }

    fn play(
        &mut self,
        mut playback: Playback<Cursor<Vec<u8>>>,
        players: &[Player],
        oracle: &mut Oracle,
        tally: &mut Tally,
    ) -> anyhow::Result<()> {
        let instance = playback.header().run.instance;
        let name = playback.header().room.to_string();
        let is_hall = is_puppets(&name);
        let is_vault = family_of(&name) == VAULT;
        tally.count("second lines", (name.contains('.') && !self.last_ticks.contains_key(&instance)).into());
        loop {
            let room = playback.room();
            let known = self.hashes.insert((instance, room.tick()), room.hash());
            ensure!(known.is_none_or(|hash| hash == room.hash()), "two segments differ at tick {}", room.tick());
            self.last_ticks.insert(instance, room.tick());
            self.results.extend(room.result().map(|result| (instance, result.clone())));
            check_seats(room, players).with_context(|| format!("at tick {}", room.tick()))?;
            if is_hall {
                self.note_hall(instance, room);
            }
            if is_vault {
                self.visitors.entry(name.clone()).or_default().extend(room.roster().map(|seat| seat.user));
            }
            for event in playback.events() {
                match event {
                    Event::Game { name, text, .. } if name == "trade" => tally.count(&format!("trades {text}"), 1),
                    Event::Game { name, text, .. } if name == DEAL_EVENT => tally.count(&format!("deals: {text}"), 1),
                    _ => {}
                }
            }
            oracle.look(instance, room);
            if !playback.step()? {
                break;
            }
        }
        for seat in playback.room().receipts() {
            self.arrivals.entry(seat).or_default().insert(instance);
        }
        Ok(())
    }

    fn note_hall(&mut self, instance: u64, room: &Room) {
        for player in room.roster() {
            let seat = (instance, player.id);
            self.values.extend(room.viewer(player.id).map(|viewer| (seat, viewer.seat.values)));
            if room.seat::<Departing>(player.id).is_some() {
                let is_guest = room.character(player.id).is_none();
                self.departures.insert(seat, Departure { is_guest, last_tick: room.tick() });
            }
        }
        let handed_back = room.handed_back().into_iter().map(|left| left.progress);
        for progress in handed_back.chain(room.progress().cloned()) {
            let visit = Visit { instance, character: progress.character, number: progress.get(Progress::VISITS) };
            self.visits.insert(visit, (room.tick(), progress));
        }
    }
}

/// Nobody has two seats, and a seat has the name and the progress of its user's own character.
fn check_seats(room: &Room, players: &[Player]) -> anyhow::Result<()> {
    let mut users = BTreeSet::new();
    for seat in room.roster() {
        ensure!(users.insert(seat.user), "{} has two seats", seat.name);
        if seat.role == Role::Bot {
            continue;
        }
        let player = players.iter().find(|player| player.user.id == seat.user).context("a stranger has a seat")?;
        let character = player.characters.iter().find(|(_, name)| *name == seat.name).map(|(id, _)| *id);
        let progress = room.seat::<Progress>(seat.id).map(|progress| progress.character);
        let is_departing = room.seat::<Departing>(seat.id).is_some();
        ensure!(character.is_some() || seat.name == player.user.name, "{} is named {}", player.user.name, seat.name);
        ensure!(room.character(seat.id) == character, "{} plays as {:?}", seat.name, room.character(seat.id));
        ensure!(progress == character.filter(|_| !is_departing), "{} has the progress of {progress:?}", seat.name);
    }
    Ok(())
}
