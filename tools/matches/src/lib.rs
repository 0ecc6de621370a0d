//! Internal to Vivarium: duels with no server.
//!
//! Each game runs in a real room that waits for every answer, so its replay is like any other. A [`Match`] and a
//! [`Tournament`] play many, [`Imported`] judges one that was played elsewhere, and [`Recall`] asks its questions again.

mod batch;
mod files;
mod game;
mod import;
mod recall;
mod series;
mod spare;
mod statistics;
mod table;
mod tally;
mod tournament;

pub use game::{ATTEMPTS, Entrant, MAX_LOG_BYTES, Plan, Single, Void, move_of};
pub use import::Imported;
pub use recall::{Moment, Recall};
pub use series::Match;
pub use statistics::{Elo, MAX_ELO, Pairs, Sprt};
pub use table::{Ending, Setup, unhurried};
pub use tally::{Forfeits, Tally, Totals};
pub use tournament::{Standing, Tournament};
