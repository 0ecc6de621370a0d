//! Internal to Vivarium: games between bots, with no server.
//!
//! An [`Episode`] is one game of any [`Format`], in a real room that waits for every answer, so its replay is like any other. A
//! [`Match`] and a [`Tournament`] play many, and [`Questions`] asks those of one again.

mod batch;
mod episode;
mod files;
mod format;
mod game;
mod questions;
mod series;
mod spare;
mod statistics;
mod swiss;
mod tables;
mod tally;
mod tournament;

pub use episode::{Ending, Episode, Reply, SeatLetter, player};
pub use format::Format;
pub use game::{ATTEMPTS, Entrant, MAX_LOG_BYTES, Move, Plan, Single, Void, inputs_of};
pub use questions::Questions;
pub use series::Match;
pub use statistics::{Elo, MAX_ELO, Pairs, Sprt};
pub use tally::{Forfeits, Tally, Totals};
pub use tournament::{Pairing, Standing, Tournament};
