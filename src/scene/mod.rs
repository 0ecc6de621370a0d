//! The scene host: runs rooms on a clock and journals them.
//!
//! [`LiveRoom`] is a state machine with no I/O. `host` and `worker` give it a thread and the time; `journal` writes its
//! records and only then passes its frames on, so that no client sees a tick that the log lacks.

mod archive;
mod awaited;
mod closing;
mod desk;
mod host;
mod journal;
mod live;
mod log;
mod metronome;
mod notebook;
mod plan;
mod recovery;
mod report;
mod saved;
mod troupe;
mod worker;

pub use archive::{Deposit, file_name, notebook_name, segments_of};
pub use host::SceneHost;
pub use live::{Batch, LiveRoom};
pub use plan::{BotPlan, Origin, Purpose, RoomPlan, Stakes};
pub use troupe::Reply;
