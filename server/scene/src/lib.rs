//! The scene host: runs rooms on a clock and journals them.
//!
//! [`LiveRoom`] is a state machine with no I/O. `stage` and `worker` give it a thread and the time. A [`Pen`] writes its
//! records and only then passes its frames on, so that no client sees a tick that the log lacks: in one process that is
//! the `journal`, and `host` puts those together.

mod agenda;
mod archive;
mod awaited;
mod budget;
mod closing;
mod costly;
mod desk;

mod journal;
mod lineup;
mod live;
mod log;
mod marker;
mod metronome;
mod naming;
mod notebook;
mod plan;
mod recovery;
mod repertoire;
pub mod replays;
mod report;
mod saved;
mod segment;
mod stage;
mod tray;
mod troupe;
mod worker;

pub use archive::Deposit;
pub use budget::{Budget, OpenBytes, on_disk};
pub use journal::{Journal, Slot};
pub use live::{Batch, LiveRoom};
pub use log::Book;
pub use marker::Marker;
pub use naming::{file_name, finished_files, is_notebook, name_of, notebook_name, numbers_in};
pub use naming::{order_segments, segment_named, segments_of};
pub use notebook::cut_to_fit;
pub use plan::{BotPlan, BotSeat, Origin, Purpose, RoomPlan, Stakes};
pub use recovery::{Found, Recovery};
pub use repertoire::Repertoire;
pub use stage::{Pen, Stage, Threads};
pub use tray::{Filed, Receipt, Tray};
pub use troupe::Reply;
