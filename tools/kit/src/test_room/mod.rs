//! A room with no server round it.

mod fields;
mod persistent;

use crate::Cause;
use crate::entries::{bring_character, send_back};
use crate::{CheckReport, Crowd, check_at_random};
use bevy_ecs::prelude::*;
use serde::Serialize;
use std::collections::BTreeMap;
use vivarium_sim::{Departing, Entry, Game, Games, Id, Kind, Luggage, MemoryStore, Player, Progress, Room, RoomSpec};
use vivarium_sync::{Audience, Body, BodyId, Finish, Input, Notice, PlayerId, Role, Run, Tick, UserId, Vec2, codec};

type RoomEvent = vivarium_sync::Event;

/// [`TestRoom::run_until`] gives up after this much of the game's time.
const PATIENCE_SECONDS: u32 = 600;

#[track_caller]
fn prepare<G: Game>(rules: &str) -> (Games, RoomSpec) {
    let games = Games::new().with::<G>();
    match games.spec(G::NAME, rules) {
        Ok(spec) => (games, spec),
        Err(error) => panic!("the rules cannot be used: {error}"),
    }
}

/// Plays the game at random, as `vivarium check` does, under the TOML of a `rules` table.
///
/// # Panics
/// If the game would not replay exactly. The message names the first tick and the component that differ.
#[track_caller]
pub fn assert_repeats<G: Game>(rules: &str) {
    for warning in passed_check::<G>(rules).warnings() {
        eprintln!("warning: {warning}");
    }
}

/// Does what [`assert_repeats`] does, and names the commands that the random players never got accepted. What those do is
/// unchecked, so they need tests of their own.
#[track_caller]
pub fn commands_never_accepted<G: Game>(rules: &str) -> Vec<String> {
    passed_check::<G>(rules).never_accepted()
}

#[track_caller]
fn passed_check<G: Game>(rules: &str) -> CheckReport {
    let (games, spec) = prepare::<G>(rules);
    match check_at_random(&games, &spec, Crowd::default(), || {}) {
        Ok(CheckReport { finding: Some(finding), .. }) => panic!("{finding}"),
        Ok(report) => report,
        Err(error) => panic!("{error}"),
    }
}

/// A room for a test, which steps it by hand. Inputs wait for the next tick, as in a live room.
///
/// Its methods panic if the game does or its script fails, and when they are asked for something that is not there.
pub struct TestRoom {
    room: Room,
    store: MemoryStore,
    entries: Vec<Entry>,
    events: Vec<RoomEvent>,
    told: Vec<(PlayerId, RoomEvent)>,
    /// Each character's progress as it last left a seat.
    saved: BTreeMap<u64, BTreeMap<String, i64>>,
    /// Numbers users, inputs and transfers alike.
    last_number: u64,
}

impl TestRoom {
    /// A room at tick 0 with seed 0, under the TOML of a `rules` table.
    #[track_caller]
    pub fn new<G: Game>(rules: &str) -> Self {
        Self::seeded::<G>(rules, 0)
    }

    /// The same with another seed.
    #[track_caller]
    pub fn seeded<G: Game>(rules: &str, seed: u64) -> Self {
        let (games, spec) = prepare::<G>(rules);
        match Room::new(&games, &RoomSpec { seed, ..spec }, Some(Run { instance: 0, epoch: 0 })) {
            Ok(room) => Self {
                room,
                store: MemoryStore::default(),
                entries: Vec::new(),
                events: Vec::new(),
                told: Vec::new(),
                saved: BTreeMap::new(),
                last_number: 0,
            },
            Err(error) => panic!("{error}"),
        }
    }

    fn next_number(&mut self) -> u64 {
        self.last_number += 1;
        self.last_number
    }

    /// Has the store save the room as it is. What the store says comes first in the next tick.
    fn save(&mut self) {
        let said = self.store.save(&self.room);
        self.entries.splice(..0, said);
    }

    /// Makes this many ticks.
    #[track_caller]
    pub fn run(&mut self, ticks: u32) {
        for _ in 0..ticks {
            self.save();
            let outcome = match self.room.step(&std::mem::take(&mut self.entries)) {
                Ok(outcome) => outcome,
                Err(panic) => panic!("at tick {}, {panic}", self.tick()),
            };
            for line in &outcome.printed {
                println!("{line}");
            }
            if let Some(Cause::Script { handler, message, stack }) = Cause::of_script(&outcome.events) {
                panic!("at tick {}, {handler} failed: {message}\n{stack}", self.tick());
            }
            self.events.extend(outcome.events);
            for save in outcome.saves.into_iter().filter(|save| save.has_left) {
                self.saved.insert(save.progress.character, save.progress.values);
                self.entries.push(Entry::Saved { tick: self.room.tick() });
            }
            for (_, audience, event) in outcome.frame.into_iter().flat_map(|frame| frame.events) {
                let players = match audience {
                    Audience::Everyone => self.room.players().iter().map(|(player, _)| player).collect(),
                    Audience::Players(players) => players,
                    _ => Vec::new(),
                };
                self.told.extend(players.into_iter().map(|player| (player, event.clone())));
            }
        }
    }

    /// Makes ticks until this is so, for up to ten minutes of the game's time. Returns how many it made.
    #[track_caller]
    pub fn run_until(&mut self, mut is_so: impl FnMut(&Self) -> bool) -> u32 {
        for ticks in 0..PATIENCE_SECONDS * self.room.manifest().tick_rate {
            if is_so(self) {
                return ticks;
            }
            self.run(1);
        }
        panic!("it was still not so at tick {}", self.tick())
    }

    /// Seats a player, which takes one tick.
    #[track_caller]
    pub fn join(&mut self, name: &str) -> PlayerId {
        self.join_as(name, Role::Player)
    }

    /// The same for a host, a spectator or a bot. The test sends a bot's inputs.
    #[track_caller]
    pub fn join_as(&mut self, name: &str, role: Role) -> PlayerId {
        self.seat_with(name, role, |_, _| Vec::new())
    }

    /// The same for a player who plays as a character with this [`Progress`].
    #[track_caller]
    pub fn join_with_progress(&mut self, name: &str, values: &[(&str, i64)]) -> PlayerId {
        let progress = values.iter().map(|&(name, value)| (name.into(), value)).collect();
        self.seat_with(name, Role::Player, |this, user| {
            bring_character(&this.room, &mut this.store, user, user.0, name, progress)
        })
    }

    /// The same for a player whom the room `from` has sent.
    #[track_caller]
    pub fn arrive(&mut self, name: &str, from: &str, luggage: &impl Serialize) -> PlayerId {
        let seat = (self.next_number(), PlayerId(0));
        let luggage = Luggage { from: from.into(), seat, bytes: codec::encode(luggage).into() };
        self.seat_with(name, Role::Player, |_, user| vec![Entry::Luggage { user, luggage }])
    }

    #[track_caller]
    fn seat_with(&mut self, name: &str, role: Role, brought: impl FnOnce(&mut Self, UserId) -> Vec<Entry>) -> PlayerId {
        match self.apply(name, role, brought) {
            Ok(player) => player,
            Err(reason) => panic!("{name} was not admitted: {reason}"),
        }
    }

    /// The error is the reason for which the game has turned the player away.
    #[track_caller]
    fn apply(
        &mut self,
        name: &str,
        role: Role,
        brought: impl FnOnce(&mut Self, UserId) -> Vec<Entry>,
    ) -> Result<PlayerId, String> {
        let user = UserId(self.next_number());
        self.save();
        let brought = brought(self, user);
        self.entries.push(Entry::Join { user, name: name.into(), role });
        self.entries.extend(brought);
        self.run(1);
        self.room.players().of_user(user).ok_or_else(|| {
            let reason = |event: &RoomEvent| {
                if let RoomEvent::NotAdmitted { reason } = event { Some(reason.clone()) } else { None }
            };
            self.events.iter().rev().find_map(reason).unwrap_or_default()
        })
    }

    /// Gives up a seat, which takes one tick.
    #[track_caller]
    pub fn leave(&mut self, player: PlayerId) {
        self.entries.push(Entry::Leave { player });
        self.run(1);
    }

    /// Has a player lose the connection, which takes one tick. The seat stays.
    #[track_caller]
    pub fn disconnect(&mut self, player: PlayerId) {
        self.entries.push(Entry::Connection { player, is_connected: false });
        self.run(1);
    }

    /// Has a disconnected player come back, which takes one tick.
    #[track_caller]
    pub fn reconnect(&mut self, player: PlayerId) {
        self.entries.push(Entry::Connection { player, is_connected: true });
        self.run(1);
    }

    /// Makes a departing player's transfer fail, which takes one tick. They arrive back with their luggage and their
    /// progress, in the new seat that is returned.
    #[track_caller]
    pub fn fail_transfer(&mut self, player: PlayerId) -> PlayerId {
        let Some(&Player { user, .. }) = self.room.seat(player) else { panic!("player {player} has no seat") };
        self.save();
        let progress = self.room.character(player).and_then(|character| self.saved.get(&character));
        let Some(entries) = send_back(&self.room, player, progress.cloned().unwrap_or_default(), &mut self.store)
        else {
            panic!("player {player} has not been sent anywhere")
        };
        self.entries.extend(entries);
        self.run(1);
        self.room.players().of_user(user).expect("a test's room is never full")
    }

    /// Queues an input for the next tick. To have it count as made at an earlier tick, send [`Input::Saw`] first.
    pub fn send(&mut self, player: PlayerId, input: Input) {
        let number = self.next_number();
        self.entries.push(Entry::Input { player, number, input });
    }

    /// Queues a steer, in units a second.
    pub fn steer(&mut self, player: PlayerId, x: f64, y: f64) {
        self.send(player, Input::Steer(Vec2::from_units(x, y)));
    }

    /// Queues the action of this name. In a game of turns, it is for the player's turn.
    #[track_caller]
    pub fn act(&mut self, player: PlayerId, name: &str) {
        let Some(action) = self.room.manifest().controls.all_actions().position(|action| action == name) else {
            panic!("the manifest has no action {name:?}")
        };
        let step = self.room.viewer(player).and_then(|viewer| viewer.seat.turn);
        self.send(player, Input::Act { action: action as u16, step });
    }

    /// The last tick made.
    pub fn tick(&self) -> Tick {
        self.room.tick()
    }

    /// Every body of one kind, in order of id.
    pub fn bodies(&self, kind: Kind) -> Vec<Body> {
        self.room.bodies().into_iter().filter(|body| body.kind == kind.0).collect()
    }

    /// The oldest body that a player owns.
    #[track_caller]
    pub fn body_of(&self, player: PlayerId) -> Body {
        let Some(body) = self.room.bodies().into_iter().find(|body| body.owner == Some(player)) else {
            panic!("player {player} owns no body")
        };
        body
    }

    /// The bodies that this player's client has, in order of id.
    pub fn seen_by(&self, player: PlayerId) -> Vec<Body> {
        self.room.perception(player).map_or(Vec::new(), |_| self.room.scene(Some(player), true).bodies)
    }

    /// One of a player's private values, by its name in the manifest.
    #[track_caller]
    pub fn value(&self, player: PlayerId, name: &str) -> i64 {
        let place = self.room.manifest().seat_values.iter().position(|value| value == name);
        let Some(value) = place.and_then(|place| self.room.viewer(player)?.seat.values.get(place).copied()) else {
            panic!("player {player} has no seat value {name:?}")
        };
        value
    }

    /// The progress in a player's seat. A seat with no character has none, and nor has one that is departing.
    pub fn progress(&self, player: PlayerId) -> Option<&Progress> {
        self.room.seat(player)
    }

    /// Each player on the table of scores, with their points, best first.
    pub fn scores(&self) -> Vec<(PlayerId, i64)> {
        let tables =
            self.room.notices().filter_map(|notice| if let Notice::Scores(rows) = notice { Some(rows) } else { None });
        tables.flatten().map(|row| (row.player, row.points)).collect()
    }

    /// How the game ended, once it has.
    pub fn result(&self) -> Option<&Finish> {
        self.room.result()
    }

    /// Every event so far, as the log would have them.
    pub fn events(&self) -> &[RoomEvent] {
        &self.events
    }

    /// The events that this player has been told of.
    pub fn told(&self, player: PlayerId) -> Vec<&RoomEvent> {
        self.told.iter().filter(|(other, _)| *other == player).map(|(_, event)| event).collect()
    }

    /// Where the game has sent this player, if anywhere. The seat stays until [`leave`](Self::leave) or
    /// [`fail_transfer`](Self::fail_transfer).
    pub fn departing(&self, player: PlayerId) -> Option<&Departing> {
        self.room.seat(player)
    }

    /// Adds an entity, as [`Spawner`](vivarium_sim::Spawner) would.
    pub fn spawn(&mut self, bundle: impl Bundle) -> BodyId {
        self.room.spawn(bundle).0.into()
    }

    /// Gives a body these components, in place of any that it has of their types.
    #[track_caller]
    pub fn set(&mut self, body: BodyId, bundle: impl Bundle) {
        let world = self.world_mut();
        let Some((entity, _)) = world.query::<(Entity, &Id)>().iter(world).find(|(_, id)| id.0 == body.0) else {
            panic!("there is no body {body}")
        };
        world.entity_mut(entity).insert(bundle);
    }

    /// The entity of a player's seat, to read or change the game's own components on it.
    #[track_caller]
    pub fn seat(&mut self, player: PlayerId) -> EntityWorldMut<'_> {
        let Some(entity) = self.room.players().entity(player) else { panic!("player {player} has no seat") };
        self.world_mut().entity_mut(entity)
    }

    /// For whatever the other methods do not show.
    pub fn world(&self) -> &World {
        self.room.world()
    }

    /// For whatever the other methods do not change.
    pub fn world_mut(&mut self) -> &mut World {
        self.room.world_mut()
    }
}
