//! Internal to Vivarium: a room's log, which is its replay and its crash journal.
//!
//! ```text
//! Record --Encoder--> bytes --Log--> Record --Playback--> Room
//! ```
//!
//! [`verify`] plays a log and checks it. The layout of the bytes is at the top of `format.rs`.

mod clock;
mod encoder;
mod error;
mod format;
mod log;
mod playback;
mod record;
mod verify;

pub use encoder::{Encoder, OutOfOrder};
pub use error::{Error, Fault};
pub use format::{MAX_RECORD_BYTES, MAX_STATE_BYTES, VERSION};
pub use log::Log;
pub use playback::{Playback, RecordedPanic};
pub use record::{Header, Record};
pub use verify::{Verdict, verify};
