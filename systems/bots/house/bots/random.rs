//! Moves to any free cell.

use house::{Board, Direction, Guest, random};

struct Random;
house::export!(Random);

impl Guest for Random {
    fn next_move(board: Board) -> Direction {
        let moves = board.free_moves(&board.blocked());
        if moves.is_empty() { Direction::Up } else { moves[random(moves.len() as u32) as usize].0 }
    }
}
