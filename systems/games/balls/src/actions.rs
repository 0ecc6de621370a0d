//! Splitting and ejecting.

use crate::bodies::{EJECTED, Expires, Launch, Mass, MergeAt};
use crate::movement::Helm;
use crate::pieces::{Piece, Pieces};
use crate::settings::{Arena, Field};
use bevy_ecs::prelude::*;
use bevy_ecs::system::SystemParam;
use serde::{Deserialize, Serialize};
use std::cmp::Reverse;
use std::collections::VecDeque;
use vivarium_sim::vocabulary::{Input, Vec2};
use vivarium_sim::{Events, Inputs, Now, Player, Position, Size, Spawner, Velocity};

pub(crate) const NAMES: [&str; 2] = ["split", "eject"];
const SPLIT: u16 = 0;
const MAX_QUEUED: usize = 8;

/// A player's actions that are still to do. One is done each tick, so that the second of two splits that arrive
/// together finds the pieces made by the first.
#[derive(Component, Default, Serialize, Deserialize)]
pub(crate) struct Queued(VecDeque<u16>);

pub(crate) fn queue(inputs: Res<Inputs>, mut queues: Query<&mut Queued>, mut events: ResMut<Events>) {
    for input in inputs.iter() {
        if let (&Input::Act { action, .. }, Ok(mut queued)) = (&input.input, queues.get_mut(input.entity)) {
            if queued.0.len() < MAX_QUEUED {
                queued.0.push_back(action);
            } else {
                events.refuse(input.player, "too many actions at once");
            }
        }
    }
}

pub(crate) fn perform(
    pieces: Res<Pieces>,
    mut seats: Query<(&Player, &Helm, &mut Queued)>,
    mut thrower: Thrower,
    mut events: ResMut<Events>,
) {
    let mut due = Vec::new();
    for (player, helm, mut queued) in &mut seats {
        if !queued.0.is_empty() {
            due.extend(queued.0.pop_front().map(|action| (player.id, *helm, action)));
        }
    }
    due.sort_unstable_by_key(|(player, ..)| *player);
    for (player, helm, action) in due {
        let outcome = match pieces.of(player) {
            [] => Err("you have no ball"),
            pieces if action == SPLIT => thrower.split(pieces, helm),
            pieces => thrower.eject(pieces, helm),
        };
        if let Err(reason) = outcome {
            events.refuse(player, reason);
        }
    }
}

/// Takes mass from pieces and throws it.
#[derive(SystemParam)]
pub(crate) struct Thrower<'w, 's> {
    now: Res<'w, Now>,
    field: Res<'w, Field>,
    arena: Res<'w, Arena>,
    balls: Query<'w, 's, (&'static Position, &'static mut Mass, &'static mut MergeAt)>,
    spawner: Spawner<'w, 's>,
}

impl Thrower<'_, '_> {
    /// `None` if the piece has been eaten.
    pub fn mass(&self, piece: &Piece) -> Option<i64> {
        self.balls.get(piece.entity).ok().map(|(_, mass, _)| mass.0)
    }

    /// Divides a piece into equal parts, one that stays and one thrown along each of `steps`.
    pub fn divide(&mut self, piece: &Piece, steps: &[Vec2]) {
        let Ok((position, mut mass, mut merge_at)) = self.balls.get_mut(piece.entity) else { return };
        let part = mass.0 / (steps.len() as i64 + 1);
        mass.0 -= part * steps.len() as i64;
        *merge_at = self.arena.merge_at(self.now.0, part);
        for &step in steps {
            let launch = Launch { step, until: self.now.0 + self.arena.throw_time };
            self.spawner.spawn((self.arena.ball(piece.owner, position.0, part, *merge_at), launch));
        }
    }

    /// If there is not room for every piece to split, the heaviest do.
    fn split(&mut self, pieces: &[Piece], helm: Helm) -> Result<(), &'static str> {
        let room = self.arena.max_pieces.saturating_sub(pieces.len());
        if room == 0 {
            return Err("you cannot have more pieces");
        }
        let mut able: Vec<_> = pieces.iter().filter(|piece| self.mass(piece) >= Some(self.arena.split_from)).collect();
        able.sort_by_key(|piece| Reverse(self.mass(piece)));
        for piece in able.iter().take(room) {
            self.divide(piece, &[helm.ahead(self.arena.split_step)]);
        }
        if able.is_empty() { Err("you are too small to split") } else { Ok(()) }
    }

    fn eject(&mut self, pieces: &[Piece], helm: Helm) -> Result<(), &'static str> {
        let (arena, now) = (&self.arena, self.now.0);
        let size = arena.radius(arena.eject_mass);
        let mut outcome = Err("you are too small to eject");
        for piece in pieces {
            let Ok((position, mut mass, _)) = self.balls.get_mut(piece.entity) else { continue };
            if mass.0 >= arena.eject_from {
                mass.0 -= arena.eject_cost;
                let at = self.field.inside(position.0 + helm.ahead(arena.radius(mass.0) + size));
                let launch = Launch { step: helm.ahead(arena.eject_step), until: now + arena.throw_time };
                let expires = Expires(now + arena.eject_lifetime);
                self.spawner.spawn((EJECTED, Position(at), Size(size), Velocity::default(), launch, expires));
                outcome = Ok(());
            }
        }
        outcome
    }
}
