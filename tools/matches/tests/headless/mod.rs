//! Matches, tournaments and their statistics, with bots that the tests script.

mod bots;
mod playing;
mod recalling;
mod statistics;
