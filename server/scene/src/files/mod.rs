//! Rooms' logs as files in the data folder, for a server that is one process.

mod archive;
mod journal;
mod log;
mod open_rooms;
mod segment;

pub use archive::ReplayFolder;
pub use journal::{FileLog, Journal};
pub use open_rooms::resume_rooms;
