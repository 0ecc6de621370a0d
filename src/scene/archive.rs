//! The folder of logs: what its files are called, syncing them, and keeping them under the disk budget. It has a
//! thread of its own, so that no frame waits for the disk to sync.

use crate::files::{self, Fallible};
use crate::threads::{Thread, receive};
use std::collections::VecDeque;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{RecvTimeoutError, SyncSender, sync_channel};
use std::sync::{Arc, Weak};
use std::time::Duration;
use walkdir::WalkDir;

const MAX_WAITING_JOBS: usize = 1024;

pub fn file_name(instance: u64, segment: u32) -> String {
    format!("{instance:016x}-{segment:06}.replay")
}

/// What the bot at this place in its room's plan prints.
pub fn notebook_name(instance: u64, bot: u32) -> String {
    format!("{instance:016x}-bot{bot}.log")
}

/// Only files that the server named are served or deleted, so a log that someone has renamed is theirs to keep.
fn is_named_by(namer: fn(u64, u32) -> String, name: &str) -> bool {
    numbers_in(name).is_some_and(|(instance, number)| namer(instance, number) == name)
}

/// The instance, and the number of the segment or the bot.
pub fn numbers_in(name: &str) -> Option<(u64, u32)> {
    let (instance, rest) = name.split_once('-')?;
    u64::from_str_radix(instance, 16).ok().zip(rest.trim_matches(|c: char| !c.is_ascii_digit()).parse().ok())
}

/// The segments below `folder` with their sizes, oldest first.
pub fn segments_of(folder: &Path) -> Vec<(PathBuf, u64)> {
    files_of(folder, |name| is_named_by(file_name, name))
}

/// Those, and what bots printed.
pub fn finished_files(folder: &Path) -> Vec<(PathBuf, u64)> {
    files_of(folder, |name| is_named_by(file_name, name) || is_named_by(notebook_name, name))
}

fn files_of(folder: &Path, is_wanted: impl Fn(&str) -> bool) -> Vec<(PathBuf, u64)> {
    let entries =
        WalkDir::new(folder).into_iter().flatten().filter(|entry| entry.file_name().to_str().is_some_and(&is_wanted));
    let mut found: Vec<_> = entries
        .filter_map(|entry| {
            let facts = entry.metadata().ok().filter(fs::Metadata::is_file)?;
            Some((facts.modified().ok(), entry.into_path(), facts.len()))
        })
        .collect();
    found.sort();
    found.into_iter().map(|(_, path, bytes)| (path, bytes)).collect()
}

enum Job {
    Sync { files: Vec<Arc<File>>, open_bytes: u64 },
    Shelve { path: PathBuf, file: Option<Arc<File>>, bytes: u64 },
}

/// Dropping it waits for the last sync: the fields are in that order.
pub struct Archivist {
    jobs: SyncSender<Job>,
    _thread: Thread,
}

impl Archivist {
    pub fn start(folder: &Path, budget_bytes: u64) -> io::Result<Self> {
        let closed = VecDeque::from(finished_files(folder));
        let mut shelf = Shelf { closed_bytes: closed.iter().map(|(_, bytes)| bytes).sum(), closed, budget_bytes };
        let (jobs, waiting) = sync_channel(MAX_WAITING_JOBS);
        let turn =
            move || receive(&waiting, Duration::MAX).map(|job| shelf.take(job)) != Err(RecvTimeoutError::Disconnected);
        Ok(Self { jobs, _thread: Thread::start("archive", || turn)? })
    }

    /// `open_bytes` is the size of all segments that are being written. False if the disk is too far behind.
    pub fn sync(&self, files: Vec<Arc<File>>, open_bytes: u64) -> bool {
        self.jobs.try_send(Job::Sync { files, open_bytes }).is_ok()
    }

    /// Takes over a finished file, and syncs it if it is given open.
    pub fn shelve(&self, path: PathBuf, file: Option<Arc<File>>, bytes: u64) {
        drop(self.jobs.send(Job::Shelve { path, file, bytes }));
    }
}

/// Takes the files of games that had no room, so that the one budget covers them too.
#[derive(Clone)]
pub struct Deposit {
    folder: PathBuf,
    archivist: Weak<Archivist>,
}

impl Deposit {
    /// Within the folder of all replays.
    pub const FOLDER: &str = "_ladder";

    pub(super) fn new(replays: &Path, archivist: &Arc<Archivist>) -> Self {
        Self { folder: replays.join(Self::FOLDER), archivist: Arc::downgrade(archivist) }
    }

    /// Returns once it is on the disk.
    pub fn keep(&self, name: &str, bytes: &[u8]) -> io::Result<()> {
        let archivist = self.archivist.upgrade().ok_or_else(|| io::Error::other("the server is stopping"))?;
        files::put(&self.folder.join(name), bytes)?;
        archivist.shelve(self.folder.join(name), None, bytes.len() as u64);
        Ok(())
    }
}

struct Shelf {
    closed: VecDeque<(PathBuf, u64)>,
    closed_bytes: u64,
    budget_bytes: u64,
}

impl Shelf {
    fn take(&mut self, job: Job) {
        let sync = |file: &Arc<File>| {
            Fallible(file).sync().unwrap_or_else(|error| tracing::error!(%error, "cannot sync a log"))
        };
        match job {
            Job::Sync { files, open_bytes } => {
                files.iter().for_each(sync);
                self.make_room(open_bytes);
            }
            Job::Shelve { path, file, bytes } => {
                file.iter().for_each(sync);
                self.closed_bytes += bytes;
                self.closed.push_back((path, bytes));
            }
        }
    }

    fn make_room(&mut self, open_bytes: u64) {
        while self.closed_bytes + open_bytes > self.budget_bytes
            && let Some((path, bytes)) = self.closed.pop_front()
        {
            self.closed_bytes -= bytes;
            match fs::remove_file(&path) {
                Ok(()) => tracing::info!(?path, "deleted the oldest log, to stay under the disk budget"),
                Err(error) => tracing::warn!(?path, %error, "cannot delete an old log"),
            }
        }
    }
}
