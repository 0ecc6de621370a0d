//! A snake that heads for elbow room. `wit/bot.wit` describes all that it is told.

wit_bindgen::generate!({ world: "duel" });

use exports::vivarium::bot::duel_player::{Board, Direction, Guest};
use vivarium::bot::host::{log, random};

const DIRECTIONS: [Direction; 4] = [Direction::Up, Direction::Right, Direction::Down, Direction::Left];

/// The cells beside `cell`, in the order of `DIRECTIONS`. A cell is `row * columns + column`.
fn beside(cell: usize, columns: usize) -> [usize; 4] {
    [cell - columns, cell + 1, cell + columns, cell - 1]
}

/// How good it is to move to `cell`. This looks only one step ahead: try counting every cell within reach.
fn room(cell: usize, blocked: &[bool], columns: usize) -> usize {
    beside(cell, columns).into_iter().filter(|&next| !blocked[next]).count()
}

struct Bot;

impl Guest for Bot {
    fn next_move(board: Board) -> Direction {
        std::panic::set_hook(Box::new(|panic| log(&panic.to_string())));
        let columns = board.columns as usize;
        let index = |row: i32, column: i32| row as usize * columns + column as usize;
        let mut blocked = board.walls.clone();
        for cell in board.me.cells.iter().chain(&board.opponent.cells) {
            blocked[index(cell.row, cell.column)] = true;
        }

        let head = board.me.cells[0];
        let options = DIRECTIONS.into_iter().zip(beside(index(head.row, head.column), columns));
        let free = options.filter(|&(_, cell)| !blocked[cell]);
        // Chance settles a tie.
        let best = free.max_by_key(|&(_, cell)| (room(cell, &blocked, columns), random(100)));
        let direction = best.map_or(Direction::Up, |(direction, _)| direction);
        log(&format!("going {direction:?}"));
        direction
    }
}

export!(Bot);
