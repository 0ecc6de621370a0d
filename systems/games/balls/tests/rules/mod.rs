//! The rules of Balls, through a room.

mod classic;
mod configuration;
mod eating;
mod hunters;
mod movement;
mod pieces;
mod repeating;
mod scene;
mod seats;
