//! The scene host: runs rooms on a clock and journals them.
//!
//! [`LiveRoom`] is a state machine with no I/O. `stage` and `worker` give it a thread and the time. A [`TickSink`] writes its
//! records and only then passes its frames on, so that no client sees a tick that the log lacks: in one process that is
//! the `journal`, and `host` puts those together.

mod archive;
mod awaited;
mod budget;
mod closing;
mod costly;
mod entries;
mod scheduler;

mod bot_logs;
mod bots;
mod catalog;
mod journal;
mod launcher;
mod lineup;
mod live;
mod log;
mod marker;
mod naming;
mod plan;
mod recovery;
pub mod replays;
mod report;
mod saved;
mod segment;
mod tick_clock;
mod tray;
mod worker;

pub use archive::ReplayFolder;
pub use bot_logs::cut_to_fit;
pub use bots::Reply;
pub use budget::{Budget, OpenBytes, on_disk};
pub use catalog::RoomCatalog;
pub use journal::{Journal, Slot};
pub use launcher::{RoomLauncher, TickSink, TickThreads};
pub use live::{Batch, LiveRoom};
pub use log::RoomInfo;
pub use marker::Marker;
pub use naming::{bot_log_name, file_name, finished_files, is_bot_log, name_of, numbers_in};
pub use naming::{order_segments, segment_named, segments_of};
pub use plan::{BotPlan, BotSeat, Origin, Pairing, Purpose, RoomPlan};
pub use recovery::{RecoveredLog, Recovery};
pub use tray::{Filed, Receipt, Tray};
