//! Where rooms' logs are read from: the data folder, or the cluster. A file is known by its family and its name.

mod bot_logs;

use crate::cluster::Vault;
use crate::refused::Answer;
use crate::scene::{Deposit, file_name, notebook_name, segments_of};
use crate::store::Store;
use std::collections::HashSet;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;
use tempfile::TempPath;
use tokio::runtime::Handle;
use tokio::task::spawn_blocking;

const STORE_RETRY: Duration = Duration::from_secs(2);

#[derive(Clone)]
pub enum Replays {
    Folder(PathBuf, Deposit),
    Cluster(Arc<Vault>),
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

impl Replays {
    /// Names and sizes, oldest first.
    pub async fn segments(&self, family: &str) -> Answer<Vec<(String, u64)>> {
        let folder = match self {
            Self::Folder(folder, _) => folder.join(family),
            Self::Cluster(vault) => return vault.segments(family).await.map_err(Vault::refusal),
        };
        let found = spawn_blocking(move || segments_of(&folder)).await.unwrap_or_default();
        Ok(found.into_iter().filter_map(|(path, bytes)| Some((path.file_name()?.to_str()?.into(), bytes))).collect())
    }

    /// Both names must be the server's own. Unless it `may_be_open`, its game must have a result.
    pub async fn fetch(&self, family: &str, name: &str, may_be_open: bool) -> Answer<Option<Fetched>> {
        let vault = match self {
            Self::Cluster(vault) => vault,
            Self::Folder(folder, _) => {
                let path = folder.join(family).join(name);
                return Ok(tokio::fs::try_exists(&path).await.unwrap_or_default().then_some(Fetched::Kept(path)));
            }
        };
        let copy = async {
            let Some(bytes) = vault.file(family, name, may_be_open).await? else { return Ok(None) };
            let write = move || tempfile::NamedTempFile::new().and_then(|mut it| it.write_all(&bytes).map(|()| it));
            Ok(Some(Fetched::Copied(spawn_blocking(write).await??.into_temp_path())))
        };
        copy.await.map_err(Vault::refusal)
    }

    /// Keeps a game that had no room, and blocks until it is safe. A rated one comes with what its bots printed. Any
    /// other has no record, through which their owners could read such logs or have them deleted.
    pub fn deposit(
        &self,
        runtime: &Handle,
        instance: u64,
        replay: &[u8],
        rated_logs: Option<&[String]>,
    ) -> anyhow::Result<()> {
        let logs = (1..).zip(rated_logs.unwrap_or_default());
        let logs = logs.map(|(bot, log)| (notebook_name(instance, bot), log.as_bytes()));
        for (name, bytes) in logs.filter(|(_, log)| !log.is_empty()).chain([(file_name(instance, 0), replay)]) {
            match self {
                Self::Folder(_, deposit) => deposit.keep(&name, bytes, rated_logs.is_some())?,
                Self::Cluster(vault) => runtime.block_on(vault.shelve(Deposit::FOLDER, &name, bytes))?,
            }
        }
        Ok(())
    }
}

/// Tells the disk budget which of the files in the data folder are of rated games: those that the store has, and the
/// `resumed_matches`.
pub async fn sort_by_rating(deposit: Deposit, store: Store, resumed_matches: HashSet<u64>) {
    let instances = deposit.unsorted();
    let mut rated = loop {
        match store.rated_games(&instances).await {
            Ok(rated) => break rated,
            Err(_) => tokio::time::sleep(STORE_RETRY).await,
        }
    };
    rated.extend(resumed_matches);
    drop(spawn_blocking(move || deposit.sort(&rated)).await);
}
