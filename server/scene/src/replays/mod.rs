//! Where rooms' logs are read from: the data folder, or the cluster. A file is known by its family and its name.

mod bot_logs;

use crate::{ReplayFolder, bot_log_name, file_name, name_of, segments_of};
use async_trait::async_trait;
use std::collections::HashSet;
use vivarium_base::error::ServerResult;
use vivarium_store::Store;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;
use tempfile::TempPath;
use tokio::runtime::Handle;
use tokio::task::spawn_blocking;

const STORE_RETRY: Duration = Duration::from_secs(2);

/// Where finished logs are kept: in the data folder, or in a cluster's object store.
#[async_trait]
pub trait ReplayStore: Send + Sync {
    /// The names and sizes of a family's segments, oldest first.
    async fn segments(&self, family: &str) -> ServerResult<Vec<(String, u64)>>;

    /// Both names must be the server's own. Unless the file `may_be_open`, its game must have a result.
    async fn fetch(&self, family: &str, name: &str, may_be_open: bool) -> ServerResult<Option<Fetched>>;

    /// Keeps a file of a game that had no room, and returns once it is safe.
    async fn keep(&self, name: String, bytes: Vec<u8>, is_rated: bool) -> anyhow::Result<()>;

    /// The family and the name of each bot's log whose game has ended.
    async fn finished_logs(&self) -> anyhow::Result<Vec<(String, String)>>;

    /// Deletes as many of these files as there are. Each is given as a family and a name.
    async fn delete(&self, files: Vec<(String, String)>) -> anyhow::Result<()>;
}

#[derive(Clone)]
pub struct Replays(pub Arc<dyn ReplayStore>);

impl std::ops::Deref for Replays {
    type Target = dyn ReplayStore;

    fn deref(&self) -> &Self::Target {
        &*self.0
    }
}

/// A file that can be opened until this is dropped.
pub enum Fetched {
    Kept(PathBuf),
    Copied(TempPath),
}

impl AsRef<Path> for Fetched {
    fn as_ref(&self) -> &Path {
        match self {
            Self::Kept(path) => path,
            Self::Copied(path) => path,
        }
    }
}

#[async_trait]
impl ReplayStore for ReplayFolder {
    async fn segments(&self, family: &str) -> ServerResult<Vec<(String, u64)>> {
        let folder = self.root.join(family);
        let found = spawn_blocking(move || segments_of(&folder)).await.unwrap_or_default();
        Ok(found.into_iter().map(|(path, bytes)| (name_of(&path).into(), bytes)).collect())
    }

    async fn fetch(&self, family: &str, name: &str, _: bool) -> ServerResult<Option<Fetched>> {
        let path = self.root.join(family).join(name);
        Ok(tokio::fs::try_exists(&path).await.unwrap_or_default().then_some(Fetched::Kept(path)))
    }

    async fn keep(&self, name: String, bytes: Vec<u8>, is_rated: bool) -> anyhow::Result<()> {
        let folder = self.clone();
        Ok(spawn_blocking(move || folder.put(&name, &bytes, is_rated)).await??)
    }

    async fn finished_logs(&self) -> anyhow::Result<Vec<(String, String)>> {
        let folder = self.clone();
        let paths = spawn_blocking(move || folder.bot_logs()).await?;
        Ok(paths.iter().filter_map(|path| Some((name_of(path.parent()?).into(), name_of(path).into()))).collect())
    }

    async fn delete(&self, files: Vec<(String, String)>) -> anyhow::Result<()> {
        let paths = files.iter().map(|(family, name)| self.root.join(family).join(name)).collect();
        let folder = self.clone();
        Ok(spawn_blocking(move || folder.remove(paths)).await??)
    }
}

impl Replays {
    /// Keeps a game that had no room, and blocks until it is safe. A rated one comes with what its bots printed. Any
    /// other has no record, through which their owners could read such logs or have them deleted.
    pub fn store_game(
        &self,
        runtime: &Handle,
        instance: u64,
        replay: &[u8],
        rated_logs: Option<&[String]>,
    ) -> anyhow::Result<()> {
        let logs = (1..).zip(rated_logs.unwrap_or_default());
        let logs = logs.map(|(bot, log)| (bot_log_name(instance, bot), log.as_bytes()));
        for (name, bytes) in logs.filter(|(_, log)| !log.is_empty()).chain([(file_name(instance, 0), replay)]) {
            runtime.block_on(self.keep(name, bytes.into(), rated_logs.is_some()))?;
        }
        Ok(())
    }
}

/// Tells the disk budget which of the files in the data folder are of rated games: those that the store has, and the
/// `resumed_matches`.
pub async fn sort_by_rating(folder: ReplayFolder, store: Store, resumed_matches: HashSet<u64>) {
    let instances = folder.unsorted();
    let mut rated = loop {
        match store.rated_games(&instances).await {
            Ok(rated) => break rated,
            Err(_) => tokio::time::sleep(STORE_RETRY).await,
        }
    };
    rated.extend(resumed_matches);
    drop(spawn_blocking(move || folder.sort(&rated)).await);
}
