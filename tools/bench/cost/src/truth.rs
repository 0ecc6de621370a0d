//! Where everything really is, and whether a client has what it must.

use crate::trajectory::{Moves, REACH, Trajectory};
use anyhow::{bail, ensure};
use std::collections::HashMap;
use vivarium_sync::{UNIT, Vec2};

/// Balls are numbered from 0, and pellets after them in the order they appear.
pub type Seen = (usize, Vec2);

pub struct Truth {
    /// Balls, and then a pellet for each slot.
    pub bodies: Vec<Seen>,
    velocities: Vec<Vec2>,
    next_number: usize,
}

impl Truth {
    pub fn new(trajectory: &Trajectory) -> Self {
        let bodies = Vec::from_iter(trajectory.balls.iter().chain(&trajectory.pellets).copied().enumerate());
        Self { next_number: bodies.len(), bodies, velocities: vec![Vec2::ZERO; trajectory.balls.len()] }
    }

    pub fn advance(&mut self, moves: &Moves) {
        moves.turns.iter().for_each(|&(player, velocity)| self.velocities[player] = velocity);
        self.bodies.iter_mut().zip(&self.velocities).for_each(|((_, at), velocity)| *at = *at + *velocity);
        for &(slot, at) in &moves.pellets {
            self.bodies[self.velocities.len() + slot] = (self.next_number, at);
            self.next_number += 1;
        }
    }

    fn check(&self, client: usize, seen: Vec<Seen>) -> anyhow::Result<()> {
        let apart = |a: Vec2, b: Vec2| (a.x - b.x).abs().max((a.y - b.y).abs());
        let (centre, mut seen) = (self.bodies[client].1, HashMap::<_, _>::from_iter(seen));
        // Nothing that far away can be in a view, and what is left over in `seen` is an error too.
        for &(number, at) in self.bodies.iter().filter(|(_, at)| apart(*at, centre) <= 2 * REACH) {
            match seen.remove(&number) {
                Some(copy) => ensure!(apart(copy, at) <= UNIT / 16, "body {number} is at {at:?}, not {copy:?}"),
                None => ensure!(apart(at, centre) > REACH, "body {number} is missing"),
            }
        }
        match seen.keys().min() {
            Some(number) => bail!("body {number} has gone, or is far out of view"),
            None => Ok(()),
        }
    }
}

/// The clients whose bytes are kept and decoded: every 50th, but from 10 to 20 of them.
pub fn checked_clients(players: usize) -> Vec<usize> {
    let count = (players / 50).clamp(10, 20).min(players);
    (0..count).map(|nth| nth * players / count).collect()
}

/// Compares what each checked client has after each tick with the trajectory, and returns how many views that was.
/// `decode` is called for each tick in turn, with the client's place among the checked ones.
pub fn check_all(
    trajectory: &Trajectory,
    mut decode: impl FnMut(usize, usize) -> anyhow::Result<Vec<Seen>>,
) -> anyhow::Result<usize> {
    let (mut truth, clients) = (Truth::new(trajectory), checked_clients(trajectory.balls.len()));
    for (tick, moves) in trajectory.ticks.iter().enumerate() {
        truth.advance(moves);
        for (nth, &client) in clients.iter().enumerate() {
            let outcome = decode(tick, nth).and_then(|seen| truth.check(client, seen));
            outcome.map_err(|error| error.context(format!("client {client} is wrong at tick {tick}")))?;
        }
    }
    Ok(trajectory.ticks.len() * clients.len())
}
