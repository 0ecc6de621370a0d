//! Where rooms' logs are read from: the data folder, or the cluster. A file is known by its family and its name.

use crate::cluster::Vault;
use crate::refused::Answer;
use crate::scene::{Deposit, file_name, notebook_name, segments_of};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use tempfile::TempPath;
use tokio::runtime::Handle;
use tokio::task::spawn_blocking;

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

    /// Keeps a game that had no room, with what its bots printed. It blocks until they are safe.
    pub fn deposit(&self, runtime: &Handle, instance: u64, replay: &[u8], logs: &[String]) -> anyhow::Result<()> {
        let logs = (1..).zip(logs).map(|(bot, log)| (notebook_name(instance, bot), log.as_bytes()));
        for (name, bytes) in logs.filter(|(_, log)| !log.is_empty()).chain([(file_name(instance, 0), replay)]) {
            match self {
                Self::Folder(_, deposit) => deposit.keep(&name, bytes)?,
                Self::Cluster(vault) => runtime.block_on(vault.shelve(Deposit::FOLDER, &name, bytes))?,
            }
        }
        Ok(())
    }
}
