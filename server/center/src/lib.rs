//! What is known across rooms: which are open, who is online, and who is to go where.

mod calls;
mod characters;
mod chat;
mod clerk;
mod directory;
mod gates;
mod matching;
mod oversight;
mod presence;
mod queue;
mod seats;
mod service;

pub use calls::{Call, Center, Far};

pub use clerk::{Clerk, keep_characters};
pub use directory::{Directory, Listing, NewRoom, RoomReport, SaveNews};
pub use gates::LocalCenterLink;
pub use matching::{MatchRequest, Matchmaker};
pub use presence::Presence;
pub use service::CenterService;
use vivarium_bus::center::{FromGate, RoomRoute, ToGate};
