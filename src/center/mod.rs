//! What is known across rooms: which are open, and who is to go where.

mod directory;

pub use directory::{Directory, Door, Listing, Refusal, Wish};
