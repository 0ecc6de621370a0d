//! The folder of logs: syncing its files, and deleting them to keep the disk budget. It has a thread of its own, so
//! that no frame waits for the disk.

use crate::budget::{Budget, OpenBytes};
use crate::naming::{finished_files, is_bot_log, name_of, numbers_in};
use std::collections::HashSet;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::mpsc::{RecvTimeoutError, SyncSender, sync_channel};
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;
use tokio::sync::oneshot;
use vivarium_base::files;
use vivarium_base::lock;
use vivarium_base::platform::Platform;
use vivarium_base::platform::Thread;

const MAX_WAITING_JOBS: usize = 1024;

#[derive(Clone)]
pub enum Unsynced {
    File(Arc<File>),
    Folder(PathBuf),
}

enum Job {
    /// The sender is dropped once they are synced.
    Sync(Vec<Unsynced>, oneshot::Sender<()>),
    Trim(OpenBytes),
    AddFinished {
        path: PathBuf,
        file: Option<Arc<File>>,
        is_rated: bool,
    },
}

/// The finished files.
struct FinishedFiles {
    budget: Budget<PathBuf>,
    /// Those that were there at the start, until the store has said which are rated. Nothing is deleted before that.
    unsorted: Vec<(PathBuf, u64)>,
}

struct Finished {
    files: Mutex<FinishedFiles>,
    /// It is apart from `files`, so that the journal never waits for their lock.
    unrated_allowance: AtomicU64,
    /// True from the journal's asking for its regular sync until that is done.
    is_syncing: AtomicBool,
    platform: Platform,
}

/// Dropping it waits for the last sync: the fields are in that order.
pub struct Archive {
    jobs: SyncSender<Job>,
    finished: Arc<Finished>,
    _thread: Box<dyn Thread>,
}

impl Archive {
    pub fn start(folder: &Path, budget_bytes: u64, platform: Platform) -> io::Result<Self> {
        let files = FinishedFiles { budget: Budget::new(budget_bytes), unsorted: finished_files(folder) };
        let unrated_allowance = files.budget.unrated_allowance(OpenBytes::default()).into();
        let finished =
            Arc::new(Finished { files: files.into(), unrated_allowance, is_syncing: false.into(), platform });
        let (jobs, waiting) = sync_channel(MAX_WAITING_JOBS);
        let shared = finished.clone();
        let turn = move || match platform.receive(&waiting, Duration::MAX) {
            Ok(first) => {
                shared.take(std::iter::once(first).chain(waiting.try_iter().take(MAX_WAITING_JOBS)).collect());
                true
            }
            Err(error) => error == RecvTimeoutError::Timeout,
        };
        Ok(Self { jobs, finished, _thread: platform.start_thread("archive", || turn)? })
    }

    /// Ends once these, and all that was given before, have been synced.
    pub fn sync(&self, unsynced: Vec<Unsynced>) -> impl Future<Output = ()> + use<> {
        let (done, synced) = oneshot::channel();
        drop(self.jobs.send(Job::Sync(unsynced, done)));
        async { drop(synced.await) }
    }

    /// Syncs these, and then deletes what no longer fits beside the open logs.
    pub fn sync_and_trim(&self, unsynced: Vec<Unsynced>, open: OpenBytes) {
        self.finished.is_syncing.store(true, Ordering::Relaxed);
        drop(self.sync(unsynced));
        drop(self.jobs.send(Job::Trim(open)));
    }

    /// True if the last [`sync_and_trim`](Self::sync_and_trim) is not done yet.
    pub fn is_behind(&self) -> bool {
        self.finished.is_syncing.load(Ordering::Relaxed)
    }

    /// Takes over a finished file, and syncs it if it is given open.
    pub fn add_finished(&self, path: PathBuf, file: Option<Arc<File>>, is_rated: bool) {
        drop(self.jobs.send(Job::AddFinished { path, file, is_rated }));
    }

    /// What unrated logs may take, as of the last sync.
    pub fn unrated_allowance(&self) -> u64 {
        self.finished.unrated_allowance.load(Ordering::Relaxed)
    }
}

impl Finished {
    /// Does the jobs that have gathered. A folder that several of them name is synced once.
    fn take(&self, jobs: Vec<Job>) {
        let mut folders = HashSet::new();
        let mut sync = |unsynced| {
            let synced = match unsynced {
                Unsynced::File(file) => self.platform.0.sync(&file),
                Unsynced::Folder(folder) if folders.insert(folder.clone()) => self.platform.0.sync_folder(&folder),
                Unsynced::Folder(_) => Ok(()),
            };
            synced.unwrap_or_else(|error| tracing::error!(%error, "cannot sync a log"));
        };
        for job in jobs {
            match job {
                Job::Sync(unsynced, _done) => unsynced.into_iter().for_each(&mut sync),
                Job::Trim(open) => {
                    self.make_room(open);
                    self.is_syncing.store(false, Ordering::Relaxed);
                }
                Job::AddFinished { path, file, is_rated } => {
                    if let Some(file) = file {
                        sync(Unsynced::File(file));
                    }
                    // A bot's log may have been deleted with its bot while the room was open.
                    if let Ok(metadata) = path.metadata() {
                        lock(&self.files).budget.add_newest(path, metadata.len(), is_rated);
                    }
                }
            }
        }
    }

    fn make_room(&self, open: OpenBytes) {
        let mut files = lock(&self.files);
        while files.unsorted.is_empty()
            && let Some(path) = files.budget.next_to_delete(open)
        {
            match fs::remove_file(&path) {
                Ok(()) => tracing::info!(?path, "deleted an old log, to stay under the disk budget"),
                Err(error) => tracing::warn!(?path, %error, "cannot delete an old log"),
            }
        }
        self.unrated_allowance.store(files.budget.unrated_allowance(open), Ordering::Relaxed);
    }
}

/// The way to the finished files, for all but the journal. It takes those of games that had no room, so that the one
/// budget covers them too. Its methods block.
#[derive(Clone)]
pub struct ReplayFolder {
    /// The folder of all replays.
    pub(crate) root: PathBuf,
    finished: Arc<Finished>,
    archive: Weak<Archive>,
}

impl ReplayFolder {
    /// Games that had no room are kept in this folder, within that of all replays.
    pub const FOLDER: &str = "_ladder";

    pub(super) fn new(replays: &Path, archive: &Arc<Archive>) -> Self {
        Self { root: replays.into(), finished: archive.finished.clone(), archive: Arc::downgrade(archive) }
    }

    /// Returns once it is on the disk.
    pub fn put(&self, name: &str, bytes: &[u8], is_rated: bool) -> io::Result<()> {
        let archive = self.archive.upgrade().ok_or_else(|| io::Error::other("the server is stopping"))?;
        let path = self.root.join(Self::FOLDER).join(name);
        files::put(&path, bytes)?;
        archive.add_finished(path, None, is_rated);
        Ok(())
    }

    /// The instances of the files that were there at the start.
    pub fn unsorted(&self) -> Vec<u64> {
        lock(&self.finished.files).unsorted.iter().filter_map(|(path, _)| instance_of(path)).collect()
    }

    /// Says which of those instances are rated games. The budget is kept from then on.
    pub fn sort(&self, rated: &HashSet<u64>) {
        let mut files = lock(&self.finished.files);
        for (path, length) in std::mem::take(&mut files.unsorted).into_iter().rev() {
            let is_rated = instance_of(&path).is_some_and(|instance| rated.contains(&instance));
            files.budget.add_oldest(path, length, is_rated);
        }
    }

    /// The bots' logs of the rooms that have closed.
    pub fn bot_logs(&self) -> Vec<PathBuf> {
        let files = lock(&self.finished.files);
        let files = files.budget.files().chain(files.unsorted.iter().map(|(path, _)| path));
        files.filter(|path| is_bot_log(name_of(path))).cloned().collect()
    }

    /// Deletes as many of these as there are.
    pub fn remove(&self, paths: Vec<PathBuf>) -> io::Result<()> {
        let mut gone = HashSet::new();
        let mut outcome = Ok(());
        for path in paths {
            match fs::remove_file(&path) {
                Ok(()) => _ = gone.insert(path),
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                Err(error) => outcome = Err(io::Error::new(error.kind(), format!("{}: {error}", path.display()))),
            }
        }
        if !gone.is_empty() {
            let mut files = lock(&self.finished.files);
            files.budget.forget(|path| gone.contains(path));
            files.unsorted.retain(|(path, _)| !gone.contains(path));
        }
        outcome
    }
}

fn instance_of(path: &Path) -> Option<u64> {
    numbers_in(name_of(path)).map(|(instance, _)| instance)
}
