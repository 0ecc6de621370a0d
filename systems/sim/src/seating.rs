//! The start of each tick: gives out and takes back seats, and passes on the inputs that a game should see.

use crate::commands::{self, Decoded};
use crate::ids::LastId;
use crate::interest::{Camera, SeatView, Sight};
use crate::past::{self, Saw};
use crate::persistent::{self, Place, Redirected};
use crate::players::{Applied, LastPlayer};
use crate::progress::{self, PlaysAs, Save, Saves};
use crate::transfers::{self, JustSent};
use crate::{
    Arrival, Cutoff, Departing, Disconnected, Events, Luggage, Notices, Now, Player, Players, Private, Progress, tuning,
};
use bevy_ecs::prelude::*;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::sync::OnceLock;
use vivarium_sync::{Audience, Input, Manifest, Notice, NoticeKey, PlayerId, Rect, Role, SectorGrid};
use vivarium_sync::{Tick, UserId, Vec2};
use vivarium_world::{Answer, Belongings, Mailbox, Membership};

type RoomEvent = vivarium_sync::Event;

/// One thing from outside that a tick takes in. These, and the seed, are all that a log needs.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Entry {
    /// Does nothing if that user has a seat.
    Join {
        user: UserId,
        name: String,
        role: Role,
    },
    Leave {
        player: PlayerId,
    },
    /// Does nothing unless `number` is above that of the player's last input.
    Input {
        player: PlayerId,
        number: u64,
        input: Input,
    },
    /// Counts a player's inputs up to `number` as applied, so that they stop being repeated.
    Skip {
        player: PlayerId,
        number: u64,
    },
    /// A bot gave no answer. It keeps its seat; what else follows is for the game to say.
    Fault {
        player: PlayerId,
        cause: String,
    },
    /// Only logs of format version 1 have it, where later ones have [`Character`](Self::Character).
    Progress {
        user: UserId,
        progress: Progress,
    },
    /// From now on the rules are the room's first ones, but for the keys in this TOML.
    Rules {
        changes: String,
    },
    /// Follows the join of someone whom another room has sent.
    Luggage {
        user: UserId,
        luggage: Luggage,
    },
    /// Follows a join, and says which character the user plays as. The progress is left out if the seat has it
    /// already, or is to play without.
    Character {
        user: UserId,
        character: Option<u64>,
        progress: Option<BTreeMap<String, i64>>,
    },
    /// The store has all the progress that left its seats up to this tick, and all that a persistent game has done by then.
    Saved {
        tick: Tick,
    },
    /// Follows the join of someone whose transfer has failed, and who brings the luggage back.
    Returned {
        user: UserId,
        luggage: Luggage,
    },
    /// A player's connection has been lost, or made again.
    Connection {
        player: PlayerId,
        is_connected: bool,
    },
    /// The room has gone on from its log under rules that the configuration has changed.
    Reconfigured,
    /// The room takes these resolved rules, which hold a new version of its script, before anything else in the tick. With `may_drop`, state
    /// that the new version has no place for is dropped even if the game has no migration for it.
    Reload {
        rules: String,
        may_drop: bool,
    },
    /// This call of a script's handler, counted from the tick's first, hit a limit. So it changed nothing.
    Overrun {
        call: u32,
        message: String,
        stack: String,
    },
    /// Tells a persistent game which room this is: in its first tick, and whenever it goes on from its log.
    Place(Place),
    /// Follows a character's [`Character`](Self::Character), or the luggage of a guest who was sent on by a room of the same game.
    Belongings {
        user: UserId,
        character: Option<u64>,
        belongings: Box<Belongings>,
    },
    /// The store's answer to the request with this number.
    Answer {
        request: u64,
        answer: Answer,
    },
    /// A character's letters and shop tokens, as the store has them now.
    Mailbox {
        character: u64,
        mailbox: Mailbox,
    },
    /// A user's party and invitations, as the center has them now.
    Party {
        user: UserId,
        membership: Membership,
    },
    /// A contest ends with this tick. Unless the game has given a result by then, the side with the most points wins. Each side
    /// is given as those of its seats that still play.
    End {
        sides: Vec<Vec<PlayerId>>,
        cutoff: Cutoff,
    },
}

/// Who came and went in this tick, spectators aside. The entities of those who left are already gone. Someone who
/// did both is in neither list.
#[derive(Resource, Default)]
#[non_exhaustive]
pub struct Seating {
    /// Each with the entity of the seat.
    pub joined: Vec<(PlayerId, Entity)>,
    /// Those whom another room has sent, or who are back from a failed transfer. Each is in `joined` too, unless they still had a seat here.
    pub arrived: Vec<Arrival>,
    pub left: Vec<PlayerId>,
    /// Those whose connections were lost. Their seats are now marked [`Disconnected`].
    pub disconnected: Vec<PlayerId>,
    /// Those who have come back to such a seat.
    pub reconnected: Vec<PlayerId>,
    /// The bots that failed, each with the cause.
    pub failed: Vec<(PlayerId, String)>,
    /// Whether the rules have changed.
    pub retuned: bool,
}

/// One input, and whose it is.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct PlayerInput {
    pub player: PlayerId,
    /// The entity of the player's seat.
    pub entity: Entity,
    pub role: Role,
    pub input: Input,
    /// The tick that the player saw when making an action, for [`Past`](crate::Past). It is the tick before this one, or up
    /// to the manifest's `rewind` earlier. The client says which, so within those bounds it can lie.
    pub seen: Tick,
    command: Option<Decoded>,
}

impl PlayerInput {
    /// Its arguments, if it is the command that the game declared with this type.
    pub fn command<T: 'static>(&self) -> Option<&T> {
        self.command.as_ref()?.downcast_ref()
    }
}

/// This tick's inputs, in order: those that the manifest's controls allow, from players who are still here.
#[derive(Resource, Default)]
pub struct Inputs {
    all: Vec<PlayerInput>,
    /// Made when a game first asks.
    steers: OnceLock<FxHashMap<PlayerId, Vec2>>,
}

impl Inputs {
    pub fn iter(&self) -> impl Iterator<Item = &PlayerInput> {
        self.all.iter()
    }

    /// The commands of one type, in order. Each is within its ranges, its points are in the world, its players have seats, and
    /// its sender sees the bodies that it names.
    pub fn commands<T: 'static>(&self) -> impl Iterator<Item = (&PlayerInput, &T)> {
        self.iter().filter_map(|input| Some((input, input.command()?)))
    }

    /// The velocity that this player has asked for in this tick, if any. It can have any length, so cap it.
    pub fn steer_of(&self, player: PlayerId) -> Option<Vec2> {
        let steer = |it: &PlayerInput| if let Input::Steer(steer) = it.input { Some((it.player, steer)) } else { None };
        self.steers.get_or_init(|| self.iter().filter_map(steer).collect()).get(&player).copied()
    }
}

/// What is fixed for a room's life.
#[derive(Resource, Clone)]
pub(crate) struct Setting {
    pub manifest: std::sync::Arc<Manifest>,
    pub sectors: SectorGrid,
    pub max_players: u32,
    pub max_spectators: u32,
}

pub(crate) fn take_entries(world: &mut World, entries: &[Entry]) {
    let setting = world.resource::<Setting>().clone();
    let (mut seating, mut inputs) = (Seating::default(), Vec::new());
    persistent::begin_tick(world, entries);
    for entry in entries {
        match entry {
            Entry::Join { user, name, role } => seating.joined.extend(join(world, &setting, *user, name, *role)),
            Entry::Leave { player } => seating.left.extend(leave(world, *player)),
            Entry::Input { player, number, input } => {
                let entity = count_as_applied(world, *player, *number);
                inputs.extend(entity.and_then(|entity| admit(world, &setting.manifest, entity, input)));
            }
            Entry::Skip { player, number } => drop(count_as_applied(world, *player, *number)),
            Entry::Fault { player, cause } => seating.failed.extend(fail(world, *player, cause)),
            Entry::Progress { user, progress } => progress::load(world, *user, progress),
            Entry::Rules { changes } => seating.retuned |= tuning::take(world, changes),
            Entry::Luggage { user, luggage } => {
                seating.arrived.extend(transfers::take_in(world, *user, luggage, false))
            }
            Entry::Returned { user, luggage } => {
                seating.arrived.extend(transfers::take_in(world, *user, luggage, true))
            }
            Entry::Character { user, character, progress } => {
                progress::assign(world, *user, *character, progress.as_ref())
            }
            Entry::Reconfigured => seating.retuned = true,
            // The room itself takes these in.
            Entry::Reload { .. } | Entry::Overrun { .. } | Entry::End { .. } => {}
            Entry::Saved { tick } => {
                progress::forget_saved(world, *tick);
                persistent::take_entry(world, entry, &[]);
            }
            Entry::Place(_)
            | Entry::Belongings { .. }
            | Entry::Answer { .. }
            | Entry::Mailbox { .. }
            | Entry::Party { .. } => {
                persistent::take_entry(world, entry, &seating.arrived);
            }
            Entry::Connection { player, is_connected: true } => {
                seating.reconnected.extend(connect(world, *player, true))
            }
            Entry::Connection { player, .. } => seating.disconnected.extend(connect(world, *player, false)),
        }
    }
    if !seating.left.is_empty() {
        let players = world.resource::<Players>();
        let first_newcomer = seating.joined.first().map(|(player, _)| *player);
        seating.left.retain(|&player| first_newcomer.is_none_or(|first| player < first));
        seating.joined.retain(|(player, _)| players.entity(*player).is_some());
        seating.arrived.retain(|arrival| players.entity(arrival.player).is_some());
        seating.disconnected.retain(|player| players.entity(*player).is_some());
        seating.reconnected.retain(|player| players.entity(*player).is_some());
        inputs.retain(|input| players.entity(input.player).is_some());
    }
    world.resource_mut::<JustSent>().0.clear();
    *world.resource_mut() = seating;
    if persistent::admit(world) {
        inputs.retain(|input| {
            world.get::<Player>(input.entity).is_some() && world.get::<Redirected>(input.entity).is_none()
        });
    }
    *world.resource_mut() = Inputs { all: inputs, steers: OnceLock::new() };
}

/// Returns the newcomer, if the game should hear of one.
fn join(world: &mut World, setting: &Setting, user: UserId, name: &str, role: Role) -> Option<(PlayerId, Entity)> {
    let players = world.resource::<Players>();
    if players.of_user(user).is_some() {
        return None;
    }
    let (count, limit, who) = match role {
        Role::Spectator => (players.count(role), setting.max_spectators, "spectators"),
        _ => (players.count(Role::Player) + players.count(Role::Bot), setting.max_players, "players"),
    };
    let next = world.resource::<LastPlayer>().0.checked_add(1).filter(|_| count < limit as usize);
    let Some(id) = next.map(PlayerId) else {
        let reason = format!("the room is full: it takes {limit} {who}");
        world.resource_mut::<Events>().send(Audience::Applicant(user), RoomEvent::Refused { reason });
        return None;
    };
    world.resource_mut::<LastPlayer>().0 = id.0;
    let player = Player { id, user, name: name.into(), role };
    let entity_id = world.resource_mut::<LastId>().advance();
    let camera = Camera(Rect { min: Vec2::ZERO, max: setting.manifest.world }.centre());
    let seat = (Applied::default(), Private::default(), camera, Sight(setting.manifest.view), SeatView::default());
    let entity = world.spawn((entity_id, player.clone(), seat)).id();
    world.resource_mut::<Players>().add(&player, entity);
    persistent::open(world, entity, None);
    world.resource_mut::<Notices>().set(Notice::Name { player: id, name: name.into() });
    world.resource_mut::<Events>().send(Audience::Nobody, RoomEvent::Joined { player: id, name: name.into(), role });
    (role != Role::Spectator).then_some((id, entity))
}

/// Returns who left, if the game should hear of it.
pub(crate) fn leave(world: &mut World, id: PlayerId) -> Option<PlayerId> {
    let entity = world.resource::<Players>().entity(id)?;
    let player = world.get::<Player>(entity)?.clone();
    // A seat that got its progress from an `Entry::Progress` must leave no trace, or its log would not replay.
    if world.get::<PlaysAs>(entity).is_some() {
        progress::hand_back(world, entity);
    } else if let Some(progress) = world.get::<Progress>(entity).cloned() {
        world.resource_mut::<Saves>().0.push(Save { progress, has_left: true });
    }
    persistent::close(world, entity);
    let is_known_to_game = player.role != Role::Spectator && world.get::<Redirected>(entity).is_none();
    world.despawn(entity);
    world.resource_mut::<Players>().remove(&player);
    world.resource_mut::<Notices>().remove(NoticeKey::Name(id));
    world.resource_mut::<Events>().send(Audience::Nobody, RoomEvent::Left { player: id });
    is_known_to_game.then_some(id)
}

/// Returns the player, if that is a change which the game should hear of.
fn connect(world: &mut World, player: PlayerId, is_connected: bool) -> Option<PlayerId> {
    let mut seat = world.entity_mut(world.resource::<Players>().entity(player)?);
    if !seat.get::<Player>()?.role.is_person_playing() || seat.contains::<Disconnected>() != is_connected {
        return None;
    }
    match is_connected {
        true => seat.remove::<Disconnected>(),
        false => seat.insert(Disconnected),
    };
    (!seat.contains::<Redirected>()).then_some(player)
}

fn fail(world: &mut World, player: PlayerId, cause: &str) -> Option<(PlayerId, String)> {
    world.resource::<Players>().entity(player)?;
    world.resource_mut::<Events>().send(Audience::Nobody, RoomEvent::BotFailed { player, cause: cause.into() });
    Some((player, cause.into()))
}

/// The player's entity, if `number` is new.
fn count_as_applied(world: &mut World, player: PlayerId, number: u64) -> Option<Entity> {
    let entity = world.resource::<Players>().entity(player)?;
    world.get_mut::<Applied>(entity).filter(|applied| number > applied.0)?.0 = number;
    Some(entity)
}

fn admit(world: &mut World, manifest: &Manifest, entity: Entity, input: &Input) -> Option<PlayerInput> {
    let &Player { id: player, role, .. } = world.get(entity)?;
    const NOT_HOST: &str = "only whoever opened the room, or an admin, can do that";
    let controls = &manifest.controls;
    let allows = |setting: &vivarium_sync::Setting, value| (setting.least..=setting.most).contains(value);
    let last = world.resource::<Now>().0.saturating_sub(1);
    let saw = world.get_mut::<Saw>(entity).filter(|saw| saw.0.is_some()).and_then(|mut saw| saw.0.take());
    let seen = saw.map_or(last, |tick| tick.clamp(past::oldest(last, manifest), last));
    let refusal = match input {
        _ if world.get::<Departing>(entity).is_some() => return None,
        Input::Saw(tick) => {
            if manifest.rewind > 0 {
                world.entity_mut(entity).insert(Saw(Some(*tick)));
            }
            return None;
        }
        Input::Look(at) if manifest.free_camera => {
            world.get_mut::<Camera>(entity)?.0 = at.max(Vec2::ZERO).min(manifest.world);
            return None;
        }
        Input::Look(_) => "this room has no free camera",
        _ if role == Role::Spectator => "a spectator can only look",
        Input::Steer(_) if !controls.steer => "this game has no steering",
        Input::Paint { .. } if !controls.paint => "this game has no painting",
        Input::Act { action, .. } if controls.all_actions().nth((*action).into()).is_none() => {
            "this game has no such action"
        }
        Input::Act { action, .. } if usize::from(*action) >= controls.actions.len() && role != Role::Host => NOT_HOST,
        Input::Set { .. } if role != Role::Host => NOT_HOST,
        Input::Set { setting, value }
            if !controls.settings.get(usize::from(*setting)).is_some_and(|it| allows(it, value)) =>
        {
            &controls.settings.get(usize::from(*setting)).map_or("this game has no such setting".into(), |it| {
                format!("{} must be from {} to {}", it.name, it.least, it.most)
            })
        }
        Input::Game(bytes) if !controls.commands.is_empty() => &match commands::admit(world, manifest, entity, bytes) {
            Ok(command) => {
                return Some(PlayerInput { player, entity, role, input: input.clone(), seen, command: Some(command) });
            }
            Err(refusal) => refusal,
        },
        _ => return Some(PlayerInput { player, entity, role, input: input.clone(), seen, command: None }),
    };
    world.resource_mut::<Events>().refuse(player, refusal);
    None
}
