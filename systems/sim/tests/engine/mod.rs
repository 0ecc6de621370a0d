//! What a room does whatever its game.

mod changes;
mod dots;
mod faults;
mod games;
mod grid;
mod judging;
mod seating;
