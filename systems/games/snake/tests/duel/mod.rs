//! The duel's rules, through real rooms.

mod maps;
mod moves;
mod positions;
mod repeating;
mod scene;
mod secrecy;
mod turns;
