//! Finished builds, by the hash of all that went into them.
//!
//! `builds/HASH` is one result, `scratch/` holds work under way, and `rust/` is for `tools::rust`.

use crate::source::Files;
use anyhow::Context;
use ring::digest;
use std::cmp::Reverse;
use std::fs::{self, File, Metadata};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use tempfile::{NamedTempFile, TempDir};

const MAX_BUILDS: usize = 500;
const MAX_BYTES: u64 = 1 << 30;
/// Scratch that is this old was left by a process that was killed.
const ABANDONED: Duration = Duration::from_secs(7 * 24 * 3600);

pub struct Cache(PathBuf);

impl Cache {
    pub fn new(folder: PathBuf) -> Self {
        Self(std::path::absolute(&folder).unwrap_or(folder))
    }

    pub fn folder(&self, name: &str) -> anyhow::Result<PathBuf> {
        let folder = self.0.join(name);
        fs::create_dir_all(&folder)
            .with_context(|| format!("cannot make {}: set VIVARIUM_CACHE to a writable folder", folder.display()))?;
        Ok(folder)
    }

    pub fn scratch(&self) -> anyhow::Result<TempDir> {
        let folder = self.folder("scratch")?;
        for (path, about) in newest_first(&folder) {
            if about.modified().is_ok_and(|time| time.elapsed().is_ok_and(|age| age > ABANDONED)) {
                drop(fs::remove_dir_all(path));
            }
        }
        TempDir::new_in(&folder).with_context(|| format!("cannot write in {}", folder.display()))
    }

    /// A stored result is its SHA-256 and then its bytes. One that is damaged is built again.
    pub fn get_or(&self, key: &str, build: impl FnOnce() -> anyhow::Result<Vec<u8>>) -> anyhow::Result<Vec<u8>> {
        let folder = self.folder("builds")?;
        let path = folder.join(key);
        let sum = |bytes: &[u8]| digest::digest(&digest::SHA256, bytes);
        if let Ok(stored) = fs::read(&path)
            && let Some((expected, bytes)) = stored.split_at_checked(digest::SHA256_OUTPUT_LEN)
            && sum(bytes).as_ref() == expected
        {
            drop(File::options().append(true).open(&path).and_then(|file| file.set_modified(SystemTime::now())));
            return Ok(bytes.to_vec());
        }
        let bytes = build()?;
        let store = || -> anyhow::Result<File> {
            let mut file = NamedTempFile::new_in(&folder)?;
            file.write_all(sum(&bytes).as_ref())?;
            file.write_all(&bytes)?;
            Ok(file.persist(&path)?)
        };
        store().with_context(|| format!("cannot store the build in {}", folder.display()))?;

        let mut total = 0;
        for (count, (path, about)) in newest_first(&folder).into_iter().enumerate() {
            total += about.len();
            if count >= MAX_BUILDS || total > MAX_BYTES {
                drop(fs::remove_file(path));
            }
        }
        Ok(bytes)
    }
}

/// `recipe` is all that matters besides the files.
pub fn key(recipe: &str, files: &Files) -> String {
    let mut hash = digest::Context::new(&digest::SHA256);
    let ours = [env!("CARGO_PKG_VERSION").as_bytes(), recipe.as_bytes()];
    for part in ours.into_iter().chain(files.iter().flat_map(|(name, bytes)| [name.as_bytes(), bytes])) {
        hash.update(&(part.len() as u64).to_le_bytes());
        hash.update(part);
    }
    hex::encode(&hash.finish().as_ref()[..20])
}

pub fn newest_first(folder: &Path) -> Vec<(PathBuf, Metadata)> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut entries: Vec<_> = entries.filter_map(|entry| Some((entry.path(), entry.metadata().ok()?))).collect();
    entries.sort_by_key(|(_, about)| Reverse(about.modified().ok()));
    entries
}
