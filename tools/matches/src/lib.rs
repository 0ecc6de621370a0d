//! Internal to Vivarium: duels with no server.
//!
//! Each game runs in a real room that waits for every answer, so its replay is like any other. A [`Match`] and a
//! [`Tournament`] play many, and [`Recall`] asks the questions of one again.

mod batch;
mod duel;
mod files;
mod game;
mod recall;
mod series;
mod spare;
mod statistics;
mod tally;
mod tournament;

pub use duel::{Duel, Ending, Setup, headless_spec, unhurried};
pub use game::{ATTEMPTS, Entrant, MAX_LOG_BYTES, Plan, Single, Void, move_of};
pub use recall::{Moment, Recall};
pub use series::Match;
pub use statistics::{Elo, MAX_ELO, Pairs, Sprt};
pub use tally::{Forfeits, Tally, Totals};
pub use tournament::{Standing, Tournament};
