//! What a room does whatever its game.

mod dots;
mod faults;
mod grid;
mod seating;
