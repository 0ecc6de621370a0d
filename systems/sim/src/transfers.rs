//! Sending a player to another room, with luggage.
//!
//! The room only marks the seat. The server then seats the player in the other room, with the luggage, and gives this
//! seat up. If it cannot, it seats the player here again. So both logs hold all that their replays need.

use crate::hashes::Concern;
use crate::ids::LastId;
use crate::state::Watch;
use crate::{AppState, Id, Persistent, Player, Players, Room};
use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_ecs::system::SystemParam;
use bytes::Bytes;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use std::collections::BTreeSet;
use vivarium_sync::codec::{self, SMALL};
use vivarium_sync::message::MAX_ROOM_NAME_BYTES;
use vivarium_sync::{Passage, PlayerId, Role, SeatId, UserId};
use vivarium_world::Placement;

/// The most that a player can carry to another room, once encoded.
pub const MAX_LUGGAGE_BYTES: usize = 16 * 1024;
/// The most that the rules of an instance take, as TOML.
const MAX_INSTANCE_RULES_BYTES: usize = 4096;
/// A room remembers this many arrivals.
const MAX_RECEIPTS: usize = 4096;

/// What a player brings from another room.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Luggage {
    /// The name of that room.
    pub from: String,
    /// A seat is sent on at most once, so this tells one transfer from another.
    pub seat: SeatId,
    pub bytes: Bytes,
}

/// On the seat of a player who has been sent on. Its inputs no longer count, and its [`Progress`](crate::Progress) goes
/// with the player at the end of the tick.
#[derive(Component, Debug, Clone, Serialize, Deserialize)]
pub struct Departing {
    room: String,
    luggage: Bytes,
}

impl Departing {
    pub fn room(&self) -> &str {
        &self.room
    }

    #[doc(hidden)]
    pub fn bytes(&self) -> &Bytes {
        &self.luggage
    }

    /// `None` if it cannot be read as a `T`.
    pub fn luggage<T: DeserializeOwned>(&self) -> Option<T> {
        codec::decode::<T, SMALL>(&self.luggage).ok()
    }
}

/// On a departing seat that is not for just any line of its room.
#[derive(Component, Serialize, Deserialize)]
struct Placed(Placement);

impl Room {
    /// Where among the rooms of its name a player has been sent.
    pub fn placement(&self, player: PlayerId) -> Placement {
        self.seat::<Placed>(player).map(|placed| placed.0.clone()).unwrap_or_default()
    }
}

/// On a seat, for its gate to see that the room has this luggage.
#[derive(Component, Serialize, Deserialize)]
pub(crate) struct CameFrom(SeatId);

/// An entity of its own, as a post that was held up can bring the same luggage after its seat has gone.
#[derive(Component, Serialize, Deserialize)]
#[component(summary_tick)]
pub(crate) struct Receipt(pub SeatId);

/// A player whom another room has sent.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Arrival {
    pub player: PlayerId,
    /// The entity of the player's seat.
    pub entity: Entity,
    /// The name of that room.
    pub from: String,
    /// True if the player was sent from here, and could not get into the other room.
    pub is_returned: bool,
    luggage: Bytes,
}

impl Arrival {
    pub(crate) fn bytes(&self) -> &Bytes {
        &self.luggage
    }
    /// `None` if it cannot be read as a `T`. The encoding names no types or fields, so ask for the type that was sent.
    pub fn luggage<T: DeserializeOwned>(&self) -> Option<T> {
        codec::decode::<T, SMALL>(&self.luggage).ok()
    }
}

/// Why a player was not sent.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Unsent {
    #[error("that player has no seat")]
    NoSeat,
    #[error("a bot stays in its room")]
    Bot,
    #[error("that player is on the way already")]
    Departing,
    #[error("a room's name has from 1 to {MAX_ROOM_NAME_BYTES} bytes")]
    RoomName,
    #[error("the luggage is over the limit of {MAX_LUGGAGE_BYTES} bytes")]
    TooLarge,
    #[error("the rules of an instance must be TOML of up to {MAX_INSTANCE_RULES_BYTES} bytes")]
    Rules,
}

/// Those who were sent in this tick, whose seats may not show it yet.
#[derive(Resource, Default)]
pub(crate) struct JustSent(pub BTreeSet<PlayerId>);

/// Sends players to other rooms.
#[derive(SystemParam)]
pub struct Transfers<'w, 's> {
    players: Res<'w, Players>,
    seats: Query<'w, 's, (&'static Player, Has<Departing>)>,
    just_sent: ResMut<'w, JustSent>,
    commands: Commands<'w, 's>,
}

impl Transfers<'_, '_> {
    /// Take from the player what the luggage holds. The seat is marked [`Departing`], and a few ticks later it is in
    /// [`Seating::left`](crate::Seating::left). If `room` is missing, or stays full for two seconds, the player then
    /// arrives here again, in a new seat and with the luggage.
    pub fn send(&mut self, player: PlayerId, room: &str, luggage: &impl Serialize) -> Result<(), Unsent> {
        self.send_to(player, room, Placement::Any, luggage)
    }

    /// The same, with a choice of the line, or to an instance of the player's party.
    pub fn send_to(
        &mut self,
        player: PlayerId,
        room: &str,
        placement: Placement,
        luggage: &impl Serialize,
    ) -> Result<(), Unsent> {
        let seat = self.players.entity(player).ok_or(Unsent::NoSeat)?;
        match self.seats.get(seat).map_err(|_| Unsent::NoSeat)? {
            (Player { role: Role::Bot, .. }, _) => return Err(Unsent::Bot),
            (_, is_departing) if is_departing || self.just_sent.0.contains(&player) => return Err(Unsent::Departing),
            _ => check_destination(room, &placement)?,
        }
        let luggage = codec::encode(luggage);
        if luggage.len() > MAX_LUGGAGE_BYTES {
            return Err(Unsent::TooLarge);
        }
        self.just_sent.0.insert(player);
        let room = room.to_owned();
        self.commands.queue(move |world: &mut World| depart(world, player, room, placement, luggage.into()));
        Ok(())
    }

    /// Sends a player, and all of their party who are here and not on the way already, each with the same luggage. It returns whom it
    /// has sent. [`Placement::WithParty`] and [`Placement::Instance`] keep them together.
    pub fn send_party(
        &mut self,
        persistent: &Persistent,
        player: PlayerId,
        room: &str,
        placement: Placement,
        luggage: &impl Serialize,
    ) -> Result<Vec<PlayerId>, Unsent> {
        self.send_to(player, room, placement.clone(), luggage)?;
        let mut sent = persistent.party_here(player);
        sent.retain(|member| *member == player || self.send_to(*member, room, placement.clone(), luggage).is_ok());
        Ok(sent)
    }
}

pub fn check_destination(room: &str, placement: &Placement) -> Result<(), Unsent> {
    match placement {
        _ if !(1..=MAX_ROOM_NAME_BYTES).contains(&room.len()) => Err(Unsent::RoomName),
        Placement::Instance(rules)
            if rules.len() > MAX_INSTANCE_RULES_BYTES || rules.parse::<toml::Table>().is_err() =>
        {
            Err(Unsent::Rules)
        }
        _ => Ok(()),
    }
}

/// Marks a player's seat as departing. The caller has checked that they can be sent.
pub fn depart(world: &mut World, player: PlayerId, room: String, placement: Placement, luggage: Bytes) {
    let Some(seat) = world.resource::<Players>().entity(player) else { return };
    world.resource_mut::<JustSent>().0.insert(player);
    let mut seat = world.entity_mut(seat);
    seat.insert(Departing { room, luggage });
    if placement != Placement::Any {
        seat.insert(Placed(placement));
    }
}

/// Takes back the receipt for what a seat has just brought, so that the room which sent it gets it back.
pub(crate) fn decline_luggage(world: &mut World, seat: Entity) {
    let sender = world.get::<CameFrom>(seat).map(|came_from| came_from.0);
    let mut receipts = world.query::<(Entity, &Receipt)>();
    if let Some((receipt, _)) = receipts.iter(world).find(|(_, receipt)| Some(receipt.0) == sender) {
        world.despawn(receipt);
    }
}

/// Returns the arrival, if the game should hear of one.
pub(crate) fn take_in(world: &mut World, user: UserId, luggage: &Luggage, is_returned: bool) -> Option<Arrival> {
    let player = world.resource::<Players>().of_user(user)?;
    let entity = world.resource::<Players>().entity(player)?;
    let mut seat = world.entity_mut(entity);
    // A seat that is departing will be given up, and the luggage is for the one after it.
    if seat.contains::<Departing>() || seat.get::<CameFrom>().is_some_and(|last| last.0 == luggage.seat) {
        return None;
    }
    seat.insert(CameFrom(luggage.seat));
    let is_spectator = seat.get::<Player>()?.role == Role::Spectator;
    let arrival = Arrival { player, entity, from: luggage.from.clone(), is_returned, luggage: luggage.bytes.clone() };
    (sign_for(world, luggage.seat) && !is_spectator).then_some(arrival)
}

/// False if the room has had that seat's luggage.
fn sign_for(world: &mut World, sender: SeatId) -> bool {
    let mut query = world.query::<(&Id, Entity, &Receipt)>();
    if query.iter(world).any(|(.., receipt)| receipt.0 == sender) {
        return false;
    }
    let receipts = query.iter(world);
    if receipts.len() >= MAX_RECEIPTS
        && let Some((_, oldest, _)) = receipts.min_by_key(|(id, ..)| id.0)
    {
        world.despawn(oldest);
    }
    let id = world.resource_mut::<LastId>().advance();
    world.spawn((id, Receipt(sender)));
    true
}

pub(crate) fn passage(came_from: Option<&CameFrom>, departing: Option<&Departing>) -> Option<Box<Passage>> {
    let goes_to = departing.map(|departing| departing.room.clone());
    (came_from.is_some() || goes_to.is_some()).then(|| Passage { came_from: came_from.map(|it| it.0), goes_to }.into())
}

pub(crate) fn register(app: &mut App) {
    app.init_resource::<JustSent>()
        .state::<Receipt>("receipt")
        .state::<Placed>("vivarium: placed")
        .watched::<CameFrom>("came from", Concern::Seat)
        .watched::<Departing>("departing", Concern::Seat);
}
