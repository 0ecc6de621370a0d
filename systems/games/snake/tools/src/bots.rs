//! The duel as bots of the worlds `duel` and `duel-text` are told it.

use vivarium_bots::duel::{self, Board, Cell, Direction, DuelGame};
use vivarium_bots::{Host, Limits, LoadError};
use vivarium_sim::Game;
use vivarium_snake::{Position, Side, Snake};
use vivarium_sync::Perception;

/// A bot host needs this to let duel bots play.
pub const DUEL: DuelGame = DuelGame { name: Snake::NAME, board, text };

const DIRECTIONS: [Direction; 4] = [Direction::Up, Direction::Right, Direction::Down, Direction::Left];

/// Like [`Host::in_process`], but its duel bots can play. It is for tests.
pub fn in_process_host(limits: Limits) -> Result<Host, LoadError> {
    Host::in_process_with(Some(DUEL), limits)
}

fn position(perception: &Perception) -> Option<(Position, Side)> {
    Position::from_notices(&perception.notices).zip(Side::of(&perception.seat))
}

fn text(perception: &Perception) -> Option<String> {
    position(perception).map(|(position, side)| position.to_text(side))
}

fn board(perception: &Perception) -> Option<Board> {
    let (position, side) = position(perception)?;
    let cell = |cell: vivarium_snake::Cell| Cell { row: cell.row.into(), column: cell.column.into() };
    let snake = |side| duel::Snake {
        cells: position.snake(side).into_iter().map(cell).collect(),
        moves: position.moves(side).into_iter().filter_map(|at| DIRECTIONS.get(usize::from(at)).copied()).collect(),
    };
    let step = position.step();
    Some(Board {
        rows: position.rows().into(),
        columns: position.columns().into(),
        walls: position.walls().to_vec(),
        step,
        grows: step <= 10 || step % 3 == 1,
        me: snake(side),
        opponent: snake(side.other()),
    })
}
