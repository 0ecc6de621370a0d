//! The room that handlers work on, and the draft of the running handler's changes. Reads see the draft over the room.

use super::Handle;
use super::search::Place;
use crate::declare::{Blueprint, KindPlan};
use crate::game::Rules;
use crate::game::index::Index;
use crate::game::state::Timer;
use bevy_ecs::prelude::*;
use bytes::Bytes;
use mlua::Table;
use rustc_hash::FxHashMap;
use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::Arc;
use vivarium_sim::{Dice, Hidden, Id, Notices, Now, Player, Players, dynamic};
use vivarium_sim::{Persistent, Savepoint};
use vivarium_sync::{Audience, Event, Finish, NoticeKey, Panel, PlayerId, Tick, Vec2};
use vivarium_world::Placement;

const MAX_EVENTS_A_TICK: usize = 10_000;

/// Each part is `None` while it is as the room has it.
#[derive(Default)]
pub struct BodyDraft {
    /// A body that is being spawned has none.
    pub entity: Option<Entity>,
    pub kind: u8,
    pub is_despawned: bool,
    pub position: Option<Vec2>,
    /// It is a length in a tick.
    pub velocity: Option<Vec2>,
    pub size: Option<i32>,
    pub speed: Option<i32>,
    pub owner: Option<Option<PlayerId>>,
    pub team: Option<Option<u16>>,
    pub hidden: Option<Option<Hidden>>,
    pub destination: Option<Option<Vec2>>,
}

#[derive(Default)]
pub struct PlayerDraft {
    pub team: Option<Option<u16>>,
    pub score: Option<i64>,
    pub camera: Option<Vec2>,
    pub panel: Option<Option<Panel>>,
    /// The table that the script has been lent, and then what it has changed in that.
    pub progress_table: Option<Table>,
    pub progress: Vec<(String, i64)>,
    pub departure: Option<Departure>,
}

#[derive(Clone)]
pub struct Departure {
    pub room: String,
    pub placement: Placement,
    pub luggage: Bytes,
}

/// A change of state whose `leave` and `enter` have yet to be called. A body that is new leaves none.
pub struct Transition {
    pub body: Id,
    pub from: Option<usize>,
    pub to: usize,
}

#[derive(Default)]
pub struct Draft {
    pub bodies: BTreeMap<Id, BodyDraft>,
    pub players: BTreeMap<PlayerId, PlayerDraft>,
    /// By holder and slot.
    pub fields: BTreeMap<(Handle, usize), Vec<u8>>,
    /// The lists and records that the script has read, and may have changed in place.
    pub lent: BTreeMap<(Handle, usize), Table>,
    /// `None` cancels one.
    pub timers: BTreeMap<Id, Option<Timer>>,
    pub events: Vec<(Audience, Event)>,
    pub finish: Option<Finish>,
    pub transitions: std::collections::VecDeque<Transition>,
    pub dice: Option<Box<Dice>>,
    /// It is taken when the handler first changes what lasts, since that has no draft.
    pub savepoint: Option<Savepoint>,
    /// The player whom the handler has last denied something, and why.
    pub denial: Option<(PlayerId, String)>,
    pub ids_taken: u64,
    pub spawned: usize,
    /// What it adds to the room's fields and timers, at most.
    pub bytes: usize,
}

pub struct Context {
    pub world: World,
    pub index: Index,
    pub rules: Rules,
    pub blueprint: Arc<Blueprint>,
    pub draft: Draft,
    /// While a command is handled: its player, and the tick that they saw.
    pub seen: Option<(PlayerId, Tick)>,
    /// While `left` is called: its player, whom fields then still name.
    pub leaving: Option<PlayerId>,
    /// While `admit` is called: its player.
    pub admitting: Option<PlayerId>,
    pub rules_table: Option<Table>,
    /// The places of all bodies of a kind, for the kinds that have been searched since any of them last changed.
    pub places: FxHashMap<u8, Vec<Place>>,
    /// The stored places that were last asked for, since any body last moved.
    pub last_places: Cell<[Option<Place>; 2]>,
    pub are_scores_stale: bool,
}

impl Context {
    pub fn new(mut world: World) -> Self {
        let rules = world.resource::<Rules>().clone();
        Self {
            index: std::mem::take(&mut *world.resource_mut::<Index>()),
            blueprint: rules.script.0.blueprint.clone(),
            world,
            rules,
            draft: Draft::default(),
            seen: None,
            leaving: None,
            admitting: None,
            rules_table: None,
            places: FxHashMap::default(),
            last_places: Cell::default(),
            are_scores_stale: false,
        }
    }

    pub fn into_world(mut self) -> World {
        self.show_scores();
        *self.world.resource_mut() = self.index;
        self.world
    }

    /// Undoes all that a handler has done.
    pub fn discard_draft(&mut self) {
        if let Some(savepoint) = std::mem::take(&mut self.draft).savepoint {
            self.world.resource_mut::<Persistent>().roll_back(savepoint);
        }
    }

    pub fn now(&self) -> Tick {
        self.world.resource::<Now>().0
    }

    pub fn seconds(&self, ticks: Tick) -> f64 {
        ticks as f64 / f64::from(self.blueprint.tick_rate)
    }

    pub fn note(&mut self, entity: Entity) {
        self.index.note(&self.world, entity);
    }

    pub fn has_scores(&self) -> bool {
        self.world.resource::<Notices>().get(NoticeKey::Scores).is_some()
    }

    /// A living body's entity, unless it is being spawned, and its kind.
    pub fn find_body(&self, id: Id) -> Option<(Option<Entity>, u8)> {
        match self.draft.bodies.get(&id) {
            Some(draft) => (!draft.is_despawned).then_some((draft.entity, draft.kind)),
            None => self
                .index
                .bodies
                .get(&id)
                .filter(|(_, kind)| usize::from(*kind) < self.blueprint.kinds.len())
                .map(|(entity, kind)| (Some(*entity), *kind)),
        }
    }

    pub fn body(&self, id: Id) -> mlua::Result<(Option<Entity>, &KindPlan)> {
        let Some((entity, kind)) = self.find_body(id) else {
            fail!("this body has been despawned: ask its `exists` first")
        };
        Ok((entity, &self.blueprint.kinds[usize::from(kind)]))
    }

    pub fn body_draft(&mut self, id: Id) -> mlua::Result<&mut BodyDraft> {
        let Some((entity, kind)) = self.find_body(id) else {
            fail!("this body has been despawned: ask its `exists` first")
        };
        Ok(self.draft.bodies.entry(id).or_insert_with(|| BodyDraft { entity, kind, ..BodyDraft::default() }))
    }

    /// What the draft has for a part of a body, or else what the room has.
    pub fn body_part<C: Component, T>(
        &self,
        id: Id,
        drafted: impl FnOnce(&BodyDraft) -> Option<T>,
        stored: impl FnOnce(Option<&C>) -> T,
    ) -> mlua::Result<T> {
        let (entity, _) = self.body(id)?;
        Ok(self
            .draft
            .bodies
            .get(&id)
            .and_then(drafted)
            .unwrap_or_else(|| stored(entity.and_then(|entity| self.world.get(entity)))))
    }

    pub fn seat(&self, player: PlayerId) -> mlua::Result<Entity> {
        self.world
            .resource::<Players>()
            .entity(player)
            .map_or_else(|| fail!("this player has left: ask their `exists` first"), Ok)
    }

    pub fn player_draft(&mut self, player: PlayerId) -> mlua::Result<&mut PlayerDraft> {
        self.seat(player)?;
        Ok(self.draft.players.entry(player).or_default())
    }

    pub fn exists(&self, handle: Handle) -> bool {
        match handle {
            Handle::Room => true,
            Handle::Player(player) => self.world.resource::<Players>().entity(player).is_some(),
            Handle::Body(id) => self.find_body(id).is_some(),
        }
    }

    /// What `tostring` gives for it.
    pub fn title(&self, handle: Handle) -> String {
        match handle {
            Handle::Room => "room".into(),
            Handle::Player(player) => {
                let seated = self.seat(player).ok().and_then(|seat| self.world.get::<Player>(seat));
                seated.map_or_else(|| format!("player {player}"), |seated| seated.name.clone())
            }
            Handle::Body(id) => format!("{} {}", self.body(id).map_or("body", |(_, kind)| &kind.style.name), id.0),
        }
    }

    pub fn take_id(&mut self) -> Id {
        self.draft.ids_taken += 1;
        Id(dynamic::last_id(&self.world).0.saturating_add(self.draft.ids_taken))
    }

    pub fn dice(&mut self) -> &mut Dice {
        self.draft.dice.get_or_insert_with(|| self.world.resource::<Dice>().clone().into())
    }

    pub fn raise(&mut self, audience: Audience, event: Event) -> mlua::Result<()> {
        if self.index.events + self.draft.events.len() >= MAX_EVENTS_A_TICK {
            fail!("a tick can have at most {MAX_EVENTS_A_TICK} lines of news");
        }
        self.draft.events.push((audience, event));
        Ok(())
    }

    /// Takes the first timer whose tick has come out of the room.
    pub fn take_due_timer(&mut self) -> Option<Timer> {
        let (_, id) = self.index.schedule.first().filter(|(due, _)| *due <= self.now())?;
        let entity = *self.index.timers.get(id)?;
        let timer = self.world.entity_mut(entity).take();
        self.world.despawn(entity);
        self.index.forget(entity);
        timer
    }

    pub fn despawn_bodies_of(&mut self, player: PlayerId) {
        for id in Vec::from_iter(self.index.owned_by(player)) {
            self.body_draft(id).into_iter().for_each(|draft| draft.is_despawned = true);
        }
        self.commit();
    }
}
