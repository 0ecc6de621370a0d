//! Lets a game turn a newcomer away, or send them to another room, before any of its other systems has heard of them.

use super::records::RecordTypes;
use super::{News, Persistent, Place};
use crate::transfers::{self, Unsent};
use crate::{Events, Player, Players, Seating, seating};
use bevy_ecs::prelude::*;
use bevy_ecs::schedule::ScheduleLabel;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use vivarium_sync::{Audience, PlayerId, Role};
use vivarium_world::{Placement, Scope, StoredRecord};

type RoomEvent = vivarium_sync::Event;

/// A character's record of the [`Place`] that last admitted it.
const LAST_PLACE: &str = "vivarium:place";

/// Runs before [`FixedTick`](crate::FixedTick), in each tick in which a persistent game's [`Admission`] has newcomers.
#[derive(ScheduleLabel, Debug, Clone, PartialEq, Eq, Hash)]
pub struct Admit;

/// Someone who wants a seat. The seat has its progress, its records and its bag already.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Newcomer {
    pub player: PlayerId,
    /// The entity of the player's seat.
    pub entity: Entity,
    /// The room that has sent them, if one has.
    pub from: Option<String>,
}

enum Verdict {
    Refuse(String),
    Redirect(String, Placement),
}

/// Who is let in. Everyone is whom the game neither refuses nor redirects. Bots and spectators are not asked about, and nor is
/// a player who comes back with luggage from a failed transfer.
#[derive(Resource, Default)]
pub struct Admission {
    newcomers: Vec<Newcomer>,
    /// The seats whose records are to be read in this tick.
    opened: Vec<(PlayerId, Entity)>,
    verdicts: BTreeMap<PlayerId, Verdict>,
}

/// On a seat that was sent on at its admission. The game never hears that it joins or leaves.
#[derive(Component, Serialize, Deserialize)]
pub(crate) struct Redirected;

impl Admission {
    pub fn newcomers(&self) -> Vec<Newcomer> {
        self.newcomers.clone()
    }

    #[doc(hidden)]
    pub fn opened(&self) -> Vec<(PlayerId, Entity)> {
        self.opened.clone()
    }

    /// Turns a newcomer away. One whom another room has sent goes back there.
    pub fn refuse(&mut self, player: PlayerId, reason: &str) {
        self.verdicts.insert(player, Verdict::Refuse(reason.into()));
    }

    /// Sends a newcomer on, with any luggage that they have brought. One who cannot get in there, and whom the game
    /// then redirects again, is refused.
    pub fn redirect(&mut self, player: PlayerId, room: &str, placement: Placement) -> Result<(), Unsent> {
        transfers::check_destination(room, &placement)?;
        self.verdicts.entry(player).or_insert(Verdict::Redirect(room.into(), placement));
        Ok(())
    }

    #[doc(hidden)]
    pub fn has_verdict(&self, player: PlayerId) -> bool {
        self.verdicts.contains_key(&player)
    }
}

impl Persistent {
    /// The room that a character must go back to, if it is none of this one's lines.
    fn room_to_return_to(&self, player: PlayerId) -> Option<String> {
        let (stored, _) =
            self.record(player, Scope::Character, LAST_PLACE).filter(|_| self.schema.returns_to_last_room)?;
        let last = stored.read::<Place>().ok()?;
        (last.family != self.place()?.family).then_some(last.room)
    }

    fn note_place(&mut self, player: PlayerId) -> Option<()> {
        self.character(player).filter(|_| self.schema.returns_to_last_room)?;
        let json = serde_json::to_string(self.place()?).ok()?;
        self.set_record(player, Scope::Character, LAST_PLACE, StoredRecord { version: 1, json }).ok()
    }
}

/// Follows a tick's entries. It takes those who are not let in out of the [`Seating`], and returns true if there may be some.
pub(crate) fn admit(world: &mut World) -> bool {
    let Some(persistent) = world.get_resource::<Persistent>() else { return false };
    let players = world.resource::<Players>();
    let opened =
        Vec::from_iter(persistent.opened.iter().filter_map(|player| Some((*player, players.entity(*player)?))));
    let has_newcomers = !opened.is_empty();
    if has_newcomers {
        let newcomers = newcomers(world);
        let mut admission = Admission { newcomers, opened: opened.clone(), verdicts: BTreeMap::new() };
        for (player, seat) in opened {
            if let Err(why) = RecordTypes::load(world, player, seat) {
                admission.refuse(player, &format!("this character cannot play here, as {why}"));
            }
        }
        admission.newcomers.retain(|newcomer| !admission.verdicts.contains_key(&newcomer.player));
        world.insert_resource(admission);
        world.run_schedule(Admit);
        carry_out_verdicts(world);
    }
    world.resource_scope(|world, mut persistent: Mut<Persistent>| {
        let mut news = std::mem::take(&mut persistent.news);
        news.retain(|news| match news {
            News::Answer { .. } => true,
            News::Trade { player, .. } | News::Mail(player) | News::Party(player) => {
                let seat = world.resource::<Players>().entity(*player);
                persistent.bag(*player).is_some() && seat.is_some_and(|seat| world.get::<Redirected>(seat).is_none())
            }
        });
        persistent.news = news;
    });
    has_newcomers
}

fn newcomers(world: &World) -> Vec<Newcomer> {
    let seating = world.resource::<Seating>();
    let newcomer = |&(player, entity): &(PlayerId, Entity)| {
        let mut arrivals = seating.arrived.iter().filter(|arrival| arrival.player == player).peekable();
        let from = arrivals.peek().filter(|arrival| !arrival.is_returned).map(|arrival| arrival.from.clone());
        let must_stay = arrivals.any(|arrival| arrival.is_returned && !arrival.bytes().is_empty());
        (!must_stay && world.get::<Player>(entity)?.role != Role::Bot).then_some(Newcomer { player, entity, from })
    };
    seating.joined.iter().filter_map(newcomer).collect()
}

fn carry_out_verdicts(world: &mut World) {
    let mut verdicts = std::mem::take(&mut *world.resource_mut::<Admission>()).verdicts;
    let open_to_doubt = newcomers(world);
    for (player, seat) in world.resource::<Seating>().joined.clone() {
        let arrival = world.resource::<Seating>().arrived.iter().find(|arrival| arrival.player == player).cloned();
        let last_room = world.resource::<Persistent>().room_to_return_to(player).filter(|_| arrival.is_none());
        let verdict = verdicts.remove(&player).or(last_room.map(|room| Verdict::Redirect(room, Placement::Any)));
        let is_returned = arrival.as_ref().is_some_and(|arrival| arrival.is_returned);
        match verdict.filter(|_| open_to_doubt.iter().any(|newcomer| newcomer.player == player)) {
            None => {
                world.resource_mut::<Persistent>().note_place(player);
                continue;
            }
            Some(Verdict::Redirect(room, _)) if is_returned => {
                refuse(world, player, seat, format!("{room} is full, or is not answering"));
            }
            Some(Verdict::Redirect(room, placement)) => {
                let luggage = arrival.map(|arrival| arrival.bytes().clone()).unwrap_or_default();
                transfers::depart(world, player, room, placement, luggage);
                world.entity_mut(seat).insert(Redirected);
            }
            Some(Verdict::Refuse(reason)) => {
                if arrival.is_some() && !is_returned {
                    transfers::decline_luggage(world, seat);
                }
                refuse(world, player, seat, reason);
            }
        }
        let mut seating = world.resource_mut::<Seating>();
        seating.joined.retain(|(other, _)| *other != player);
        seating.arrived.retain(|arrival| arrival.player != player);
    }
}

fn refuse(world: &mut World, player: PlayerId, seat: Entity, reason: String) {
    let Some(&Player { user, .. }) = world.get(seat) else { return };
    seating::leave(world, player);
    world.resource_mut::<Events>().send(Audience::Applicant(user), RoomEvent::NotAdmitted { reason });
}
