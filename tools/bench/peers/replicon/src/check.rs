//! Compares the recorded clients' mirrors with a brute-force replay of the trajectory, at every tick.

use std::collections::HashMap;

use bevy::prelude::*;

use crate::{
    client::{Client, Mirror},
    grid::{Grid, Spot},
    measure::Recording,
    trajectory::{Moves, Trajectory, UNIT},
};

// The contract's numbers, kept apart from those that the server works with.
const MUST_SEE: i32 = 100 * UNIT;
const TOLERANCE: i32 = UNIT / 16;

/// Returns how many views were right, or describes the first that was not.
pub fn check<S: Spot>(
    trajectory: &Trajectory,
    grid: Grid,
    ball_entities: &[Entity],
    recordings: &[Recording],
) -> Result<usize, String> {
    let mut clients: Vec<Client> = recordings.iter().map(|_| Client::connect::<S>()).collect();
    let mut truth = Truth {
        balls: trajectory.balls.clone(),
        velocities: vec![IVec2::ZERO; trajectory.balls.len()],
        pellets: trajectory.pellets.clone(),
    };
    let mut views = 0;
    for (tick, moves) in trajectory.ticks.iter().enumerate() {
        truth.step(moves);
        let live = tally(truth.pellets.iter().map(rounded));
        for (client, Recording { player, ticks }) in clients.iter_mut().zip(recordings) {
            let mut compare = || {
                client.receive(&ticks[tick])?;
                let mirror = client.mirror::<S>(grid, ball_entities, tick as i32 + 1)?;
                truth.compare_balls(*player, &mirror)?;
                truth.compare_pellets(*player, &mirror, &live)
            };
            compare().map_err(|fault| format!("client {player}, tick {tick}: {fault}"))?;
            views += 1;
        }
    }
    Ok(views)
}

struct Truth {
    balls: Vec<IVec2>,
    velocities: Vec<IVec2>,
    pellets: Vec<IVec2>,
}

impl Truth {
    fn step(&mut self, moves: &Moves) {
        moves.turns.iter().for_each(|&(player, velocity)| self.velocities[player] = velocity);
        self.balls.iter_mut().zip(&self.velocities).for_each(|(ball, velocity)| *ball += *velocity);
        moves.pellets.iter().for_each(|&(slot, pellet)| self.pellets[slot] = pellet);
    }

    fn compare_balls(&self, viewer: usize, mirror: &Mirror) -> Result<(), String> {
        let mut held = vec![false; self.balls.len()];
        for &(player, shown) in &mirror.balls {
            let ball = self.balls[player];
            if distance(shown, ball) > TOLERANCE {
                return Err(format!("ball {player} is at {ball}, but is shown at {shown}"));
            }
            if std::mem::replace(&mut held[player], true) {
                return Err(format!("ball {player} is held twice"));
            }
        }
        let missing = |&player: &usize| !held[player] && distance(self.balls[player], self.balls[viewer]) <= MUST_SEE;
        (0..held.len()).find(missing).map_or(Ok(()), |player| Err(format!("ball {player} is missing")))
    }

    /// A pellet never moves, so its position is its name. Two may share one, so they are counted.
    fn compare_pellets(&self, viewer: usize, mirror: &Mirror, live: &HashMap<IVec2, usize>) -> Result<(), String> {
        let mut held = tally(mirror.pellets.iter().copied());
        if let Some((shown, _)) = held.iter().find(|&(shown, count)| Some(count) > live.get(shown)) {
            return Err(format!("the pellet shown at {shown} is a ghost"));
        }
        for (slot, pellet) in self.pellets.iter().enumerate() {
            if distance(*pellet, self.balls[viewer]) <= MUST_SEE {
                let left = held.entry(rounded(pellet)).or_default();
                *left = left.checked_sub(1).ok_or_else(|| format!("pellet {slot} at {pellet} is missing"))?;
            }
        }
        Ok(())
    }
}

fn distance(a: IVec2, b: IVec2) -> i32 {
    (a - b).abs().max_element()
}

/// Where a pellet must be shown: a point within the tolerance.
fn rounded(pellet: &IVec2) -> IVec2 {
    *pellet / (2 * TOLERANCE) * (2 * TOLERANCE) + TOLERANCE
}

fn tally(positions: impl Iterator<Item = IVec2>) -> HashMap<IVec2, usize> {
    let mut counts = HashMap::new();
    positions.for_each(|position| *counts.entry(position).or_default() += 1);
    counts
}
