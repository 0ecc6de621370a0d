//! Internal to Vivarium: a room's log, which is its replay and its crash journal.
//!
//! ```text
//! Record --Encoder--> bytes --Log--> Record --Playback--> Room
//! ```
//!
//! [`verify`] plays a log and checks it, [`Ends`] holds a segment against the one before it,
//! [`compare`] finds where two part, [`rerun`] plays one's inputs under an edited script, and a [`Timeline`] reads one
//! without simulating. A [`Viewer`] shows one to a person. The layout of the bytes is at the top of `format.rs`.

mod chain;
mod clock;
mod compare;
mod encoder;
mod error;
mod format;
mod log;
mod notes;
mod playback;
mod record;
mod remote;
mod rerun;
mod timeline;
mod verify;
mod viewer;

pub use chain::Ends;
pub use compare::{BodyDifference, Comparison, FieldDifference, StateDifference, Unshared, compare};
pub use encoder::{Encoder, OutOfOrder};
pub use error::{Error, Fault};
pub use format::{MAX_RECORD_BYTES, MAX_STATE_BYTES, VERSION};
pub use log::Log;
pub use notes::Notes;
pub use playback::{Playback, RecordedPanic};
pub use record::{Header, Record};
pub use remote::{RemoteViewer, serve_viewer};
pub use rerun::{ErrorCount, Holder, Rerun, RerunDifference, ValueDifference, place_of_error, rerun};
pub use timeline::{Summary, Timeline};
pub use verify::{Verdict, verify};
pub use viewer::{Mark, Outline, Viewer};
