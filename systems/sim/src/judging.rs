//! Ends a contest that its game has not ended, and ranks its sides.

use crate::state::{Part, Watch};
use crate::{Events, Notices, Room};
use bevy_app::App;
use bevy_ecs::prelude::*;
use serde::{Deserialize, Serialize};
use vivarium_sync::codec::{self, SMALL};
use vivarium_sync::{Finish, Notice, NoticeKey, PlayerId};

/// Why a contest ends with no result from its game.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cutoff {
    TimeIsUp,
    BotFailed,
    SidesLeft,
}

impl Cutoff {
    pub fn reason(self) -> &'static str {
        match self {
            Self::TimeIsUp => "the time is up",
            Self::BotFailed => "a bot has failed",
            Self::SidesLeft => "the others have left",
        }
    }
}

/// How well a side has done. The greater is the better.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Merit {
    has_won: bool,
    is_playing: bool,
    points: i128,
}

/// For each of these, how many are greater.
pub fn places<T: Ord>(merits: &[T]) -> Vec<usize> {
    merits.iter().map(|own| merits.iter().filter(|other| *other > own).count()).collect()
}

fn merit(notices: &Notices, seats: &[PlayerId], is_playing: bool) -> Merit {
    let rows = match notices.get(NoticeKey::Scores) {
        Some(Notice::Scores(rows)) => &rows[..],
        _ => &[],
    };
    match notices.result() {
        Some(finish) if finish.winners.is_empty() => Merit::default(),
        Some(finish) if finish.winners.iter().any(|winner| seats.contains(winner)) => {
            Merit { has_won: true, ..Merit::default() }
        }
        _ => {
            let points = rows.iter().filter(|row| seats.contains(&row.player)).map(|row| i128::from(row.points)).sum();
            Merit { has_won: false, is_playing, points }
        }
    }
}

impl Room {
    /// The merit of the side that has had these seats. In a draw, all sides have the same.
    #[doc(hidden)]
    pub fn merit(&self, seats: &[PlayerId]) -> Merit {
        merit(self.world().resource(), seats, seats.iter().any(|seat| self.players().entity(*seat).is_some()))
    }
}

/// Carries out [`Entry::End`](crate::Entry::End), once the game has had its tick.
pub(crate) fn end(world: &mut World, sides: &[Vec<PlayerId>], cutoff: Cutoff) {
    world.resource_scope(|world, mut notices: Mut<Notices>| {
        if notices.result().is_some() {
            return;
        }
        let merits = Vec::from_iter(sides.iter().map(|seats| merit(&notices, seats, !seats.is_empty())));
        let best = Vec::from_iter(sides.iter().zip(places(&merits)).filter(|(_, place)| *place == 0));
        let is_draw = best.len() == sides.len();
        let winners = best.into_iter().filter(|_| !is_draw).flat_map(|(seats, _)| seats).copied().collect();
        notices.finish(&mut world.resource_mut::<Events>(), Finish { winners, reason: cutoff.reason().into() });
        notices.is_result_final = true;
    });
}

/// It must follow the registration of the notices, as loading those resets the flag.
pub(crate) fn register(app: &mut App) {
    let component = app.world_mut().register_component::<Notices>();
    // It adds nothing to the hash of a room that was never ended so.
    let hash = |world: &World, _: &str| u64::from(world.resource::<Notices>().is_result_final);
    app.part(Part {
        name: "is result final",
        component,
        hash: Some(hash),
        hash_afresh: hash,
        save: |world| codec::encode(&world.resource::<Notices>().is_result_final),
        load: |world, _, bytes| {
            world.resource_mut::<Notices>().is_result_final = codec::decode::<bool, SMALL>(bytes)?;
            Ok(())
        },
    });
}
