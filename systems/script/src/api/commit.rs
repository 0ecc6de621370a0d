//! Puts a handler's draft into the room. All that can fail comes first, in `check_draft`, so a handler changes everything or nothing.

use super::context::{BodyDraft, Departure, PlayerDraft};
use super::fields::MAX_STATE_BYTES;
use super::{Context, Handle, player};
use crate::declare::KindPlan;
use crate::game::Rules;
use crate::game::state::{GuestProgress, Points, Record, Speed};
use crate::plain::Plain;
use bevy_ecs::component::Mutable;
use bevy_ecs::prelude::*;

use mlua::Value;
use vivarium_sim::{Admission, Trail, Velocity, dynamic};
use vivarium_sim::{
    Camera, Destination, Effect, Events, Id, Kind, Notices, Owner, Player, Position, Progress, Showing, Size, Team,
};
use vivarium_sync::PlayerId;

/// The most that the fields of one body take. The rest of its 64 KiB is for those that clients know by a wider type.
const MAX_BODY_BYTES: usize = 60 << 10;

/// Sets a component or takes it away. One that stays the same is not marked as changed.
fn put<C: Component<Mutability = Mutable> + PartialEq>(entity: &mut EntityWorldMut, value: Option<C>) {
    match (entity.get_mut::<C>(), value) {
        (Some(mut old), Some(value)) => _ = old.set_if_neq(value),
        (Some(_), None) => _ = entity.remove::<C>(),
        (None, Some(value)) => _ = entity.insert(value),
        (None, None) => {}
    }
}

/// After a reload, whose new fields and defaults may have made the room too large.
pub fn check_sizes(world: &mut World) -> Result<(), String> {
    let blueprint = world.resource::<Rules>().script.0.blueprint.clone();
    let mut total = 0;
    let mut largest = None;
    for (record, kind) in world.query::<(&Record, Option<&Kind>)>().iter(world) {
        total += record.bytes();
        largest = largest.max(kind.map(|kind| (record.bytes(), kind.0)));
    }
    match largest {
        _ if total > MAX_STATE_BYTES => Err("the room's fields would take more than 32 MiB".into()),
        Some((bytes, kind)) if bytes > MAX_BODY_BYTES => Err(too_large(&blueprint.kinds[usize::from(kind)])),
        _ => Ok(()),
    }
}

fn too_large(kind: &KindPlan) -> String {
    format!("the fields of a body of the kind `{}` would take more than 60 KiB", kind.style.name)
}

impl Context {
    /// Reads back the tables that the script was lent, and checks what only the whole draft shows.
    pub fn check_draft(&mut self) -> mlua::Result<()> {
        while let Some(((handle, slot), table)) = self.draft.lent.pop_first() {
            if self.exists(handle) {
                self.store(handle, slot, &Plain::of(&Value::Table(table))?)?;
            }
        }
        for (player, draft) in &mut self.draft.players {
            if let Some((table, seat)) =
                draft.progress_table.take().zip(self.world.resource::<vivarium_sim::Players>().entity(*player))
            {
                draft.progress = player::changes_of_progress(&self.world, seat, table)?;
            }
        }
        let of_players = self.draft.fields.keys().filter_map(|(handle, slot)| match handle {
            Handle::Player(player) if self.blueprint.player_slots[*slot].saved.is_some() => Some((*player, *slot)),
            _ => None,
        });
        for (player, slot) in Vec::from_iter(of_players) {
            if !self.has_unread_record(player, slot) {
                self.save_field(player, slot).map_err(mlua::Error::runtime)?;
            }
        }
        // Only a draft that has grown can have made a body too large.
        if self.draft.bytes > 0 {
            let changed = self
                .draft
                .fields
                .keys()
                .filter_map(|(handle, _)| if let Handle::Body(id) = handle { Some(*id) } else { None });
            let mut bodies = Vec::from_iter(changed.chain(self.draft.bodies.keys().copied()));
            bodies.dedup();
            for (id, (_, kind)) in bodies.into_iter().filter_map(|id| Some((id, self.find_body(id)?))) {
                let kind = &self.blueprint.kinds[usize::from(kind)];
                let bytes = (0..kind.slots.len()).map(|slot| Ok(self.field_bytes(Handle::Body(id), slot)?.1.len()));
                if bytes.sum::<mlua::Result<usize>>()? > MAX_BODY_BYTES {
                    fail!("{}", too_large(kind));
                }
            }
        }
        Ok(())
    }

    /// It leaves the draft empty.
    pub fn commit(&mut self) {
        let ids_taken = std::mem::take(&mut self.draft.ids_taken);
        self.draft.savepoint = None;
        self.draft.denial = None;
        self.draft.spawned = 0;
        self.draft.bytes = 0;
        if ids_taken > 0 {
            let last = Id(dynamic::last_id(&self.world).0.saturating_add(ids_taken));
            dynamic::set_last_id(&mut self.world, last);
        }
        if let Some(dice) = self.draft.dice.take() {
            *self.world.resource_mut() = *dice;
        }
        while let Some((id, draft)) = self.draft.bodies.pop_first() {
            self.commit_body(id, draft);
        }
        while let Some(((handle, slot), bytes)) = self.draft.fields.pop_first() {
            let Ok((Some(entity), _)) = self.holder(handle) else { continue };
            let old = self.world.get_mut::<Record>(entity).and_then(|record| record.into_inner().0.get_mut(slot));
            let length = bytes.len();
            if old.is_some_and(|old| std::mem::replace(old, bytes.into()).len() != length) {
                self.note(entity);
            }
        }
        while let Some((player, draft)) = self.draft.players.pop_first() {
            self.commit_player(player, draft);
        }
        while let Some((id, timer)) = self.draft.timers.pop_first() {
            let entity = match (timer, self.index.timers.get(&id)) {
                (Some(timer), _) => self.world.spawn((id, timer)).id(),
                (None, Some(&entity)) if self.world.despawn(entity) => entity,
                (None, _) => continue,
            };
            self.note(entity);
        }
        self.index.events += self.draft.events.len();
        for (audience, event) in self.draft.events.drain(..) {
            self.world.resource_mut::<Events>().send(audience, event);
        }
        if let Some(finish) = self.draft.finish.take() {
            self.world
                .resource_scope(|world, mut notices: Mut<Notices>| notices.finish(&mut world.resource_mut(), finish));
        }
    }

    fn commit_body(&mut self, id: Id, draft: BodyDraft) {
        let kind = &self.blueprint.kinds[usize::from(draft.kind)];
        let has_moved = draft.position.is_some() || draft.size.is_some();
        if has_moved || draft.is_despawned {
            self.places.remove(&draft.kind);
            self.last_places.take();
        }
        if draft.is_despawned {
            if let Some(entity) = draft.entity {
                self.world.despawn(entity);
                self.index.forget(entity);
            }
            return;
        }
        let mut body = match draft.entity {
            Some(entity) => self.world.entity_mut(entity),
            None => spawn(&mut self.world, id, draft.kind, kind),
        };
        if let Some(position) = draft.position {
            put(&mut body, Some(Position(position)));
            if kind.has_trail {
                body.insert(Trail::default());
            }
        }
        draft.size.into_iter().for_each(|size| put(&mut body, Some(Size(size))));
        draft.team.into_iter().for_each(|team| put(&mut body, team.map(Team)));
        draft.hidden.into_iter().for_each(|hidden| put(&mut body, hidden));
        if let Some(speed) = draft.speed {
            put(&mut body, Some(Speed(speed)).filter(|_| Some(speed) != kind.speed));
            body.insert_if_new(Velocity::default());
        }
        if let Some(owner) = draft.owner {
            // A body that was steered stops when it is given up.
            if owner.is_none() && body.contains::<Owner>() && (kind.speed.is_some() || body.contains::<Speed>()) {
                put(&mut body, Some(Velocity::default()));
            }
            put(&mut body, owner.map(Owner));
        }
        if draft.destination.is_some() || draft.speed.is_some() {
            let point =
                draft.destination.unwrap_or_else(|| body.get::<Destination>().map(|destination| destination.point));
            let speed = body.get::<Speed>().map(|speed| speed.0).or(kind.speed).unwrap_or_default()
                / self.blueprint.tick_rate as i32;
            put(&mut body, point.map(|point| Destination { point, speed }));
        }
        draft.velocity.into_iter().for_each(|velocity| put(&mut body, Some(Velocity(velocity))));
        let entity = body.id();
        if has_moved {
            dynamic::relist(&mut self.world, entity);
        }
        if draft.entity.is_none() || draft.owner.is_some() {
            self.note(entity);
        }
    }

    fn commit_player(&mut self, player: PlayerId, draft: PlayerDraft) {
        let Ok(seat) = self.seat(player) else { return };
        let mut seat = self.world.entity_mut(seat);
        draft.team.into_iter().for_each(|team| put(&mut seat, team.map(Team)));
        draft.camera.into_iter().for_each(|camera| put(&mut seat, Some(Camera(camera))));
        draft.panel.into_iter().for_each(|panel| put(&mut seat, panel.map(Showing)));
        if let Some(score) = draft.score.filter(|score| seat.get::<Points>() != Some(&Points(*score))) {
            seat.insert(Points(score));
            self.are_scores_stale = true;
        }
        if !draft.progress.is_empty() {
            match seat.get_mut::<Progress>() {
                Some(mut progress) => progress.values.extend(draft.progress),
                None => seat.entry::<GuestProgress>().or_default().into_mut().0.extend(draft.progress),
            }
        }
        match draft.departure {
            // `room:send` has checked all that could make this fail.
            Some(Departure { room, placement, .. }) if self.admitting == Some(player) => {
                _ = self.world.resource_mut::<Admission>().redirect(player, &room, placement)
            }
            Some(Departure { room, placement, luggage }) => {
                dynamic::depart(&mut self.world, player, room, placement, luggage)
            }
            None => {}
        }
    }

    pub(super) fn show_scores(&mut self) {
        if std::mem::take(&mut self.are_scores_stale) {
            let seats = self.world.resource::<vivarium_sim::Players>().iter().map(|(_, seat)| self.world.entity(seat));
            let scores =
                Vec::from_iter(seats.filter_map(|seat| Some((seat.get::<Player>()?.id, seat.get::<Points>()?.0))));
            self.world.resource_mut::<Notices>().set_scores(scores);
        }
    }
}

fn spawn<'w>(world: &'w mut World, id: Id, number: u8, kind: &KindPlan) -> EntityWorldMut<'w> {
    let mut body = world.spawn((id, Kind(number)));
    if !kind.slots.is_empty() {
        body.insert(Record::of(&kind.slots));
    }
    if kind.speed.is_some() {
        body.insert(Velocity::default());
    }
    if kind.style.effect_ticks.is_some() {
        body.insert(Effect::default());
    }
    body
}
