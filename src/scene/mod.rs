//! The scene host: runs rooms on a clock and journals them.
//!
//! [`LiveRoom`] is a state machine with no I/O. `stage` and `worker` give it a thread and the time. A [`Pen`] writes its
//! records and only then passes its frames on, so that no client sees a tick that the log lacks: in one process that is
//! the `journal`, and `host` puts those together.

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
mod repertoire;
mod report;
mod saved;
mod stage;
mod troupe;
mod worker;

pub use archive::{Deposit, file_name, finished_files, notebook_name, numbers_in, segments_of};
pub use host::SceneHost;
pub use live::{Batch, LiveRoom};
pub use log::Book;
pub use notebook::cut_to_fit;
pub use plan::{BotPlan, Origin, Purpose, RoomPlan, Stakes};
pub use recovery::{Found, Marker};
pub use repertoire::Repertoire;
pub use stage::{Pen, Stage, Threads};
pub use troupe::Reply;
