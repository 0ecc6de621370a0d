//! A room takes a new version of its script by being built again under new rules, from a snapshot of itself.

use crate::registry::differing_keys;
use crate::scripts::{Calls, is_luau, script_version};
use crate::state::{self, Part, Watch};
use crate::{Entry, Games, Players, Room, RoomError, RoomSpec, interest, tuning};
use bevy_app::App;
use bevy_ecs::prelude::*;
use std::collections::BTreeMap;
use vivarium_sync::codec::{self, LARGE};
use vivarium_sync::{Event, Malformed, Role, UserId};
use xxhash_rust::xxh3::xxh3_64;

const PART: &str = "vivarium: reloaded rules";
/// Parts of the engine's that a room has only while its manifest calls for them. Their loss takes nothing from a game.
const OPTIONAL_PARTS: [&str; 4] = ["trail", "saw", "vivarium: effect", "vivarium: awake"];
const TRIAL_TICKS: usize = 30;

/// The rules of a room's last reload. They are state, so that a snapshot needs nothing from earlier in its log.
#[derive(Resource)]
struct Reloaded {
    rules: Option<String>,
    hash: u64,
}

pub(crate) fn register(app: &mut App, rules: Option<&str>) {
    let component = app.world_mut().register_component::<Reloaded>();
    let hash = |world: &World, _: &str| world.resource::<Reloaded>().hash;
    let reloaded =
        Reloaded { rules: rules.map(String::from), hash: rules.map_or(0, |rules| xxh3_64(rules.as_bytes())) };
    app.insert_resource(reloaded).part(Part {
        name: PART,
        component,
        hash: Some(hash),
        hash_afresh: hash,
        save: |world| codec::encode(&world.resource::<Reloaded>().rules),
        // The room was built from these rules.
        load: |_, _, _| Ok(()),
    });
}

/// The rules that a snapshot was taken under, if those are not its room's first.
pub(crate) fn rules_in(first: &RoomSpec, snapshot: &[u8]) -> Result<Option<String>, Malformed> {
    if script_version(&first.rules).is_none() {
        return Ok(None);
    }
    let part = state::parts_of(snapshot)?.into_iter().find(|(name, _)| name == PART);
    part.map_or(Ok(None), |(_, bytes)| codec::decode::<_, LARGE>(&bytes))
}

impl Room {
    /// Returns the event that says what came of it. A room that refuses is as it was.
    pub(crate) fn reload(&mut self, rules: &str, may_drop: bool, calls: &mut Calls) -> Event {
        let version = script_version(rules).unwrap_or_default().into();
        match self.rebuilt(rules, may_drop, calls) {
            Ok(room) => {
                *self = room;
                Event::Reload { version }
            }
            Err(reason) => Event::ReloadRefused { version, reason },
        }
    }

    fn rebuilt(&self, rules: &str, may_drop: bool, calls: &mut Calls) -> Result<Self, String> {
        let (games, spec) = self.source.as_deref().ok_or("its game has no script")?;
        if script_version(rules).is_none() || is_luau(rules) != is_luau(&spec.rules) {
            return Err("the new rules are those of another game".into());
        }
        let new = RoomSpec { rules: rules.into(), ..spec.clone() };
        // A game in Luau converts its own state. One in Rust must say that it can go on.
        let changed_keys =
            if is_luau(rules) { differing_keys(&spec.rules, rules) } else { games.changed_keys(spec, &new) };
        let changed_keys = changed_keys.map_err(|error| error.message)?;
        let game = games.prepare(&new).map_err(|error| error.message)?;
        let (rate, new_rate) = (self.manifest().tick_rate, game.manifest.tick_rate);
        if rate != new_rate {
            return Err(format!("its tick rate would change from {rate} to {new_rate}, which only a new room's can"));
        }
        let (convert, migrate) = (game.convert, game.migrate);
        let built = Self::build(games, &new, true, self.run, |world| {
            state::load_but(world, &self.snapshot(), &[tuning::PART], &OPTIONAL_PARTS).map_err(RoomError::Snapshot)?;
            Players::rebuild(world);
            interest::fit_views(world);
            tuning::carry_over(world, self.changed_rules(), &changed_keys);
            convert(&spec.rules, world, may_drop).map_err(|why| crate::GameError::new(why).into())
        });
        let mut room = built.map_err(|error| error.to_string())?;
        let tick = room.tick() + 1;
        if let Some(mut persistent) = room.world_mut().get_resource_mut::<crate::Persistent>() {
            persistent.set_now(tick);
        }
        std::mem::swap(calls, &mut room.world_mut().resource_mut());
        let migrated = migrate(room.world_mut());
        std::mem::swap(calls, &mut room.world_mut().resource_mut());
        migrated.map(|()| room)
    }
}

/// Plays a copy of a room on for a little under new `rules`, with a newcomer, and says why the room should not take them. With no
/// `snapshot`, it tries a new room. An error does not count if the same handler fails under the old rules too, so that one fault can be
/// mended at a time.
pub fn try_reload(
    games: &Games,
    first: &RoomSpec,
    snapshot: Option<&[u8]>,
    rules: &str,
    may_drop: bool,
) -> Result<(), String> {
    let open = |spec| {
        snapshot.map_or_else(|| Room::new(games, spec, None), |snapshot| Room::restore(games, spec, None, snapshot))
    };
    let new = RoomSpec { rules: rules.into(), ..first.clone() };
    let room = open(if snapshot.is_some() { first } else { &new }).map_err(|error| error.to_string())?;
    let mut errors = errors_of(room, snapshot.map(|_| Entry::Reload { rules: rules.into(), may_drop }))?;
    if !errors.is_empty() && (snapshot.is_some() || first.rules != rules) {
        let old = open(first).ok().and_then(|room| errors_of(room, None).ok()).unwrap_or_default();
        errors.retain(|handler, _| !old.contains_key(handler));
    }
    errors.into_values().next().map_or(Ok(()), Err)
}

/// The first error of each handler that fails in a trial.
fn errors_of(mut room: Room, reload: Option<Entry>) -> Result<BTreeMap<String, String>, String> {
    let user = UserId(u64::MAX);
    let mut entries = Vec::from_iter(reload);
    entries.push(Entry::Join { user, name: "Trial".into(), role: Role::Player });
    let mut errors = BTreeMap::new();
    for tick in 1..=TRIAL_TICKS {
        entries
            .extend(room.players().of_user(user).filter(|_| tick == TRIAL_TICKS).map(|player| Entry::Leave { player }));
        for event in room.step(&std::mem::take(&mut entries)).map_err(|panic| panic.to_string())?.events {
            match event {
                Event::ReloadRefused { reason, .. } => return Err(reason),
                Event::ScriptError { handler, message, stack } => {
                    _ = errors.entry(handler).or_insert(format!("{message}\n{stack}"))
                }
                _ => {}
            }
        }
    }
    Ok(errors)
}
