//! Internal to Vivarium: Life. `board` steps cells, in either layout, and `game` shares a board between players.

pub mod board;
pub mod game;
