//! What a character keeps from one room of a game to the next.
//!
//! A character's progress is in one seat at a time. When that seat is given up, or its player is sent on, the progress
//! moves to a [`HandedBack`] entity, and stays there until an entry says that the store has it. So the room's state
//! alone always tells all that the store may lack, and a room that has died can be settled from the end of its log.

use crate::hashes::Concern;
use crate::ids::LastId;
use crate::persistent;
use crate::state::Watch;
use crate::{Departing, Events, Now, Player, Players};
use bevy_app::App;
use bevy_ecs::prelude::*;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use vivarium_sync::{Finish, PlayerId, Tick, UserId};

type RoomEvent = vivarium_sync::Event;

/// On the seat of someone who plays as a character: named numbers that the server loads at the join, and saves when
/// they change. The room itself counts `visits`, `kills`, `deaths`, `wins`, `losses` and `draws`.
#[derive(Component, Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Progress {
    #[doc(hidden)]
    pub character: u64,
    pub values: BTreeMap<String, i64>,
}

impl Progress {
    /// The name of the number that rises each time the character takes a seat.
    pub const VISITS: &str = "visits";

    /// 0 if it has never been set.
    pub fn get(&self, name: &str) -> i64 {
        self.values.get(name).copied().unwrap_or_default()
    }

    pub fn set(&mut self, name: &str, value: i64) {
        self.values.insert(name.into(), value);
    }

    pub fn add(&mut self, name: &str, amount: i64) {
        self.set(name, self.get(name).saturating_add(amount));
    }
}

/// Progress that changed in a tick, or that left its seat in it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Save {
    pub progress: Progress,
    pub has_left: bool,
}

#[derive(Resource, Default)]
pub(crate) struct Saves(pub Vec<Save>);

/// The character that a seat's player plays as. It is there even while the seat has no [`Progress`].
#[derive(Component, Serialize, Deserialize)]
pub(crate) struct PlaysAs(pub u64);

/// Progress that has left its seat, and that the store may not have yet.
#[derive(Component, Debug, Clone, Serialize, Deserialize)]
pub struct HandedBack {
    /// The tick in which it left.
    pub tick: Tick,
    pub progress: Progress,
}

/// Makes a user's seat that character's. A seat that has the character's progress already keeps what it has.
pub(crate) fn assign(world: &mut World, user: UserId, character: Option<u64>, values: Option<&BTreeMap<String, i64>>) {
    let Some(seat) = world.resource::<Players>().entity_of_user(user) else { return };
    if world.get::<Progress>(seat).is_some_and(|own| Some(own.character) != character) {
        hand_back(world, seat);
        persistent::open(world, seat, None);
    }
    let mut seat = world.entity_mut(seat);
    let Some(character) = character else {
        seat.remove::<PlaysAs>();
        return;
    };
    seat.insert(PlaysAs(character));
    let is_playing = seat.get::<Player>().is_some_and(|player| player.role.is_person_playing());
    if let Some(values) = values.filter(|_| is_playing && !seat.contains::<Progress>()) {
        let mut progress = Progress { character, values: values.clone() };
        progress.add(Progress::VISITS, 1);
        let seat = seat.insert(progress).id();
        persistent::open(world, seat, Some(character));
    }
}

/// Takes the progress out of a seat, so that the game can change it no more.
pub(crate) fn hand_back(world: &mut World, seat: Entity) {
    let Some(progress) = world.entity_mut(seat).take::<Progress>() else { return };
    persistent::close(world, seat);
    world.resource_mut::<Saves>().0.push(Save { progress: progress.clone(), has_left: true });
    let id = world.resource_mut::<LastId>().advance();
    let tick = world.resource::<Now>().0;
    world.spawn((id, HandedBack { tick, progress }));
}

/// A player who is sent on takes their character along, as it is at the end of that tick.
pub(crate) fn hand_back_departing(
    world: &mut World,
    departing: &mut QueryState<(&Player, Entity), (With<Departing>, With<PlaysAs>, With<Progress>)>,
) {
    let mut seats = Vec::from_iter(departing.iter(world).map(|(player, seat)| (player.id, seat)));
    seats.sort_unstable_by_key(|(player, _)| *player);
    for (_, seat) in seats {
        hand_back(world, seat);
    }
    persistent::hand_back_guests(world);
}

/// Forgets what was handed back up to this tick, which the store now has.
pub(crate) fn forget_saved(world: &mut World, tick: Tick) {
    let mut all = world.query::<(Entity, &HandedBack)>();
    let saved = Vec::from_iter(all.iter(world).filter(|(_, left)| left.tick <= tick).map(|(entity, _)| entity));
    for entity in saved {
        world.despawn(entity);
    }
}

/// Plays an [`Entry::Progress`](crate::Entry::Progress). A seat that is taken back keeps the progress that it has, unless
/// its player has since played elsewhere, or now plays as another character.
pub(crate) fn load(world: &mut World, user: UserId, progress: &Progress) {
    let Some(seat) = world.resource::<Players>().entity_of_user(user) else { return };
    let mut seat = world.entity_mut(seat);
    let mut progress = progress.clone();
    let is_current = |own: &Progress| {
        own.character == progress.character && own.get(Progress::VISITS) >= progress.get(Progress::VISITS)
    };
    if !seat.get().is_some_and(is_current) && seat.get::<Player>().is_some_and(|it| it.role.is_person_playing()) {
        progress.add(Progress::VISITS, 1);
        seat.insert(progress);
    }
}

pub(crate) fn count_and_save(
    events: Res<Events>,
    players: Res<Players>,
    mut seats: Query<&mut Progress, With<Player>>,
    mut saves: ResMut<Saves>,
) {
    let mut count = |player: PlayerId, name| {
        if let Some(Ok(mut progress)) = players.entity(player).map(|seat| seats.get_mut(seat)) {
            progress.add(name, 1);
        }
    };
    for (_, event) in &events.0 {
        match event {
            RoomEvent::Death { victim, killer, .. } => {
                count(*victim, "deaths");
                killer.iter().filter(|killer| *killer != victim).for_each(|killer| count(*killer, "kills"));
            }
            RoomEvent::Result(Finish { winners, .. }) => players.iter().for_each(|(player, _)| match winners.len() {
                0 => count(player, "draws"),
                _ => count(player, if winners.contains(&player) { "wins" } else { "losses" }),
            }),
            _ => {}
        }
    }
    let changed = seats.iter_mut().filter(|progress| progress.is_changed());
    saves.0.extend(changed.map(|progress| Save { progress: progress.clone(), has_left: false }));
}

pub(crate) fn register(app: &mut App) {
    app.init_resource::<Saves>()
        .watched::<Progress>("progress", Concern::Nothing)
        // The prefix keeps these names apart from those that games have chosen.
        .watched::<PlaysAs>("vivarium: plays as", Concern::Seat)
        .watched::<HandedBack>("vivarium: handed back", Concern::Nothing);
}
