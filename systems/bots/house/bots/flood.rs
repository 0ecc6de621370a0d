//! Moves to where it has most room. Between equals, it takes the cell from which that room is nearest.

use house::{Board, Direction, Guest, random};
use std::cmp::Reverse;

struct Flood;
house::export!(Flood);

impl Guest for Flood {
    fn next_move(board: Board) -> Direction {
        let mut blocked = board.blocked();
        if !board.grows {
            for tail in [&board.me, &board.opponent].into_iter().filter_map(|snake| snake.cells.last()) {
                blocked[board.index(*tail)] = false;
            }
        }
        let worth = |&(_, cell): &(Direction, usize)| {
            let (cells, distances) = fill(&board, blocked.clone(), cell);
            (cells, Reverse(distances), random(0))
        };
        board.free_moves(&blocked).into_iter().max_by_key(worth).map_or(Direction::Up, |(direction, _)| direction)
    }
}

/// How many cells can be reached from `start`, and the sum of the distances to them.
fn fill(board: &Board, mut blocked: Vec<bool>, start: usize) -> (usize, u32) {
    let mut reached = vec![(start, 0)];
    blocked[start] = true;
    let mut done = 0;
    while let Some(&(cell, distance)) = reached.get(done) {
        for next in board.neighbours(cell) {
            if !std::mem::replace(&mut blocked[next], true) {
                reached.push((next, distance + 1));
            }
        }
        done += 1;
    }
    (reached.len(), reached.iter().map(|&(_, distance)| distance).sum())
}
