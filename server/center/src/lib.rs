//! What is known across rooms: which are open, who is online, and who is to go where.

mod calls;
mod characters;
mod chat;
mod clerk;
mod directory;
mod gates;
mod hub;
mod matching;
mod office;
mod oversight;
mod queue;
mod seats;

pub use calls::{Call, Center, Far};

pub use clerk::{Clerk, keep_characters};
pub use directory::{Directory, Listing, RoomNews, SaveNews, Wish};
pub use gates::InProcess;
pub use hub::Hub;
pub use matching::{Matchmaker, Seeker};
pub use office::Office;
use vivarium_bus::center::{Door, Order, Word};
