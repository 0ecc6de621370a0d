//! Internal to Vivarium: a room's log, which is its replay and its crash journal.
//!
//! ```text
//! Record --Encoder--> bytes --Log--> Record --Playback--> Room
//! ```
//!
//! [`verify`] plays a log and checks it, [`compare`] finds where two part, and a [`Timeline`] reads one without
//! simulating. The layout of the bytes is at the top of `format.rs`.

mod clock;
mod compare;
mod encoder;
mod error;
mod format;
mod log;
mod playback;
mod record;
mod timeline;
mod verify;

pub use compare::{BodyDifference, Comparison, StateDifference, Unshared, compare};
pub use encoder::{Encoder, OutOfOrder};
pub use error::{Error, Fault};
pub use format::{MAX_RECORD_BYTES, MAX_STATE_BYTES, VERSION};
pub use log::Log;
pub use playback::{Playback, RecordedPanic};
pub use record::{Header, Record};
pub use timeline::{Summary, Timeline};
pub use verify::{Verdict, verify};
