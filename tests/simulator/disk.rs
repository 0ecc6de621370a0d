//! The disk of a server that is one process. Its files are real, and this notes which of their bytes and names have
//! been synced, so that a loss of power can take the rest.

use crate::simulated::machine::Syncs;
use crate::simulated::random;
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::{DirEntryExt, MetadataExt};
use std::path::{Path, PathBuf};

pub struct Disk {
    root: PathBuf,
    /// This folder has a second link to each file that is known here, named by its inode. So no inode is used twice, and
    /// a file can come back whose deletion was not synced.
    links: PathBuf,
    /// What each folder held when it was last synced. A file has its inode, and a folder has none.
    names: BTreeMap<PathBuf, BTreeMap<PathBuf, Option<u64>>>,
    /// The synced length of each file, by inode. The handle keeps that inode in use.
    lengths: BTreeMap<u64, (u64, File)>,
}

impl Disk {
    /// Makes the data folder, and its own, in `folder`.
    pub fn create(folder: &Path) -> io::Result<Self> {
        let root = folder.join("data");
        let links = folder.join("links");
        fs::create_dir(&root)?;
        fs::create_dir(&links)?;
        Ok(Self { root, links, names: BTreeMap::new(), lengths: BTreeMap::new() })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    fn link(&self, inode: u64) -> PathBuf {
        self.links.join(inode.to_string())
    }

    fn synced_length(&self, inode: u64) -> u64 {
        self.lengths.get(&inode).map_or(0, |(length, _)| *length)
    }

    /// The files of this folder that a loss of power would leave, each with its inode.
    pub fn synced_files(&self, folder: &Path) -> impl DoubleEndedIterator<Item = (&PathBuf, u64)> {
        let is_named = |path: &Path| {
            path.parent().and_then(|above| self.names.get(above)).is_some_and(|names| names.contains_key(path))
        };
        let is_reachable = folder.ancestors().take_while(|path| *path != self.root).all(is_named);
        let names = self.names.get(folder).filter(|_| is_reachable);
        names.into_iter().flatten().filter_map(|(path, inode)| Some((path, (*inode)?)))
    }

    pub fn synced_bytes(&self, inode: u64) -> io::Result<Vec<u8>> {
        let mut bytes = fs::read(self.link(inode))?;
        bytes.truncate(self.synced_length(inode) as usize);
        Ok(bytes)
    }

    pub fn lose_power(&mut self) -> io::Result<()> {
        self.revert(&self.root.clone())
    }

    /// Takes a folder back to its last sync. A file sometimes keeps a part of what was written after its own.
    fn revert(&mut self, folder: &Path) -> io::Result<()> {
        let names = self.names.get(folder).cloned().unwrap_or_default();
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            if entry.file_type()?.is_file() {
                fs::remove_file(entry.path())?;
            } else if !names.contains_key(&entry.path()) {
                fs::remove_dir_all(entry.path())?;
                self.names.retain(|path, _| !path.starts_with(entry.path()));
            }
        }
        for (path, inode) in names {
            let Some(inode) = inode else {
                self.revert(&path)?;
                continue;
            };
            fs::hard_link(self.link(inode), &path)?;
            let file = File::options().write(true).open(&path)?;
            let synced = self.synced_length(inode);
            let unsynced = file.metadata()?.len().saturating_sub(synced);
            let kept = if unsynced > 0 && random::one_in(3) { random::below(unsynced as usize) } else { 0 };
            file.set_len(synced + kept as u64)?;
            self.sync(&file)?;
        }
        Ok(())
    }
}

impl Syncs for Disk {
    fn sync(&mut self, file: &File) -> io::Result<()> {
        let metadata = file.metadata()?;
        self.lengths.insert(metadata.ino(), (metadata.len(), file.try_clone()?));
        Ok(())
    }

    fn sync_folder(&mut self, folder: &Path) -> io::Result<()> {
        let mut names = BTreeMap::new();
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            let inode = entry.file_type()?.is_file().then(|| entry.ino());
            if let Some(link) = inode.map(|inode| self.link(inode)).filter(|link| !link.exists()) {
                fs::hard_link(entry.path(), link)?;
            }
            names.insert(entry.path(), inode);
        }
        self.names.insert(folder.into(), names);
        Ok(())
    }
}
