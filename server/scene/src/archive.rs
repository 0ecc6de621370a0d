//! The folder of logs: syncing its files, and deleting them to keep the disk budget. It has a thread of its own, so
//! that no frame waits for the disk.

use crate::budget::{Budget, OpenBytes};
use crate::naming::{finished_files, is_bot_log, name_of, numbers_in};
use std::collections::HashSet;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{RecvTimeoutError, SyncSender, sync_channel};
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;
use vivarium_base::files;
use vivarium_base::lock;
use vivarium_base::platform::Platform;
use vivarium_base::platform::Thread;

const MAX_WAITING_JOBS: usize = 1024;

enum Job {
    Sync { files: Vec<Arc<File>>, open: OpenBytes },
    Shelve { path: PathBuf, file: Option<Arc<File>>, is_rated: bool },
}

/// The finished files.
struct Stock {
    budget: Budget<PathBuf>,
    /// Those that were there at the start, until the store has said which are rated. Nothing is deleted before that.
    unsorted: Vec<(PathBuf, u64)>,
}

struct Shelf {
    stock: Mutex<Stock>,
    /// It is apart from the stock, so that the journal never waits for that.
    unrated_allowance: AtomicU64,
}

/// Dropping it waits for the last sync: the fields are in that order.
pub struct Archive {
    jobs: SyncSender<Job>,
    shelf: Arc<Shelf>,
    _thread: Box<dyn Thread>,
}

impl Archive {
    pub fn start(folder: &Path, budget_bytes: u64) -> io::Result<Self> {
        let stock = Stock { budget: Budget::new(budget_bytes), unsorted: finished_files(folder) };
        let unrated_allowance = stock.budget.unrated_allowance(OpenBytes::default()).into();
        let shelf = Arc::new(Shelf { stock: stock.into(), unrated_allowance });
        let (jobs, waiting) = sync_channel(MAX_WAITING_JOBS);
        let shared = shelf.clone();
        let turn = move || {
            Platform::OS.receive(&waiting, Duration::MAX).map(|job| shared.take(job))
                != Err(RecvTimeoutError::Disconnected)
        };
        Ok(Self { jobs, shelf, _thread: Platform::OS.start_thread("archive", || turn)? })
    }

    /// Syncs these files, and then deletes what no longer fits. False if the disk is too far behind.
    pub fn sync(&self, files: Vec<Arc<File>>, open: OpenBytes) -> bool {
        self.jobs.try_send(Job::Sync { files, open }).is_ok()
    }

    /// Takes over a finished file, and syncs it if it is given open.
    pub fn shelve(&self, path: PathBuf, file: Option<Arc<File>>, is_rated: bool) {
        drop(self.jobs.send(Job::Shelve { path, file, is_rated }));
    }

    /// What unrated logs may take, as of the last sync.
    pub fn unrated_allowance(&self) -> u64 {
        self.shelf.unrated_allowance.load(Ordering::Relaxed)
    }
}

impl Shelf {
    fn take(&self, job: Job) {
        let sync = |file: &Arc<File>| {
            Platform::OS.0.sync(file).unwrap_or_else(|error| tracing::error!(%error, "cannot sync a log"))
        };
        match job {
            Job::Sync { files, open } => {
                files.iter().for_each(sync);
                self.make_room(open);
            }
            Job::Shelve { path, file, is_rated } => {
                file.iter().for_each(sync);
                // A bot's log may have been deleted with its bot while the room was open.
                if let Ok(facts) = path.metadata() {
                    lock(&self.stock).budget.add_newest(path, facts.len(), is_rated);
                }
            }
        }
    }

    fn make_room(&self, open: OpenBytes) {
        let mut stock = lock(&self.stock);
        while stock.unsorted.is_empty()
            && let Some(path) = stock.budget.next_to_delete(open)
        {
            match fs::remove_file(&path) {
                Ok(()) => tracing::info!(?path, "deleted an old log, to stay under the disk budget"),
                Err(error) => tracing::warn!(?path, %error, "cannot delete an old log"),
            }
        }
        self.unrated_allowance.store(stock.budget.unrated_allowance(open), Ordering::Relaxed);
    }
}

/// The way to the finished files, for all but the journal. It takes those of games that had no room, so that the one
/// budget covers them too. Its methods block.
#[derive(Clone)]
pub struct ReplayFolder {
    /// The folder of all replays.
    pub(crate) root: PathBuf,
    shelf: Arc<Shelf>,
    archivist: Weak<Archive>,
}

impl ReplayFolder {
    /// Within the folder of all replays.
    pub const FOLDER: &str = "_ladder";

    pub(super) fn new(replays: &Path, archivist: &Arc<Archive>) -> Self {
        Self { root: replays.into(), shelf: archivist.shelf.clone(), archivist: Arc::downgrade(archivist) }
    }

    /// Returns once it is on the disk.
    pub fn put(&self, name: &str, bytes: &[u8], is_rated: bool) -> io::Result<()> {
        let archivist = self.archivist.upgrade().ok_or_else(|| io::Error::other("the server is stopping"))?;
        let path = self.root.join(Self::FOLDER).join(name);
        files::put(&path, bytes)?;
        archivist.shelve(path, None, is_rated);
        Ok(())
    }

    /// The instances of the files that were there at the start.
    pub fn unsorted(&self) -> Vec<u64> {
        lock(&self.shelf.stock).unsorted.iter().filter_map(|(path, _)| instance_of(path)).collect()
    }

    /// Says which of those instances are rated games. The budget is kept from then on.
    pub fn sort(&self, rated: &HashSet<u64>) {
        let mut stock = lock(&self.shelf.stock);
        for (path, length) in std::mem::take(&mut stock.unsorted).into_iter().rev() {
            let is_rated = instance_of(&path).is_some_and(|instance| rated.contains(&instance));
            stock.budget.add_oldest(path, length, is_rated);
        }
    }

    /// The bots' logs of the rooms that have closed.
    pub fn notebooks(&self) -> Vec<PathBuf> {
        let stock = lock(&self.shelf.stock);
        let files = stock.budget.files().chain(stock.unsorted.iter().map(|(path, _)| path));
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
            let mut stock = lock(&self.shelf.stock);
            stock.budget.forget(|path| gone.contains(path));
            stock.unsorted.retain(|(path, _)| !gone.contains(path));
        }
        outcome
    }
}

fn instance_of(path: &Path) -> Option<u64> {
    numbers_in(name_of(path)).map(|(instance, _)| instance)
}
