//! The worlds `duel` and `duel-text`.

use super::duel_player::{Board, Cell, Direction, Snake};
use crate::{Cause, Failure};
use vivarium_snake::{Position, Side};
use vivarium_sync::{Input, Perception};

const DIRECTIONS: [Direction; 4] = [Direction::Up, Direction::Right, Direction::Down, Direction::Left];

fn position(perception: &Perception) -> Result<(Position, Side), Failure> {
    let found = Position::from_notices(&perception.notices).zip(Side::of(&perception.seat));
    found.ok_or_else(|| Failure::Host(format!("a duel bot has no snake in this game of {}", perception.manifest.game)))
}

pub(super) fn text(perception: &Perception) -> Result<String, Failure> {
    position(perception).map(|(position, side)| position.to_text(side))
}

pub(super) fn board(perception: &Perception) -> Result<Board, Failure> {
    let (position, side) = position(perception)?;
    let cell = |cell: vivarium_snake::Cell| Cell { row: cell.row.into(), column: cell.column.into() };
    let snake = |side| Snake {
        cells: position.snake(side).into_iter().map(cell).collect(),
        moves: position.moves(side).into_iter().filter_map(|at| DIRECTIONS.get(usize::from(at)).copied()).collect(),
    };
    let step = position.step();
    Ok(Board {
        rows: position.rows().into(),
        columns: position.columns().into(),
        walls: position.walls().to_vec(),
        step,
        grows: step <= 10 || step % 3 == 1,
        me: snake(side),
        opponent: snake(side.other()),
    })
}

pub(super) fn inputs(answer: i32, step: Option<u64>) -> Result<Vec<Input>, Failure> {
    match answer {
        0..=3 => Ok(vec![Input::Act { action: answer as u16, step }]),
        _ => Err(Failure::bot(Cause::BadMove, format!("it answered {answer}, and a move is 0, 1, 2 or 3"))),
    }
}
