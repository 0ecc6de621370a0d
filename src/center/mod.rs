//! What is known across rooms: which are open, who is online, and who is to go where.

mod characters;
mod chat;
mod clerk;
mod directory;
mod hub;
mod matching;
mod queue;

pub use clerk::{Clerk, Receipt, Tray};
pub use directory::{Directory, Door, Listing, Wish};
pub use hub::{Hub, Order};
pub use matching::{Matchmaker, Seeker};
