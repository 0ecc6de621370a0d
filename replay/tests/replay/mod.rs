//! Logs of a tiny game, written and read in memory.

mod comparing;
mod damage;
mod game;
mod opening;
mod recorder;
mod recording;
mod seeking;
mod verifying;
