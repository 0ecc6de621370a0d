//! What a character keeps from one room of a game to the next.

use crate::ledger::Concern;
use crate::state::Watch;
use crate::{Events, Player, Players};
use bevy_app::App;
use bevy_ecs::prelude::*;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use vivarium_sync::{Finish, PlayerId, UserId};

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
    /// It rises with each seat that is taken, so of two seats of one character it tells which is the later.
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

/// Progress that changed in a tick, or whose player left in it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Save {
    pub progress: Progress,
    pub has_left: bool,
}

#[derive(Resource, Default)]
pub(crate) struct Saves(pub Vec<Save>);

/// A seat that is taken back keeps the progress that it has, unless its player has since played elsewhere, or now plays
/// as another character.
pub(crate) fn load(world: &mut World, user: UserId, progress: &Progress) {
    let players = world.resource::<Players>();
    let Some(seat) = players.of_user(user).and_then(|player| players.entity(player)) else { return };
    let (mut seat, mut progress) = (world.entity_mut(seat), progress.clone());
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
    mut seats: Query<&mut Progress>,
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
    app.init_resource::<Saves>().watched::<Progress>("progress", Concern::Nothing);
}
