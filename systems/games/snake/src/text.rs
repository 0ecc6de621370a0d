//! A position as King of Bots gives it to a bot.
//!
//! ```text
//! map#myRow#myColumn#(myMoves)#theirRow#theirColumn#(theirMoves)
//! ```
//!
//! The map is a 0 or a 1 for each cell, row by row. The rows and columns are those of the starts, which are in
//! opposite corners, and so give the board's size and the reader's side.

use crate::board::{Board, Cell, MapError, Side};
use crate::position::{Position, length_after};

/// Why a text is no position.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum TextError {
    #[error("it must have the 7 parts of map#myRow#myCol#(mySteps)#oppRow#oppCol#(oppSteps), but has {0}")]
    Parts(usize),
    #[error("{0} must be a row or column of the board, not {1:?}")]
    Number(&'static str, String),
    #[error("{0} has {1:?} in it, but a move is 0, 1, 2 or 3")]
    Move(&'static str, char),
    #[error("mySteps has {0} moves and oppSteps has {1}, but both sides move at each step")]
    Uneven(usize, usize),
    #[error(
        "the rows and columns must be those of the starts, not of the heads: 11#1 for A and 1#12 for B on the \
         standard board"
    )]
    Starts,
    #[error("the map {0}")]
    Map(#[from] MapError),
    #[error("that game is over: {0} crashed at step {1}")]
    Over(Side, usize),
}

impl Position {
    /// The position, and the side that is asked. Spaces, line ends, quotes round it and a byte-order mark do not count.
    pub fn from_text(text: &str) -> Result<(Self, Side), TextError> {
        let text: String = text.chars().filter(|&c| !c.is_whitespace() && c != '\u{feff}').collect();
        let parts: Vec<_> = text.trim_matches(['"', '\'']).split('#').collect();
        let [map, my_row, my_column, mine, their_row, their_column, theirs] = parts[..] else {
            return Err(TextError::Parts(parts.len()));
        };
        let number =
            |name, text: &str| text.parse().map_err(|_| TextError::Number(name, text.chars().take(20).collect()));
        let me = Cell { row: number("myRow", my_row)?, column: number("myCol", my_column)? };
        let them = Cell { row: number("oppRow", their_row)?, column: number("oppCol", their_column)? };
        let (mine, theirs) = (moves("mySteps", mine)?, moves("oppSteps", theirs)?);
        if mine.len() != theirs.len() {
            return Err(TextError::Uneven(mine.len(), theirs.len()));
        }
        let (side, a, b) = if me.row > them.row { (Side::A, me, them) } else { (Side::B, them, me) };
        if (a.column, b.row) != (1, 1) {
            return Err(TextError::Starts);
        }
        let board = Board::from_map(map, a.row.saturating_add(2), b.column.saturating_add(2))?;
        let played =
            mine.into_iter().zip(theirs).map(|(me, them)| if side == Side::A { [me, them] } else { [them, me] });
        let position = Self { board, played: played.collect() };
        position.check_alive()?;
        Ok((position, side))
    }

    pub fn to_text(&self, side: Side) -> String {
        let part = |side| {
            let Cell { row, column } = self.board.start(side);
            let digits: String = self.moves(side).into_iter().map(|way| char::from(b'0' + way)).collect();
            format!("{row}#{column}#({digits})")
        };
        format!("{}#{}#{}", self.board.to_map(), part(side), part(side.other()))
    }

    /// A bot is never asked about a game that has ended, so it need not cope with one.
    fn check_alive(&self) -> Result<(), TextError> {
        let trails = Side::BOTH.map(|side| self.trail(side).collect::<Vec<_>>());
        for step in 1..=self.played.len() {
            let tail = step + 1 - length_after(step);
            for side in Side::BOTH {
                let (own, other) = (&trails[side.index()], &trails[side.other().index()]);
                let head = own[step];
                if self.board.is_wall(head) || own[tail..step].contains(&head) || other[tail..=step].contains(&head) {
                    return Err(TextError::Over(side, step));
                }
            }
        }
        Ok(())
    }
}

fn moves(name: &'static str, text: &str) -> Result<Vec<u8>, TextError> {
    let digits = text.trim_start_matches('(').trim_end_matches(')').chars();
    digits.map(|c| c.to_digit(4).map(|way| way as u8).ok_or(TextError::Move(name, c))).collect()
}
