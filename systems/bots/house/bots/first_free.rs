//! The policy of the King of Bots sample: the first free cell of up, right, down and left.

use house::{Board, Direction, Guest};

struct FirstFree;
house::export!(FirstFree);

impl Guest for FirstFree {
    fn next_move(board: Board) -> Direction {
        board.free_moves(&board.blocked()).first().map_or(Direction::Up, |&(direction, _)| direction)
    }
}
